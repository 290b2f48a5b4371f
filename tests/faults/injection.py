"""Shifts the clock, and pauses a supervisor at a chosen step. Each fork of the program imports this.

A step is whatever could change something: storing facts, a git call that writes, starting a command, and replacing or
removing a file. All are seen from outside, through Python's own hooks. The nth of a kind is named `KIND n`.
"""

import os
import re
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

SCRATCH = Path(os.environ["SCRATCH"])
# What these write, if anything, is an object that no ref leads to.
READING = {
    *("cat-file", "check-ignore", "config", "diff", "diff-tree", "for-each-ref", "log", "ls-files", "ls-tree"),
    *("merge-base", "rev-list", "rev-parse", "show", "status", "var", "version", "interpret-trailers", "check-attr"),
    *("commit-tree", "hash-object", "merge-tree", "mktree", "write-tree"),
}

seen = Counter()


def step(kind):
    """Log a step. If a trap is set for it, wait until the test resumes this process."""
    seen[kind] += 1
    name = f"{kind} {seen[kind]}"
    with (SCRATCH / "steps").open("a") as steps:
        steps.write(f"{name}\n")
    if os.path.exists(trap := f"{SCRATCH}/trap {name}"):  # noqa: PTH110
        Path(trap).unlink()
        (SCRATCH / "arrived").write_text("\n")
        with (SCRATCH / "go").open("rb", buffering=0) as resume:
            resume.read(1)


def writing_git_call(argv):
    """Return "git COMMAND" if the argv is a git call that writes, and otherwise False."""
    command = next(word for word in argv[1:] if word != "-c" and "=" not in word)
    return argv[0] == "git" and command not in READING and f"git {command}"


def before_event(event, args):
    if event == "subprocess.Popen" and (kind := writing_git_call(args[1]) or (args[0] != "git" and "command")):
        step(f"before {kind}")
    elif event in ("os.rename", "os.remove"):
        path = Path(args[event == "os.rename"])
        is_change = event == "os.rename" or os.path.lexists(path)
        if is_change and path.is_relative_to(SCRATCH.with_name("disk")) and not re.search("heartbeat|tmp$", path.name):
            step(f"before {event.removeprefix('os.')} {path.name}")


def count_steps():
    connect, communicate = sqlite3.connect, subprocess.Popen.communicate
    stored = []

    def before_statement(sql):
        if sql.startswith("INSERT INTO facts"):
            stored.append(re.search(r'"kind":"(\w+)"', sql)[1])
            if len(stored) == 1:
                step(f"before fact {stored[0]}")
        elif sql == "COMMIT" and stored:  # the record's copy has it by now
            step(f"during fact {stored[0]}")
            stored.clear()

    def traced_connect(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(before_statement)
        return connection

    def traced_communicate(process, *args, **options):
        if kind := writing_git_call(process.args):
            step(f"during {kind}")
        return communicate(process, *args, **options)

    sqlite3.connect, subprocess.Popen.communicate = traced_connect, traced_communicate
    sys.addaudithook(before_event)


def shift_clock():
    """Add the test's offset to `time.time`.

    The offset is stored as a file's length minus 2**31, so it is never read half written.
    """
    real, offset = time.time, SCRATCH / "clock"
    if offset.exists():
        time.time = lambda: real() + offset.stat().st_size - 2**31


shift_clock()
if "_supervise" in sys.argv:
    count_steps()
