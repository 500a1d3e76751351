# A block's binding reads and writes variables that the block does not name.
def render(code, &block) = eval(code, block.binding)
def assign(&block) = block.binding.local_variable_set(:n, 100)
def greet
  name = "Ann"
  render('"Hello, #{name}!"') {}
end
def count
  n = 1
  assign {}
  n + 1
end
# Not every build has Proc#binding.
p((greet rescue :no_binding))
p((count rescue :no_binding))
