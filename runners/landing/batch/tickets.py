"""The files through which the workers that wait for the merge queue talk with the one that holds it.

Workers may be in different processes, and any may die. So each file has one writer, and a ticket counts only while
its worker holds the ticket's lock.

A worker writes a request, and the leader writes notices. A change that lands gets `Invitation`, `Passed` and `Landed`
in turn. Its worker says yes to the first two by rewriting its request, and no by giving up its ticket. Each notice
replaces the one before, so `Landed` may be missed: the base then shows that the change has landed.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from lanes.record.facts import CheckResult
from lanes.repo.paths import Repo
from lanes.util.files import list_names, read_bytes, write_bytes
from lanes.util.locks import Lock


class Link(Struct, frozen=True):
    """One worker's change in a batch, rebased on the change before it."""

    old: str
    new: str
    item_checks: tuple[str, ...] = ()  # the commands that its item must pass too


class QueueRequest(Struct, frozen=True):
    """What a waiting worker says."""

    worker: str
    batch_key: str  # only workers with the same key share a batch
    link: Link | None = None  # its change, once it has joined a batch
    answers: str = ""  # the id of the latest question to which it has said yes


class Question(Struct, frozen=True, tag=True):
    """A notice whose answer the leader waits for."""

    id: str
    leader: str


class Invitation(Question, frozen=True):
    """Asks a worker to rebase its change onto the batch so far."""

    base: str
    onto: str


class Passed(Question, frozen=True):
    """Asks a worker whether its change may still land, now that it is one of `size` that have passed at `tip`."""

    tip: str
    size: int
    checks: tuple[CheckResult, ...]


class Landed(Struct, frozen=True, tag=True):
    """Tells a worker that its change is on the base."""


class Failed(Struct, frozen=True, tag=True):
    """Tells a worker that the shortest failing part of the batch ends with its change, which must be checked alone."""


class Hung(Struct, frozen=True, tag=True):
    """Tells a worker that a check of the batch timed out, so its change must be checked outside the queue."""


Notice = Invitation | Passed | Landed | Failed | Hung


class Ticket:
    """One worker's place among those that wait."""

    def __init__(self, path: Path) -> None:
        self._path, self.name = path, path.name
        self.lock = Lock(path.with_suffix(".lock"))

    def read_request(self) -> QueueRequest | None:
        """Return the worker's request, or None if it has left or died."""
        data = self._read(".request") if self.lock.is_held() else None
        return msgspec.json.decode(data, type=QueueRequest) if data else None

    def write_request(self, request: QueueRequest) -> None:
        write_bytes(self._path.with_suffix(".request"), msgspec.json.encode(request))

    def read_notice(self) -> Notice | None:
        data = self._read(".notice")
        return msgspec.json.decode(data, type=Notice) if data else None

    def write_notice(self, notice: Notice) -> None:
        write_bytes(self._path.with_suffix(".notice"), msgspec.json.encode(notice))

    def remove(self) -> None:
        for suffix in (".request", ".notice", ".lock"):
            self._path.with_suffix(suffix).unlink(missing_ok=True)

    def _read(self, suffix: str) -> bytes | None:
        return read_bytes(self._path.parent, self._path.with_suffix(suffix).name)


def move_lock(repo: Repo) -> Lock:
    """Return the lock under which a batch lands and a worker leaves it, so that no change lands after it has left."""
    return Lock(repo.state_dir / "batch.lock")


@contextmanager
def hold_ticket(repo: Repo, request: QueueRequest) -> Iterator[Ticket]:
    """Wait in the queue with this request for the `with` block."""
    ticket = Ticket(repo.state_dir / "queue" / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}")
    ticket.lock.try_acquire()
    try:
        ticket.write_request(request)
        yield ticket
    finally:
        with move_lock(repo).acquired():
            ticket.remove()
            ticket.lock.release()


def waiting_tickets(repo: Repo, batch_key: str) -> list[Ticket]:
    """Return the tickets that may join a batch with this key, oldest first. Remove those of dead workers."""
    folder, found = repo.state_dir / "queue", []
    for stem in sorted({Path(name).stem for name in list_names(folder) if name.endswith((".request", ".notice"))}):
        ticket = Ticket(folder / stem)
        if not ticket.lock.is_held():
            ticket.remove()
        elif isinstance(ticket.read_notice(), Failed | Hung):
            continue  # its worker is about to leave
        elif (request := ticket.read_request()) and request.batch_key == batch_key:
            found.append(ticket)
    return found
