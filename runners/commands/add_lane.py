"""Adds a lane to a repository, and commits its files if the other lanes' tasks are committed."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

from lanes.formats.instructions_block import instruction_files
from lanes.layouts import DEFAULT_LAYOUT
from lanes.layouts.base import UNNAMED_LANE
from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.repo.git import GitError
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import LoopError, UsageError
from lanes.views.dialogs import NewLanePreview
from runners.commands.init.ignore import IGNORE_FILE, is_ignored_by_the_project
from runners.commands.init.instructions import file_that_lacks_card
from runners.commands.init.new_loop import LoopInitializer, is_private_loop, task_specs_of
from runners.commands.init.settings import edit_settings, validate_new_lane
from runners.commands.launch import commit_paths
from runners.git.base_choice import follow_operator, next_base


def preview_new_lane(reader: RepoReader, now: float) -> NewLanePreview:
    """Return what adding a lane would do, and why it would be refused, if it would."""
    repo_state = reader.read_repo()
    unnamed, checks = _unnamed_lane(reader, repo_state), repo_state.settings.lane_defaults.checks
    return NewLanePreview(
        taken_names=(*repo_state.specs, *repo_state.on_demand),
        checks=repo_state.toolchain.checks if checks is None else checks,
        moves=f"the task of {unnamed.name} to {_task_path(reader, repo_state, unnamed.name)}" if unnamed else "",
        commits=tuple(_files_to_commit(reader, repo_state, "NAME", has_check=True)),
        refusal=_reason_not_to_add(reader, repo_state, now),
    )


def add_lane(reader: RepoReader, name: str, goal: str, check: str, now: float) -> str:
    """Write a new lane, commit it unless the loop is kept out of git, and return a message for the operator.

    If the lane cannot be written or committed, restore the checkout and raise LoopError.
    """
    repo_state, root, git = reader.read_repo(), reader.repo.root, reader.repo.git
    validate_new_lane(name, check, (*repo_state.specs, *repo_state.on_demand))
    if not goal.strip():
        raise UsageError("a lane needs a goal")
    if refusal := _reason_not_to_add(reader, repo_state, now):
        raise LoopError(refusal)
    base_note = follow_operator(reader, for_new_task=True)
    is_private = is_private_loop(reader.repo, repo_state)
    initializer = LoopInitializer(reader, DEFAULT_LAYOUT, private=is_private)
    values = [(("lanes", name, "checks"), [check])] if check else []
    settings = edit_settings(root, initializer.files.settings_file, values)
    task, unnamed = _task_path(reader, repo_state, name), _unnamed_lane(reader, repo_state)
    moves = DEFAULT_LAYOUT.moves_to_named_lane(root, unnamed.name) if unnamed else {}
    operator_edits = set(git.dirty_paths()) - {*moves}  # the operator's own edits stay uncommitted
    to_commit = _files_to_commit(reader, repo_state, name, has_check=bool(check))
    backup = _CheckoutBackup(
        reader.repo, [*moves, *moves.values(), *SETTINGS_FILES, IGNORE_FILE, *instruction_files(root)]
    )
    try:
        for old, new in moves.items():
            initializer.files.move(old, new)
        for path, data in settings.items():
            initializer.files.replace(path, data)
        initializer.initialize(goal, (), [name])
        if to_commit := sorted({*to_commit} & {*git.dirty_paths()}):
            backup.save_index(to_commit)
            commit_paths(reader, to_commit)
    except (LoopError, OSError) as error:
        if git.read_file("HEAD", task) is None:  # a git hook can also hang after the commit is made
            backup.restore(moves, initializer.written)
            advice = f"`loop-tui init --lanes {name} --goal TEXT` writes a lane without a commit"
            why = f"{error.without_folder}; {advice}" if isinstance(error, GitError) else error
            raise LoopError(f"{name} was not added, and nothing has changed. {why}") from None
    message = f"added, with its task in {task}" + (f"; {base_note}" if base_note else "")
    if to_commit and SETTINGS_FILES[0] in settings and SETTINGS_FILES[0] in operator_edits:
        message += f"; its check is in {SETTINGS_FILES[0]}, which stays uncommitted as you had edited it"
    return message


def _files_to_commit(reader: RepoReader, repo_state: RepoState, lane: str, *, has_check: bool) -> list[str]:
    """Return all that adding the lane commits: nothing if a task is not committed, and never the operator's edits."""
    root, git, layout = reader.repo.root, reader.repo.git, DEFAULT_LAYOUT
    if git.uncommitted_or_ignored(*(spec.paths.task for spec in repo_state.specs.values())):
        return []
    unnamed = _unnamed_lane(reader, repo_state)
    moves = layout.moves_to_named_lane(root, unnamed.name) if unnamed else {}
    tracked = git.list_paths("ls-files", "-z", "--", *moves) if moves else []
    shared = [*layout.persistent_files(), *layout.method_files(), *layout.agent_command_files()]
    others = [SETTINGS_FILES[0] if has_check else None, file_that_lacks_card(root)]
    others += [None if is_ignored_by_the_project(reader.repo) else IGNORE_FILE]
    others += [path for path in shared if not os.path.lexists(root / path)]
    edited = git.dirty_paths()
    moved = (path for old in tracked for path in (old, moves[old]))
    return [_task_path(reader, repo_state, lane), *moved, *(path for path in others if path and path not in edited)]


