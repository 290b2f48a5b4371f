"""Finds what has become of a commit after a rebase, an amend, a squash or a cherry-pick."""

from typing import Literal, NamedTuple

from lanes.repo.git import Git
from lanes.repo.patches import MAX_PATHSPECS, Patch, read_patches


class Successor(NamedTuple):
    """A commit that has taken the place of another."""

    commit: str
    # It makes the "same" change, or has that change "within" a different one, or is only an "edited" version of it.
    likeness: Literal["same", "within", "edited"]


def find_successors(git: Git, commit: str, tip: str) -> list[Successor]:
    """Return the commits of `tip` that replace `commit`, which it does not contain. None do if it was dropped."""
    if not git.has_commit(commit) or not git.resolve(f"{commit}^"):
        return []
    paths = git.changed_paths(f"{commit}^", commit)[:MAX_PATHSPECS]
    originals = read_patches(git, f"{commit}^!", "--")
    if not (paths and originals):
        return []
    original, others = originals[0], read_patches(git, tip, "--not", commit, "--", *paths)
    same = [Successor(each.commit, "same") for each in others if each.lines == original.lines]
    within = [Successor(each.commit, "within") for each in others if _shares_a_change(original, each)]
    edited = [Successor(each.commit, "edited") for each in others if each.authorship == original.authorship]
    return same[:1] or within or edited


def has_all_changes(git: Git, tip: str, old: str, new: str) -> bool:
    """Return whether `tip` has the commits from `old` to `new`, as they are or rewritten with the same changes."""
    if git.contains(tip, new):
        return True
    commits = git.commits_between(old, new) if git.has_commit(new) else ()
    return bool(commits) and all(
        git.contains(tip, commit) or any(each.likeness == "same" for each in find_successors(git, commit, tip))
        for commit in commits
    )


def _shares_a_change(original: Patch, other: Patch) -> bool:
    """Return whether `other` has at least half of what `original` does to one of its files."""
    return any(
        file in other.lines and 2 * len(lines & other.lines[file]) >= len(lines)
        for file, lines in original.lines.items()
    )
