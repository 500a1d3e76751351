# Integer#<=> does not go through Float.
def order(a) (a + 1) <=> a end

order(1 << 60) == 1
