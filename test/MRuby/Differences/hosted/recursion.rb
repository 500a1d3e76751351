# Recursion of each kind passes between native code and the VM when it has used
# up its share of a host's stack.
# Needs the C host.
def t; p yield; rescue Exception => e; p [e.class, e.message]; end
def rec(n) = n == 0 ? 0 : Host.pass(n) { |k| rec(k - 1) + 1 }
t { rec(100) }
def r2(n) = n == 0 ? raise("deep") : [n].each { r2(n - 1) }
3.times { t { r2(150) } }
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
t { fib(20) }
def opt(n, a = 1, *r, k: 2, &b) = n == 0 ? [a, r, k, b&.call] : opt(n - 1, a + 1, 1, 2, 3, 4, k: k + 1, &b)
t { opt(400) { 1 } }
def o2(n, a = n * 2, b = 5) = n == 0 ? [a, b] : o2(n - 1).map { |x| x + a }
t { o2(450) }
def five(n, a, b, c, d, e) = n == 0 ? [a, b, c, d, e] : five(n - 1, b, c, d, e, a + 1)
t { five(480, 1, 2, 3, 4, 5) }
class N; attr_reader :l; def initialize(n) = @l = n == 0 ? nil : N.new(n - 1); def d = l ? l.d + 1 : 0; end
t { N.new(200).d }
t { l = ->(n) { n == 0 ? 0 : l.(n - 1) + 1 }; l.(400) }
def bb(n, &b) = n == 0 ? b.call : bb(n - 1) { b.call + 1 }
t { bb(200) { 0 } }
def br(n) = [1].each { return n == 0 ? 0 : br(n - 1) + 1 }
t { br(140) }
def viab; x = 4; Host.call(proc { }, :binding).local_variable_get(:x); end
t { viab }
t { f = Fiber.new { o2(300); Fiber.yield five(300, 1, 2, 3, 4, 5); 3 }; [f.resume, f.resume] }
