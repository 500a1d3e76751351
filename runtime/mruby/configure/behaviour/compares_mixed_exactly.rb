# An instruction compares an Integer with a Float without rounding either.
def greater?(a, b) a > b end

greater?((1 << 53) + 1, (1 << 53).to_f)
