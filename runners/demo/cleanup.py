"""Makes sure that the demo leaves no process behind, however it ends."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Self

import psutil

from lanes.model.worker_names import is_item_worker
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE
from runners.demo.scratch_repo import DEMO_VARIABLE
from runners.notify.notifier import NOTIFIER_ENTRY
from runners.process.detach import SUPERVISE_COMMAND
from runners.signals.send import send_to_worker

CANCEL_TIMEOUT = 10.0  # seconds for a cancel to take effect


class DeferredExit:
    """Turns SIGHUP, SIGINT and SIGTERM into SystemExit, deferred while the demo is being built or removed."""

    def __enter__(self) -> Self:
        self._caught = 0
        self._allowed = False
        self._previous_handlers = {
            number: signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
        }
        self._install_handlers()
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)

    def exit_if_signalled(self) -> None:
        """Raise SystemExit if one of the signals has arrived."""
        if self._caught:
            raise SystemExit(128 + self._caught)

    @contextmanager
    def immediate_exit(self) -> Iterator[None]:
        """Let a signal raise SystemExit immediately inside this block."""
        try:
            self._allowed = True
            self.exit_if_signalled()
            yield
        finally:
            self._allowed = False
            self._install_handlers()  # the screen may have installed its own handlers

    def _install_handlers(self) -> None:
        for number in self._previous_handlers:
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _: object) -> None:
        self._caught = number
        if self._allowed:
            self._allowed = False
            raise SystemExit(128 + number)


def stop_lanes(repo: Repo) -> None:
    """Cancel every lane, kill whatever outlasts the timeout, and return when no process is left."""
    deadline = time.monotonic() + CANCEL_TIMEOUT
    try:
        _cancel_lanes(repo)
    except (LoopError, OSError):
        deadline = 0  # the user is free to break the scratch repository; if so, kill at once
    while remaining := _demo_processes(repo):
        for process in remaining if time.monotonic() > deadline else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


def _cancel_lanes(repo: Repo) -> None:
    with closing(Record(repo)) as record:
        reader = RepoReader(repo, record)
        for worker, history in record.histories().items():
            if history.supervisor and not is_item_worker(worker):
                send_to_worker(reader, worker, Signal("cancel"), time.time())


def _demo_processes(repo: Repo) -> list[psutil.Process]:
    """Return the demo's supervisors, its notifier and the commands that they run.

    An editor that was opened from the screen also has the demo's environment variable, but is left out.
    """
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            variables = process.environ()
            marked = variables.get(DEMO_VARIABLE) == str(repo.root.parent) and process.pid != os.getpid()
            if marked and (
                SUPERVISOR_ID_VARIABLE in variables or {SUPERVISE_COMMAND, NOTIFIER_ENTRY} & set(process.cmdline())
            ):
                found.append(process)
    return found
