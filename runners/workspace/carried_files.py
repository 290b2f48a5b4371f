"""Carries the loop files that are not committed between the operator's checkout and a workspace.

They never enter a commit. Like committed ones, they go back to the checkout when the work lands, merged with whatever
the operator has changed meanwhile.
"""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, write_bytes
from lanes.util.globs import matches
from lanes.util.masking import mask_added
from runners.git.bookkeeping import task_without_bookkeeping
from runners.git.line_merge import merge_lines
from runners.workspace.kept_files import KeptFiles, keep_copies

_STATE_FILE = "carried.json"

Contents = dict[str, bytes | None]  # by path; None for a file that does not exist


class _State(msgspec.Struct):
    """The versions of the carried files. The first two have the same paths."""

    checkout: Contents = {}  # as last seen in the checkout
    workspace: Contents = {}  # with the changes that have not landed
    by_run: dict[str, Contents] = {}  # `workspace` as it was when each run's work was submitted
    landing: tuple[Contents, Contents, Contents] | None = None  # what is landing: as submitted, before and after


class CarriedFiles:
    """One worker's carried files. Their versions are stored outside the workspace, where `git clean` cannot reach."""

    def __init__(self, repo: Repo, spec: LaneSpec, git: Git, base: str) -> None:
        self._repo, self._spec, self._git, self._folder = repo, spec, git, git.folder
        self._base, self._base_ref = base, f"refs/heads/{base}"
        self._file, self._state = repo.lane_file(spec.name, _STATE_FILE), _load(repo, spec.name)
        self.kept: list[KeptFiles] = []  # versions that lost a conflict, for the caller to report

    @property
    def paths(self) -> Collection[str]:
        return self._state.workspace.keys()

    @property
    def contents(self) -> Contents:
        """The files as they are in the workspace."""
        return dict(self._state.workspace)

    def in_checkout(self, path: str) -> bytes | None:
        """Return a carried file without the unlanded changes."""
        return self._state.checkout[path]

    def changed_paths(self) -> list[str]:
        """Return the files whose changes have not landed."""
        return [path for path, data in self._state.workspace.items() if data != self._state.checkout[path]]

    def collect(self, removed_by_engine: Collection[str] = ()) -> None:
        """Take in the changes that were made in the workspace.

        A file of the operator's that is gone, or is back at its committed version, is restored: `git clean` and
        `git restore` do that by accident.
        """
        state = self._state
        for path in self._new_paths():
            state.checkout[path] = state.workspace[path] = None
        for path, known in self.contents.items():
            found = _read(self._folder, path)
            if found == known:
                continue
            was_reset = state.checkout[path] is not None and found in (None, self._committed(path))
            if path in removed_by_engine or not was_reset:
                state.workspace[path] = found and mask_added(known or b"", found)
        self.restore()
        self._save()

    def restore(self) -> None:
        """Write the files into the workspace, as after git has replaced them."""
        for path, data in self._state.workspace.items():
            _write(self._folder, path, data)
            if data is not None and os.access(self._repo.root / path, os.X_OK):  # a loop's own scripts
                (self._folder / path).chmod(0o755)

    def refresh(self, is_in_unlanded_work: Callable[[str], bool]) -> None:
        """Merge in what has changed in the checkout, and start or stop carrying files as git's view of them changes."""
        state, uncommitted = self._state, self._uncommitted_paths()
        for path in uncommitted - state.checkout.keys():
            if not is_in_unlanded_work(path):  # the landing will wait for the operator's edit
                state.checkout[path] = state.workspace[path] = _read(self._folder, path)
        for path, known in list(state.checkout.items()):
            latest = _read(self._repo.root, path) if path in uncommitted else self._committed(path)
            self._move_onto(path, known, latest)
        task = self._spec.paths.task
        if (ours := state.workspace.get(task)) and (theirs := state.checkout[task]):
            state.workspace[task] = task_without_bookkeeping(self._spec, ours, theirs)
        self.restore()
        for path in state.checkout.keys() - uncommitted:
            if state.checkout[path] is not None or state.workspace[path] is None:  # it is committed now, or gone
                del state.checkout[path], state.workspace[path]
        self._save()

    def remember(self, run: str) -> None:
        """Note the files as the work of `run` leaves them, for when the operator decides on that run."""
        self._state.by_run[run] = self.contents
        self._save()

    def forget_runs_except(self, runs: Collection[str]) -> None:
        self._state.by_run = {run: files for run, files in self._state.by_run.items() if run in runs}
        self._save()

    def as_of(self, run: str | None) -> Contents:
        """Return the files as the work of `run` left them, or without any unlanded work if it is None."""
        remembered = self._state.by_run.get(run or "", {})
        return {path: remembered.get(path, data) for path, data in self._state.checkout.items()}

    def discard_after(self, run: str | None) -> KeptFiles | None:
        """Undo the changes that came after the work of `run`, or all changes, and keep a copy of them."""
        wanted = self.as_of(run)
        lost = {path: data for path, data in self._state.workspace.items() if data and data != wanted[path]}
        kept = keep_copies(self._repo, self._spec.name, lost)
        self._state.workspace = wanted
        self._save()
        return kept

    def merged_with_checkout(self, submitted: Contents) -> tuple[Contents, Contents]:
        """Return the files as they are in the checkout now, and as they would be once `submitted` has landed."""
        before = {path: _read(self._repo.root, path) for path in submitted}
        after = {path: _merge(self._state.checkout[path], data, before[path])[0] for path, data in submitted.items()}
        return before, after

    def begin_landing(self, submitted: Contents, before: Contents, after: Contents) -> None:
        """Store what `finish_landing` is to write, so that a new supervisor can do it after a crash."""
        self._state.landing = submitted, before, after
        self._save()

    def finish_landing(self) -> None:
        """Write the files of the work that has landed into the checkout."""
        if self._state.landing:
            self._write_back(*self._state.landing)

    def write_through(self, paths: Collection[str]) -> None:
        """Write the changes to these files into the checkout now."""
        submitted = {path: self._state.workspace[path] for path in paths}
        self._write_back(submitted, *self.merged_with_checkout(submitted))

    def _write_back(self, submitted: Contents, before: Contents, after: Contents) -> None:
        is_on_base = self._repo.current_branch() == self._base
        for path in submitted.keys() & self.paths:
            if not (is_on_base or self._repo.git.read_file("HEAD", path) is None):
                continue  # the checkout has another branch's version
            found = _read(self._repo.root, path)
            merged, has_conflict = _merge(before[path], after[path], found)
            if has_conflict or _merge(self._state.checkout[path], submitted[path], before[path])[1]:
                self._keep(path, submitted[path])
            if found and found != merged:
                write_bytes(self._repo.lane_file(self._spec.name, "replaced") / path, found)
            _write(self._repo.root, os.path.realpath(self._repo.root / path), merged)  # it may be a link
            self._move_onto(path, submitted[path], merged)
        self._state.landing = None
        self.restore()
        self._save()

    def _move_onto(self, path: str, old: bytes | None, new: bytes | None) -> None:
        """Make `new` the checkout's version, and put the changes that were made since `old` on top of it."""
        state = self._state
        for files in state.by_run.values():
            if path in files:
                files[path] = _merge(old, files[path], new)[0]
        merged, has_conflict = _merge(old, state.workspace[path], new)
        if has_conflict:
            self._keep(path, state.workspace[path])
        state.checkout[path], state.workspace[path] = new, merged

    def _keep(self, path: str, data: bytes | None) -> None:
        if data and (kept := keep_copies(self._repo, self._spec.name, {path: data})):
            self.kept.append(kept)

    def _uncommitted_paths(self) -> set[str]:
        """Return the loop files in the checkout that are untracked, ignored, or changed from the base's version."""
        paths = self._spec.paths
        globs = (*self._written_globs(), *paths.inputs, *paths.blueprints)
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
        rows = self._repo.git.list_paths(*status, "--", *_pathspecs(globs))
        found = {row[3:] for row in rows if self._may_carry(self._repo.root, row[3:])}
        if self._repo.current_branch() == self._base:
            return found
        return {path for path in found if self._committed(path) is None}

    def _new_paths(self) -> set[str]:
        """Return the loop files that a run has made and that are not to be committed.

        These are the ignored ones, or all of them if the task file itself is not in git.
        """
        pathspecs, task = _pathspecs(self._written_globs()), self._spec.paths.task
        if task in self.paths and self._committed(task) is None:
            listed = set(self._git.list_paths("ls-files", "-z", "--cached", "--others", "--", *pathspecs))
            if listed - {*self.paths}:
                listed -= {*self._repo.git.list_paths("ls-tree", "-rz", "--name-only", self._base_ref)}
        else:
            listed = set(
                self._git.list_paths("ls-files", "-z", "--others", "-i", "--exclude-standard", "--", *pathspecs)
            )
        return {path for path in listed - {*self.paths} if self._may_carry(self._folder, path)}

    def _written_globs(self) -> tuple[str, ...]:
        paths = self._spec.paths
        return paths.task, *paths.notes, *paths.own_files, *paths.done, *LAYOUTS[self._spec.layout].common_globs

    def _may_carry(self, root: Path, path: str) -> bool:
        paths = self._spec.paths
        if matches(
            path, (*filter(None, (paths.lock, paths.stop)), *paths.blocked, *paths.not_carried, *SETTINGS_FILES)
        ):
            return False
        return _read(root, path) is not None

    def _committed(self, path: str) -> bytes | None:
        return self._repo.git.read_file(self._repo.git.resolve(self._base_ref) or self._base_ref, path)

    def _save(self) -> None:
        if self._state.checkout or self._file.exists():
            write_bytes(self._file, msgspec.json.encode(self._state))


