"""Checks a file with mruby-roots, and compares the findings with its comments.

A line that ends in `// finds: CHECK` must get that warning, and no other line
may get any.
"""

import re
import subprocess
import sys

path = sys.argv[1]
with open(path) as source:
    expected = {
        (number, check)
        for number, line in enumerate(source, 1)
        for check in re.findall(r"// finds: ([\w-]+)", line)
    }
run = subprocess.run(
    ["mruby-roots", "check", path, "--", *sys.argv[2:]],
    stderr=subprocess.PIPE,
    text=True,
)
warnings = re.findall(r":(\d+):\d+: warning: .* \[([\w-]+)\]", run.stderr)
found = {(int(number), check) for number, check in warnings}
if found != expected or run.returncode != bool(expected):
    print(run.stderr)
    print("missing:", sorted(expected - found))
    print("unexpected:", sorted(found - expected))
    sys.exit(1)
