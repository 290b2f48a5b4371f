"""Finds what must never land, whatever the checks and the operator say."""

import re
import tempfile
from typing import NamedTuple

from lanes.repo.git import Git
from lanes.util.text import format_names
from runners.workspace.clones.nested_repositories import GITLINK_MODE, submodule_paths

_MARKER = "^(<{7}|>{7}) "


class Flaw(NamedTuple):
    """Why work cannot land: a summary for the operator, and what the agent must do about it."""

    summary: str
    remedy: str


def find_flaw(git: Git, old: str, new: str) -> Flaw | None:
    """Return what keeps the change from `old` to `new` from landing, or None if nothing does."""
    if nested := _nested_repositories(git, old, new):
        return Flaw(
            f"{format_names(nested)} is a nested repository, so its files would not land",
            "Remove its .git folder and `git rm --cached` it, then add the files themselves.",
        )
    if conflicted := _files_with_conflict_markers(git, old, new):
        return Flaw(
            f"it adds conflict markers to {format_names(conflicted)}",
            "Resolve each conflict. If a file must hold such lines, give it `conflict-marker-size` in .gitattributes.",
        )
    return None


def _nested_repositories(git: Git, old: str, new: str) -> list[str]:
    """Return the added paths that are git repositories but not submodules.

    git commits such a folder as a bare commit id, without its files.
    """
    rows = git.list_paths("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AT", old, new)
    pointers = [path for details, path in zip(rows[::2], rows[1::2], strict=True) if details.split()[1] == GITLINK_MODE]
    if not pointers:
        return []
    submodules = submodule_paths(git, new)
    return [path for path in pointers if path not in submodules]


def _files_with_conflict_markers(git: Git, old: str, new: str) -> list[str]:
    """Return the files that gain a line which opens or closes a conflict. A row of `=` alone may be a heading."""
    # Without --text, git skips the files that .gitattributes marks `-diff`, as is usual for lock files.
    search = ("--text", "-M", "--diff-filter=d", f"-G{_MARKER}")
    found = []
    for path in git.list_paths("diff-tree", "-r", "-z", "--name-only", *search, old, new):
        contents = [git.read_file(side, path) or b"" for side in (old, new)]
        before, after = (len(re.findall(f"(?m){_MARKER}".encode(), content)) for content in contents)
        if after > before and b"\0" not in contents[1] and not _has_own_marker_size(git, new, path):
            found.append(path)
    return found


def _has_own_marker_size(git: Git, commit: str, path: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git("read-tree", commit, env=index)
        fields = git("check-attr", "--cached", "-z", "conflict-marker-size", "--", path, env=index).split("\0")
    return fields[2] not in ("unspecified", "7")
