# Has what 3.3 encodes otherwise than 3.1. changed.mrb is what 3.3.0 makes of it,
# with `mrbc changed.rb`.
def spread(items)
  return *items
end

p 123456789012345678901234567890, "after"

tries = 0
1.times { redo if (tries += 1) < 3 }
