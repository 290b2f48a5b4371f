"""Finds the new files in a workspace that do not belong in a repository, so that the engine never commits them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lanes.model.types import LaneSpec
from lanes.repo.git import Git
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, write_bytes
from lanes.util.globs import matches
from lanes.util.masking import knows_secrets, mask_added
from runners.gates.commit_range import MAX_FILE_BYTES
from runners.gates.diff_size import MAX_BINARY_BYTES
from runners.gates.secrets import describe_secret_in_new_file

_BINARY_TEST_BYTES = 8000  # as many as git looks at


def find_unfit_files(git: Git, uncommitted: Iterable[str]) -> dict[str, str]:
    """Return what is wrong with each of the files that is secret-shaped, a link out of the tree or a large binary."""
    found = {path: flaw for path in uncommitted if (flaw := _flaw_of(git, path))}
    return {path: flaw for path, flaw in found.items() if not git.resolve(f"HEAD:{path}")}  # a gate judges an edit


def mask_loop_files(git: Git, spec: LaneSpec, uncommitted: Iterable[str]) -> None:
    """Mask the secrets that an agent has left in the lane's task and notes, which the engine's own edits commit."""
    globs = (spec.paths.task, *spec.paths.notes, *spec.paths.done)
    for path in uncommitted if knows_secrets() else ():
        if matches(path, globs) and not (git.folder / path).is_symlink():
            with suppress(FileError):
                data = read_bytes(git.folder, path) or b""
                if (masked := mask_added(git.read_file("HEAD", path) or b"", data)) != data:
                    write_bytes(git.folder / path, masked)


def _flaw_of(git: Git, path: str) -> str | None:
    file = git.folder / path
    if file.is_symlink():
        is_inside = not file.readlink().is_absolute() and Path(os.path.realpath(file)).is_relative_to(git.folder)
        return None if is_inside else "a link out of the repository"
    if not (file.is_file() and os.access(file, os.R_OK)):
        return None
    size = file.stat().st_size
    with file.open("rb") as stream:
        is_large_binary = size > MAX_BINARY_BYTES and b"\0" in stream.read(_BINARY_TEST_BYTES)
    if is_large_binary or size > MAX_FILE_BYTES:
        is_in_lfs = git.list_paths("check-attr", "-z", "filter", "--", path)[-1] == "lfs"
        return None if is_in_lfs else f"a file of {size / 2**20:.1f} MiB"
    return describe_secret_in_new_file(path, file.read_bytes())
