# A class that seems to be the program's own may be one whose instances are
# immediates.
#
# RUN: %{compare} %s -m O2 -m gc+exits

eval "Whole = Integer; Void = NilClass"

class Whole
  def twice(extra = 0) = half + half + extra
  def half = self / 2
  def note = @note
end

class Void
  def blank(first, second, third, fourth) = [to_a, first, second, third, fourth]
end

3.times { |n| p 10.twice, 10.twice(n), n.note, nil.blank(n, "b", [n], :d) }
