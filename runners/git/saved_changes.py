"""Indexes what saved commits change, to find out whether the base or other saved work has the same changes.

Landing and syncing rewrite commits, so ids cannot be compared. Changes are matched by file content. If a rebase has
merged that with other changes, they are matched by author time, subject and size.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from lanes.repo.git import Git
from lanes.repo.trailers import MAX_SCANNED_COMMITS, is_bookkeeping
from lanes.util.globs import matches

_Fingerprint = tuple[int, str, str]  # the author's time, the subject, and the path with its counts of lines


class BlobChange(NamedTuple):
    """One commit's change to one file."""

    path: str
    old: str  # blobs
    new: str
    fingerprint: _Fingerprint


class CommitChanges(NamedTuple):
    """A commit's parents, author time and changes."""

    parents: list[str]
    authored: int
    changes: list[BlobChange]


class ChangeIndex:
    """The changes of a set of commits, indexed by path, content and fingerprint."""

    def __init__(self, commits: Iterable[CommitChanges]) -> None:
        """Index the commits, which must be ordered newest first."""
        self._by_path: dict[str, list[BlobChange]] = {}
        self._contents: set[tuple[str, str]] = set()
        self._applied_to: dict[_Fingerprint, set[str]] = {}
        for change in (change for commit in commits for change in commit.changes):
            self._by_path.setdefault(change.path, []).append(change)
            self._contents.add((change.path, change.new))
            self._applied_to.setdefault(change.fingerprint, set()).add(change.old)

    def work_by_file(self, notes: Sequence[str]) -> list[list[BlobChange]]:
        """Return the changes grouped by file, without files that end up unchanged.

        Every run rewrites the loop's `notes`, so they count only if nothing else changed.
        """
        files = [each for each in self._by_path.values() if each[0].new != each[-1].old]
        return [each for each in files if not matches(each[0].path, notes)] or files

    def includes(self, work: Iterable[Sequence[BlobChange]]) -> bool:
        """Return whether these commits contain all of `work`."""
        return all(all(map(self._has, file)) or (file[0].path, file[0].new) in self._contents for file in work)

    def _has(self, change: BlobChange) -> bool:
        was_rebased = self._applied_to.get(change.fingerprint, set()) - {change.old}
        return bool(was_rebased) or (change.path, change.new) in self._contents


def index_changes(
    git: Git, tips: Sequence[str], base: str | None, undone: Set[str]
) -> tuple[dict[str, ChangeIndex], ChangeIndex]:
    """Return the changes that each tip has beyond the base, and those of the base since the oldest of them.

    The base's history still has the `undone` commits, but their changes are gone.
    """
    log = _log(git, [*tips, f"^{base}"] if base else tips)
    oldest = min((each.authored for each in log.values()), default=None)
    recent = _log(git, [base], f"--max-age={oldest}", f"--max-count={MAX_SCANNED_COMMITS}") if base and oldest else {}
    on_base = ChangeIndex(commit for name, commit in recent.items() if name not in undone)
    return {tip: ChangeIndex(_ancestry(log, tip)) for tip in tips}, on_base


def _ancestry(log: dict[str, CommitChanges], tip: str) -> Iterator[CommitChanges]:
    wanted = {tip}
    for name, commit in log.items():
        if name in wanted:
            wanted.update(commit.parents)
            yield commit


def _log(git: Git, revisions: Sequence[str], *options: str) -> dict[str, CommitChanges]:
    """Return the commits by id, children before parents. The engine's bookkeeping commits get no changes.

    One `git log` lists everything. GitPython would start a process for each of up to thousands of commits.
    """
    fields = ("-z", "--format=/%H %at %P%n%B", "--raw", "--numstat", "--no-abbrev", "--no-renames", "--no-textconv")
    order = ("--topo-order", "--diff-merges=first-parent", "--root")
    output = git("log", *fields, *order, *options, "--stdin", stdin="".join(f"{each}\n" for each in revisions).encode())
    log = {}
    for entry in f"\0{output}".split("\0/")[1:]:  # no path begins with a slash
        header, *words = entry.rstrip("\0").split("\0")
        first, _, message = header.partition("\n")
        name, authored, *parents = first.split()
        # Each file has three fields: its modes and blobs, its path, and its line counts.
        count = 0 if is_bookkeeping(message) else len(words) // 3
        files = zip(words[: 2 * count : 2], words[1 : 2 * count : 2], words[2 * count :], strict=False)
        stamp = int(authored), message.partition("\n")[0]
        changes = [BlobChange(path, raw.split()[2], raw.split()[3], (*stamp, counts)) for raw, path, counts in files]
        log[name] = CommitChanges(parents, int(authored), changes)
    return log
