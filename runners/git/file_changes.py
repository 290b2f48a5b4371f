"""Lists what commits change, file by file, with the patches that are small enough to show."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from msgspec import structs

from lanes.repo.git import Git
from lanes.util.globs import matches
from lanes.util.text import format_count
from lanes.views.work.changes import Changes, FileChange

MAX_FILES, MAX_COMMITS = 1000, 200
MAX_PATCH_LINES, MAX_PATCH_BYTES = 20_000, 1_000_000  # of one file
# Of all the files of one answer. The viewer asks for the patches of the others when they are unfolded.
MAX_ANSWER_LINES, MAX_ANSWER_BYTES = 20_000, 8_000_000

_PLAIN_DIFF_FLAGS = ("--no-ext-diff", "--no-textconv", "--no-color")
_LISTING_FLAGS = (*_PLAIN_DIFF_FLAGS, "-z", "--raw", "--numstat", "--no-abbrev")
_CHANGE_BY_STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}
_LOG_FORMAT = "--format=%H %P%x09%h  %s"

_Listed = tuple[FileChange, list[str]]  # a file, and the ids of its blobs


class _Commit(NamedTuple):
    id: str
    parent: str  # the first; "" if it has none
    heading: str


class DiffReader:
    """Reads the diffs of one answer to the viewer, which share a limit on their size.

    `notes` are the globs of the loop's own notes. With `by_commit`, each commit's files are listed by themselves.
    """

    def __init__(self, git: Git, notes: tuple[str, ...] = (), *, by_commit: bool = False) -> None:
        self._git, self._notes, self._by_commit = git, notes, by_commit
        self._lines_left, self._bytes_left = MAX_ANSWER_LINES, MAX_ANSWER_BYTES

    def between(self, old: str, new: str, reason: str = "") -> Changes:
        """Return what the commits after `old`, up to `new`, change. Files that `reason` names come first."""
        commits = self._log("--reverse", _range_of(old, new))
        old = old or (commits[0].parent if commits else "")
        if self._by_commit or not old:
            return self._one_by_one(commits, reason)
        files, omitted = self._files(old, new, reason, has_several_commits=len(commits) > 1)
        return Changes(commits=_headings(commits), files=tuple(files), omitted_files=omitted)

    def of_commits(self, ids: Sequence[str]) -> Changes:
        """Return what exactly these commits change: together if each follows the one before, or else one by one.

        Some ids come from external runners' files, so only those that look like an id are passed to git.
        """
        names = "".join(f"{each}\n" for each in ids if each.isalnum())
        options = ("--no-walk=unsorted", "--ignore-missing", "--stdin")
        if not (commits := self._log(*options, stdin=names.encode()) if names else []):
            return Changes(title="Its commits are no longer in the repository.")
        is_chain = commits[0].parent and all(later.parent == each.id for each, later in pairwise(commits))
        if self._by_commit or not is_chain:
            return self._one_by_one(commits, "")
        files, omitted = self._files(commits[0].parent, commits[-1].id, "", has_several_commits=len(commits) > 1)
        return Changes(commits=_headings(commits), files=tuple(files), omitted_files=omitted)

    def net_files(self, old: str, new: str, paths: Sequence[str]) -> list[FileChange]:
        """Return what the commits after `old`, up to `new`, do to these files, taken together."""
        return self._files(old, new, "", has_several_commits=True, only=[f":(literal){path}" for path in paths])[0]

    def _log(self, *options: str, stdin: bytes = b"") -> list[_Commit]:
        rows = (text.partition("\t") for text in self._git("log", _LOG_FORMAT, *options, "--", stdin=stdin).split("\n"))
        return [_Commit(ids.split(" ")[0], ids.split(" ")[1], heading) for ids, _, heading in rows if ids]

    def _one_by_one(self, commits: Sequence[_Commit], reason: str) -> Changes:
        files: list[FileChange] = []
        omitted = 0
        for commit in commits[:MAX_COMMITS]:
            own, left_out = self._files(commit.parent, commit.id, reason, has_several_commits=False)
            files += (structs.replace(file, heading=commit.heading) for file in own)
            omitted += left_out
        later = len(commits) - MAX_COMMITS
        return Changes(
            title=f"This leaves out {format_count(later, 'later commit')}." if later > 0 else "",
            commits=_headings(commits),
            files=tuple(files[:MAX_FILES]),
            omitted_files=omitted + len(files[MAX_FILES:]),
        )

    def _files(
        self, old: str, new: str, reason: str, *, has_several_commits: bool, only: Sequence[str] = ()
    ) -> tuple[list[FileChange], int]:
        """Return the changed files, with the loop's notes last, and how many more there are. `only` are pathspecs."""
        listing = self._git("diff-tree", "-r", "-M", *_LISTING_FLAGS, *_ends(old, new), "--", *only)
        listed = list(_parse_listing(listing))
        if has_several_commits:
            listed += _passing_files(self._git, old, new, listed, only)
        named = {file.path for file, _ in listed if _names_path(reason, file.path)}
        notes = {file.path for file, _ in listed if self._is_notes(file)} - named
        listed.sort(key=lambda each: (each[0].path not in named, each[0].path in notes))
        kept = listed[:MAX_FILES]
        sizes = _blob_sizes(self._git, {blob for _, blobs in kept for blob in blobs})
        files = [
            structs.replace(
                file,
                size=max(sizes.get(blob, 0) for blob in blobs),
                old=old,
                new=new,
                blobs=tuple(blobs[:2]),
                is_notes=file.path in notes,
            )
            for file, blobs in kept
        ]
        return self._with_patches(files), len(listed) - len(kept)

    def _is_notes(self, file: FileChange) -> bool:
        return all(matches(path, self._notes) for path in (file.old_path, file.path) if path)

    def _with_patches(self, files: list[FileChange]) -> list[FileChange]:
        """Add the patches for which the answer has room. Those of a plain diff are read with one call to git."""
        patches = {file.path: notice for file in files if (notice := _why_not_shown(file))}
        wanted = [file for file in files if file.path not in patches and self._takes_room(file)]
        patches |= {file.path: file_patch(self._git, file) for file in wanted if file.change == "passing"}
        patches |= _read_patches(self._git, [file for file in wanted if file.change != "passing"])
        return [structs.replace(file, patch=patches.get(file.path)) for file in files]

    def _takes_room(self, file: FileChange) -> bool:
        lines = file.added + file.removed
        if lines > self._lines_left or file.size > self._bytes_left:
            return False
        self._lines_left, self._bytes_left = self._lines_left - lines, self._bytes_left - file.size
        return True


