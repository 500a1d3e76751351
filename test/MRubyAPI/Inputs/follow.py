"""Prints a C file with the fixes that mruby-roots check advises made in it.

The file has a statement to a line, braces round each loop's body, and calls
its state `mrb`. With --keep-nothing, a loop or callback whose objects must
first be kept gets the restore alone.
"""

import collections
import re
import subprocess
import sys

flags = [word for word in sys.argv[2:] if word != "--keep-nothing"]
keeps = flags == sys.argv[2:]
with open(sys.argv[1]) as source:
    lines = ["", *source.read().splitlines()]
before = collections.defaultdict(str)
after = collections.defaultdict(str)


def end_of_block(first):
    depth = 0
    for number in range(first, len(lines)):
        depth += lines[number].count("{") - lines[number].count("}")
        if depth == 0:
            return number


def protect(number, name):
    after[number] += f" mrb_gc_protect(mrb, {name});"


def protect_result(number):
    protect(number, re.search(r"(\w+) = ", lines[number])[1])


def register(number):
    name = re.search(r"= (\w+);", lines[number])[1]
    before[number] += f"mrb_gc_register(mrb, {name});"


def remove(number):
    lines[number] = ""


def repeat_restore(number):
    loop = max(n for n in range(number) if "for (" in lines[n])
    before[end_of_block(loop)] += lines[number]


def restore_each_turn(loop):
    before[loop] += f"int saved{loop} = mrb_gc_arena_save(mrb);"
    before[end_of_block(loop)] += f"mrb_gc_arena_restore(mrb, saved{loop});"


def restore_in_callback(_, name):
    first = next(n for n, line in enumerate(lines) if f" {name}(" in line)
    after[first] += " int saved = mrb_gc_arena_save(mrb);"
    before[end_of_block(first) - 1] += "mrb_gc_arena_restore(mrb, saved);"


def keep_then_restore(number):
    """The objects to keep are on the lines that end in `// needed`."""
    before[number] += "kept = mrb_ary_new(mrb);"
    for n, line in enumerate(lines):
        if keeps and (needed := re.search(r"(\w+) = .*// needed", line)):
            after[n] = f" mrb_ary_push(mrb, kept, {needed[1]});"
    if callback := re.search(r"_foreach\(.*, (\w+), .*\);", lines[number]):
        restore_in_callback(number, callback[1])
    else:
        restore_each_turn(number)


FIXES = {
    "pass it to mrb_gc_protect after this": protect_result,
    "pass '(.*)' to mrb_gc_protect after this restore": protect,
    "pass '(.*)' to mrb_gc_protect at the start of the function": protect,
    "pass it to mrb_gc_register before this": register,
    "do not restore the arena here": remove,
    "repeat this restore at the end of every turn": repeat_restore,
    "call mrb_gc_arena_save before the loop, .*": restore_each_turn,
    "save the arena at the start of '(.*)', .*": restore_in_callback,
    "a restore alone may free .*": keep_then_restore,
}

report = subprocess.run(
    ["mruby-roots", "check", sys.argv[1], "--", *flags],
    stderr=subprocess.PIPE,
    text=True,
).stderr
advice = re.findall(r":(\d+):\d+: note: fix: (.*)", report)
for place, text in dict.fromkeys(advice):
    [(fix, match)] = [
        (fix, match)
        for pattern, fix in FIXES.items()
        if (match := re.fullmatch(pattern, text))
    ]
    fix(int(place), *match.groups())
for number, line in enumerate(lines[1:], 1):
    print(before[number] + line.partition("//")[0] + after[number])
