# Deep recursion fits in a small C stack.
def walk(n, seen = {})
  return 0 if n == 0
  seen[n] = [n, n + 1].map { |x| x * 2 }.inject(0) { |s, x| s + x }
  begin
    walk(n - 1, seen) + 1
  ensure
    seen.delete(n)
  end
end
p walk(400)
begin
  walk(100_000)
rescue SystemStackError
  puts "too deep"
end
