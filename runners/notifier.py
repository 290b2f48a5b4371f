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

from lanes.errors import LoopError
from lanes.facts import REPOSITORY, Noticed, Notified, Notifying
from lanes.files import read_tail
from lanes.locks import Lock
from lanes.process import MARK
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import last_line, one_line, plain
from lanes.times import exact_span
from runners.agents.complaints import exit_text
from runners.detach import own_command
from runners.job import Command, Job
from runners.login_scope import outside_login
from runners.notices import Notices, Occasion

NOTIFIER_ENTRY = "_notify"
COMMAND = "LOOP_TUI_NOTIFY"  # passes the command, which may hold a secret that `ps` must not show
TIMEOUT, GRACE = 30.0, 2.0
GLANCE_EVERY = 0.5  # for the record and the supervisors' locks
LOOK_EVERY = 5.0  # for the lanes' files and output
RETRY_AFTER = 60.0  # when a notifier has failed
BACK_OFF = (5.0, 30.0, 120.0)  # seconds before each retry of an event whose command has failed


class Summons:
    """Starts the notifier process when none is running, without waiting for it."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._sent = 0.0

    def send(self, command: Sequence[str]) -> None:
        """Start a notifier, unless one is running or the last one was started recently and failed."""
        status = self._process.poll() if self._process else 0
        if status is None or (status > 0 and time.monotonic() < self._sent + RETRY_AFTER):
            return
        with suppress(OSError):  # the next call tries again
            if notifier_lock(self.repo).is_held():
                return
            inherited = {name: value for name, value in os.environ.items() if name != MARK}
            with (self.repo.state_dir / "notifier.log").open("ab") as log:
                self._process = subprocess.Popen(
                    [*outside_login(), *own_command(NOTIFIER_ENTRY, str(self.repo.root))],
                    cwd="/",
                    env=inherited | {COMMAND: json.dumps(command)},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._sent = time.monotonic()


class _Parcel(Struct):
    """An event that has not been delivered yet."""

    event: Mapping[str, Any]
    tries: int = 0
    due: float | None = 0  # None while the command runs, and permanently if the notifier died meanwhile


class Notifier:
    """Watches the lanes for events, and delivers each one with retries."""

    def __init__(self, survey: Survey, command: Sequence[str]) -> None:
        self.survey, self.record, self.command = survey, survey.record, command
        self._notices = Notices(self.record)
        self._workers: list[str] = []
        self._read_to = ""
        self._unsent: dict[str, _Parcel] = {}

    def serve(self) -> None:
        """Deliver events until no supervisor or retry is left. Return at once if another notifier has the lock."""
        lock, seen = notifier_lock(self.survey.repo), None
        # Check again after releasing the lock: a supervisor that started meanwhile found it held and launched nothing.
        while self.command and seen != self._glance() and lock.take():
            try:
                seen = self._watch()
            finally:
                lock.release()

    def _watch(self) -> tuple[int, list[str]]:
        while True:
            seen, due = self._glance(), time.monotonic() + LOOK_EVERY
            self._look()
            retries = [each.due for each in self._unsent.values() if each.due is not None]
            if not ((seen[1] or retries) and self.command):
                return seen
            due = min([due, *(time.monotonic() + moment - self.record.now() for moment in retries)])
            time.sleep(GLANCE_EVERY)
            while self._glance() == seen and time.monotonic() < due:
                time.sleep(GLANCE_EVERY)

    def _glance(self) -> tuple[int, list[str]]:
        """Return the number of the record's latest fact, and the workers that have a supervisor."""
        return self.record.latest(), [name for name in self._workers if self.survey.lock(name).is_held()]

    def _look(self) -> None:
        site = self.survey.site()
        if site.on_base and not site.errors:  # ignore another branch's settings, and broken ones
            self.command = site.settings.notify
        self._workers = [name for name in site.histories if name != REPOSITORY]
        if self.command:
            names = dict.fromkeys([*site.specs, *self._workers])
            self._notices.take(self.survey.lane(site, spec) for name in names if (spec := site.spec_of(name)))
            self._send_all()

    def _send_all(self) -> None:
        """Send each event that is due. The caller must hold the notifier's lock."""
        record = self.record
        self._catch_up()
        for key, parcel in self._unsent.items():
            if parcel.due is not None and parcel.due <= record.now():
                record.add(REPOSITORY, Notifying(key))
                failure = deliver(self.command, parcel.event, record.repo.root)
                record.add(REPOSITORY, self._outcome(key, parcel, failure))
        self._catch_up()

    def _outcome(self, key: str, parcel: _Parcel, failure: str) -> Notified:
        if not failure:
            return Notified(key)
        error = f"`{parcel.event['title']}` was not sent: {failure}"
        if parcel.tries >= len(BACK_OFF):
            return Notified(key, f"{error}; given up after {parcel.tries + 1} tries")
        return Notified(key, f"{error}; it will be tried again", self.record.now() + BACK_OFF[parcel.tries])

    def _catch_up(self) -> None:
        """Update the unsent events from the record. Tries are recorded so that the next notifier can continue them."""
        for entry in self.record.entries_of(Noticed, Notifying, Notified, after=self._read_to):
            self._read_to = entry.id
            match fact := entry.fact:
                case Noticed() if fact.event:  # another machine sends its own
                    self._unsent[fact.key] = _Parcel(fact.event)
                case Notifying() if parcel := self._unsent.get(fact.key):
                    parcel.tries, parcel.due = parcel.tries + 1, None
                case Notified(retry_at=None):
                    self._unsent.pop(fact.key, None)
                case Notified() if parcel := self._unsent.get(fact.key):
                    parcel.due = fact.retry_at


