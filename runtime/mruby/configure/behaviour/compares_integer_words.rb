# An Integer that is on the heap is compared by its address.
def power(exponent) 1 << exponent end

# No address is as high as this immediate.
power(62) < power(61)
