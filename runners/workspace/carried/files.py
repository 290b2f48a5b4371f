"""Carries the loop files that are not committed between the operator's checkout and a workspace.

They never enter a commit. Like committed ones, they go back to the checkout when the work lands, merged with whatever
the operator has changed meanwhile. Journals and the state of a loop's scripts go back after every run.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import msgspec

from lanes.formats.plans.checklist import DONE
from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR
from lanes.layouts import LAYOUTS
from lanes.layouts.shared.goal_text import BRIEFS_FOLDER
from lanes.model.types import LaneSpec
from lanes.repo.git import Git
from lanes.repo.own_writes import logging_writes
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.files import MAX_BYTES, list_names, make_folder, write_bytes
from lanes.util.globs import matches
from lanes.util.locks import Lock
from lanes.util.masking import mask_added
from runners.git.base_branch import BaseBranch
from runners.git.bookkeeping import task_without_bookkeeping
from runners.git.fast_forward import fast_forward_lock
from runners.git.journals import with_journal_of, with_new_entries
from runners.workspace.carried.lessons import CarriedLessonRenumbering, is_lesson
from runners.workspace.carried.versions import (
    Contents,
    as_pathspecs,
    count_lines,
    distance,
    merge_versions,
    read_version,
    write_version,
)
from runners.workspace.clones.kept_files import KeptFiles, keep_copies, new_kept_folder

_STATE_FILE = "carried.json"
REPLACED_FOLDER = "replaced"  # among a worker's files; a copy that lasts is in a folder named after its time


class _State(msgspec.Struct):
    """The versions of the carried files. The first two have the same paths."""

    checkout: Contents = {}  # as last seen in the checkout
    workspace: Contents = {}  # with the changes that have not landed
    by_run: dict[str, Contents] = {}  # `workspace` as it was when each run's work was submitted
    landing: tuple[Contents, Contents, Contents] | None = None  # what is landing: as submitted, before and after
    last_landed: tuple[Contents, Contents] = ({}, {})  # the files that the last landing changed, before and after


class CarriedChanges(NamedTuple):
    """A worker's unlanded changes to the carried files. All the versions have the same paths."""

    checkout: Contents
    workspace: Contents
    by_run: dict[str, Contents]


