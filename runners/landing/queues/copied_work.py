"""Finds content in a run's commits that comes from the operator's unmerged branches or stash.

A merge keeps the ids of its commits, so the workspace can leave those out. A cherry-pick, a squash, an applied patch or
a checked-out file leaves only its content to go by.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lanes.model.types import LaneSpec
from lanes.repo.git import Git
from lanes.repo.trailers import lane_in_trailer
from lanes.util.globs import matches
from lanes.util.text import format_names, one_line
from runners.gates.commit_range import CommitRange, decode_text
from runners.gates.file_kinds import file_name, is_generated
from runners.git.merging.rebase import RUN_COMMITTER

_MAX_COMMITS, _MAX_BLOBS, _MAX_BLOB_BYTES = 1000, 400, 2**20  # the newest are compared
_MIN_CHARS = 60  # fewer may be the same by chance, unless they are the whole change to a file
_MIN_SHARE = 0.6  # of the lines that the operator added to a file, or that the work did

_STASH = "refs/stash"
_LANE_REF = re.compile(r"refs/(?:heads|remotes/[^/]+)/loop/")
_NO_DOWNLOADS = {"GIT_NO_LAZY_FETCH": "1"}
# Two people who add the same dependency or ignore the same folder write the same lines in these.
_FORMULAIC_FILE = re.compile(
    r"\.\w*ignore|\.gitattributes|\.[\w-]+-versions?|\.nvmrc|package\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile"
    r"|requirements[\w.-]*\.(?:txt|in)|LICEN[CS]E.*"
)
_FORMULAIC_LINE = re.compile(r"(?:import|from \S+ import|use|using|#include|package)\b|\W*$")


class _Edit(NamedTuple):
    """One commit's change to one file, as blob ids. An id is "" where there is no file."""

    path: str
    before: str
    after: str


class _OperatorCommit(NamedTuple):
    """A commit that is not on the base, and the ref through which it was found."""

    ref: str
    subject: str
    edits: list[_Edit]


def describe_copied_work(git: Git, spec: LaneSpec, old: str, new: str) -> str | None:
    """Say what the commits in `old..new` have from unmerged work, or return None if they have nothing of it.

    Where no ref is ahead of `old`, this takes one git process.
    """
    if old == new or not (commits := _unmerged_commits(git, spec, old)):
        return None
    work = CommitRange(git, old, new)
    loop_files = (spec.paths.task, *spec.paths.notes, *spec.paths.own_files)
    ours: dict[str, set[_Edit]] = {}
    for change in (change for diff in (work.net_diff, *work.commit_diffs) for change in diff.changes):
        for path in change.paths:
            if not (matches(path, loop_files) or is_generated(path) or _FORMULAIC_FILE.fullmatch(file_name(path))):
                before, after = (side.blob if side and side.path == path else "" for side in change)
                ours.setdefault(path, set()).add(_Edit(path, before, after))
    pairs = [(theirs, own) for each in commits for theirs in each.edits for own in ours.get(theirs.path, ())]
    lines = _read_lines(git, (blob for pair in pairs for edit in pair for blob in (edit.before, edit.after) if blob))
    # A substantial new file is recognised under another name too.
    added = {
        change.after.blob: change.path
        for change in work.net_diff.changes
        if change.after and not change.before and change.path in ours and work.size(change.after) >= _MIN_CHARS
    }
    for commit in commits:
        is_all_taken = all(any(own.after == each.after for own in ours.get(each.path, ())) for each in commit.edits)
        copied = [
            theirs
            for theirs in commit.edits
            if theirs.after in added
            or (is_all_taken and not theirs.after)  # a deletion alone says nothing of where it came from
            or any(_is_copy(theirs, own, lines) for own in ours.get(theirs.path, ()))
        ]
        if not all(_was_on_base(git, old, each) for each in copied):
            paths = [added.get(each.after, each.path) for each in copied]
            name = commit.ref.split("/", 2)[2] if commit.ref.count("/") > 1 else commit.ref.removeprefix("refs/")
            source = f'{name} ("{one_line(commit.subject, 50)}")'
            return f"it has changes from your unmerged {source}, in {format_names(paths)}"
    return None


