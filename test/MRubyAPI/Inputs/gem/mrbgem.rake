MRuby::Gem::Specification.new("mruby-example") do |spec|
  spec.license = "MIT"
  spec.author = "The Holdfast project"
end
