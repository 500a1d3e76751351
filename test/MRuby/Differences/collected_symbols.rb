# A VM that frees symbols must not free one that only a native frame holds.
def make(index) = "held_#{index}".to_sym

def churn(held)
  symbol = make(held)
  6000.times { |index| held.odd? ? "passing_#{index}".to_sym : :"fleeting_#{index}" }
  symbol.to_s
end

# The same when a single call makes them all, in C or in a block that C calls.
def flood(held)
  symbol = make(held)
  Array.new(6000) { |index| "called_#{held}_#{index}".to_sym; nil }
  eval((0...20).map { |row| "-> { [#{(0...200).map { |n| ":e#{row}_#{n}" }.join(",")}] }" }.join(";"))
  symbol.to_s
end

p churn(1), churn(2), flood(3)