class _CheckoutBackup:
    """A backup of the files and index entries that adding a lane may change in the operator's checkout."""

    def __init__(self, repo: Repo, names: Iterable[str]) -> None:
        self._root, self._git = repo.root, repo.git
        self._files = {name: path.read_bytes() for name in names if (path := repo.root / name).is_file()}
        self._index: list[str] = []

    def save_index(self, names: list[str]) -> None:
        """Save the index entries of these paths, as input for `git update-index`.

        The first line for each path removes its entry, and the second restores the old one, if there was one.
        """
        null_id = "0" * len(self._git("rev-parse", "HEAD"))
        entries = [
            each for each in self._git.list_paths("ls-files", "-z", "--stage") if each.partition("\t")[2] in names
        ]
        self._index = [*(f"0 {null_id}\t{name}" for name in names), *entries]

    def restore(self, moves: dict[str, str], written: list[str]) -> None:
        """Undo the moves, delete the new files, and restore the saved files and index entries."""
        root = self._root
        for old, new in moves.items():
            if not (root / old).exists():
                (root / new).rename(root / old)
        for name in {*written, *moves.values()} - self._files.keys():
            (root / name).unlink(missing_ok=True)
            with suppress(OSError):  # stop at the first folder that is not empty
                for folder in PurePath(name).parents[:-1]:
                    (root / folder).rmdir()
        for name, data in self._files.items():  # a git hook may have reformatted them
            if not (root / name).exists() or (root / name).read_bytes() != data:
                (root / name).write_bytes(data)
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(f"{each}\0" for each in self._index)))


def _task_path(reader: RepoReader, repo_state: RepoState, lane: str) -> str:
    return reader.lane_paths(repo_state, DEFAULT_LAYOUT, lane).task


def _unnamed_lane(reader: RepoReader, repo_state: RepoState) -> LaneSpec | None:
    """Return the default layout's unnamed lane, if that is its only one. Named lanes would hide its files."""
    task = _task_path(reader, repo_state, UNNAMED_LANE)
    specs = [*task_specs_of(repo_state, DEFAULT_LAYOUT).values()]
    return specs[0] if [spec.paths.task for spec in specs] == [task] else None


def _reason_not_to_add(reader: RepoReader, repo_state: RepoState, now: float) -> str | None:
    """Return why no lane can be added now, or None if one can."""
    if repo_state.errors:
        return str(repo_state.errors[0])
    if next_base(reader, for_new_task=True).branch != reader.repo.current_branch():
        return f"a lane's task belongs on {repo_state.base}; check that out first"
    if unnamed := _unnamed_lane(reader, repo_state):
        why = f"the files of {unnamed.name} must move to make room for a second lane"
        for worker in map(reader.read_named_worker, repo_state.worker_names(unnamed.name)):
            if worker.history.supervisor or worker.external_runner(now):
                return f"{why}; drain it first, or begin a new brief beside it"
            if worker.history.has_unlanded_work or worker.history.candidates:
                return f"{why}; accept or reject its pending work first, or begin a new brief beside it"
    return None
