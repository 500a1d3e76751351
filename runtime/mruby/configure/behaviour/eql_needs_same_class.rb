# C code takes objects of two classes not to be eql?, and does not ask them.
lenient = Class.new { def eql?(_other) = true }
!{ 1 => :one }.key?(lenient.new)
