# In 3.1, rotate! also changes an Array that shares its elements.
def turn(list) = list.dup.rotate!(1)
list = (1..40).to_a
turn(list)
p list.first
