# `return` in a block is thrown through C functions, and is no error.
def run() yield end

def through_c
  Hash.new { run { return true } }.default(0)
  raise "the block did not return"
end

begin
  through_c
rescue LocalJumpError
  false
end
