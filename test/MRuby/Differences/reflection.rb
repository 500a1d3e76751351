# More ways of searching callers, of reaching variables, of defining methods and
# of meeting the library's limits.
def t; p yield; rescue Exception => e; p [e.class, e.message]; end
class V; include Comparable; attr_reader :a; def initialize(a) = @a = a
  def <=>(o) = a <=> o.a; end
def c1 = [V.new(nil) <=> V.new(nil), V.new(:a) == V.new(:a), [V.new(true)] <=> [V.new(true)]]
t { c1 }
class W; def initialize(x) = @x = x; def inspect = "W#{@x.inspect}"; alias show inspect
  def ==(o) = @x == o.x; def eql?(o) = @x.eql?(o.x); def hash = @x.hash; attr_reader :x; end
def c2; a = []; w = W.new(a); a << w; b = []; v = W.new(b); b << v; [w.show, w == v, w.eql?(v)]; end
t { c2 }
def lv; a = 1; b = [a]; 2.times { |i| c = i; $l = local_variables }; $l; end
t { lv }
def ie(o); secret = 7; o.send("instance_" + "eval", "secret + 1"); end
t { ie(Object.new) }
def me; z = "zz"; method(("ev" + "al").to_sym).call("z"); end
t { me }
def keep(&b) = b
def mk; x = 1; y = [2]; b = keep { }; x = 5; b; end
t { mk.binding.local_variable_get(:x) }
t { eval("y", mk.binding) }
def nested; o = 1; [1, 2].map { |i| j = i * 2; keep { } }; end
t { nested.map { |b| eval("[o, i, j]", b.binding) } }
def wr; n = 0.5; b = keep { }; i = 0; while i < 3; $b = b; setn; n += 1; i += 1; end; n; end
def setn = $b.binding.local_variable_set(:n, 10)
t { wr }
def recv(&b) = b.binding.receiver
class R; def go = recv { }; def inspect = "R"; end
t { R.new.go }
def yl; yield; end
def lam; q = 3; l = -> { }; l.binding.local_variables; end
t { lam }
class A; def f = 1; end
def mf(o); r = []; 4.times { |i| r << (o.f rescue :no); case i when 0 then A.send(:undef_method, :f) when 1 then A.send(:attr, :f) when 2 then A.class_exec { def f = 3 } end }; r; end
t { mf(A.new) }
module M; def g = 1; end
def mg; r = []; 2.times { r << (M.g rescue :no); M.send(:module_function, :g) }; r; end
t { mg }
def inc; r = []; 2.times { r << (zork rescue :no); include(Module.new { def zork = 1 }) }; r; end
t { inc }
def hk; h = {}; 100.times { |i| h[i] = i; h.delete(i - 3) if i % 2 == 0; h[i / 2] = 1 }; h.to_a; end
t { hk }
def big; a = []; 140_000.times { |i| a << i }; a.size; end
t { big }
def big2; a = []; a[131_072] = 1; a.size; end
t { big2 }
def big3; a = [1, 2, 3, 4, 5]; 170_000.times { |i| a << i rescue return i }; a.size; end
t { big3 }
t { global_variables.sort }
t { [1.method(:!=).owner, 1.method(:!=).arity, 1.method(:!=).source_location] }
class NE; def ==(o) = raise("x"); end
def ne = NE.new != 1
begin; ne; rescue => e; p e.backtrace; end
def sf(x) = Fiber.new { x == 0 ? 0 : sf(x - 1) + 1 }.resume
t { sf(300) }
def ct = catch(:a) { [1, 2].each { |i| throw :a, i }; 9 }
t { ct }
class S; def initialize; @a = 1; end; private def pv = 1; protected def pt = 2; def o(x) = x.pt; end
t { [(S.new.pv rescue :e), (S.new.o(S.new) rescue :e)] }
