# A String has the characters that the library sees in it.
def count(s) = [s.size, s[0]]
p count("éa")
