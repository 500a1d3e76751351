"""Runs a page's `console` blocks, and compares their output with its own.

A `c` or `ruby` block is first saved under the name in its opening comment.
"""

import re
import subprocess
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
SOURCE = r"```(?:c|ruby)\n((?://|#) (\S+)\n.*?)```"
for source, name in re.findall(SOURCE, page, re.S):
    Path(name).write_text(source)

steps = [
    step.split("\n", 1)
    for block in re.findall(r"```console\n(.*?)```", page, re.S)
    for step in re.split(r"^\$ ", block, flags=re.M)[1:]
]
assert steps, "the page shows no commands"
for command, shown in steps:
    printed = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
    if printed != shown:
        sys.exit(f"$ {command}\n{printed}")
