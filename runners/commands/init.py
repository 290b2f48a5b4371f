"""Sets up a loop, or starts a finished lane's next task. Files are archived or backed up before being replaced."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import UNNAMED_LANE, Layout
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.types import LanePaths, LaneSpec, MarkerFile, RunCount
from lanes.reader.discovery import MAIN_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import RunsCounted
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import decode
from lanes.util.globs import matches
from lanes.util.masking import mask
from lanes.util.text import first_line, format_count, format_names
from runners.commands.init_ignore import ignore_local_settings
from runners.commands.init_instructions import add_operating_card
from runners.commands.init_settings import add_setting, validate_task
from runners.commands.init_writer import InitWriter
from runners.git.base_choice import follow_operator


def goal_files(layout: Layout, root: Path, paths: LanePaths) -> list[str]:
    """Return the paths of the template files in which the goal goes, with the task file last."""
    blank, filled = (layout.new_task_files(root, paths, goal, ()) for goal in ("", "A goal"))
    return [*(path for path in blank if path != paths.task and blank[path] != filled.get(path)), paths.task]


def layout_for(repo_state: RepoState, lanes: Sequence[str] = ()) -> Layout:
    """Return the layout that these lanes share, or the default if they differ. No `lanes` means all lanes."""
    in_use = {
        repo_state.specs[name].layout if name in repo_state.specs else DEFAULT_LAYOUT.name
        for name in lanes or repo_state.specs
    }
    return LAYOUTS[in_use.pop()] if len(in_use) == 1 else DEFAULT_LAYOUT


def layout_for_goal(reader: RepoReader, repo_state: RepoState, goal: str) -> Layout:
    """Return the layout in which a goal begins a task, when the operator has named neither a layout nor a lane.

    Another system's unfinished task that loop-tui has only found, and never run, stays. The goal gets a lane beside it.
    """
    layout = layout_for(repo_state)

    def is_only_found(spec: LaneSpec) -> bool:
        worker = reader.read_worker(repo_state, spec)
        task = worker.files.task
        if worker.history.runs or worker.files.claim or (task and task.unfilled):
            return False
        stated = [task.goal, *(item.text for item in task.items)] if task else []
        has_goal = any(first_line(each).startswith(first_line(goal)) for each in stated)  # as after an earlier `init`
        return not (has_goal or _is_blank(reader.repo.root / spec.paths.task))

    specs = task_specs_of(repo_state, layout).values()
    return DEFAULT_LAYOUT if all(map(is_only_found, specs)) else layout


def task_specs_of(repo_state: RepoState, layout: Layout) -> dict[str, LaneSpec]:
    """Return the specs of the layout's lanes that have a task, by name."""
    return {
        name: spec for name, spec in repo_state.specs.items() if spec.layout == layout.name and not spec.is_control_lane
    }


def name_of_new_lane(repo_state: RepoState, layout: Layout) -> str:
    """Return the name that a new unnamed lane gets: `main` if it is the first, otherwise the layout's name."""
    return layout.name if repo_state.specs else MAIN_LANE


def _is_blank(path: Path) -> bool:
    """Return whether the path is a file with nothing but white space in it."""
    return path.is_file() and not decode(path.read_bytes()).strip()


