"""Finds what has become of a commit after a rebase, an amend, a squash or a cherry-pick."""

from typing import Literal, NamedTuple

from lanes.repo.git import Git

_MAX_PATHSPECS = 200
_LOG = (
    *("--literal-pathspecs", "log", "--format=%x00%H %at %ae", "--reverse", "--no-merges", "--full-history"),
    *("--full-diff", "--patch", "--unified=0", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"),
)
_CHANGE_MARKS = ("+", "-", "new ", "old ", "deleted ", "Binary ")


class Successor(NamedTuple):
    """A commit that has taken the place of another."""

    commit: str
    # It makes the "same" change, or has that change "within" a different one, or is only an "edited" version of it.
    likeness: Literal["same", "within", "edited"]


class _Patch(NamedTuple):
    commit: str
    authorship: str  # the author's time and address, which git keeps through a rewrite
    lines: dict[str, set[str]]  # what changes, by the header of each file's diff


def find_successors(git: Git, commit: str, tip: str) -> list[Successor]:
    """Return the commits of `tip` that replace `commit`, which it does not contain. None do if it was dropped."""
    if not git.has_commit(commit) or not git.resolve(f"{commit}^"):
        return []
    paths = git.changed_paths(f"{commit}^", commit)[:_MAX_PATHSPECS]
    originals = _read_patches(git, f"{commit}^!", "--")
    if not (paths and originals):
        return []
    original, others = originals[0], _read_patches(git, tip, "--not", commit, "--", *paths)
    same = [Successor(each.commit, "same") for each in others if each.lines == original.lines]
    within = [Successor(each.commit, "within") for each in others if _shares_a_change(original, each)]
    edited = [Successor(each.commit, "edited") for each in others if each.authorship == original.authorship]
    return same[:1] or within or edited


def _shares_a_change(original: _Patch, other: _Patch) -> bool:
    """Return whether `other` has at least half of what `original` does to one of its files."""
    return any(
        file in other.lines and 2 * len(lines & other.lines[file]) >= len(lines)
        for file, lines in original.lines.items()
    )


def _read_patches(git: Git, *revisions: str) -> list[_Patch]:
    patches: list[_Patch] = []
    lines: set[str] = set()
    is_binary = False
    for line in git(*_LOG, *revisions).split("\n"):
        if line.startswith("\0"):
            commit, _, authorship = line[1:].partition(" ")
            patches.append(_Patch(commit, authorship, {}))
        elif line.startswith("diff --git "):
            lines, is_binary = patches[-1].lines.setdefault(line, set()), False
        elif line == "GIT binary patch":
            is_binary = True
        elif (is_binary or line.startswith(_CHANGE_MARKS)) and line[1:].strip() and line[:4] not in ("+++ ", "--- "):
            lines.add(line)
    return patches