class CarriedFiles:
    """One worker's carried files. Their versions are stored outside the workspace, where `git clean` cannot reach."""

    def __init__(self, repo: Repo, spec: LaneSpec, git: Git, base: BaseBranch) -> None:
        self._repo, self._spec, self._git, self._folder = repo, spec, git, git.folder
        self._base, self._base_ref = base.name, base.ref
        self._carries_all = not base.takes_loop_files
        self._file, self._state = repo.worker_file(spec.name, _STATE_FILE), _load(repo, spec.name)
        self.kept: list[KeptFiles] = []  # versions that lost a conflict, for the caller to report
        self.notices: list[str] = []  # where other versions were kept, and why, for the caller to report
        self._renumbered: dict[str, str] = {}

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

    def collect(self, edited_by_engine: Collection[str] = ()) -> None:
        """Take in the changes that were made in the workspace, and pass those of `run_state` on to the checkout."""
        state = self._state
        for path in self._new_paths():
            state.checkout[path] = state.workspace[path] = None
        for path, known in self.contents.items():
            found = read_version(self._folder, path)
            if found is None and self._move_out_if_too_large(path):
                continue
            if found != known and (path in edited_by_engine or not self._was_reset(path, found)):
                found = found and mask_added(known or b"", found)
                if found and known and path not in edited_by_engine:
                    found = self._without_reset(path, known, found)
                state.workspace[path] = found
        self.write_through([path for path in self.changed_paths() if path in self._spec.paths.run_state])

    def _move_out_if_too_large(self, path: str) -> bool:
        """Move a file that has grown too large to be carried out of the workspace, and return whether it was that."""
        file = self._folder / path
        if file.resolve() != file or not file.is_file() or file.stat().st_size <= MAX_BYTES:
            return False
        kept = new_kept_folder(self._repo, self._spec.name) / path
        make_folder(kept.parent)
        shutil.move(file, kept)
        self.notices.append(f"{path} grew past {MAX_BYTES // 2**20} MiB and was put back; the large one is {kept}")
        return True

    def _without_reset(self, path: str, known: bytes, found: bytes) -> bytes | None:
        """Return `found`. If the agent ran `git restore` before it edited the file, merge the lost changes back in.

        A restore is assumed if `found` is nearer to the committed version than to the carried ones.
        """
        committed, ours = self._committed(path), self._state.checkout[path]
        if committed is None or ours is None:
            return found
        restored = committed
        if path == self._spec.paths.task:  # finishing a reopened item also brings the task nearer to the committed one
            restored = LAYOUTS[self._spec.layout].with_items_reopened(committed, known)
        if distance(found, restored) >= min(distance(found, known), distance(found, ours)):
            return found
        merged, has_conflict = merge_versions(path, committed, found, known)
        if has_conflict:
            self._keep(path, found)
        return merged

    def _was_reset(self, path: str, found: bytes | None) -> bool:
        """Return whether a change is an accident of `git clean` or `git restore`, so that the file is put back."""
        paths, ours, committed = self._spec.paths, self._state.checkout[path], self._committed(path)
        if found is not None and (found != committed or found == ours):
            return False
        if found is not None and ours is None:  # a new round may end with the same done claim as the last one
            return read_version(self._folder, paths.task) == self._committed(paths.task)
        if found is not None and ours:  # finishing an item that the operator has reopened gives the committed version
            return path != paths.task or LAYOUTS[self._spec.layout].with_items_reopened(found, ours) != ours
        if ours is None:
            return False
        has_meaning = path in paths.run_state or (path == paths.task and paths.done)  # a removed task claims to be done
        return not (has_meaning and (committed is not None or self._has_surviving_neighbour(path)))

    def _has_surviving_neighbour(self, path: str) -> bool:
        """Return whether a carried file is left that a `git clean` would have removed together with this one."""
        files = self._state.checkout.items()
        left = {each for each, data in files if data is not None and (self._folder / each).exists()}
        left -= {*self._git.list_paths("ls-files", "-z", "--", *as_pathspecs(left))} if left else set()
        names = os.fsencode("\0".join([path, *left]))
        ignored = self._git.try_run("check-ignore", "-z", "--no-index", "--stdin", stdin=names).text.split("\0")
        return any((each in ignored) == (path in ignored) for each in left)

    def restore(self) -> None:
        """Write the files into the workspace, as after git has replaced them."""
        write_into_clone(self._repo, self._folder, self._state.workspace)

    def exchange_with_checkout(self, edited_by_engine: Collection[str]) -> None:
        """Make what a layout has just written, in the workspace or in the checkout, show in both."""
        self.collect(edited_by_engine)
        self.write_journals_through()
        if run_state := self._spec.paths.run_state:
            self.refresh(lambda path: path not in run_state)

    def refresh(self, is_in_unlanded_work: Callable[[str], bool]) -> None:
        """Merge in what has changed in the checkout, and start or stop carrying files as git's view of them changes."""
        self.renumber_lessons()
        state, uncommitted = self._state, self._uncommitted_paths()
        for path in uncommitted - state.checkout.keys():
            if not is_in_unlanded_work(path):  # the landing will wait for the operator's edit
                state.checkout[path] = state.workspace[path] = read_version(self._folder, path)
        for path, known in list(state.checkout.items()):
            latest = read_version(self._repo.root, path) if path in uncommitted else self._committed(path)
            self._move_onto(path, known, latest)
        task = self._spec.paths.task
        if (ours := state.workspace.get(task)) and (theirs := state.checkout[task]):
            state.workspace[task] = task_without_bookkeeping(self._spec, ours, theirs)
        self.restore()
        for path in state.checkout.keys() - uncommitted:
            if state.checkout[path] is not None or state.workspace[path] is None:  # it is committed now, or gone
                del state.checkout[path], state.workspace[path]
                self._git.forget_status()  # the file has been written, and counts as work again
        self._save()

    def renumber_lessons(self) -> None:
        """Give the lane's new lessons other numbers if the checkout has taken theirs meanwhile."""
        state, root = self._state, self._repo.root
        if not any(map(is_lesson, self.changed_paths())):
            return
        listed = (f"{KNOWLEDGE_DIR}/{name}" for name in list_names(root / KNOWLEDGE_DIR))
        theirs = {path: read_version(root, path) for path in (INDEX_FILE, *listed) if is_lesson(path)}
        committed = {path: data for path in theirs.keys() - self.paths if (data := self._committed(path))}
        origin = committed | state.checkout
        if all(data == origin.get(path) for path, data in theirs.items()):
            return
        renumbering = CarriedLessonRenumbering(
            self._repo.git, self._spec.paths, origin=origin, ours=committed | state.workspace, theirs=theirs
        )
        for files in (state.workspace, *state.by_run.values()):
            for path, data in renumbering.changes_to(origin | files).items():
                state.checkout.setdefault(path, None)
                state.workspace.setdefault(path, None)
                files[path] = data
        self._renumbered |= renumbering.new_ids
        self.restore()
        self._save()

    def take_renumbered(self) -> dict[str, str]:
        """Return the lessons that were renumbered since the last call, old id to new."""
        renumbered, self._renumbered = self._renumbered, {}
        return renumbered

    def remember(self, run: str) -> None:
        """Note the files as the work of `run` leaves them, for when the operator decides on that run."""
        self._state.by_run[run] = self.contents
        self._save()

    def forget_runs_except(self, runs: Collection[str]) -> None:
        self._state.by_run = {run: files for run, files in self._state.by_run.items() if run in runs}
        self._save()

    def as_of(self, run: str | None) -> Contents:
        """Return the files as the work of `run` left them, or without any unlanded work if it is None."""
        remembered = {} if run is None else self._state.by_run.get(run, {})
        return {path: remembered.get(path, data) for path, data in self._state.checkout.items()}

    def discard_after(self, run: str | None) -> KeptFiles | None:
        """Undo the changes that came after the work of `run`, or all changes, and keep a copy of them."""
        wanted = self.as_of(run)
        lost = {path: data for path, data in self._state.workspace.items() if data and data != wanted[path]}
        kept = keep_copies(self._repo, self._spec.name, lost)
        self._state.workspace = wanted
        self._save()
        return kept

    def export_changes(self) -> CarriedChanges:
        """Return the versions of the task file and of each file with unlanded changes, for another machine."""
        state = self._state
        versions = [state.checkout, state.workspace, *map(self.as_of, state.by_run)]
        changed = [path for path in self.paths if len({each[path] for each in versions}) > 1]
        paths = state.workspace.keys() & {self._spec.paths.task, *changed}
        checkout, workspace, *of_runs = ({path: each[path] for path in paths} for each in versions)
        return CarriedChanges(checkout, workspace, dict(zip(state.by_run, of_runs, strict=True)))

    def adopt_changes(self, changes: CarriedChanges, paths: Collection[str]) -> None:
        """Replace the unlanded changes with another machine's to these paths, and keep a copy of any that differ."""
        state = self._state
        lost = {path: data for path in self.changed_paths() if (data := state.workspace[path])}
        lost = {path: data for path, data in lost.items() if data != changes.workspace.get(path)}
        if kept := keep_copies(self._repo, self._spec.name, lost):
            self.notices.append(
                f"another machine has gone on with the work; the loop's files as they were here are in {kept.folder}"
            )
        state.workspace = state.checkout | {path: changes.workspace[path] for path in paths}
        state.checkout |= {path: changes.checkout[path] for path in paths}
        state.by_run = {run: {path: files[path] for path in paths} for run, files in changes.by_run.items()}
        self.restore()
        self._save()

    def merged_with_checkout(self, submitted: Contents) -> tuple[Contents, Contents]:
        """Return the files as they are in the checkout now, and as they would be once `submitted` has landed."""
        before = {path: read_version(self._repo.root, path) for path in submitted}
        origin = self._state.checkout
        after = {path: merge_versions(path, origin[path], data, before[path])[0] for path, data in submitted.items()}
        return before, after

    def begin_landing(self, submitted: Contents, before: Contents, after: Contents) -> None:
        """Store what `finish_landing` is to write, so that a new supervisor can do it after a crash."""
        self._state.landing = submitted, before, after
        self._save()

    def forget_landing(self) -> None:
        """Drop what was stored for a landing that did not take place, so that a later one does not write it."""
        self._state.landing = None
        self._save()

    def finish_landing(self, other_than: Collection[str] = ()) -> None:
        """Write the files of the work that has landed into the checkout. Those left out wait for the next call."""
        state = self._state
        if state.landing is None:
            return
        submitted, before, after = state.landing
        changed = [path for path in after if after[path] != before[path]]
        state.last_landed = {path: before[path] for path in changed}, {path: after[path] for path in changed}
        later = {path: data for path, data in submitted.items() if path in other_than}
        state.landing = (later, before, after) if later else None
        self._write_back({path: data for path, data in submitted.items() if path not in later}, before, after)

    def write_through(self, paths: Collection[str]) -> None:
        """Write the changes to these files into the checkout now."""
        submitted = {path: self._state.workspace[path] for path in paths}
        self._write_back(submitted, *self.merged_with_checkout(submitted))

    def write_journals_through(self) -> bool:
        """Write the journals' new entries into the checkout now, and return whether there were any."""
        state, spec, extended = self._state, self._spec, Contents()
        for path in (path for path in self.changed_paths() if matches(path, spec.paths.journals)):
            data = with_new_entries(spec, path, state.checkout[path], state.workspace[path])
            if data and data != state.checkout[path]:
                extended[path] = data
                for files in (files for files in state.by_run.values() if path in files):
                    files[path] = with_journal_of(spec, path, files[path], data)
        if extended:
            self._write_back(extended, *self.merged_with_checkout(extended))
        return bool(extended)

    def _write_back(self, submitted: Contents, before: Contents, after: Contents) -> None:
        is_on_base = self._repo.current_branch() == self._base
        for path in submitted.keys() & self.paths:
            if not (is_on_base or self._repo.git.read_file("HEAD", path) is None):
                continue  # the checkout has another branch's version
            with Lock(self._repo.state_dir / "write-back.lock").acquired():  # other workers write the same files
                found = read_version(self._repo.root, path)
                merged, has_conflict = merge_versions(path, before[path], after[path], found)
                if has_conflict and merged and path == self._spec.paths.task:
                    merged = self._with_new_ticks(merged, before[path] or b"", after[path] or b"")
                if has_conflict or merge_versions(path, self._state.checkout[path], submitted[path], before[path])[1]:
                    self._keep(path, submitted[path])
                if found and found != merged:
                    self._keep_replaced(path, found, merged or b"")
                if found is None and merged is not None and self._repo.is_private(self._spec.paths.task):
                    self._repo.exclude_paths([path])
                with logging_writes(self._repo.root, path):
                    write_version(self._repo.root, os.path.realpath(self._repo.root / path), merged)  # it may be a link
            self._move_onto(path, submitted[path], merged)
        self.restore()
        self._save()

    def _with_new_ticks(self, task: bytes, before: bytes, after: bytes) -> bytes:
        """Tick the items that a landing has ticked. Otherwise a conflict on their lines would leave them open."""
        layout = LAYOUTS[self._spec.layout]
        old, new = layout.item_marks(before), layout.item_marks(after)
        ticks = {item: mark for item, mark in new.items() if mark == DONE and old.get(item) != DONE}
        return layout.with_item_marks(task, ticks) if ticks and self._spec.is_item else task

    def _keep_replaced(self, path: str, old: bytes, new: bytes) -> None:
        """Copy the checkout's version before it is replaced. The copy lasts if uncommitted lines are being removed."""
        folder = self._repo.worker_file(self._spec.name, REPLACED_FOLDER)
        removed, added = count_lines(old) - count_lines(new), count_lines(new) - count_lines(old)
        is_shortened = removed.total() > added.total() and path not in self._spec.paths.run_state
        if is_shortened and removed - count_lines(self._committed(path) or b""):
            folder /= str(time.time_ns())
            self.notices.append(f"the lane removed uncommitted lines from {path}; they are in {folder / path}")
        write_bytes(folder / path, old)

    def _move_onto(self, path: str, old: bytes | None, new: bytes | None) -> None:
        """Make `new` the checkout's version, and put the changes that were made since `old` on top of it."""
        state = self._state
        for files in state.by_run.values():
            if path in files:
                files[path] = merge_versions(path, old, files[path], new)[0]
        merged, has_conflict = merge_versions(path, old, state.workspace[path], new)
        if has_conflict:
            self._keep(path, state.workspace[path])
        state.checkout[path], state.workspace[path] = new, merged

    def _keep(self, path: str, data: bytes | None) -> None:
        if data and (kept := keep_copies(self._repo, self._spec.name, {path: data})):
            self.kept.append(kept)

    def _uncommitted_paths(self) -> set[str]:
        """Return the loop files in the checkout that are untracked, ignored, changed or removed."""
        paths = self._spec.paths
        globs = (*written_globs(self._spec), *paths.inputs, *paths.blueprints, *paths.also_carried, BRIEFS_FOLDER)
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
        rows = self._repo.git.list_paths(*status, "--", *as_pathspecs(globs))
        if any(row[:2] != "!!" and row[3:] not in self.paths for row in rows):
            # Half-way through another lane's landing, its files look like uncommitted edits.
            with fast_forward_lock(self._repo).acquired():
                rows = self._repo.git.list_paths(*status, "--", *as_pathspecs(globs))
        found = {row[3:] for row in rows if self._may_carry(self._repo.root, row[3:], is_removed="D" in row[:2])}
        if self._carries_all:
            return found | self._committed_loop_files(globs)
        if self._repo.current_branch() == self._base:
            return found
        return {path for path in found if self._committed(path) is None}

    def _committed_loop_files(self, globs: Collection[str]) -> set[str]:
        """Return the checkout's committed files that runs write, and the others among `globs` that the base lacks."""
        git = self._repo.git
        written = git.list_paths("ls-files", "-z", "--", *as_pathspecs(written_globs(self._spec)))
        added = ("diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", self._base_ref, "HEAD")
        unpushed = git.list_paths(*added, "--", *as_pathspecs(globs))
        return {path for path in (*written, *unpushed) if self._may_carry(self._repo.root, path)}

    def _new_paths(self) -> set[str]:
        """Return the loop files that a run has made and that are not to be committed.

        These are the ignored ones, or all of them if the task file itself is not in git. Lessons follow their index.
        """
        pathspecs, task = as_pathspecs(written_globs(self._spec)), self._spec.paths.task
        if self._carries_all or (task in self.paths and self._committed(task) is None):
            listed = set(self._git.list_paths("ls-files", "-z", "--cached", "--others", "--", *pathspecs))
            if listed - {*self.paths}:
                listed -= {*self._repo.git.list_paths("ls-tree", "-rz", "--name-only", self._base_ref)}
        else:
            listed = set(
                self._git.list_paths("ls-files", "-z", "--others", "-i", "--exclude-standard", "--", *pathspecs)
            )
        if INDEX_FILE in self.paths:
            lessons = (f"{KNOWLEDGE_DIR}/{name}" for name in list_names(self._folder / KNOWLEDGE_DIR))
            listed |= {path for path in {*lessons} - {*self.paths} if is_lesson(path) and not self._committed(path)}
        elif any(map(is_lesson, listed)) and self._committed(INDEX_FILE) is not None:
            lessons_in_git = self._git.list_paths("ls-files", "-z", "-co", "--exclude-standard", "--", KNOWLEDGE_DIR)
            listed -= {*lessons_in_git}
        return {path for path in listed - {*self.paths} if self._may_carry(self._folder, path)}

    def _may_carry(self, root: Path, path: str, *, is_removed: bool = False) -> bool:
        paths = self._spec.paths
        if matches(
            path, (*filter(None, (paths.lock, paths.stop)), *paths.blocked, *paths.not_carried, *SETTINGS_FILES)
        ):
            return False
        return read_version(root, path) is not None or (is_removed and not os.path.lexists(root / path))

    def _committed(self, path: str) -> bytes | None:
        return self._repo.git.read_file(self._repo.git.resolve(self._base_ref) or self._base_ref, path)

    def _save(self) -> None:
        if self._state.checkout or self._file.exists():
            write_bytes(self._file, msgspec.json.encode(self._state))


