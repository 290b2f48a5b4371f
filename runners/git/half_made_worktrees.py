"""Lets a fetch work beside a linked worktree whose `git worktree add` is under way or was killed.

A fetch checks what it got against the HEAD of every worktree, and fails on one that names no commit yet. The worktree
is the operator's, so it is hidden from the fetch and not repaired.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lanes.repo.paths import Repo
from lanes.util.files import list_names, read_tail


@contextmanager
def fetch_environment(repo: Repo) -> Iterator[dict[str, str]]:
    """Yield the variables to add to a fetch into the repository. There are none unless a worktree is half made."""
    worktrees = repo.common_dir / "worktrees"
    if not any(_is_half_made(worktrees / name) for name in list_names(worktrees)):
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="loop-tui-fetch-") as view:
        for name in {*list_names(repo.common_dir), "packed-refs", "shallow"} - {"worktrees"}:
            Path(view, name).symlink_to(repo.common_dir / name)
        yield {"GIT_COMMON_DIR": view}


def _is_half_made(worktree: Path) -> bool:
    return bool(re.fullmatch(r"0*\s*", read_tail(worktree / "HEAD", 200))) or not read_tail(worktree / "commondir", 200)
