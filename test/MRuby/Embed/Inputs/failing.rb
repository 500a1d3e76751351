def defined_first(n) = n + 1
raise "cannot start"