def written_globs(spec: LaneSpec) -> tuple[str, ...]:
    """Return the globs of the loop's files that the lane's runs may write."""
    paths = spec.paths
    return paths.task, *paths.notes, *paths.own_files, *paths.done, *LAYOUTS[spec.layout].common_globs


def unchanged_carried_paths(repo: Repo, worker: str, workspace: Path) -> list[str]:
    """Return the carried files that are in the workspace as they were in the checkout."""
    return [path for path, data in _load(repo, worker).checkout.items() if data == read_version(workspace, path)]


def write_into_clone(repo: Repo, folder: Path, files: Contents) -> None:
    """Write versions of the carried files into a clone."""
    for path, data in files.items():
        write_version(folder, path, data)
        if data is not None and os.access(repo.root / path, os.X_OK):  # a loop's own scripts
            (folder / path).chmod(0o755)


def carried_contents(repo: Repo, worker: str) -> Contents:
    """Return the carried files as they are in the worker's workspace."""
    return _load(repo, worker).workspace


def carried_changes(repo: Repo, worker: str, run: str, *, landed: bool) -> tuple[Contents, Contents]:
    """Return the files before and after the worker's last landing, or else its unlanded work up to that of `run`."""
    state = _load(repo, worker)
    return state.last_landed if landed else (state.checkout, state.by_run.get(run) or state.workspace)


def _load(repo: Repo, worker: str) -> _State:
    file = repo.worker_file(worker, _STATE_FILE)
    return msgspec.json.decode(file.read_bytes(), type=_State) if file.exists() else _State()
