"""Logs what loop-tui writes in the operator's checkout, so that `uninstall` can tell its files from theirs.

The log has no content, only the id that git would give each version of a file.
"""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from lanes.repo.paths import Repo
from lanes.util.errors import FileError
from lanes.util.files import read_text

_LOG = "written.jsonl"


class OwnWrite(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change of a file. A version is "" if there was no file."""

    path: str
    old: str
    new: str
    at: float = 0
    is_new_file: bool = False  # `init` wrote all of it, whatever was there before
    moved_from: str = ""


def version_of(repo: Repo, file: Path) -> str:
    """Return the id that the file would have as a blob, or "" if it cannot be read."""
    try:
        return blob_id(repo, file.read_bytes()) if file.is_file() else ""
    except OSError:
        return ""


def blob_id(repo: Repo, data: bytes) -> str:
    config = ""
    with suppress(FileError):
        config = read_text(repo.common_dir, "config") or ""
    algorithm = "sha256" if re.search(r"(?im)^\s*objectformat\s*=\s*sha256", config) else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def log_write(repo: Repo, write: OwnWrite) -> None:
    """Add to the log. If that fails, the file only counts as the operator's."""
    with suppress(OSError, UnicodeError), (repo.state_dir / _LOG).open("ab", buffering=0) as log:
        log.write(msgspec.json.encode(msgspec.structs.replace(write, at=time.time())) + b"\n")


@contextmanager
def logging_writes(root: Path, *names: str) -> Iterator[None]:
    """Log what the block does to these files. Nothing is logged for a workspace, which has no state folder."""
    repo = Repo(root)
    before = {name: version_of(repo, root / name) for name in names} if repo.state_dir.is_dir() else {}
    try:
        yield
    finally:
        for name, old in before.items():
            if (new := version_of(repo, root / name)) != old:
                log_write(repo, OwnWrite(name, old, new))


def read_writes(repo: Repo) -> list[OwnWrite]:
    """Return the log, oldest first."""
    writes = []
    with suppress(FileNotFoundError):
        for line in (repo.state_dir / _LOG).read_bytes().splitlines():
            with suppress(msgspec.DecodeError):  # a crash may have cut it short
                writes.append(msgspec.json.decode(line, type=OwnWrite))
    return writes
