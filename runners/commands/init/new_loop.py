"""Sets up a loop, or starts a finished lane's next task. Files are archived or backed up before being replaced."""

import hashlib
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from lanes.formats.plans.rows import free_ids
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import UNNAMED_LANE, Layout
from lanes.layouts.shared import block_file
from lanes.layouts.shared.goal_text import BRIEFS_FOLDER, MAX_GOAL_CHARS
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.planning.new_item import NewItem
from lanes.model.types import LanePaths, LaneSpec, MarkerFile, RunCount
from lanes.reader.discovery import MAIN_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import Receipt, RunsCounted, TaskBegun
from lanes.repo.paths import Repo
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import decode
from lanes.util.globs import matches
from lanes.util.masking import mask
from lanes.util.text import first_line, format_count, format_names, to_printable
from runners.commands.init.ignore import ignore_local_settings, keep_out_of_git
from runners.commands.init.instructions import add_operating_card
from runners.commands.init.settings import LaneChoices, add_setting, chosen_settings, edit_settings, validate_task
from runners.commands.init.writer import InitWriter
from runners.commands.issues import record_imported_issues
from runners.git.base_choice import follow_operator, next_base, require_base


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
        return not (has_goal(worker, goal) or _is_blank(reader.repo.root / spec.paths.task))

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


def is_private_loop(repo: Repo, repo_state: RepoState) -> bool:
    """Return whether every lane's task is kept out of git as `--private` does it. A new task then is too."""
    tasks = [spec.paths.task for spec in repo_state.specs.values() if not spec.is_control_lane]
    return bool(tasks) and all(map(repo.is_private, tasks))


def has_goal(worker: Worker, goal: str) -> bool:
    """Return whether the lane's task was made from this goal, which some layouts keep as an item."""
    if not (task := worker.files.task):
        return False
    goal = to_printable(goal_and_brief_file(mask(goal))[0])
    rows = () if worker.spec.layout == DEFAULT_LAYOUT.name else task.items
    as_row = re.compile(rf"(?:\S+ )?{re.escape(first_line(goal))}")  # it may follow an id
    return task.goal.split() == goal.split() or any(as_row.match(first_line(row.text, 400)) for row in rows)


def goal_and_brief_file(brief: str) -> tuple[str, dict[str, str]]:
    """Return the goal for a brief and, if no goal can hold it, the file that has it whole and that the goal names."""
    if len(brief) + 4 * brief.count("\n") <= MAX_GOAL_CHARS:  # its lines are indented in the task file
        return brief, {}
    path = brief_file_path(brief)
    goal = f"{first_line(brief, 200)}\nThe brief is too long to quote. Read all of it in `{path}` before anything else."
    return goal, {path: f"{brief}\n"}


def brief_file_path(brief: str) -> str:
    return f"{BRIEFS_FOLDER}/{hashlib.sha256(brief.encode(errors='replace')).hexdigest()[:8]}.md"


def takes_goal(root: Path, worker: Worker) -> bool:
    """Return whether the lane has no unfinished task, so that a goal can begin one."""
    task, path = worker.files.task, root / worker.spec.paths.task
    return bool(worker.files.claim or (task and task.unfilled) or not path.exists() or _is_blank(path))


def _is_blank(path: Path) -> bool:
    """Return whether the path is a file with nothing but white space in it."""
    return path.is_file() and not decode(path.read_bytes()).strip()


