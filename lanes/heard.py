"""Stores what this clone last fetched from the remote through which machines share their lanes."""

import shutil
from pathlib import Path

import msgspec
from msgspec import Struct

from lanes.files import FileCache, names_in, write_bytes
from lanes.history import Shift
from lanes.repo import Repo

_NAME = "remote.json"


class LockRef(Struct, frozen=True):
    """A worker's lock on the remote."""

    nonce: str  # the id of the supervisor that holds it
    host: str
    beat: float  # when it was last renewed
    expires: float
    commit: str = ""  # empty once the ref is gone


class Heard(Struct, frozen=True):
    """The remote's refs as of the latest fetch, and the latest fetch and push errors."""

    at: float | None = None  # when the latest fetch that succeeded began
    fetch_error: str = ""
    push_error: str = ""
    ledger: str = ""  # the tip of the ref that holds the shared facts
    base: str = ""  # the tip of the remote's base
    behind: str = ""  # the tip of our own base, if that lacked commits of the remote's
    removed: tuple[str, ...] = ()  # former tips of the remote's base, which someone has since rewound
    locks: dict[str, LockRef] = {}
    work: dict[str, str] = {}  # the commit that holds each worker's unlanded work

    @property
    def error(self) -> str:
        return self.fetch_error or self.push_error

    def is_alive(self, worker: str, shift: Shift, expiry: float) -> bool:
        """Return whether another machine's supervisor was alive at the latest fetch.

        It is judged at that time, not now, so that stale data never makes another machine look dead.
        """
        lock = self.locks.get(worker)
        return (self.at or 0) <= (lock.expires if lock and lock.nonce == shift.id else shift.since + expiry)


def last_heard(repo: Repo, cache: FileCache) -> Heard:
    """Return the saved remote state, or an empty one if the file is missing or damaged."""

    def parse(text: str, _: str) -> Heard:
        try:
            return msgspec.json.decode(text, type=Heard)
        except msgspec.DecodeError:
            return Heard()  # the next fetch rewrites it

    return cache.read(repo.state_dir, _NAME, parse) or Heard()


def keep_heard(repo: Repo, heard: Heard) -> None:
    write_bytes(repo.state_dir / _NAME, msgspec.json.encode(heard))


def copies_of(repo: Repo, commit: str) -> Path:
    """Return the folder with copies of the lanes' task files at a commit that is not checked out here."""
    return repo.state_dir / "remote" / commit


def drop_copies(repo: Repo, keep: set[str]) -> None:
    """Delete the task file copies of every commit except those in `keep`."""
    for commit in set(names_in(copies_of(repo, ""))) - keep:
        shutil.rmtree(copies_of(repo, commit), ignore_errors=True)
