# The callinfos double exactly, and so overflow at MRB_CALL_LEVEL_MAX.
def descend
  $depth += 1
  descend
end

$depth = 0
begin
  descend
rescue SystemStackError
end

# Otherwise each step doubles one less than there are, which gives no power of
# two. The frames below this program are few.
exact = 1
exact *= 2 while exact < CALL_LEVEL_MAX
exact - 8 < $depth && $depth < exact
