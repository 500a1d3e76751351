# --stress=gc names the Ruby line at which native code holds a freed object.
#
# RUN: mruby-aot %s --stress=gc --unsafe-no-roots -o %t
# RUN: not --crash %t 2>&1 | FileCheck %s
# RUN: mruby-aot %s --stress=gc -o %t
# RUN: %t | FileCheck %s --check-prefix=ROOTED

def outlive(count)
  list = [count]
  list << count
  # CHECK: freed.rb:[[#@LINE+1]]: native code holds an object that has been freed
  GC.start
  list
end

# ROOTED: [7, 7]
p outlive(7)
