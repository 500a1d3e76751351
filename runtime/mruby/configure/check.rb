# Ends the preparation of an installation: the VM and the compiled program must
# give the same value, which has a line for each topic. It uses only mruby's
# core. The work is in methods, so that it runs natively.

def outcome
  yield
rescue StandardError => error
  [error.class, error.message]
end

def each_kind(a, b = 2, *rest, c, &block) [a, b, rest, c, block && block.call] end
def keyed(a, b: 2, c:, **others) [a, b, c, others] end
def optional_key(key: 1) [key, block_given?] end
def pair(a, b) [a, b] end

def arguments
  many = [1, 2, 3, 4, 5]
  # Some VMs would free a literal block while they make the rest parameter.
  block = -> { 6 }
  [each_kind(1, 9), each_kind(*many, &block), outcome { pair(1, key: 2) },
   outcome { pair(1) }, outcome { pair(*many) }]
end

def keywords
  given = {c: 3, d: 4}
  [keyed(1, c: 3), keyed(1, **given), given, optional_key, optional_key(key: 2) {},
   outcome { keyed(1) }, outcome { optional_key(other: 1) }]
end

def twice() [yield(1, 2), yield([3, 4])] end
def counter(count) -> { count += 1 } end

def blocks
  step = counter(5)
  step.call
  sum = 0
  3.times { |i| [10, 20].each { |j| sum += i * j } }
  [twice { |a, b| [b, a] }, twice { |a| a }, step.call, sum,
   (1..3).map { |i| i * i }, outcome { step.call(1) }, outcome { twice }]
end

def keep(&block) block end
def first_over(limit) [1, 5, 9].each { |i| return i if i > limit } end
def late_return() keep { return 1 } end

def jumps
  orphan = keep { break 1 }
  [twice { break :left }, loop { break 2 }, first_over(3), first_over(9),
   outcome { orphan.call }, outcome { late_return.call }]
end

def guarded(log)
  yield
ensure
  log << :ensured
end

def exceptions
  log = []
  log << guarded(log) { break :broken }
  log << outcome { guarded(log) { raise ArgumentError, "raised" } }
  begin
    log << :tried
    raise "again" if log.size < 6
  rescue RuntimeError
    retry
  end
  log
end

module Mixin
  MIXED = :mixed
  def name(prefix) [:mixin, *super] end
end

class Base
  LIMIT = 3
  attr_accessor :size
  def initialize(size = 1, &block) @size = block ? block.call : size end
  def name(prefix) [prefix, :base] end
  def ==(other) size == other.size end
  def peer(other) other.shared end
  def hidden() :hidden end
  def shared() :shared end
  private :hidden
  protected :shared
end

class Derived < Base
  include Mixin
  def name(prefix) [:derived, *super(prefix + 1)] end
  alias title name
  def constants() [LIMIT, MIXED, Base::LIMIT, outcome { ABSENT }] end
  def method_missing(name, *arguments) name == :ghost ? arguments : super end
end

def inheritance() [Derived.new.name(1), outcome { Derived.new.title(2) }] end
def relays() [[Base.new(5)].map(&:size), :a == :b, outcome { [Base.new].map(&:hidden) }] end
def missing() [Derived.new.ghost(1, 2), outcome { Derived.new.absent }[0]] end
def constants() Derived.new.constants end

def visibility
  object = Base.new
  [outcome { object.hidden }, outcome { object.shared }, outcome { object.peer(object) },
   object.__send__(:hidden)]
end

def objects
  object = Base.new(2)
  object.size += 1
  [object.size, Base.new { 4 }.size, object == Base.new(3), object != Base.new,
   object.is_a?(Derived), outcome { Base.new(1, 2) },
   outcome { object.freeze.size = 0 }[0]]
end

def containers
  table = {}
  40.times { |i| table[i.to_s] = table[i] = i }
  table.delete(7)
  list = [1, 2, 3]
  list[5] = list[-1]
  text = "a#{list.size}"
  [table.size, table["39"], table[7], Hash.new { |_, key| [key] }[1], list,
   list[1..2], list.pop, text + "b", text[0], text == "a6"]
end

def calculate(a, b)
  [outcome { a + b }, outcome { a - b }, outcome { a * b }, outcome { a / b },
   outcome { a % b }, a <=> b, a == b, a > b]
end

def arithmetic
  large = (1 << 62) - 1
  [[7, -2], [-7, 0], [large, 1], [large, large], [0.1, 3], [1e300, 1e-300],
   [(1 << 53) + 1, 2.0**53]].map { |a, b| calculate(a, b) }
end

# What native code gives for these is not the library's answer, but its own.
def functions
  text = "text"
  name = :name.to_s
  list = [3, 4, 5]
  [name, name.frozen?, 12.to_s.frozen?, text.dup, text * 2,
   text[1, 2], text[4, 0], text <=> "u", text.include?("x"),
   list.dup.shift, list[3, 0], [text, text].join("-"), {a: 1}.keys, 2**10,
   -7 >> 1, 1 << -1, -2.5.floor, (1...3) === 3, text.respond_to?(:initialize)]
end

class Changing
  VALUE = 1
  def answer() VALUE end
end
class Heir < Changing; end

def redefinition
  object = Heir.new
  answers = []
  4.times do |round|
    answers << object.answer
    case round
    when 0 then Changing.const_set(:VALUE, 2)
    when 1 then Heir.define_method(:answer) { 3 }
    when 2 then def object.answer() 4 end
    end
  end
  answers
end

def fail_within() [1].each { raise "traced" } end

def backtraces
  fail_within
rescue RuntimeError => error
  error.backtrace
end

def chain(length) length == 0 ? nil : [Base.new("s#{length}"), chain(length - 1)] end

# It leaves the moment to the collector, since in some VMs GC.start frees live
# objects if it interrupts a major collection.
def collection
  kept = chain(20)
  5000.times { |i| kept[0].size = Base.new([i.to_s]) }
  [kept[0].size.size, kept[1][1][0].size]
end

def elements(list, table, text)
  list[0] = table[1] = text[0] = "b"
  [list[0], list[1], table[1], text[0], text[1]]
end

# It comes last, since the library uses these methods too.
def indexing
  before = elements([1, 2], {}, "aa")
  [Array, Hash, String].each do |kind|
    kind.define_method(:[]=) { |_index, _value| nil }
    kind.define_method(:[]) { |_index| :redefined } unless kind == Array
  end
  [before, elements([1, 2], {}, "aa")]
end

%i[arguments keywords blocks jumps exceptions inheritance relays missing
   constants visibility objects containers arithmetic functions redefinition
   backtraces collection indexing]
  .map { |topic| "#{topic}: #{outcome { __send__(topic) }.inspect}\n" }.join
