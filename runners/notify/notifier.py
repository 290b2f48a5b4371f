"""Runs the notifier: one process for each repository, which passes each event to the `notify` command.

It is separate from the supervisors, so that a slow command delays none of them and it can report their crashes. It runs
only while a supervisor is running or an event is waiting for a retry.
"""

import json
import os
import select
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import REPOSITORY, NotificationEnded, NotificationQueued, NotificationStarted
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.files import read_tail
from lanes.util.locks import Lock
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE
from lanes.util.text import last_line, one_line, to_printable
from lanes.util.times import format_exact_duration
from runners.agents.error_messages import describe_exit
from runners.notify.events import NotificationQueue, NotifyEvent
from runners.process.detach import loop_tui_command
from runners.process.kept_process import Command, KeptProcess
from runners.process.survive_logout import survive_logout_prefix

NOTIFIER_ENTRY = "_notify"
COMMAND_VARIABLE = "LOOP_TUI_NOTIFY"  # passes the command, which may hold a secret that `ps` must not show
TIMEOUT, GRACE = 30.0, 2.0
POLL_INTERVAL = 0.5  # for the record and the supervisors' locks
SCAN_INTERVAL = 5.0  # for the lanes' files and output
RETRY_AFTER = 60.0  # when a notifier has failed
BACK_OFF = (5.0, 30.0, 120.0)  # seconds before each retry of an event whose command has failed


class NotifierLauncher:
    """Starts the notifier process when none is running, without waiting for it."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._launched_at = 0.0

    def ensure_running(self, command: Sequence[str]) -> None:
        """Start a notifier, unless one is running or the last one was started recently and failed."""
        status = self._process.poll() if self._process else 0
        if status is None or (status > 0 and time.monotonic() < self._launched_at + RETRY_AFTER):
            return
        with suppress(OSError):  # the next call tries again
            if notifier_lock(self.repo).is_held():
                return
            inherited = {name: value for name, value in os.environ.items() if name != SUPERVISOR_ID_VARIABLE}
            with (self.repo.state_dir / "notifier.log").open("ab") as log:
                self._process = subprocess.Popen(
                    [*survive_logout_prefix(), *loop_tui_command(NOTIFIER_ENTRY, str(self.repo.root))],
                    cwd="/",
                    env=inherited | {COMMAND_VARIABLE: json.dumps(command)},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._launched_at = time.monotonic()


class _PendingNotification(Struct):
    """An event that has not been delivered yet."""

    event: Mapping[str, Any]
    tries: int = 0
    due_at: float | None = 0  # None while the command runs, and permanently if the notifier died meanwhile


class Notifier:
    """Watches the lanes for events, and delivers each one with retries."""

    def __init__(self, reader: RepoReader, command: Sequence[str]) -> None:
        self.reader, self.record, self.command = reader, reader.record, command
        self._queue = NotificationQueue(self.record)
        self._workers: list[str] = []
        self._last_fact_id = ""
        self._unsent: dict[str, _PendingNotification] = {}

    def serve(self) -> None:
        """Deliver events until no supervisor or retry is left. Return at once if another notifier has the lock."""
        lock, seen = notifier_lock(self.reader.repo), None
        # Check again after releasing the lock: a supervisor that started meanwhile found it held and launched nothing.
        while self.command and seen != self._change_token() and lock.try_acquire():
            try:
                seen = self._watch()
            finally:
                lock.release()

    def _watch(self) -> tuple[int, list[str]]:
        while True:
            seen, next_scan = self._change_token(), time.monotonic() + SCAN_INTERVAL
            self._scan_and_send()
            retries = [each.due_at for each in self._unsent.values() if each.due_at is not None]
            if not ((seen[1] or retries) and self.command):
                return seen
            next_scan = min([next_scan, *(time.monotonic() + moment - self.record.now() for moment in retries)])
            time.sleep(POLL_INTERVAL)
            while self._change_token() == seen and time.monotonic() < next_scan:
                time.sleep(POLL_INTERVAL)

    def _change_token(self) -> tuple[int, list[str]]:
        """Return the number of the record's latest fact, and the workers that have a supervisor."""
        return self.record.last_sequence(), [
            name for name in self._workers if self.reader.supervisor_lock(name).is_held()
        ]

    def _scan_and_send(self) -> None:
        repo_state = self.reader.read_repo()
        if repo_state.on_base and not repo_state.errors:  # ignore another branch's settings, and broken ones
            self.command = repo_state.settings.notify
        self._workers = [name for name in repo_state.histories if name in repo_state.workers or name == lane_of(name)]
        if self.command:
            names = dict.fromkeys([*repo_state.specs, *self._workers])
            with self.reader.cache.single_pass():
                specs = filter(None, map(repo_state.spec_of, names))
                self._queue.queue_new_events(self.reader.read_worker(repo_state, spec) for spec in specs)
            self._send_due()

    def _send_due(self) -> None:
        """Send each event that is due. The caller must hold the notifier's lock."""
        record = self.record
        self._load_pending()
        for key, pending in self._unsent.items():
            if pending.due_at is not None and pending.due_at <= record.now():
                record.add(REPOSITORY, NotificationStarted(key))
                failure = deliver(self.command, pending.event, record.repo.root)
                record.add(REPOSITORY, self._outcome(key, pending, failure))
        self._load_pending()

    def _outcome(self, key: str, pending: _PendingNotification, failure: str | None) -> NotificationEnded:
        if not failure:
            return NotificationEnded(key)
        error = f"`{pending.event['title']}` was not sent: {failure}"
        if pending.tries >= len(BACK_OFF):
            return NotificationEnded(key, f"{error}; given up after {pending.tries + 1} tries")
        return NotificationEnded(key, f"{error}; it will be tried again", self.record.now() + BACK_OFF[pending.tries])

    def _load_pending(self) -> None:
        """Update the unsent events from the record. Tries are recorded so that the next notifier can continue them."""
        for stored in self.record.facts_of_kind(
            NotificationQueued, NotificationStarted, NotificationEnded, after=self._last_fact_id
        ):
            self._last_fact_id = stored.id
            match fact := stored.fact:
                case NotificationQueued() if fact.event:  # another machine sends its own
                    self._unsent[fact.key] = _PendingNotification(fact.event)
                case NotificationStarted() if pending := self._unsent.get(fact.key):
                    pending.tries, pending.due_at = pending.tries + 1, None
                case NotificationEnded(retry_at=None):
                    self._unsent.pop(fact.key, None)
                case NotificationEnded() if pending := self._unsent.get(fact.key):
                    pending.due_at = fact.retry_at


