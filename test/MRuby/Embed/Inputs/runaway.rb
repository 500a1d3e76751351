def spin(n)
  n = (n + 1) & 1023 while true
end

def recurse(n) = n < 2 ? n : recurse(n - 1) + recurse(n - 2)

def iterate(n) = (1 << n).times { |i| $last = i }

def stubborn(n)
  begin
    n += 1 while true
  rescue
    retry
  ensure
    $tidied = true
  end
end

def insistent(n)
  raise "again"
rescue
  retry
end

def scale(n, factor = 3) = n * factor + recurse(3)

def careful(n)
  scale(n)
ensure
  $last = n
end

def work(turns)
  sum = 0
  turns.times { |i| sum += careful(i) & 7 }
  sum += 1 while sum < 10 * turns
  sum + 1 + 2 + 3
end

def failing(n)
  text = n.to_s
  text = text.upcase
  raise text
end

def trace(n)
  3.times.map { begin; failing(n); rescue => e; e.backtrace[0]; end }
end

def skipping(n)
  while true
    begin
      next
    ensure
      n += 1
    end
  end
end
