# Methods that share a C function each keep their own count of arguments.
class K; end
def a = (K.send(:inherited) rescue :error)
def b = (K.new.send(:respond_to_missing?) rescue :error)
p a, b
