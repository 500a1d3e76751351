# An Array that has been shifted is pushed onto in place, unless another shares
# its elements.
#
# RUN: %{compare} %s -m O2 -m gc+exits

seed = 7
queue = (1..40).map { |number| "item #{number}" }
views = []
600.times do |turn|
  seed = (seed * 1103 + 12_345) % 65_536
  case seed / 16 % 24
  when 0..8 then queue.shift
  when 9..17 then queue << "turn #{turn}"
  when 18 then views << queue[1, 30] << queue.dup
  when 19 then queue.unshift(queue.pop)
  when 20 then queue[queue.size + 1] = queue[0] = "set #{turn}"
  when 21 then views.last&.push(turn)
  when 22 then GC.start if views.shift(3)
  else queue.concat(queue.first(2)).rotate!
  end
  p queue, views if turn % 60 == 0
end

# A part that outlives the whole has room after it.
part = (1..50).to_a[5, 20]
GC.start
40.times { |number| part << -number }
p part, (part.shift && part.freeze.push(1) rescue :frozen)
