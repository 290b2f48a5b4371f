"""Sums up what some commits change, so that views can name and size the work without running git."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lanes.model.review import ChangeSummary
from lanes.model.types import LanePaths
from lanes.repo.git import Git
from lanes.repo.trailers import is_bookkeeping
from lanes.util.globs import matches
from lanes.util.text import one_line
from runners.gates.file_kinds import is_test

_LINE_COUNTS = ("-z", "--numstat", "-M", "--root", "--no-relative", "--no-ext-diff", "--no-textconv")


class _FileCount(NamedTuple):
    path: str
    old_path: str  # the same, unless the file was renamed
    added: int
    removed: int


class _CommitCounts(NamedTuple):
    """One commit, with the lines that it adds to and removes from each file."""

    id: str
    parents: list[str]
    subject: str
    is_bookkeeping: bool
    files: list[_FileCount]


def leftovers_subject(lane: str) -> str:
    """Return the subject of the commit in which the engine saves what an agent left uncommitted."""
    return f"Commit the work that lane {lane} left uncommitted"


def is_leftovers_subject(subject: str) -> bool:
    """Return whether this is a `leftovers_subject`, in any repository's style. It says nothing about the work."""
    return bool(re.search(leftovers_subject(r"\S+"), subject, re.IGNORECASE))


def _read_counts(git: Git, commits: Sequence[str]) -> list[_CommitCounts]:
    """Read these commits in one git process, in their order. Those that git no longer has are left out."""
    if not commits:
        return []
    exactly_these = ("--no-walk=unsorted", "--ignore-missing", "--stdin")
    # No line count starts with a slash, so it marks where a commit begins.
    options = ("--no-notes", "--format=/%H %P%x00%s%x00%b", *_LINE_COUNTS)
    fields = iter(
        git.try_run("log", *options, *exactly_these, stdin="\n".join([*commits, ""]).encode()).text.split("\0")
    )
    found: list[_CommitCounts] = []
    for field in fields:
        if (field := field.lstrip("\n")).startswith("/"):
            commit, *parents = field[1:].split()
            subject, body = next(fields), next(fields)
            found.append(_CommitCounts(commit, parents, subject, is_bookkeeping(body), []))
        elif field:
            found[-1].files.append(_parse_count(field, fields))
    return [each for each in found if each.id in commits]  # given no commit that it has, git shows HEAD


def summarise_change(git: Git, ids: Sequence[str], paths: LanePaths) -> ChangeSummary | None:
    """Return the net change of the commits without the loop's notes, or None if they are all bookkeeping.

    The subject is that of the commit that changes the most. A file that several commits change takes a second git
    process. If other people's commits lie between them, its counts are added up instead.
    """
    commits = _read_counts(git, ids)
    own = [each for each in commits if not each.is_bookkeeping]
    if not own:
        return None

    def without_notes(files: Sequence[_FileCount]) -> list[_FileCount]:
        return [each for each in files if each.path != paths.source and not matches(each.path, paths.notes)]

    def weight(commit: _CommitCounts) -> tuple[bool, int]:
        lines = sum(1 + each.added + each.removed for each in without_notes(commit.files))
        return bool(lines) and not is_leftovers_subject(commit.subject), lines

    files = [file for each in own for file in without_notes(each.files)]
    touched = Counter(path for each in files for path in {each.path, each.old_path})
    is_one_line = len(commits[0].parents) == 1 and all(new.parents == [old.id] for old, new in pairwise(commits))
    if is_one_line and any(count > 1 for count in touched.values()):
        listing = git.try_run("diff-tree", "-r", *_LINE_COUNTS, commits[0].parents[0], commits[-1].id)
        if not listing.status:
            fields = iter(listing.text.split("\0"))
            net = [_parse_count(field, fields) for field in fields if field]
            files = [each for each in net if each.path in touched]
    return ChangeSummary(
        subject=one_line(max(own, key=weight).subject, 200),
        files=len({each.path for each in files}),
        added=sum(each.added for each in files),
        removed=sum(each.removed for each in files),
        changes_tests=any(each.removed and is_test(each.old_path) for each in files),
    )


def _parse_count(field: str, following: Iterator[str]) -> _FileCount:
    """Parse one record of `--numstat -z`. A rename's two paths follow it, and a binary file has dashes for counts."""
    added, removed, path = field.split("\t", 2)
    old_path, path = (path, path) if path else (next(following), next(following))
    return _FileCount(path, old_path, *(int(each) if each.isdigit() else 0 for each in (added, removed)))