def _unmerged_commits(git: Git, spec: LaneSpec, base: str) -> list[_OperatorCommit]:
    """Return the commits of branches, tags and stashes that are not on the base and that no lane made."""
    patterns = ("refs/heads", "refs/remotes", "refs/tags", _STASH)
    refs = git.try_run("for-each-ref", f"--no-merged={base}", "--format=%(refname)", *patterns).text.split("\n")
    tips = [ref for ref in refs if ref and ref != _STASH and not _LANE_REF.match(ref)]
    if _STASH in refs:
        count = int(git.try_run("rev-list", "--walk-reflogs", "--count", _STASH).text or 0)
        tips += [f"{_STASH}@{{{number}}}" for number in range(count)] or [_STASH]
    if not tips:
        return []
    revisions = "".join(f"{each}\n" for each in (*tips, f"^{base}", f"^refs/heads/{spec.branch}"))
    log = git(
        *("log", "-z", "--ignore-missing", "--stdin", f"--max-count={_MAX_COMMITS}", "--format=%S%n%cn%n%B"),
        *("--raw", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--diff-merges=first-parent"),
        stdin=revisions.encode(errors="surrogateescape"),
    )
    return _parse_log(log)


def _parse_log(log: str) -> list[_OperatorCommit]:
    """Return the commits that no lane made, with their edits."""
    commits = []
    edits: list[_Edit] = []
    fields = (field for field in log.split("\0") if field)
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            before, after = (blob if blob.strip("0") else "" for blob in field.split()[2:4])
            edits.append(_Edit(next(fields), before, after))
        else:
            ref, committer, message = f"{field}\n\n".split("\n", 2)
            edits = []
            if not (committer.startswith(RUN_COMMITTER) or lane_in_trailer(message)):
                commits.append(_OperatorCommit(ref, message.partition("\n")[0], edits))
    return commits


def _read_lines(git: Git, blobs: Iterable[str]) -> dict[str, frozenset[str] | None]:
    """Return the stripped lines of each blob, or None for a binary one. Huge and missing blobs are left out."""

    def cat_file(option: str, ids: Collection[str]) -> bytes:
        names = "".join(f"{each}\n" for each in ids).encode()
        return git.try_run("cat-file", option, stdin=names, env=_NO_DOWNLOADS).output if ids else b""

    rows = map(str.split, cat_file("--batch-check", [*dict.fromkeys(blobs)][:_MAX_BLOBS]).decode().splitlines())
    sizes = {row[0]: int(row[2]) for row in rows if row[1] == "blob" and int(row[2]) <= _MAX_BLOB_BYTES}
    output, position = cat_file("--batch", sizes), 0
    lines: dict[str, frozenset[str] | None] = {"": frozenset()}
    for blob, size in sizes.items():
        start = output.index(b"\n", position) + 1
        position = start + size + 1
        text = decode_text(output[start : start + size])
        lines[blob] = frozenset(filter(None, map(str.strip, text.split("\n")))) if text or not size else None
    return lines


def _is_copy(theirs: _Edit, own: _Edit, lines: dict[str, frozenset[str] | None]) -> bool:
    """Return whether the work's change to a file is the operator's, or has a substantial part of it."""
    if not (theirs.after and own.after) or theirs.before == theirs.after or own.before == own.after:
        return False
    their_old, their_new, own_old, own_new = map(lines.get, (theirs.before, theirs.after, own.before, own.after))
    if their_old is None or their_new is None or own_old is None or own_new is None:
        return theirs.after == own.after

    def only_in(one: frozenset[str], other: frozenset[str]) -> set[str]:
        return {line for line in one - other if not _FORMULAIC_LINE.match(line)}

    their_lines, own_lines = only_in(their_new, their_old | own_old), only_in(own_new, own_old)
    if not their_lines:
        removed = only_in(their_old, their_new)
        return bool(removed) and removed == only_in(own_old, own_new) and not own_lines
    shared = their_lines & own_lines
    is_most = len(shared) >= _MIN_SHARE * min(len(their_lines), len(own_lines))
    return their_lines == own_lines or (is_most and sum(map(len, shared)) >= _MIN_CHARS)


def _was_on_base(git: Git, base: str, edit: _Edit) -> bool:
    """Return whether the base has had this version of the file, as it has after the branch was squashed into it."""
    search = ("rev-list", "--objects", "--no-object-names", f"--max-count={_MAX_COMMITS}", base, "--", edit.path)
    return bool(edit.after) and edit.after in git.try_run("--literal-pathspecs", *search).text.split()
