"""The improvement layout: personas take turns improving a project indefinitely, and two changelogs record it."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import structs

from lanes.formats import personas
from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.improvement import changelogs, external_runner, file_names, iteration_state, logs, texts, write_back
from lanes.layouts.improvement.changelogs import PARSERS, ChangelogIteration
from lanes.layouts.shared import block_file
from lanes.layouts.shared.env_paths import paths_in_repository, resolve_path
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.layouts.shared.goal_text import read_goal
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Item, LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError, UsageError
from lanes.util.files import FileCache, list_names, read_text
from lanes.util.text import first_line, one_line
from lanes.util.times import parse_duration

_DURATION_VARIABLES = {
    "LOOP_WAIT": "wait",
    "LOOP_FAIL_WAIT": "fail_wait",
    "LOOP_MIN_RUN": "min_run",
    "LOOP_MAX_RUN": "max_run",
    "LOOP_RESULT_GRACE": "result_grace",
    "LOOP_WRAPUP_THRESHOLD": "wrap_up",
}


class ImprovementLayout(Layout):
    """The adapter for the files of the improvement loop, under `improvement/`."""

    name = "improvement"
    default_settings: ClassVar[Mapping[str, Any]] = {
        "back_off": "flat",
        "personas": file_names.PERSONAS,
    }
    env_variable_names = (*_DURATION_VARIABLES, "LOOP_LOG_DIR", "LOOP_STOP_FILE")
    gitignore_patterns = (
        *(f"/{name}" for name in (*file_names.UNTRACKED, file_names.STOP)),
        logs.LOG_GLOB,
        file_names.QUIT,
    )
    common_globs = (file_names.AXIOMS,)
    watched_folders = (file_names.FOLDER, file_names.LOGS)
    launch_line_pattern = r"\bimprovement\b.*\bloop\.sh\b|\btask-loop\.sh\b"

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        if not (known or _uses_improvement_loop(layout_context)):
            return DiscoveredLanes()
        defaults = (
            {} if (layout_context.root / file_names.PERSONAS).exists() else {"personas": personas.DEFAULT_PERSONAS}
        )
        return DiscoveredLanes(
            (LaneSpec(UNNAMED_LANE, self.name, self.lane_paths(layout_context, UNNAMED_LANE), defaults=defaults),)
        )

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        stop = resolve_path(layout_context.root, layout_context.variables.get("LOOP_STOP_FILE", file_names.STOP))
        folder = resolve_path(layout_context.root, layout_context.variables.get("LOOP_LOG_DIR", file_names.LOGS))
        logs_and_quit = (os.path.normpath(f"{folder}/{name}") for name in ("loop-*.log", file_names.QUIT))
        local_files = (*paths_in_repository(stop, *logs_and_quit), file_names.WRAP_UP_FIRED)
        own = (*PARSERS, file_names.AXIOMS, *file_names.RUN_STATE, *local_files)
        instructions = (file_names.TASK, file_names.PERSONAS)
        scripts = (*file_names.RUNNER_SCRIPTS, *file_names.BOOKKEEPING_SCRIPTS, file_names.WRAP_UP_HOOK)
        return LanePaths(
            task=file_names.TASK,
            stop=stop,
            blocked=(block_file.path_for(self.name),),
            inputs=(*instructions, file_names.PERSONA_FOLDER, file_names.AXIOMS, *PARSERS),
            notes=own,
            own_files=own,
            blueprints=(*instructions, f"{file_names.PERSONA_FOLDER}/**", *scripts, *SETTINGS_FILES),
            not_carried=local_files,
            also_carried=(f"{file_names.FOLDER}/*",),  # such as the helpers that its scripts call
            journals=tuple(PARSERS),
            run_state=file_names.RUN_STATE,
            logs=folder,
        )

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        file_reader = LaneFileReader(root, cache)
        state = file_reader.load(file_names.STATE, iteration_state.parse_state)
        return LaneFiles(
            task=_build_task(file_reader, state) if (root / file_names.FOLDER).is_dir() else None,
            block=file_reader.first_block(*paths.blocked),
            pause=file_reader.first_marker(paths.stop, f"{paths.logs}/{file_names.QUIT}"),
            taken_marker=iteration_state.in_progress_marker(
                root, state, file_reader.load(file_names.MARKER, iteration_state.parse_marker)
            ),
            problem=file_reader.problem,
        )

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        root, by_scripts = layout_context.root, write_back.has_bookkeeping_scripts(layout_context.root)
        has_hook = external_runner.has_wrap_up_hook(root, settings.agent.use)
        # The hook notes in the checkout that it has fired. A run in a clone may not write there, so ours reminds it.
        uses_hook = has_hook and not settings.workspace_kind.is_private
        threshold = settings.max_run if has_hook and not uses_hook else settings.wrap_up_after
        deadlines = {"LOOP_WRAPUP_THRESHOLD": threshold, "LOOP_MAX_RUN": settings.max_run}
        axioms = (read_text(layout_context.notes_root, file_names.AXIOMS) or "").strip()
        has_task = (root / file_names.TASK).exists()
        return AgentGuidance(
            method=texts.method(by_scripts=by_scripts, has_task=has_task, blocked=lane.paths.blocked[0]),
            house_rules=axioms and f"What earlier iterations learned, from {file_names.AXIOMS}:\n\n{axioms}",
            # The repository's wrap-up hook reads these, as whole seconds.
            variables={name: str(round(seconds)) for name, seconds in deadlines.items()},
            assigns_persona=by_scripts,
            has_wrap_up_hook=uses_hook,
        )

    def settings_from_env(self, variables: Mapping[str, str]) -> dict[str, Any]:
        fields: dict[str, Any] = {"back_off": "flat"} if "LOOP_FAIL_WAIT" in variables else {}
        for name in (name for name in _DURATION_VARIABLES if name in variables):
            seconds = parse_duration(variables[name])
            if seconds is None or (name == "LOOP_MAX_RUN" and not seconds):
                wanted = "a number of seconds" + ("" if seconds is None else " above 0")
                raise UsageError(f"{name} is {one_line(variables[name], 30)!r}, but must be {wanted}")
            fields[_DURATION_VARIABLES[name]] = seconds
        return fields

    def handoff_step(self, paths: LanePaths) -> str:
        return "close the iteration as your instructions say, with a summary of where you stopped"

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        root = layout_context.root
        missing = [name for name in file_names.BOOKKEEPING_SCRIPTS if not (root / name).is_file()]
        if lane.shares_checklist:
            yield "`workers` has no effect: the improvement loop has no plan, so its iterations run one at a time"
        if len(missing) == 1:
            yield f"{missing[0]} is missing, so loop-tui keeps the counter and the changelogs itself"
        for name, parse in PARSERS.items():
            if undated := [each for each in layout_context.read_optional(name, parse) or () if each.started is None]:
                yield f"{name}:{undated[0].line}: the start is no date, or may mean two, so that run is not listed"
        folder = root / lane.paths.logs
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield f"{lane.paths.logs} is no folder that can be written, so the runs' logs will not show there"

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        return any(process.runs_script(layout_context.root, name) for name in file_names.RUNNER_SCRIPTS)

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        return external_runner.external_runner_defaults(layout_context.root)

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        # A fresh clone may reuse an iteration number, but not in the same minute.
        recorded = {
            (each.number, each.started): _past_run(name, each, each.started)
            for name, parse in reversed(PARSERS.items())
            for each in layout_context.read_optional(name, parse) or ()
            if each.started is not None
        }
        if state := layout_context.read_optional(file_names.STATE, iteration_state.parse_state):
            unfinished = ChangelogIteration(
                number=state.iteration, persona=state.persona_name, started=None, summary=state.status
            )
            recorded.setdefault(
                (state.iteration, state.started), _past_run(file_names.STATE, unfinished, state.started)
            )
        logged = logs.logged_runs(layout_context.root, lane.paths.logs)
        marker = layout_context.read_optional(file_names.MARKER, iteration_state.parse_marker)
        if logged and marker and abs(logged[-1].started - marker) < 60:
            logged[-1] = structs.replace(logged[-1], ended=None)
        return logs.merge_runs(logged, list(recorded.values()))

    def lane_from_commit_subject(self, layout_context: LayoutContext, subject: str) -> str | None:
        """Return the lane if the subject's scope is a persona's id, as in `fix(<persona>): …`."""
        scope = re.match(r"\w+\(([^()]+)\)!?: ", subject)
        persona_list = scope and (
            layout_context.read_optional(file_names.PERSONAS, personas.parse_persona_list)
            or personas.default_persona_list(layout_context.cache)
        )
        return UNNAMED_LANE if scope and any(each.id == scope[1] for each in persona_list or ()) else None

    def parse_items(self, text: str, name: str) -> tuple[Item, ...]:
        """Return no item: its iterations choose their own work, and take turns with one counter."""
        return ()

    def with_items_added(self, task: bytes, items: Sequence[NewItem]) -> bytes:
        raise FileError(file_names.TASK, "has no plan: each iteration of the improvement loop chooses its own work")

    def on_run_start(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        write_back.begin_iteration(editor, run_info)

    def on_verdict(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        write_back.close_iteration(editor, run_info)

    def clear_run_markers(self, editor: LaneFileEditor) -> None:
        write_back.clear_run_markers(editor)
        write_back.move_stop_files_to_checkout(editor)

    def on_handoff(self, editor: LaneFileEditor, stop_info: StopInfo) -> None:
        # Unlike the stop file, a quit request stops the loop only once. Leave it for an iteration that is in progress.
        if not (editor.in_checkout.root / file_names.MARKER).exists():
            editor.in_checkout.remove(f"{editor.paths.logs}/{file_names.QUIT}")

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.new_task_file(goal)}

    def persistent_files(self) -> dict[str, str]:
        empty = {file_names.SUCCINCT: changelogs.NEW_SUCCINCT, file_names.VERBOSE: changelogs.NEW_VERBOSE}
        return {**empty, f"{file_names.FOLDER}/.gitignore": texts.GITIGNORE}

    def method_files(self) -> dict[str, str]:
        return personas.default_persona_files(file_names.FOLDER)

    def method_files_to_add(self, layout_context: LayoutContext) -> dict[str, str]:
        """Return the method files. If the repository has its own persona list, only the instructions that it lacks."""
        files = self.method_files()
        if not os.path.lexists(layout_context.root / file_names.PERSONAS):
            return files
        persona_list = layout_context.read_optional(file_names.PERSONAS, personas.parse_persona_list) or ()
        wanted = {
            personas.persona_path(file_names.PERSONAS, each) for each in persona_list if each.instructions is None
        }
        return {path: text for path, text in files.items() if path in wanted}


def _uses_improvement_loop(layout_context: LayoutContext) -> bool:
    """Return whether the repository uses the improvement loop.

    One matching file name could be a coincidence, so it takes two, or a persona list with instructions.
    """
    present = {f"{file_names.FOLDER}/{name}" for name in list_names(layout_context.root / file_names.FOLDER)}
    if not present:
        return False
    signs = len(
        present
        & {file_names.TASK, file_names.PERSONAS, file_names.LOOP_SCRIPT, file_names.COUNTER, file_names.STATE, *PARSERS}
    )
    signs += any(name.startswith("PERSONA-") for name in list_names(layout_context.root / file_names.PERSONA_FOLDER))
    return signs > 1 or any(
        each.instructions
        for each in layout_context.read_optional(file_names.PERSONAS, personas.parse_persona_list) or ()
    )


def _build_task(file_reader: LaneFileReader, state: iteration_state.IterationState | None) -> Task:
    rows = file_reader.load(file_names.SUCCINCT, changelogs.parse_succinct) or ()
    closed = {
        *(row.number for row in rows),
        *(file_reader.load(file_names.VERBOSE, changelogs.numbers_in_verbose) or ()),
    }
    # The counter is not committed, so in a fresh clone it is lower than the changelogs' numbers.
    number = max(file_reader.load(file_names.COUNTER, iteration_state.parse_counter) or 0, max(closed, default=-1) + 1)
    if state and state.iteration in closed and not write_back.has_bookkeeping_scripts(file_reader.root):
        state = None
    persona_list = [
        each.name or each.id for each in file_reader.load(file_names.PERSONAS, personas.parse_persona_list) or ()
    ]
    next_iteration = f"iteration {number}" + (
        f" ({one_line(persona_list[number % len(persona_list)], 40)})" if persona_list else ""
    )
    goal, contract = file_reader.load(file_names.TASK, _parse_task) or ("", "")
    details = {
        "Personas": ", ".join(persona_list),
        "Latest": "".join(f"{each.number} ({each.persona}): {each.summary}" for each in rows[-1:]),
    }
    return Task(
        title=first_line(goal, 70) if goal not in ("", texts.DEFAULT_GOAL) else "Improve the project",
        status=f"{state.title}: {one_line(state.status)}" if state else f"{next_iteration} is next",
        goal=goal or texts.DEFAULT_GOAL,
        contract=contract,
        handoff=iteration_state.describe_unfinished(state) if state else "",
        iteration=state.iteration if state else number,
        details=tuple((label, value) for label, value in details.items() if value),
    )


def _parse_task(text: str, name: str) -> tuple[str, str]:
    """Return the goal in LOOP.md, and its whole text as the contract."""
    return read_goal(MarkdownDocument(text, name).section(r"Goal\b")), text.strip()


def _past_run(source: str, iteration: ChangelogIteration, started: float) -> PastRun:
    return PastRun(
        source=source,
        started=started,
        ended=iteration.ended if source == file_names.STATE else iteration.ended or started,
        number=iteration.number,
        summary=iteration.summary,
        persona=iteration.persona,
    )


ADAPTER = ImprovementLayout()
