# Where a class variable lives is cached, and every change of that is seen.
#
# RUN: %{compare} %s -m O2 -m gc+exits

def show
  p yield
rescue StandardError => error
  p error
end

module Shared; end

class Base
  def self.count = @@count
  def self.count=(value); @@count = value; end
end

class Child < Base
  def self.own = @@count
  def self.own=(value); @@count = value; end

  def bump
    3.times { @@count += 1 }
    @@count
  end

  class << self
    def from_singleton = @@count
  end
end

def report
  show { Base.count }
  show { Child.own }
  show { Child.from_singleton }
  show { Child.new.bump }
end

report
Child.own = 1
report
Base.count = 10.5
report
Child.remove_class_variable(:@@count)
report
Shared.class_variable_set(:@@count, 100)
Base.include(Shared)
report
Base.remove_class_variable(:@@count)
report
Shared.class_variable_set(:@@count, "text")
report
Shared.class_variable_set(:@@count, 0)
40.times { |index| Shared.class_variable_set("@@other#{index}", index) }
report
Shared.freeze
report
