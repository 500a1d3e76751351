"""Configures the lit suite. Run it as `lit build/test`, or a part of it.

Holdfast's tools and LLVM 22's come first on PATH, so tests call them by name.
A folder adds its own suffixes and substitutions in a lit.local.cfg.

`lit build/cross-test/TRIPLE` runs again, under qemu, the tests that build
their programs with the substitutions that PORTABLE matches. They are
unsupported without the cross tools, or with --param=emulate=no.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import lit.formats

PORTABLE = re.compile(r"%\{(target-\w+|execute|fuzz|check)\}")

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

config.environment["XDG_CACHE_HOME"] = os.path.join(build, "test", "cache")

config.substitutions += [
    ("%{src}", source),
    ("%{build}", build),
    ("%{lib}", os.path.join(build, "lib")),
    ("%{plugin}", os.path.join(build, "lib", "Holdfast.so")),
    ("%{python}", sys.executable),
    ("%{manual}", f"{sys.executable} {source}/test/Inputs/manual.py"),
]

cross = config.cross_target
triple = cross or config.host_triple
processor = triple.partition("-")[0]
runtimes = os.path.join(build, "lib", cross)
emulator = f"qemu-{processor} -L /usr/{cross}" if cross else ""
options = f"--target={triple} -I{source}/runtime/include"

config.available_features.add(f"target={processor}")
config.environment["HOLDFAST_TARGET"] = triple
config.environment["HOLDFAST_RUNTIMES"] = runtimes
config.environment["HOLDFAST_EMULATOR"] = emulator
config.substitutions += [
    ("%{target-triple}", triple),
    ("%{target-cc}", f"clang {options}"),
    ("%{target-cxx}", f"clang++ {options}"),
    ("%{target-roots}", os.path.join(runtimes, "libholdfast_roots.a")),
    ("%{target-run}", emulator),
]

if cross:
    config.name += f"-{processor}"
    config.test_exec_root = os.path.join(build, "cross-test", cross)
    config.available_features.add("emulator")
    # lit excludes files and folders by name, wherever they are.
    everything = list(Path(config.test_source_root).rglob("*"))
    portable = {
        name
        for path in everything
        if path.suffix in {".ll", ".test", ".lang"}
        and path.relative_to(source).parts[1] in {"Mini", "Plugin"}
        and PORTABLE.search(path.read_text(errors="replace"))
        for name in path.relative_to(source).parts
    }
    config.excludes |= {path.name for path in everything} - portable
    config.unsupported = not (
        lit_config.params.get("emulate") != "no"
        and shutil.which(f"qemu-{processor}")
        and shutil.which(f"{cross}-g++")
        and os.path.exists(os.path.join(runtimes, "gc_runtime.o"))
    )

if shutil.which("gdb"):
    config.available_features.add("gdb")
llvm_root = Path(config.llvm_tools_dir).parent
if any(llvm_root.glob(f"lib/clang/*/lib/**/libclang_rt.tsan*{processor}*")):
    config.available_features.add("thread-sanitizer")

if config.mruby_config in ("/usr/bin/mruby-config", "/bin/mruby-config"):
    config.available_features.add("system-mruby")
