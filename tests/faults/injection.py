"""Shifts the clock, and pauses a supervisor at a chosen step. Each fork of the program imports this.

A step is whatever could change something: storing facts, a git call that writes, starting a command, and replacing or
removing a file. All are seen from outside, through Python's own hooks. The nth of a kind is named `KIND n`.
"""

import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from lanes.record.store import Record
from runners.process.clock import Clock

SCRATCH = Path(os.environ["SCRATCH"])
# What these write, if anything, is an object that no ref leads to.
READING = {
    *("cat-file", "check-ignore", "config", "diff", "diff-tree", "for-each-ref", "log", "ls-files", "ls-tree"),
    *("merge-base", "rev-list", "rev-parse", "show", "status", "var", "version", "interpret-trailers", "check-attr"),
    *("commit-tree", "hash-object", "merge-tree", "mktree", "write-tree"),
}

COUNTDOWN = SCRATCH / "trap countdown"  # its length is the number of steps that are still to pass

seen = Counter()
one_at_a_time = threading.RLock()  # while one thread is paused, the others stop at their next step


def step(kind):
    """Log a step. If a trap is set for it or for its kind, wait until the test resumes this process."""
    with one_at_a_time:
        seen[kind] += 1
        name = f"{kind} {seen[kind]}"
        with (SCRATCH / "steps").open("a") as steps:
            steps.write(f"{name}\n")
        if is_trapped(name) or is_trapped(kind) or count_down():
            (SCRATCH / "arrived").write_text(f"{os.getpid()}\n")
            with (SCRATCH / "go").open("rb", buffering=0) as resume:
                resume.read(1)


def is_trapped(name):
    """Remove the trap of this name, and return whether there was one."""
    with suppress(FileNotFoundError):
        (SCRATCH / f"trap {name}").unlink()
        return True
    return False


def count_down():
    with suppress(FileNotFoundError):
        if not (left := COUNTDOWN.stat().st_size):
            return is_trapped("countdown")
        os.truncate(COUNTDOWN, left - 1)
    return False


def writing_git_call(argv):
    """Return "git COMMAND" if the argv is a git call that writes, and otherwise False."""
    command = next(word for word in argv[1:] if word != "-c" and "=" not in word)
    return argv[0] == "git" and command not in READING and f"git {command}"


def other_command(program):
    return program != "git" and ("gh" if Path(program).name == "gh" else "command")


def before_event(event, args):
    if event == "subprocess.Popen" and (kind := writing_git_call(args[1]) or other_command(args[0])):
        step(f"before {kind}")
    elif event in ("os.rename", "os.remove"):
        path = Path(args[event == "os.rename"])
        is_change = event == "os.rename" or os.path.lexists(path)
        if is_change and path.is_relative_to(SCRATCH.with_name("disk")) and not re.search("heartbeat|tmp$", path.name):
            name = path.suffix[1:] if path.parent.name == "queue" else path.name  # a ticket's name is random
            name = re.sub("^[0-9a-f]{40}-", "", name)  # and so is the commit of a stored report
            step(f"before {event.removeprefix('os.')} {name}")


def count_steps():
    connect, communicate = sqlite3.connect, subprocess.Popen.communicate

    def before_statement(stored, sql):
        if sql.startswith("INSERT INTO facts"):
            stored.append(re.search(r'"kind":"(\w+)"', sql)[1])
            if len(stored) == 1:
                step(f"before fact {stored[0]}")
        elif sql == "COMMIT" and stored:  # the record's copy has it by now
            step(f"during fact {stored[0]}")
            if stored[0] == "runstarted" and (SCRATCH / "operator").exists():
                os.system(f"{SCRATCH}/operator 2> /dev/null")  # here, since the agent cannot reach the checkout
            stored.clear()

    def traced_connect(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(partial(before_statement, []))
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


def skip_time():
    """Add the seconds that the test has skipped, which are a file's length, to the program's two clocks."""
    now, skipped = time.time, SCRATCH / "skipped"
    if skipped.exists():
        time.time = lambda: now() + skipped.stat().st_size
        Clock.monotonic = lambda _: time.monotonic() + skipped.stat().st_size


shift_clock()
skip_time()
Record.__init__.__defaults__ = (time.time,)  # its default was bound before the fork
if "_supervise" in sys.argv:
    count_steps()
