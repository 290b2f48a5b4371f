"""Makes sure that the demo leaves no process behind, however it ends."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Self

import psutil

from lanes.errors import LoopError
from lanes.facts import Signal
from lanes.process import MARK
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.demo.scratch import DEMO_MARK
from runners.detach import ENTRY
from runners.dispatch import send
from runners.notifier import NOTIFIER_ENTRY

PATIENCE = 10.0  # seconds for a cancel to take effect


class Exits:
    """Turns SIGHUP, SIGINT and SIGTERM into SystemExit, deferred while the demo is being built or removed."""

    def __enter__(self) -> Self:
        self._caught = 0
        self._allowed = False
        self._before = {number: signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)}
        self._listen()
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def exit_if_asked(self) -> None:
        """Raise SystemExit if one of the signals has arrived."""
        if self._caught:
            raise SystemExit(128 + self._caught)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Let a signal raise SystemExit immediately inside this block."""
        try:
            self._allowed = True
            self.exit_if_asked()
            yield
        finally:
            self._allowed = False
            self._listen()  # the screen may have installed its own handlers

    def _listen(self) -> None:
        for number in self._before:
            signal.signal(number, self._catch)

    def _catch(self, number: int, _: object) -> None:
        self._caught = number
        if self._allowed:
            self._allowed = False
            raise SystemExit(128 + number)


def end_lanes(repo: Repo) -> None:
    """Cancel every lane, kill whatever outlasts the timeout, and return when no process is left."""
    deadline = time.monotonic() + PATIENCE
    try:
        _cancel(repo)
    except (LoopError, OSError):
        deadline = 0  # the user is free to break the scratch repository; if so, kill at once
    while left := _processes(repo):
        for process in left if time.monotonic() > deadline else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


def _cancel(repo: Repo) -> None:
    with closing(Record(repo)) as record:
        survey = Survey(repo, record)
        for lane, history in record.histories().items():
            if history.shift:
                send(survey, lane, Signal("cancel"), time.time())


def _processes(repo: Repo) -> list[psutil.Process]:
    """Return the demo's supervisors, its notifier and the commands that they run.

    An editor that was opened from the screen also has the demo's environment variable, but is left out.
    """
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            variables = process.environ()
            marked = variables.get(DEMO_MARK) == str(repo.root.parent) and process.pid != os.getpid()
            if marked and (MARK in variables or {ENTRY, NOTIFIER_ENTRY} & set(process.cmdline())):
                found.append(process)
    return found
