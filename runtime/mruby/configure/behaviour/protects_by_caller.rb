# A protected method may be called from an instance of its class, and from
# nowhere else.
class Guarded
  def secret() end
  protected :secret
  def peek(other) other.secret end
end

def allowed?
  yield
  true
rescue NoMethodError
  false
end

allowed? { Guarded.new.peek(Guarded.new) } && !allowed? { Guarded.new.secret }
