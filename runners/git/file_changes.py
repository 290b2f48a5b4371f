"""Lists a candidate's changes file by file. Patches are read on demand, and only if they are small enough."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import structs

from lanes.record.history import WorkerHistory
from lanes.repo.git import Git
from lanes.util.globs import matches
from lanes.views.changes import CandidateChanges, FileChange

MAX_FILES, MAX_COMMITS = 1000, 50
MAX_PATCH_LINES, MAX_PATCH_BYTES = 5000, 1_000_000

_PLAIN_DIFF_FLAGS = ("--no-ext-diff", "--no-textconv", "--no-color")
_LISTING_FLAGS = (*_PLAIN_DIFF_FLAGS, "-z", "--raw", "--numstat", "--no-abbrev")
_CHANGE_BY_STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


def candidate_changes(
    git: Git, base: str | None, history: WorkerHistory, run: str, notes: tuple[str, ...]
) -> CandidateChanges:
    """Return the files and commits of a run's candidate, including earlier candidates, which land with it.

    Files named in the reason for holding the work come first, and the loop's notes come last.
    """
    if run not in history.candidates:
        return CandidateChanges(problem="It no longer waits.")
    new, work = history.candidates[run].commit, history.workspace
    old = (
        work.onto
        if work and (work.kind.commits_to_base or work.built_on)
        else git("merge-base", f"refs/heads/{base}", new)
    )
    new = git("rev-parse", "--verify", f"{new}^{{commit}}")
    listed = list(_parse_listing(git("diff-tree", "-r", "-M", *_LISTING_FLAGS, old, new)))
    # Also list files whose changes a later commit undoes, because they would land in the history too.
    seen = {path for file, _ in listed for path in (file.path, file.old_path)}
    transient: dict[str, tuple[FileChange, list[str]]] = {}
    for file, blobs in _parse_listing(git("log", "--format=", "--no-renames", *_LISTING_FLAGS, f"{old}..{new}", "--")):
        if file.path not in seen:
            before, known = transient.get(file.path, (FileChange(file.path, "passing"), []))
            sums = {"added": before.added + file.added, "removed": before.removed + file.removed}
            transient[file.path] = structs.replace(before, binary=before.binary or file.binary, **sums), known + blobs
    listed += transient.values()
    reason = history.candidates[run].reason
    listed.sort(key=lambda each: (not _names_path(reason, each[0].path), matches(each[0].path, notes)))
    kept = listed[:MAX_FILES]
    sizes = _blob_sizes(git, {blob for _, blobs in kept for blob in blobs})
    files = [structs.replace(file, size=max(sizes.get(blob, 0) for blob in blobs)) for file, blobs in kept]
    commits = git("log", f"-{MAX_COMMITS}", "--reverse", "--format=%h  %s", f"{old}..{new}", "--")
    return CandidateChanges(old, new, tuple(filter(None, commits.split("\n"))), tuple(files), len(listed) - len(kept))


def file_patch(git: Git, old: str, new: str, file: FileChange) -> str:
    """Return the file's patch, or a sentence that says why it is not shown."""
    if file.binary:
        return f"A binary file of {file.size:,} bytes."
    if file.size > MAX_PATCH_BYTES or file.added + file.removed > MAX_PATCH_LINES:
        git_command = f"log -p {old[:12]}..{new[:12]}" if file.change == "passing" else f"diff {old[:12]} {new[:12]}"
        size = f"{file.added + file.removed:,} changed lines, {file.size:,} bytes"
        return f"Too large to show: {size}.\nSee `git {git_command}`."
    paths = [f":(literal){path}" for path in (file.old_path, file.path) if path]
    if file.change == "passing":
        options = ("--reverse", "--format=commit %h  %s", "--no-renames", "-p", *_PLAIN_DIFF_FLAGS)
        return git("log", *options, f"{old}..{new}", "--", *paths)[:MAX_PATCH_BYTES]
    from lanes.repo.objects import read_patch  # the first screen does not wait for GitPython

    return read_patch(git, old, new, paths)


def _names_path(reason: str, path: str) -> bool:
    """Return whether the text names this path, and not only a longer one that contains it."""
    return path in reason and bool(re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", reason))


def _parse_listing(listing: str) -> Iterator[tuple[FileChange, list[str]]]:
    """Yield each changed file with its blob ids. Git lists all of a commit's raw records, then all its counts.

    GitPython's diffs cannot replace this. They have no line counts, and they misread a name that has a newline, starts
    with a colon or is not UTF-8, which would hide a file from the review.
    """
    fields = iter(listing.split("\0"))
    records: dict[str, tuple[FileChange, list[str]]] = {}
    for field in fields:
        if (field := field.lstrip("\n")).startswith(":"):
            _, _, *blobs, status = field.split()
            if status.startswith("R"):
                old_path = next(fields)
                file = FileChange(next(fields), "renamed", old_path=old_path)
            else:
                file = FileChange(next(fields), _CHANGE_BY_STATUS.get(status, "modified"))
            records[file.path] = file, blobs
        elif field:
            added, removed, path = field.split("\t", 2)
            file, blobs = records[path or (next(fields), next(fields))[1]]
            if added == "-":
                yield structs.replace(file, binary=True), blobs
            else:
                yield structs.replace(file, added=int(added), removed=int(removed)), blobs


def _blob_sizes(git: Git, blobs: set[str]) -> dict[str, int]:
    answer = git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin="\n".join(blobs).encode())
    pairs = (text.partition(" ") for text in answer.split("\n"))
    return {name: int(size) for name, _, size in pairs if size.isdigit()}
