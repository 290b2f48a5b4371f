"""Reads commits as the lines that they change, which stay the same through a rebase, an amend or a squash."""

from collections import Counter
from typing import NamedTuple

from lanes.repo.git import Git

MAX_PATHSPECS = 200

_LOG = (
    *("--literal-pathspecs", "log", "--format=%x00%H %at %ae", "--reverse", "--no-merges", "--full-history"),
    *("--full-diff", "--patch", "--unified=0", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--no-relative"),
)
_HEADER = "diff --git "
_CHANGE_MARKS = ("+", "-", "new ", "old ", "deleted ", "Binary ")


class Patch(NamedTuple):
    """What one commit changes."""

    commit: str
    authorship: str  # the author's time and address, which git keeps through a rewrite
    lines: dict[str, Counter[str]]  # by path, which git quotes if it is unusual; each line has its + or -


def read_patches(git: Git, *revisions: str, stdin: bytes = b"") -> list[Patch]:
    """Return the patches of the commits that `git log` lists for these arguments, oldest first, without merges."""
    patches: list[Patch] = []
    lines: Counter[str] = Counter()
    is_binary = False
    for line in git(*_LOG, *revisions, stdin=stdin).split("\n"):
        if line.startswith("\0"):
            commit, _, authorship = line[1:].partition(" ")
            patches.append(Patch(commit, authorship, {}))
        elif line.startswith(_HEADER):
            both_names = line.removeprefix(_HEADER)
            path = both_names[: len(both_names) // 2].removeprefix("a/")
            lines, is_binary = patches[-1].lines.setdefault(path, Counter()), False
        elif line == "GIT binary patch":
            is_binary = True
        elif (is_binary or line.startswith(_CHANGE_MARKS)) and line[1:].strip() and line[:4] not in ("+++ ", "--- "):
            lines[line] += 1
    return patches
