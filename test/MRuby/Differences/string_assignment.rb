# Where the VM assigns to a String without a send, errors have no frame for it.
def assign(text, index, part)
  text[index] = part
  text
rescue => error
  [error.class, error.message, error.backtrace]
end

[0, -1, 9, 1..2, "b", "q", nil].each { |index| p assign("abc".dup, index, "XY") }
p assign("abc".freeze, 0, "x"), assign("abc".dup, 0, 1)
