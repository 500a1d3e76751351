require_relative "native_gems"

MRuby::Gem::Specification.new("mruby-holdfast") do |spec|
  spec.license = "The same as Holdfast"
  spec.author = "The Holdfast authors"
  spec.summary = "Compiles the Ruby of chosen gems to native code"

  class << spec
    # The names of the gems to compile.
    attr_accessor :native_gems
    # The compiler's path, and options for it.
    attr_accessor :mruby_aot, :mruby_aot_flags
    # In a cross build, the command that runs a program of the target.
    attr_accessor :emulator
  end
  spec.native_gems = []
  spec.mruby_aot = File.expand_path("../../../bin/mruby-aot", spec.dir)
  spec.mruby_aot_flags = []

  Holdfast::NativeGems.attach(spec)
end
