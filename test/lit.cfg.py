"""Configures the lit suite. Run it as `lit build/test`, or a part of it.

Holdfast's tools and LLVM 22's come first on PATH, so tests call them by name.
A folder adds its own suffixes and substitutions in a lit.local.cfg.
"""

import os
import sys

import lit.formats

source = config.holdfast_source_dir
build = config.holdfast_build_dir

config.name = "Holdfast"
config.test_format = lit.formats.ShTest()
config.suffixes = {".ll", ".test"}
config.excludes = {"Inputs"}
config.test_source_root = os.path.join(source, "test")
config.test_exec_root = os.path.join(build, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)

config.substitutions += [
    ("%{src}", source),
    ("%{build}", build),
    ("%{lib}", os.path.join(build, "lib")),
    ("%{plugin}", os.path.join(build, "lib", "Holdfast.so")),
    ("%{python}", sys.executable),
    ("%{manual}", f"{sys.executable} {source}/test/Inputs/manual.py"),
]

if config.mruby_config in ("/usr/bin/mruby-config", "/bin/mruby-config"):
    config.available_features.add("system-mruby")
