# Recursion goes as deep as the library allows, whatever the C stack does.
def walk(n) = (begin; n == 0 ? 0 : send(:walk, n - 1) + 1; ensure; @x = n; end)
begin
  p walk(60_000)
rescue SystemStackError
  puts "too deep"
end