def file_patch(git: Git, file: FileChange, context: int = 3) -> str:
    """Return the file's patch, or a sentence that says why it is not shown."""
    if notice := _why_not_shown(file):
        return notice
    paths = _pathspecs(file)
    if file.change == "passing" or not file.old:
        options = ("--reverse", "--format=commit %h  %s", "--no-renames", f"-U{context}", "-p", *_PLAIN_DIFF_FLAGS)
        text = git("log", *options, _range_of(file.old, file.new), "--", *paths)
        if len(text) <= MAX_PATCH_BYTES:
            return text
        return f"{text[:MAX_PATCH_BYTES]}\nThe rest is left out. {_advice_on(file)}"
    from lanes.repo.objects import read_patch  # the first screen does not wait for GitPython

    return read_patch(git, file.old, file.new, paths, context)


def _why_not_shown(file: FileChange) -> str | None:
    if file.binary:
        return f"A binary file of {file.size:,} bytes."
    if file.size > MAX_PATCH_BYTES or file.added + file.removed > MAX_PATCH_LINES:
        return (
            f"Too large to show: {file.added + file.removed:,} changed lines, {file.size:,} bytes. {_advice_on(file)}"
        )
    return None


def _advice_on(file: FileChange) -> str:
    old, new = (f"{each[:12]}^" if each.endswith("^") else each[:12] for each in (file.old, file.new))
    return (
        f"See `git log -p {_range_of(old, new)}`."
        if file.change == "passing" or not old
        else f"See `git diff {old} {new}`."
    )


def _headings(commits: Sequence[_Commit]) -> tuple[str, ...]:
    return tuple(each.heading for each in commits[-MAX_COMMITS:])


def _range_of(old: str, new: str) -> str:
    return f"{old}..{new}" if old else new


def _ends(old: str, new: str) -> tuple[str, ...]:
    """Return the arguments with which `diff-tree` compares two commits, or shows a first one."""
    return (old, new) if old else ("--root", "--no-commit-id", new)


def _pathspecs(file: FileChange) -> list[str]:
    return [f":(literal){path}" for path in (file.old_path, file.path) if path]


def _passing_files(git: Git, old: str, new: str, listed: Sequence[_Listed], only: Sequence[str]) -> list[_Listed]:
    """Return the files whose changes a later commit undoes. They would land in the history too."""
    seen = {path for file, _ in listed for path in (file.path, file.old_path)}
    passing: dict[str, _Listed] = {}
    for file, blobs in _parse_listing(
        git("log", "--format=", "--no-renames", *_LISTING_FLAGS, _range_of(old, new), "--", *only)
    ):
        if file.path not in seen:
            before, known = passing.get(file.path, (FileChange(file.path, "passing"), []))
            sums = {"added": before.added + file.added, "removed": before.removed + file.removed}
            passing[file.path] = structs.replace(before, binary=before.binary or file.binary, **sums), known + blobs
    return list(passing.values())


def _read_patches(git: Git, files: Sequence[FileChange]) -> dict[str, str]:
    """Return the patches of one diff's files, by path.

    A patch's own header cannot be parsed for every name, so the patches are matched by order with git's raw records.
    """
    if not files:
        return {}
    options = ("-r", "-M", "-z", "--raw", "-p", *_PLAIN_DIFF_FLAGS, *_ends(files[0].old, files[0].new))
    output = git("diff-tree", *options, "--", *(each for file in files for each in _pathspecs(file)))
    records, _, text = output.partition("\0\0")
    fields, paths = iter(records.split("\0")), []
    for record in filter(None, fields):
        if record.split()[-1].startswith("R"):
            next(fields)
        paths.append(next(fields))
    # A file that becomes a link has two patches, with the same first line.
    sections = (each.partition("\n") for each in f"\n{text}".split("\ndiff --git ")[1:])
    patches = ["\ndiff --git\n".join(each[2] for each in group) for _, group in groupby(sections, lambda each: each[0])]
    return dict(zip(paths, patches, strict=True)) if len(paths) == len(patches) else {}


def _names_path(reason: str, path: str) -> bool:
    """Return whether the text names this path, and not only a longer one that contains it."""
    return path in reason and bool(re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", reason))


def _parse_listing(listing: str) -> Iterator[_Listed]:
    """Yield each changed file with its blob ids. Git lists all of a commit's raw records, then all its counts.

    GitPython's diffs cannot replace this. They have no line counts, and they misread a name that has a newline, starts
    with a colon or is not UTF-8, which would hide a file from the review.
    """
    fields = iter(listing.split("\0"))
    records: dict[str, _Listed] = {}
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
