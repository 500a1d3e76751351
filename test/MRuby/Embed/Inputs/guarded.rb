def fail_within(number) guarded(number) { raise "deep" } end

def count_and_fail
  total = 0
  1000.times { |number| total += number }
  fail_within(3)
ensure
  puts "ensured at #{total}"
end

begin
  guarded(1) { guarded(2) { count_and_fail } }
rescue => error
  puts "rescued #{error.message}"
end
fail_within(4)
