# settle-registers stores a parameter that is never assigned once, on entry, and
# takes it out of every frame state.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/settled-registers.ssa %t

def repeat(text)
  puts text
  puts text
end
