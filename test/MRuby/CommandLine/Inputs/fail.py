"""Runs a command that must fail cleanly, and prints its diagnostic.

Cleanly is with status 1 and one error, under a 2 GB cap on memory, and with no
change to the working folder or to TMPDIR.
"""

import argparse
import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--room", type=int, help="the largest file it may write")
parser.add_argument("--interrupt", action="store_true", help="press Ctrl-C")
parser.add_argument("command", nargs=argparse.REMAINDER)
options = parser.parse_args()


def contents():
    return {path: path.is_file() and path.read_bytes()
            for path in Path().rglob("*")}


def set_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if options.room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (options.room, options.room))


before = contents()
with tempfile.TemporaryDirectory() as scratch:
    process = subprocess.Popen(options.command, stderr=subprocess.PIPE,
                               env={**os.environ, "TMPDIR": scratch},
                               preexec_fn=set_limits, start_new_session=True,
                               text=True)
    if options.interrupt:
        while not os.listdir(scratch) and process.poll() is None:
            pass
        os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate()[1]
    assert not os.listdir(scratch), f"{os.listdir(scratch)} left in TMPDIR"

assert contents() == before, "the working folder has changed"
if options.interrupt:
    assert process.returncode != 0, "it finished all the same"
else:
    assert process.returncode == 1, f"status {process.returncode}: {errors}"
    assert errors.count("error:") <= 1, f"several diagnostics: {errors}"
print(errors, end="")
