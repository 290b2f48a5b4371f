"""Lists a branch's commits, and finds which of them revert others."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lanes.repo.git import Git, split_names
from lanes.repo.trailers import is_bookkeeping

_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b")
_REVERT_OF_REVERT = r'Revert "(Revert .*)"|Reapply (".*")'


class LoggedCommit(NamedTuple):
    """A commit's id, its parents' ids and its whole message."""

    sha: str
    parents: list[str]
    message: str

    @property
    def is_bookkeeping(self) -> bool:
        return is_bookkeeping(self.message)

    @property
    def reverted(self) -> list[str]:
        """The ids, possibly abbreviated, of the commits that its message says it reverts."""
        return _REVERTS.findall(self.message)


def list_commits(git: Git, *revisions: str) -> list[LoggedCommit]:
    """Return the commits that `git log` lists for these revisions, children before their parents."""
    log = git("log", "-z", "--topo-order", "--ignore-missing", "--format=%H %P%n%B", *revisions, "--")
    entries = (entry.partition("\n") for entry in split_names(log))
    return [LoggedCommit(ids.split()[0], ids.split()[1:], message) for ids, _, message in entries]


def written_blobs(git: Git, commits: Collection[str]) -> dict[str, dict[str, str]]:
    """Return, for each commit but a merge, the blob that it gives each file that it changes; "" if it deletes it."""
    if not commits:
        return {}
    fields = iter(split_names(git("diff-tree", "--stdin", "-r", "-z", "--no-renames", stdin=id_lines(commits))))
    found: dict[str, dict[str, str]] = {}
    blobs: dict[str, str] = {}
    for field in fields:
        if field.startswith(":"):
            blob = field.split()[3]
            blobs[next(fields)] = blob if blob.strip("0") else ""
        else:
            blobs = found.setdefault(field, {})
    return found


def reverts_in_force(
    log: Sequence[LoggedCommit], known: Collection[str], unnamed: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    """Map each commit that stays reverted to the commit that reverts it. A revert that is reverted does not count.

    `known` are ids that a message may name although they are not in `log`, as after a rebase. `unnamed` has what
    commits revert without saying so.
    """
    ids = {*known, *(each.sha for each in log)}
    reverted_by: dict[str, str] = {}
    for index, commit in enumerate(log):
        if commit.sha in reverted_by:
            continue
        targets = list(unnamed.get(commit.sha, ()))
        for name in commit.reverted:
            found = [name] if name in ids else [each for each in ids if each.startswith(name)]
            targets += found or _rebased_revert(commit, log[index + 1 :])
        reverted_by |= dict.fromkeys(targets, commit.sha)
    return reverted_by


def _rebased_revert(commit: LoggedCommit, earlier: Sequence[LoggedCommit]) -> list[str]:
    """Find by its subject the revert that `commit` reverts, because a rebase has changed its id."""
    match = re.fullmatch(_REVERT_OF_REVERT, commit.message.partition("\n")[0])
    subject = match and (match[1] or f"Revert {match[2]}")
    return [each.sha for each in earlier if each.message.partition("\n")[0] == subject][:1]


def id_lines(ids: Collection[str]) -> bytes:
    """Return the input for a git command that reads one name on each line."""
    return "".join(f"{each}\n" for each in ids).encode("utf-8", "surrogateescape")
