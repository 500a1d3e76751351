# In 3.1, an Integer that does not fit in a word is compared by its address.
def n_between(a, b); n = 0; a.upto(b) { n += 1 }; n; end
p n_between(4611686018427387902, 4611686018427387905)
def cmp(a, b) = [a < b, a > b, a == b]
p cmp(1, 5_000_000_000_000_000_000)
