"""Remembers what each landing changed in a task file that is not committed, so that `undo` can take it back."""

from pathlib import Path

import msgspec

from lanes.repo.paths import Repo
from lanes.util.files import list_names, write_bytes

_KEPT_LANDINGS = 500


def save_landed_task(repo: Repo, worker: str, run: str, before: bytes, after: bytes | None) -> None:
    folder = _folder(repo, worker)
    write_bytes(folder / run, msgspec.msgpack.encode((before, after or b"")))
    for name in sorted(list_names(folder))[:-_KEPT_LANDINGS]:  # a run's id starts with its time
        (folder / name).unlink()


def load_landed_task(repo: Repo, worker: str, run: str) -> tuple[bytes, bytes] | None:
    """Return the task file before and after the run landed, or None if the landing left no such change."""
    file = _folder(repo, worker) / run
    return msgspec.msgpack.decode(file.read_bytes(), type=tuple[bytes, bytes]) if file.is_file() else None


def _folder(repo: Repo, worker: str) -> Path:
    return repo.worker_file(worker, "landed-tasks")
