# Has mruby's own build compile the Ruby of chosen gems with mruby-aot.
#
# Each gem's generated gem_init.c loads the gem's bytecode. For a chosen gem,
# it is compiled again with that call renamed to one that loads native code, so
# the order in which gems start does not change. The build's own object stays as
# it is, so gems can be chosen and dropped without cleaning.
#
# mruby-aot must be shown a library, and the native code belongs in that very
# library. So just before libmruby.a is made, its objects are archived once
# without the chosen gems' start-up or that of any gem after them. This is what
# a state holds when the first native code is loaded into it.

require "erb"
require "fileutils"
require "shellwords"

module Holdfast
  class NativeGems
    # Tells mruby-aot to compile for the runtime that the library has.
    MARK = "MRB_USE_HOLDFAST".freeze

    # Added to the archiver of every build.
    module Archiver
      def run(outfile, objects)
        native = NativeGems.of(build) if outfile == build.libmruby_static
        super(outfile, native ? native.compile(objects) : objects)
      end
    end

    @builds = {}

    def self.of(build)
      @builds[build.name]
    end

    def self.attach(spec)
      MRuby::Command::Archiver.prepend(Archiver)
      spec.build.defines << MARK
      @builds[spec.build.name] = new(spec)
    end

    def initialize(spec)
      @spec = spec
      @build = spec.build
      Rake::FileTask.define_task(@build.libmruby_static => path("settings"))
      stamp = Rake::FileTask.define_task(path("settings")) { write_settings }
      gems = self
      stamp.define_singleton_method(:needed?) { gems.settings_changed? }
    end

    def settings_changed?
      !File.exist?(path("settings")) || File.read(path("settings")) != settings
    end

    # Returns the library's objects, with the chosen gems' start-up replaced, and
    # those of the native code and its runtime.
    def compile(objects)
      FileUtils.mkdir_p(path("."))
      FileUtils.rm_f(@build.libmruby_static)
      config = describe_library(objects)
      libraries = chosen.map { |gem| compile_gem(gem, config) }
      template = ERB.new(File.read("#{__dir__}/loader.c.erb"), trim_mode: "-")
      File.write(path("loader.c"), template.result_with_hash(
        entries: chosen.map { |gem| entry(gem) }))
      @build.cc.run(path("loader.o"), path("loader.c"))
      write_settings
      starts = chosen.to_h { |gem| [start_object(gem), compile_start(gem)] }
      [*objects.map { |each| starts.fetch(each, each) }, path("loader.o"),
       *unpack(libraries)]
    end

    private

    # The library is made again when this changes.
    def settings
      compiler = @spec.mruby_aot
      [@spec.native_gems, @spec.mruby_aot_flags, compiler,
       *[compiler, *required_files].map do |file|
         File.exist?(file) && File.mtime(file).to_f
       end].inspect
    end

    # What the last run read besides the gems' bytecode. A depfile ends with an
    # empty rule for each file.
    def required_files
      Dir.glob("*.d", base: path(".")).sort.flat_map do |depfile|
        rules = File.readlines(path(depfile), chomp: true).drop(1).grep(/:\z/)
        rules.map { |rule| rule.chop.gsub(/\\([ #])|\$(\$)/, '\+') }
      end.reject { |file| File.identical?(File.dirname(file), path(".")) }
    end

    # The runtime's objects stay apart, so that a linker needs none of them if a
    # library made with -B has brought its own.
    def unpack(libraries)
      folder = path("members")
      FileUtils.rm_rf(folder)
      FileUtils.mkdir_p(folder)
      libraries.each do |library|
        run(*@build.archiver.command.shellsplit, "x", library, chdir: folder)
      end
      Dir.children(folder).sort.map do |name|
        File.rename("#{folder}/#{name}", "#{folder}/holdfast-#{name}")
        "#{folder}/holdfast-#{name}"
      end
    end

    def write_settings
      FileUtils.mkdir_p(path("."))
      File.write(path("settings"), settings)
    end

    def compile_start(gem)
      # By its name, the build's own replaces it in the library if this gem goes.
      object = @build.objfile(path("#{gem.funcname}/gem_init"))
      renames = %w[proc irep].map do |form|
        "mrb_load_#{form}=#{entry(gem)}_#{form}"
      end
      gem.cc.run(object, "#{gem.build_dir}/gem_init.c", renames)
      object
    end

    # In the order in which they start.
    def chosen
      names = Array(@spec.native_gems)
      fail "mruby-holdfast: native_gems names no gem" if names.empty?

      names.each do |name|
        gem = @build.gems.find { |each| each.name == name }
        fail "mruby-holdfast: the build has no gem '#{name}'" unless gem
        fail "mruby-holdfast: '#{name}' has no Ruby" if gem.rbfiles.empty?
      end
      @build.gems.select { |gem| names.include?(gem.name) }
    end

    def path(name)
      File.expand_path(name, @spec.build_dir)
    end

    def entry(gem)
      "load_native_#{gem.funcname}"
    end

    def start_object(gem)
      @build.objfile("#{gem.build_dir}/gem_init")
    end

    def run(*command, environment: {}, **options)
      return if system(environment, *command, **options)

      fail "mruby-holdfast: '#{command.first}' " +
           (File.executable?(command.first) ? "failed" : "could not be run")
    end

    # Like the build, this makes one binary of a gem's files, with lines only if
    # they were asked for, or `require_relative` may need them. What mruby-aot
    # prepares and caches goes with `rake clean`.
    def compile_gem(gem, config)
      bytecode = path("#{gem.funcname}.mrb")
      library = path("#{gem.funcname}.a")
      _pp "AOT", gem.name, library.relative_path
      lines = @build.mrbc.compile_options.split & ["-g"]
      lines |= ["-g"] if @spec.mruby_aot_flags.any?(/\A-I/)
      run(@build.mrbcfile, *lines, "-o", bytecode, *gem.rbfiles)
      run(@spec.mruby_aot, *@spec.mruby_aot_flags, "--mruby-config", config,
          *("--emulator=#{@spec.emulator}" if @spec.emulator),
          "-B", entry(gem), "-o", library, bytecode,
          "--depfile", path("#{gem.funcname}.d"),
          environment: { "XDG_CACHE_HOME" => path("cache") })
      library
    end

    # Returns an mruby-config for the library as far as the first chosen gem.
    def describe_library(objects)
      first = chosen.first
      later = @build.gems.drop_while { |gem| gem != first }
      archive = path("libearlier.a")
      FileUtils.rm_f(archive)
      @build.archiver.run(archive,
                          objects - later.map { |gem| start_object(gem) })
      steps = later.product(%w[init final]).map do |gem, step|
        "void GENERATED_TMP_mrb_#{gem.funcname}_gem_#{step}(mrb_state *mrb) {}\n"
      end
      File.write(path("later.c"), "#include <mruby.h>\n#{steps.join}")
      @build.cc.run(path("later.o"), path("later.c"))
      FileUtils.ln_sf(@build.mrbcfile, path("mrbc"))
      write_config("--cflags" => compile_flags, "--libmruby-path" => [archive],
                   "--ld" => [@build.linker.command],
                   "--libs" => [path("later.o"), archive, *link_flags])
    end

    def compile_flags
      @build.cc.all_flags.shellsplit - ["-D#{MARK}"]
    end

    def link_flags
      linker = @build.linker
      gems = @build.gems.reject(&:bin?).map(&:linker)
      [linker.all_flags(gems.map(&:library_paths), gems.map(&:flags)),
       [linker, *gems].map(&:flags_before_libraries),
       linker.library_flags(gems.map(&:libraries))].join(" ").shellsplit
    end

    def write_config(answers)
      cases = answers.map do |option, words|
        "#{option}) printf '%s\\n' #{words.join(' ').shellescape} ;;\n"
      end
      File.write(path("mruby-config"),
                 "#!/bin/sh\ncase $1 in\n#{cases.join}esac\n", perm: 0o755)
      path("mruby-config")
    end
  end
end
