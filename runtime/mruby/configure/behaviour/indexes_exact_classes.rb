# OP_GETIDX and OP_SETIDX do the work for the core classes, and only those.
def sends_to?(receiver)
  def receiver.[](index) :sent end
  receiver[1] == :sent
end

answers = [sends_to?([]), sends_to?({}), sends_to?("")]
raise "Array, Hash and String are indexed by different rules" if answers.any? != answers.all?
answers.all?
