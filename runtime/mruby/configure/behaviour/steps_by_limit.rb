# Numeric#step chooses the class of its counter by the limit as well as the step.
begin
  1.__coerce_step_counter(1, 1) == 1
rescue ArgumentError, NoMethodError
  false
end
