# Where mruby limits the live procs of one block, the error is the same.
#
# RUN: %{compare} %s --most-exits 0 -m O2

def make(count)
  procs = []
  count.times { |i| procs << -> { i } }
  procs.size
rescue RuntimeError => error
  error
end

p make(70_000)