def serve(root: str) -> int:
    """Run the notifier for the repository at `root`. This is the entry point of the notifier process."""
    repo = Repo(Path(root))
    Notifier(RepoReader(repo, Record(repo)), json.loads(os.environ.pop(COMMAND_VARIABLE))).serve()
    return 0


def send_test_event(reader: RepoReader, command: Sequence[str]) -> str | None:
    """Send a test event, and return why it failed, or None. Success clears the error from an earlier failure."""
    test = NotifyEvent("test", "doctor", "", "This is a test from `loop-tui doctor --notify`.", uuid.uuid4())
    failure = deliver(command, test.as_json(reader.repo.root, time.time()), reader.repo.root)
    with suppress(LoopError):  # `doctor` reports a broken record separately
        if not failure and reader.record.repo_history().notify_error:
            reader.record.add(REPOSITORY, NotificationEnded(test.key))
    return failure


def deliver(command: Sequence[str], event: Mapping[str, Any], root: Path) -> str | None:
    """Run the command with the event on stdin, and return why it failed, or None on success.

    This returns only after the command's whole process tree has ended.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="loop-tui-notify-") as folder:
            stdin, output = Path(folder, "event.json"), Path(folder, "output")
            stdin.write_text(json.dumps(event) + "\n", encoding="ascii")
            failure = _run(Command(command, root, os.environ | {"PWD": str(root)}, output, stdin=stdin))
            last_output = one_line(last_line(to_printable(read_tail(output, 2000))), 200)
    except (OSError, LoopError) as error:
        failure, last_output = "cannot be started", str(error)
    return failure and f"the notify command {failure}" + (f": {last_output}" if last_output else "")


def _run(command: Command) -> str | None:
    process, deadline = KeptProcess(command, uuid.uuid4().hex, GRACE), time.monotonic() + TIMEOUT
    try:
        while process.status is None and not process.finished:
            if not select.select([process], [], [], max(0, deadline - time.monotonic()))[0]:
                return f"timed out after {format_exact_duration(TIMEOUT)}"
            process.read_report()
    finally:
        process.close()
    if process.error:
        return f"cannot be started: {process.error}"
    return None if process.status == 0 else f"failed ({describe_exit(process.status)})"


def notifier_lock(repo: Repo) -> Lock:
    return Lock(repo.state_dir / "notifier.lock")
