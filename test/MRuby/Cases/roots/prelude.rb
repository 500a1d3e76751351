# What the cases in this folder share. compare-ruby runs it before each.

def victim(tag)
  "victim-#{tag}-" + "v" * 30
end

# Keeps so many of the block's objects, which take the cells that are free.
def fill(count)
  $fill = [$fill]
  i = 0
  while i < count
    $fill << yield(i)
    i += 1
  end
  nil
end

# Collects, and reuses the cell of whatever was not rooted.
def churn_with
  GC.start
  fill(4000) { |i| yield i }
end

def churn
  churn_with { "filler" }
end
