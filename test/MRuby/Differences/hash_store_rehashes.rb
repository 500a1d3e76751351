# Hash#[]= rehashes when the VM's does, even for a key that is there.
class Key
  def initialize(v) = @v = v
  def hash = ($calls += 1; @v)
end
def overwrite(h) = (before = $calls; h[:a] = 2; $calls - before)
$calls = 0
h = {a: 1}
p (0...50).map { |i| h[Key.new(i)] = 1; overwrite(h) }.inject(:+)