class LoopInitializer:
    """Writes one layout's task files, method files, checks and operating card for `init`."""

    def __init__(
        self,
        reader: RepoReader,
        layout: Layout,
        *,
        force: bool = False,
        next_round: bool = False,
        private: bool = False,  # keep the files out of git, and leave out those for the operator's own agent
        beside: bool = False,  # a named lane may begin beside the unnamed one, whose files stay where they are
        items: Sequence[NewItem] = (),  # the plan of each new task
        choices: LaneChoices = LaneChoices(),  # noqa: B008 - it is frozen
    ) -> None:
        self.reader, self.layout, self.root = reader, layout, reader.repo.root
        self.force, self.next_round = force, next_round
        self._beside, self._items, self._choices = beside, items, choices
        self.files = InitWriter(reader.repo, private=private)
        self.written, self.remarks = self.files.written, self.files.remarks

    def validate(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> dict[str, Worker]:
        """Raise LoopError if `initialize` would refuse, and write nothing. Return the lanes that exist."""
        repo_state = self.reader.read_repo()
        repo_state.raise_if_errors()
        self._validate_names(repo_state, lanes)
        self._require_no_file_clash(repo_state, lanes)
        validate_task(goal, checks)
        if (base := next_base(self.reader, for_new_task=True)).branch != self.reader.repo.current_branch():
            require_base(self.reader)
            why = f", as {base.why_it_stays}" if base.why_it_stays else ""
            raise LoopError(f"work lands on {base.branch}{why}; tasks belong there, so check out {base.branch} first")
        # Read every lane before changing any, because one stop file may apply to all of them.
        specs = task_specs_of(repo_state, self.layout)
        existing = {name: self.reader.read_worker(repo_state, specs[name]) for name in lanes or specs if name in specs}
        if not lanes:  # a retired lane never runs again, so it takes no goal and is in nobody's way
            existing = {name: each for name, each in existing.items() if not each.history.is_retired} or existing
        if self.next_round:
            existing = self._lanes_with_next_round(existing, lanes)
        self._require_not_running(repo_state, existing, goal)
        if existing and {*lanes} <= {*existing} and not (self.force or self.next_round):
            self._require_room_for(repo_state, goal, checks, existing)
        names = list(dict.fromkeys(lanes or existing or [UNNAMED_LANE]))
        settings = self._new_settings(repo_state, names)
        for name in names:
            paths = existing[name].spec.paths if name in existing else self._paths(name)
            self._with_plan(self.layout.new_task_files(self.root, paths, "A goal", ()), paths, "")
            if self.files.private:
                self._require_untracked([*self._replaced_files(existing.get(name), paths, goal), *settings])
        return existing

    def initialize(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """Validate the request, then write a task for each lane and the layout's shared files.

        With no `checks`, use those in the settings or else the detected ones. With no `lanes`, use the existing ones.
        """
        existing = self.validate(goal, checks, lanes)
        self.remarks += filter(None, [follow_operator(self.reader, for_new_task=True)])
        repo_state, layout = self.reader.read_repo(), self.layout
        goal, brief_file = goal_and_brief_file(mask(goal))
        names = list(dict.fromkeys(lanes or existing or [UNNAMED_LANE]))
        for name in names if self.files.private else ():
            keep_out_of_git(self.files, layout, existing[name].spec.paths if name in existing else self._paths(name))
        # Before the tasks, because the settings are what keeps the unnamed lane when a named one appears.
        for path, data in self._new_settings(repo_state, names).items():
            self.files.replace(path, data)
        if checks:
            self._set_checks(repo_state, checks)
        for path, text in brief_file.items():
            self.files.write(path, text)
        settings = self.reader.settings()
        for name in names:
            configured = settings.settings_of(name or name_of_new_lane(repo_state, layout)).checks
            configured = repo_state.settings_of(name).checks if name in existing else configured
            effective_checks = repo_state.toolchain.checks if configured is None else configured
            lane = name or name_of_new_lane(repo_state, layout)
            record_imported_issues(self.reader.record, lane, self._items)
            self._write_task(name, existing.get(name), goal, checks or self._choices.checks or effective_checks)
        self._write_shared_files(self.reader.read_repo())

    def _replaced_files(self, worker: Worker | None, paths: LanePaths, goal: str) -> list[str]:
        """Return the files that a new task for this lane would write over, or move to the archive."""
        claim = worker.files.claim if worker else None
        if worker and not (self.force or self.next_round or (goal and takes_goal(self.root, worker))):
            return []
        return list(self.layout.moves_to_archive(self.root, paths, claim))

    def _write_shared_files(self, repo_state: RepoState) -> None:
        layout, private = self.layout, self.files.private
        for path, text in layout.persistent_files().items():
            self.files.write(path, text)
        # The default layout's method is in every prompt, so its files serve only the operator.
        method_files = {} if private and layout is DEFAULT_LAYOUT else self._method_files(repo_state)
        for path, text in (method_files | ({} if private else layout.agent_command_files())).items():
            self.files.write(path, text, replace=self.force)
        if not private:
            if card := layout.instructions_block():
                add_operating_card(self.files, card, renew=self.force)
            ignore_local_settings(self.files)
        self.reader.repo.exclude([*layout.gitignore_patterns, LOCAL_SETTINGS_FILE])

    def _new_settings(self, repo_state: RepoState, names: Sequence[str]) -> dict[str, bytes]:
        """Return the new content of the settings files that the operator's choices change, by path."""
        lanes = [name or name_of_new_lane(repo_state, self.layout) for name in names]
        values = [each for lane in lanes for each in chosen_settings(repo_state, self.layout, lane, self._choices)]
        unnamed = self._unnamed_lane(repo_state)
        if unnamed and {*lanes} - {*repo_state.specs}:
            values += [] if unnamed.name in repo_state.settings.lanes else [(("lanes", unnamed.name), {})]
        is_local = self.files.private or self._choices.model  # `agent:` is repeated with it, and may hold a secret
        return edit_settings(self.root, SETTINGS_FILES[1] if is_local else SETTINGS_FILES[0], values) if values else {}

    def _unnamed_lane(self, repo_state: RepoState) -> LaneSpec | None:
        """Return the lane whose task is in the place of the layout's unnamed one, if there is such a task."""
        task = self._paths(UNNAMED_LANE).task
        specs = task_specs_of(repo_state, self.layout).values() if (self.root / task).exists() else ()
        return next((spec for spec in specs if spec.paths.task == task), None)

    def _require_room_for(
        self, repo_state: RepoState, goal: str, checks: Sequence[str], existing: dict[str, Worker]
    ) -> None:
        """Raise LoopError if every lane keeps its task, so that the goal or the checks would go nowhere."""
        workers = existing.values()
        if any(takes_goal(self.root, each) if goal else not each.files.task for each in workers):
            return
        if goal and not any(has_goal(each, goal) for each in workers):
            paths = format_names([worker.spec.paths.task for worker in workers])
            raise LoopError(
                f"nothing was written: the task in {paths} is not finished. Add --beside to begin a new lane, "
                "--after to add to its plan, or --force to replace it"
            )
        is_in_use = any(
            {*checks} <= {*each.checks, *(each.files.task.commands if each.files.task else ())} for each in workers
        )
        if repo_state.settings.lane_defaults.checks is not None and not is_in_use:
            raise LoopError(
                f"nothing was written: the settings have other `checks`; change them in {SETTINGS_FILES[0]}"
            )

    def _require_untracked(self, paths: Sequence[str]) -> None:
        if tracked := self.files.tracked(*paths):
            raise LoopError(f"a private loop changes no file that is in git, and {format_names(tracked)} would change")

    def _with_plan(self, files: dict[str, str], paths: LanePaths, goal: str) -> dict[str, str]:
        """Return a new task's files with the items. Raise FileError if they make no plan.

        Some layouts write the goal as an item. That one would be built beside its own parts, so it goes last.
        """
        if not self._items:
            return files
        layout, items = self.layout, list(self._items)
        if goal_rows := layout.parse_items(files[paths.task], paths.task):
            needed = {each for item in items for each in item.depends}
            last = tuple(item.id for item in items if item.id not in needed)
            free_id = next(free_ids([*(row.id for row in goal_rows), *(item.id for item in items)]))
            items.append(NewItem(free_id, "Test the whole against the brief, and add what is missing", goal, last))
        task = layout.with_valid_items_added(files[paths.task].encode(errors="replace"), items, "the plan")
        task = layout.with_items_replaced(task, dict.fromkeys(row.id for row in goal_rows)) if goal_rows else task
        return files | {paths.task: mask(task.decode())}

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
        unnamed, new = self._unnamed_lane(repo_state), [name for name in lanes if name not in specs]
        if unnamed and new and len(specs) == 1 and not self._beside:
            named_task_path = self._paths("NAME").task
            raise LoopError(
                f"named lanes would hide the task in {unnamed_paths.task}; move it to {named_task_path} first, "
                "or add --beside"
            )
        if new and self._beside and not unnamed:
            paths = self._paths(new[0])
            if stop := next(
                (each for each in (*paths.done[1:], *paths.blocked[1:]) if (self.root / each).exists()), ""
            ):
                raise LoopError(f"{stop} stops every lane, and would stop a new one; move it away first")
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
        for name in repo_state.specs:
            replaced = name in existing and (self.force or (existing[name].files.claim and (goal or self.next_round)))
            if not (replaced or self.force):
                continue
            workers = [self.reader.read_named_worker(each) for each in repo_state.worker_names(name)]
            if any(each.is_supervised or each.orphan_pid or each.external_runner(time.time()) for each in workers):
                raise LoopError(f"lane {name} is running; stop it first, and see `loop-tui status`")
            if replaced and any(each.history.candidates or each.history.supervisor for each in workers):
                raise LoopError(f"lane {name} still has work in flight or waiting for you; see `loop-tui status`")
            if replaced and (begun := [each.history.item for each in workers[1:] if each.history.has_unlanded_work]):
                raise LoopError(
                    f"lane {name} has pending work on {format_names(begun)}, which a new item with that id would take "
                    "over; `loop-tui item skip ID` saves it and sets it aside"
                )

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
        continues_task = self.force and not (claim or self._choices.workers)
        if (
            continues_task
            and worker
            and worker.run_count
            and self.layout.parse_run_count(files.get(paths.task, "").encode())
        ):
            files[paths.task] = self.layout.with_run_count(files[paths.task].encode(), worker.run_count).decode()
        files = self._with_plan(files, paths, goal)
        blank = [path for path in files if goal and _is_blank(self.root / path)]
        for path, text in files.items():
            # A task's other files record the work done on it, so they are never replaced.
            is_instruction_file = path == paths.task or matches(path, paths.blueprints)
            if not self.files.write(path, text, replace=path in blank or (self.force and is_instruction_file)):
                is_goal_unused = (
                    goal and is_instruction_file and not (self.force or (worker and has_goal(worker, goal)))
                )
                hint = ", so your goal is not in it; --force replaces it" if is_goal_unused else ""
                self.remarks.append(f"kept {path}{hint}")
        if worker and paths.task in self.written:
            self._begin_items_afresh(worker)
        if worker and worker.history.runs_counted and paths.task in self.written and not continues_task:
            count = self.layout.parse_run_count(files[paths.task].encode()) or RunCount(
                0, worker.history.runs_counted.count.limit
            )
            self.reader.record.add(name, RunsCounted(count, count))

    def _begin_items_afresh(self, lane: Worker) -> None:
        """Set aside all that the old task's items know and ask, since the new items may have the same ids."""
        items = [name for name in lane.histories if name != lane.name]
        if not (items or lane.settings.workers or self._choices.workers):
            return
        with self.reader.record.transaction():
            for name in (lane.name, *items):
                self.reader.record.add(name, TaskBegun())
                for sent in lane.histories[name].pending_signals() if name in items else ():
                    self.reader.record.add(name, Receipt(sent.id, "refused", "its item's task was replaced"))
        for path in map(block_file.path_for, items):
            if (self.root / path).exists():
                shutil.move(self.root / path, self.files.prepare_backup_path(path))

    def _paths(self, lane: str) -> LanePaths:
        return self.reader.lane_paths(self.reader.read_repo(), self.layout, lane)

    def _archive(self, paths: LanePaths, claim: MarkerFile | None) -> None:
        """Move a task's files and its done claim to the archive."""
        for path, archive in self.layout.moves_to_archive(self.root, paths, claim).items():
            self.files.move(path, archive)
