# A VM that frees symbols must not free one that only a native frame holds.
def make(index) = "held_#{index}".to_sym

def churn(held)
  symbol = make(held)
  6000.times { |index| held.odd? ? "passing_#{index}".to_sym : :"fleeting_#{index}" }
  symbol.to_s
end

p churn(1), churn(2)
