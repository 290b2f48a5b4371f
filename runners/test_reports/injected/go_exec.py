"""Runs one Go test program for `go test -exec`, records its tests, and prints what it would have printed.

The program is asked for the marked lines that `go test -json` is made from, so a test's output cannot pass for one.
"""

from __future__ import annotations

import mmap
import os
import re
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

if not __package__:  # started by its path
    sys.path.insert(0, str(Path(__file__).parents[1]))
    __package__ = "loop_tui_reports"

from .record import ResultsFile, remove_additions

_MARK = b"\x16"
_MARKED = "-test.v=test2json"
_OTHER_MARKS = b"\x0e\x0f\x16"
_SWITCH = re.compile(rb"=== (RUN|NAME|CONT|PAUSE) *(.*)")
_END = re.compile(rb" *--- (PASS|FAIL|SKIP): (\S+) \(")
_STATES = {b"PASS": "passed", b"FAIL": "failed", b"SKIP": "skipped"}
_FUNCTION = re.compile(rb"^func ((?:Test|Example|Fuzz)[^\s(]*)\(", re.MULTILINE)


class _Output:
    """Reads a test program's lines into a record, and prints those that the user's `-v` or `-json` asks for."""

    def __init__(self, verbosity: str) -> None:
        self._verbosity = verbosity
        self._record = ResultsFile("go")
        self._files = _files_of_tests()
        self._running: dict[bytes, list[bytes]] = {}  # the log of each test that has not ended
        self._current = b""
        self._count = 0
        self._has_ended = False

    def read(self, line: bytes) -> None:
        text, mark, marked = line.partition(_MARK)
        plain = line.translate(None, _OTHER_MARKS)
        quiet = self._read_text(text.translate(None, _OTHER_MARKS)) + (self._read_marked(marked) if mark else b"")
        verbose = text if marked.rstrip() == b"=== NAME" else plain
        _print({"test2json": line, "true": verbose}.get(self._verbosity, quiet))

    def _read_text(self, text: bytes) -> bytes:
        if self._current in self._running and text.startswith(b"    "):  # from t.Log, which only a failure shows
            self._running[self._current].append(text)
            return b""
        return text

    def _read_marked(self, line: bytes) -> bytes:
        if switch := _SWITCH.match(line):
            self._current = switch[2].strip()
            if switch[1] == b"RUN":
                self._running[self._current] = []
        elif end := _END.match(line):
            log = self._end_test(end[2], _STATES[end[1]])
            return line + log if end[1] == b"FAIL" else b""
        elif not line.startswith(b"=== "):
            self._has_ended |= line.strip() in (b"PASS", b"FAIL")
            return line
        return b""

    def _end_test(self, test: bytes, state: str) -> bytes:
        log = b"".join(self._running.pop(test, ()))
        function = test.partition(b"/")[0]
        message = "" if state == "passed" else log.decode(errors="replace").strip()
        title, name = test.decode(errors="replace"), function.decode(errors="replace")
        self._count += 1
        self._record.add(self._files.get(function), title, name, state, message, copy=self._count)
        return log

    def finish(self, status: int) -> None:
        if not (status or self._count or self._running or self._has_ended):
            self._record.discard()  # TestMain chose to run nothing, which says nothing about the other packages
            return
        for test in list(self._running) if status else ():  # cut short by a panic or a timeout
            log = self._end_test(test, "failed")
            _print(log if self._verbosity == "false" else b"")
        self._record.save(complete=self._has_ended)


def _files_of_tests() -> dict[bytes, str]:
    """Return the file of each test function. Go reports none, and starts a program in its package's folder."""
    files: dict[bytes, str] = {}
    for path in sorted(Path.cwd().glob("*_test.go")):
        with suppress(OSError):
            files.update(dict.fromkeys(_FUNCTION.findall(path.read_bytes()), str(path)))
    return files


def _print(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _lines(process: subprocess.Popen[bytes], pipe: int) -> Iterator[bytes]:
    """Yield the program's lines until it ends, even if it leaves a child that holds the pipe."""
    pending = bytearray()
    last_reads = 16  # enough to empty the pipe
    while last_reads:
        has_ended = process.poll() is not None
        last_reads -= has_ended
        if select.select([pipe], [], [], 0 if has_ended else 0.1)[0]:
            data = os.read(pipe, 65536)
            if not data:
                break
            pending += data
            if b"\n" in data:
                *lines, pending = pending.split(b"\n")
                yield from (bytes(line) + b"\n" for line in lines)
    yield bytes(pending)


def _can_report(argv: list[str]) -> bool:
    """Return whether this is a test program of Go 1.20 or later that is to run tests. `go run` comes here too."""
    other_jobs = ("-test.list=", "-test.fuzz=", "-test.bench=")
    if not argv[0].endswith(".test") or any(word.startswith(other_jobs) for word in argv):
        return False
    with Path(argv[0]).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"test2json") >= 0 and any(word.startswith("-test.") for word in argv)


def _given_environment() -> dict[str, str]:
    """Return the environment that we were started with. Python adds LC_CTYPE to its own."""
    try:
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    except OSError:
        return dict(os.environ)
    return {name: value for name, _, value in (entry.partition("=") for entry in entries) if name}


def main(argv: list[str]) -> None:
    env = _given_environment()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if argv[0].endswith(".test"):
        remove_additions(env)
    # Without `-exec`, Go would start a program for another system through this one.
    emulator = shutil.which(f"go_{env.get('GOOS', sys.platform)}_{env.get('GOARCH')}_exec")
    if emulator or not _can_report(argv):
        argv = [emulator, *argv] if emulator else argv
        os.execve(argv[0], argv, env)
    asked = [word for word in argv if word.partition("=")[0] == "-test.v"]
    output = _Output((asked[-1].partition("=")[2] or "true") if asked else "false")
    pipe, writer = os.pipe()
    words = [argv[0], _MARKED, *(word for word in argv[1:] if word not in asked)]
    process = subprocess.Popen(words, env=env, stdout=writer, stderr=writer)
    os.close(writer)
    for passed_on in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(passed_on, lambda number, _: process.send_signal(number))
    for line in _lines(process, pipe):
        output.read(line)
    status = process.wait()
    output.finish(status)
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(sys.argv[1:])
