# Array#rotate! leaves alone an Array with which it shares its elements.
numbers = (1..30).to_a
numbers.dup.rotate! if numbers.respond_to?(:rotate!)
numbers[0] == 1