class LoopInitializer:
    """Writes one layout's task files, method files, checks and operating card for `init`."""

    def __init__(self, reader: RepoReader, layout: Layout, *, force: bool = False, next_round: bool = False) -> None:
        self.reader, self.layout, self.root = reader, layout, reader.repo.root
        self.force, self.next_round = force, next_round
        self.files = InitWriter(reader.repo)
        self.written, self.remarks = self.files.written, self.files.remarks

    def initialize(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """Validate the request, then write a task for each lane and the layout's shared files.

        With no `checks`, use those in the settings or else the detected ones. With no `lanes`, use the existing ones.
        """
        repo_state, layout = self.reader.read_repo(), self.layout
        repo_state.raise_if_errors()
        goal = mask(goal)
        self._validate_names(repo_state, lanes)
        self._require_no_file_clash(repo_state, lanes)
        validate_task(goal, checks)
        repo_state = self._move_to_checked_out_branch()
        # Read every lane before changing any, because one stop file may apply to all of them.
        specs = task_specs_of(repo_state, layout)
        existing = {name: self.reader.read_worker(repo_state, specs[name]) for name in lanes or specs if name in specs}
        if self.next_round:
            existing = self._lanes_with_next_round(existing, lanes)
        self._require_not_running(repo_state, existing, goal)

        if checks:
            self._set_checks(repo_state, checks)
        repo_state = self.reader.read_repo()
        for name in dict.fromkeys(lanes or existing or [UNNAMED_LANE]):
            settings = repo_state.settings_of(name or name_of_new_lane(repo_state, layout))
            effective_checks = repo_state.toolchain.checks if settings.checks is None else settings.checks
            self._write_task(name, existing.get(name), goal, checks or effective_checks)
        for path, text in layout.persistent_files().items():
            self.files.write(path, text)
        for path, text in (self._method_files(repo_state) | layout.agent_command_files()).items():
            self.files.write(path, text, replace=self.force)
        if card := layout.instructions_block():
            add_operating_card(self.files, card, renew=self.force)
        ignore_local_settings(self.files)
        self.reader.repo.exclude([*layout.gitignore_patterns, LOCAL_SETTINGS_FILE])

    def _move_to_checked_out_branch(self) -> RepoState:
        """Have the base follow the operator, and return the state after that. Raise LoopError if it must stay."""
        note, repo_state = follow_operator(self.reader, for_new_task=True), self.reader.read_repo()
        if not repo_state.on_base:
            why = note or f"lanes work on {repo_state.base}"
            raise LoopError(f"{why}; tasks belong there, so check out {repo_state.base} first")
        self.remarks += [note] if note else []
        return repo_state

    def _method_files(self, repo_state: RepoState) -> dict[str, str]:
        if self.force:
            return self.layout.method_files()
        return self.layout.method_files_to_add(self.reader.layout_context(repo_state, self.layout.name))

    def _validate_names(self, repo_state: RepoState, lanes: Sequence[str]) -> None:
        """Raise UsageError if a lane name is invalid, belongs to another layout, or this layout has no named lanes."""
        for name in lanes:
            if not re.fullmatch(LANE_NAME, name):
                raise UsageError(f"`{name}`: {LANE_NAME_RULE}")
            if name in repo_state.specs and repo_state.specs[name].layout != self.layout.name:
                raise UsageError(
                    f"lane {name} is a {repo_state.specs[name].layout} lane, and not a {self.layout.name} one"
                )
            if name not in repo_state.specs and self._paths(name).task == self._paths(UNNAMED_LANE).task:
                raise UsageError(f"the {self.layout.name} layout has no named lanes; leave out --lanes")

    def _require_no_file_clash(self, repo_state: RepoState, lanes: Sequence[str]) -> None:
        """Raise LoopError if the new files would hide a task, or clash with another lane's or tool's files."""
        specs, unnamed_paths = task_specs_of(repo_state, self.layout), self._paths(UNNAMED_LANE)
        exists = (self.root / unnamed_paths.task).exists()
        if exists and any(spec.paths.task == unnamed_paths.task for spec in specs.values()) and set(lanes) - set(specs):
            named_task_path = self._paths("NAME").task
            raise LoopError(
                f"named lanes would hide the task in {unnamed_paths.task}; move it to {named_task_path} first"
            )
        if specs or lanes:
            return
        for path in self.layout.new_task_files(self.root, unnamed_paths, "", ()):
            for other in repo_state.specs.values():
                if path in (other.paths.task, *other.paths.inputs) and (self.root / path).exists():
                    raise LoopError(f"{path} belongs to lane {other.name}, and a {self.layout.name} lane needs it too")
        if (
            exists
            and not (self.force or _is_blank(self.root / unnamed_paths.task))
            and not self.layout.read_lane_files(self.root, unnamed_paths, self.reader.cache).task
        ):
            raise LoopError(
                f"{unnamed_paths.task} is another tool's, and no {self.layout.name} task; move it, or add --force"
            )

    def _require_not_running(self, repo_state: RepoState, existing: dict[str, Worker], goal: str) -> None:
        """Raise LoopError if an affected lane is running, or if a task to be replaced has unfinished work."""
        for name, spec in repo_state.specs.items():
            replaced = name in existing and (self.force or (existing[name].files.claim and (goal or self.next_round)))
            if not (replaced or self.force):
                continue
            worker = self.reader.read_worker(repo_state, spec)
            if worker.is_supervised or worker.orphan_pid or worker.external_runner(time.time()):
                raise LoopError(f"lane {name} is running; stop it first, and see `loop-tui status`")
            if replaced and (worker.history.candidates or worker.history.supervisor):
                raise LoopError(f"lane {name} still has work in flight or waiting for you; see `loop-tui status`")

    def _lanes_with_next_round(self, existing: dict[str, Worker], named: Sequence[str]) -> dict[str, Worker]:
        """Return the lanes that are done and list follow-ups. Raise if there is none, or a named lane is not one."""
        if not self.layout.has_rounds:
            raise UsageError(f"the {self.layout.name} layout has no rounds; give --goal to begin the next task")
        ready = {name: worker for name, worker in existing.items() if self._follow_ups(worker)}
        for name in named or ([] if ready else sorted(existing, key=lambda name: not existing[name].files.claim)):
            if name not in ready:
                claim = existing[name].files.claim if name in existing else None
                why = f"{claim.path} lists no follow-ups; give --goal instead" if claim else "it is not done"
                raise LoopError(f"lane {name} has no next round: {why}")
        if not ready:
            raise LoopError("there is no finished lane here; begin one with --goal")
        if len({worker.files.claim for worker in ready.values()}) < len(ready):
            raise LoopError(
                f"one list of follow-ups stands for {format_names(list(ready))}; give it to one with --lanes"
            )
        return ready

    def _follow_ups(self, worker: Worker) -> tuple[str, ...]:
        return self.layout.follow_ups(worker.files.claim) if worker.files.claim else ()

    def _set_checks(self, repo_state: RepoState, checks: Sequence[str]) -> None:
        configured = repo_state.settings.lane_defaults.checks
        if configured != tuple(checks) and not (configured is None and add_setting(self.files, "checks", checks)):
            self.remarks.append("kept `checks` as the settings have them; a new task has your check under Done when")

    def _write_task(self, name: str, worker: Worker | None, goal: str, checks: Sequence[str]) -> None:
        """Write one lane's task files, after archiving a finished or unfilled task that they replace."""
        paths = worker.spec.paths if worker else self._paths(name)
        claim, task = (worker.files.claim, worker.files.task) if worker else (None, None)
        if worker and claim and not (goal or self.next_round):
            steps = self._follow_ups(worker)
            more = f", or --next to take up its {format_count(len(steps), 'follow-up')}" if steps else ""
            self.remarks.append(f"lane {name} is finished; give --goal to begin its next task{more}")
            return
        if claim or (goal and task and task.unfilled):
            self._archive(paths, claim)
        if worker and self.next_round:
            carried_checks = dict.fromkeys([*checks, *(task.commands if task else ())])
            files = self.layout.next_round_files(self.root, paths, goal, carried_checks, self._follow_ups(worker))
        else:
            files = self.layout.new_task_files(self.root, paths, goal, checks)
        continues_task = self.force and not claim
        if (
            continues_task
            and worker
            and worker.run_count
            and self.layout.parse_run_count(files.get(paths.task, "").encode())
        ):
            files[paths.task] = self.layout.with_run_count(files[paths.task].encode(), worker.run_count).decode()
        blank = [path for path in files if goal and _is_blank(self.root / path)]
        for path, text in files.items():
            # A task's other files record the work done on it, so they are never replaced.
            is_instruction_file = path == paths.task or matches(path, paths.blueprints)
            if not self.files.write(path, text, replace=path in blank or (self.force and is_instruction_file)):
                has_goal = task is not None and task.goal == goal
                is_goal_unused = goal and is_instruction_file and not (self.force or has_goal)
                hint = ", so your goal is not in it; --force replaces it" if is_goal_unused else ""
                self.remarks.append(f"kept {path}{hint}")
        if worker and worker.history.runs_counted and paths.task in self.written and not continues_task:
            count = self.layout.parse_run_count(files[paths.task].encode()) or RunCount(
                0, worker.history.runs_counted.count.limit
            )
            self.reader.record.add(name, RunsCounted(count, count))

    def _paths(self, lane: str) -> LanePaths:
        return self.reader.lane_paths(self.reader.read_repo(), self.layout, lane)

    def _archive(self, paths: LanePaths, claim: MarkerFile | None) -> None:
        """Move a task's files and its done claim to the archive."""
        for path, archive in self.layout.moves_to_archive(self.root, paths, claim).items():
            self.files.move(path, archive)