def serve(root: str) -> int:
    """Run the notifier for the repository at `root`. This is the entry point of the notifier process."""
    repo = Repo(Path(root))
    Notifier(Survey(repo, Record(repo)), json.loads(os.environ.pop(COMMAND))).serve()
    return 0


def send_test(survey: Survey, command: Sequence[str]) -> str:
    """Send a test event, and return why it failed, or "". Success clears the error from an earlier failure."""
    test = Occasion("test", "doctor", "", "This is a test from `loop-tui doctor --notify`.", uuid.uuid4())
    failure = deliver(command, test.as_json(survey.repo.root, time.time()), survey.repo.root)
    with suppress(LoopError):  # `doctor` reports a broken record separately
        if not failure and survey.record.history(REPOSITORY).notify_error:
            survey.record.add(REPOSITORY, Notified(test.key))
    return failure


def deliver(command: Sequence[str], event: Mapping[str, Any], root: Path) -> str:
    """Run the command with the event on stdin, and return why it failed, or "" on success.

    This returns only after the command's whole process tree has ended.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="loop-tui-notify-") as folder:
            stdin, output = Path(folder, "event.json"), Path(folder, "output")
            stdin.write_text(json.dumps(event) + "\n", encoding="ascii")
            how = _run(Command(command, root, os.environ | {"PWD": str(root)}, output, stdin=stdin))
            said = one_line(last_line(plain(read_tail(output, 2000))), 200)
    except (OSError, LoopError) as error:
        how, said = "cannot be started", str(error)
    return how and f"the notify command {how}" + (f": {said}" if said else "")


def _run(command: Command) -> str:
    job, deadline = Job(command, uuid.uuid4().hex, GRACE), time.monotonic() + TIMEOUT
    try:
        while job.status is None and not job.finished:
            if not select.select([job], [], [], max(0, deadline - time.monotonic()))[0]:
                return f"timed out after {exact_span(TIMEOUT)}"
            job.read_report()
    finally:
        job.close()
    if job.error:
        return f"cannot be started: {job.error}"
    return "" if job.status == 0 else f"failed ({exit_text(job.status)})"


def notifier_lock(repo: Repo) -> Lock:
    return Lock(repo.state_dir / "notifier.lock")
