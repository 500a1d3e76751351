# is_a? goes by the class, and not by the layout.
Text = String.dup
def string?(x) = x.is_a?(String)
p string?(Text.new)
