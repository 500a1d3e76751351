# The top level's loops are entered from the VM, and their handlers lie outside.
#
# RUN: %{compare} %s --most-exits 2 -m O2
def fail_at(i) = (raise "at #{i}" if i == 5)

i = 0
begin
  fail_at(i) while (i += 1) < 10
rescue => error
  puts "rescued #{error.message}"
end
