# A bare constant is looked for in a singleton class's own ancestors.
module Extension
  WHERE = true
end
class Extended
  WHERE = false
end
class Heir < Extended
  extend Extension
end

class << Heir
  WHERE
end