def unchanged_carried_paths(repo: Repo, worker: str, workspace: Path) -> list[str]:
    """Return the carried files that are in the workspace as they were in the checkout."""
    return [path for path, data in _load(repo, worker).checkout.items() if data == _read(workspace, path)]


def _load(repo: Repo, worker: str) -> _State:
    file = repo.lane_file(worker, _STATE_FILE)
    return msgspec.json.decode(file.read_bytes(), type=_State) if file.exists() else _State()


def _pathspecs(globs: Collection[str]) -> list[str]:
    return [f":(glob){glob}" if "*" in glob else f":(literal){glob}" for glob in dict.fromkeys(globs)]


def _merge(origin: bytes | None, ours: bytes | None, theirs: bytes | None) -> tuple[bytes | None, bool]:
    """Return the merge of two versions, and whether they conflicted. `theirs`, the checkout's, wins a conflict."""
    if ours in (origin, theirs):
        return theirs, False
    if theirs == origin:
        return ours, False
    if ours is None or theirs is None or origin is None:
        return theirs, True
    merged = merge_lines(origin, ours, theirs, adds_anywhere=True)
    return merged.data, bool(merged.conflicts)


def _read(root: Path, path: str) -> bytes | None:
    with suppress(FileError):  # too large, or no regular file
        return read_bytes(root, path)
    return None


def _write(root: Path, path: str, data: bytes | None) -> None:
    if data == _read(root, path):
        return
    if data is None:
        (root / path).unlink()
    else:
        write_bytes(root / path, data)
