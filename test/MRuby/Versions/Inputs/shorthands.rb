# Has every instruction that 4.0 added. shorthands.mrb is what 4.0.0 makes of
# it, with `mrbc -g shorthands.rb`.
class Counter
  def self.zero = new

  def itself = self
  def nothing = nil
  def yes = true
  def no = false

  def count(items)
    total = items.size
    total += 3
    total -= 2
    yield total, items[0]
  end

  def pick(key, items)
    (case key when 1 then items else items.reverse end)[0]
  end

  def only_one(value, &nil)
    value => 1
  end

  def spread(items)
    return *items
  end

  def large = 123456789012345678901234567890
end
