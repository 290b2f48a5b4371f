"""Stores what this clone last fetched from the remote through which machines share their lanes."""

import shutil
from pathlib import Path

import msgspec
from msgspec import Struct

from lanes.record.histories.worker import SupervisorInfo
from lanes.repo.paths import Repo
from lanes.util.files import FileCache, list_names, write_bytes

_FILE_NAME = "remote.json"


class RemoteLockInfo(Struct, frozen=True):
    """A worker's lock on the remote."""

    nonce: str  # the id of the supervisor that holds it
    host: str
    beat: float  # when it was last renewed
    expires: float
    commit: str = ""  # empty once the ref is gone


class RemoteState(Struct, frozen=True):
    """The remote's refs as of the latest fetch, and the latest fetch and push errors."""

    at: float | None = None  # when the latest fetch that succeeded began
    fetch_error: str = ""
    push_error: str = ""
    ledger: str = ""  # the tip of the ref that holds the shared facts
    base: str = ""  # the tip of the remote's base
    behind: str = ""  # the tip of our own base, if that lacked commits of the remote's
    removed: tuple[str, ...] = ()  # former tips of the remote's base, which someone has since rewound
    locks: dict[str, RemoteLockInfo] = {}
    work: dict[str, str] = {}  # the commit that holds each worker's unlanded work
    files: str = ""  # the commit that holds the uncommitted loop files of the lanes that open pull requests
    own_starts: dict[str, str] = {}  # the id of the latest supervisor that this clone has announced, by worker

    @property
    def error(self) -> str | None:
        return self.fetch_error or self.push_error or None

    def is_alive(self, worker: str, supervisor: SupervisorInfo, expiry: float) -> bool:
        """Return whether another machine's supervisor was alive at the latest fetch.

        It is judged at that time, not now, so that stale data never makes another machine look dead.
        """
        if self.own_starts.get(worker) == supervisor.id:  # it was ours, and died before it could record its own start
            return False
        lock = self.locks.get(worker)
        return (self.at or 0) <= (lock.expires if lock and lock.nonce == supervisor.id else supervisor.since + expiry)


def load_remote_state(repo: Repo, cache: FileCache) -> RemoteState:
    """Return the saved remote state, or an empty one if the file is missing or damaged."""

    def parse(text: str, _: str) -> RemoteState:
        try:
            return msgspec.json.decode(text, type=RemoteState)
        except msgspec.DecodeError:
            return RemoteState()  # the next fetch rewrites it

    return cache.read(repo.state_dir, _FILE_NAME, parse) or RemoteState()


def save_remote_state(repo: Repo, remote_state: RemoteState) -> None:
    write_bytes(repo.state_dir / _FILE_NAME, msgspec.json.encode(remote_state))


def task_copies_dir(repo: Repo, commit: str) -> Path:
    """Return the folder with copies of the lanes' task files at a commit that is not checked out here."""
    return repo.state_dir / "remote" / commit


def prune_task_copies(repo: Repo, keep: set[str]) -> None:
    """Delete the task file copies of every commit except those in `keep`."""
    for commit in set(list_names(task_copies_dir(repo, ""))) - keep:
        shutil.rmtree(task_copies_dir(repo, commit), ignore_errors=True)
