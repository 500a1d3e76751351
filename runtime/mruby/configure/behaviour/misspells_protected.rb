# The error for calling a protected method says "proteced".
class Guarded
  def secret() end
  protected :secret
end

begin
  Guarded.new.secret
  false
rescue NoMethodError => error
  error.message.include?("proteced")
end
