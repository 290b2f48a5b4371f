"""The improvement layout: personas take turns improving a project indefinitely, and two changelogs record it."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import structs

from lanes import personas
from lanes.errors import UsageError
from lanes.files import FileCache, names_in, read_text
from lanes.layouts import block_file
from lanes.layouts.base import SOLE, Guidance, Habits, Layout, Place, Roster
from lanes.layouts.desk import Desk, Recap, Turn
from lanes.layouts.folders import in_repository, located
from lanes.layouts.improvement import books, changelogs, harness, logs, names, progress, texts
from lanes.layouts.improvement.changelogs import READERS, Iteration
from lanes.layouts.reading import Reading, optional
from lanes.markdown import Document
from lanes.model import LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.settings import SETTINGS_FILES, Policy
from lanes.text import one_line
from lanes.times import parse_duration

_DURATIONS = {
    "LOOP_WAIT": "wait",
    "LOOP_FAIL_WAIT": "fail_wait",
    "LOOP_MIN_RUN": "min_run",
    "LOOP_MAX_RUN": "max_run",
    "LOOP_RESULT_GRACE": "result_grace",
    "LOOP_WRAPUP_THRESHOLD": "wrap_up",
}


class Improvement(Layout):
    """The adapter for the files of the improvement loop, under `improvement/`."""

    name = "improvement"
    defaults: ClassVar[Mapping[str, Any]] = {"workspace": "in-place", "back_off": "flat", "personas": names.PERSONAS}
    variables = (*_DURATIONS, "LOOP_LOG_DIR", "LOOP_STOP_FILE")
    ignored = (*(f"/{name}" for name in (*names.UNTRACKED, names.STOP)), logs.PATTERN, names.QUIT)
    common = (names.AXIOMS,)
    watched = (names.FOLDER, names.LOGS)
    launch_line = r"\bimprovement\b.*\bloop\.sh\b|\btask-loop\.sh\b"

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        if not (known or _is_here(place)):
            return Roster()
        defaults = {} if (place.root / names.PERSONAS).exists() else {"personas": personas.DEFAULT}
        return Roster((LaneSpec(SOLE, self.name, self.paths(place, SOLE), defaults=defaults),))

    def paths(self, place: Place, lane: str) -> LanePaths:
        stop = located(place.root, place.variables.get("LOOP_STOP_FILE", names.STOP))
        folder = located(place.root, place.variables.get("LOOP_LOG_DIR", names.LOGS))
        marks = in_repository(
            stop, os.path.normpath(f"{folder}/loop-*.log"), os.path.normpath(f"{folder}/{names.QUIT}")
        )
        own = (*READERS, names.AXIOMS, *(name for name in names.UNTRACKED if not name.endswith("/")), *marks)
        orders = (names.TASK, names.PERSONAS)
        scripts = (*names.HARNESSES, *names.BOOKKEEPERS, names.WRAP_UP_HOOK)
        return LanePaths(
            task=names.TASK,
            stop=stop,
            blocked=(block_file.path_for(self.name),),
            inputs=(*orders, names.PERSONA_FOLDER, names.AXIOMS, *READERS),
            notes=own,
            own=own,
            blueprints=(*orders, f"{names.PERSONA_FOLDER}/**", *scripts, *SETTINGS_FILES),
            logs=folder,
        )

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        reading = Reading(root, cache)
        state = reading.load(names.STATE, progress.parse_state)
        return LaneFiles(
            task=_task(reading, state) if (root / names.FOLDER).is_dir() else None,
            block=reading.block(*paths.blocked),
            pause=reading.notice(paths.stop, f"{paths.logs}/{names.QUIT}"),
            taken=progress.taken(root, state, reading.load(names.MARKER, progress.parse_marker)),
            problem=reading.problem,
        )

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        root, by_scripts = place.root, books.kept_by_scripts(place.root)
        deadlines = {"LOOP_WRAPUP_THRESHOLD": policy.wrap_up_after, "LOOP_MAX_RUN": policy.max_run}
        axioms = (read_text(root, names.AXIOMS) or "").strip()
        has_task = (root / names.TASK).exists()
        return Guidance(
            method=texts.method(by_scripts=by_scripts, has_task=has_task, blocked=lane.paths.blocked[0]),
            house_rules=axioms and f"What earlier iterations learned, from {names.AXIOMS}:\n\n{axioms}",
            # The repository's wrap-up hook reads these, as whole seconds.
            variables={name: str(round(seconds)) for name, seconds in deadlines.items()},
            assigns_persona=by_scripts,
            reminds=harness.has_wrap_up_hook(root, policy.agent.use),
        )

    def overrides(self, variables: Mapping[str, str]) -> dict[str, Any]:
        fields: dict[str, Any] = {"back_off": "flat"} if "LOOP_FAIL_WAIT" in variables else {}
        for name in (name for name in _DURATIONS if name in variables):
            seconds = parse_duration(variables[name])
            if seconds is None or (name == "LOOP_MAX_RUN" and not seconds):
                wanted = "a number of seconds" + ("" if seconds is None else " above 0")
                raise UsageError(f"{name} is {one_line(variables[name], 30)!r}, but must be {wanted}")
            fields[_DURATIONS[name]] = seconds
        return fields

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        root = place.root
        missing = [name for name in names.BOOKKEEPERS if not (root / name).is_file()]
        if len(missing) == 1:
            yield f"{missing[0]} is missing, so loop-tui keeps the counter and the changelogs itself"
        for name, parse in READERS.items():
            if undated := [
                each for each in optional(place.root, place.cache, name, parse) or () if each.started is None
            ]:
                yield f"{name}:{undated[0].line}: the start is no date, or may mean two, so that run is not listed"
        folder = root / lane.paths.logs
        nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield f"{lane.paths.logs} is no folder that can be written, so the runs' logs will not show there"

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return any(process.runs_script(place.root, name) for name in names.HARNESSES)

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        return harness.habits_of(place.root)

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        # A fresh clone may reuse an iteration number, but not in the same minute.
        told = {
            (each.number, each.started): _past_run(name, each, each.started)
            for name, parse in reversed(READERS.items())
            for each in optional(place.root, place.cache, name, parse) or ()
            if each.started is not None
        }
        if state := optional(place.root, place.cache, names.STATE, progress.parse_state):
            open_one = Iteration(number=state.iteration, persona=state.persona_name, started=None, summary=state.status)
            told.setdefault((state.iteration, state.started), _past_run(names.STATE, open_one, state.started))
        logged = logs.logged_runs(place.root, lane.paths.logs)
        marker = optional(place.root, place.cache, names.MARKER, progress.parse_marker)
        if logged and marker and abs(logged[-1].started - marker) < 60:
            logged[-1] = structs.replace(logged[-1], ended=None)
        return logs.merged(logged, list(told.values()))

    def lane_of_commit(self, place: Place, subject: str) -> str | None:
        """Return the lane if the subject's scope is a persona's id, as in `fix(<persona>): …`."""
        scope = re.match(r"\w+\(([^()]+)\)!?: ", subject)
        crew = scope and (
            optional(place.root, place.cache, names.PERSONAS, personas.parse_list) or personas.default_list(place.cache)
        )
        return SOLE if scope and any(each.id == scope[1] for each in crew or ()) else None

    def at_start(self, desk: Desk, turn: Turn) -> None:
        books.begin(desk, turn)

    def at_verdict(self, desk: Desk, turn: Turn) -> None:
        books.close(desk, turn)

    def tidy(self, desk: Desk) -> None:
        books.tidy(desk)

    def at_handoff(self, desk: Desk, recap: Recap) -> None:
        # Unlike the stop file, a quit request stops the loop only once. Leave it for an iteration that is in progress.
        if not (desk.local.root / names.MARKER).exists():
            desk.local.remove(f"{desk.paths.logs}/{names.QUIT}")

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.task(goal)}

    def common_files(self) -> dict[str, str]:
        empty = {names.SUCCINCT: changelogs.NEW_SUCCINCT, names.VERBOSE: changelogs.NEW_VERBOSE}
        return {**empty, f"{names.FOLDER}/.gitignore": texts.IGNORE}

    def method_files(self) -> dict[str, str]:
        return personas.default_files(names.FOLDER)

    def method_files_beside(self, place: Place) -> dict[str, str]:
        """Return the method files to add. If the repository has its own persona list, add only the instructions it
        lacks.
        """
        files = self.method_files()
        if not os.path.lexists(place.root / names.PERSONAS):
            return files
        crew = optional(place.root, place.cache, names.PERSONAS, personas.parse_list) or ()
        wanted = {personas.file_of(names.PERSONAS, each) for each in crew if each.instructions is None}
        return {path: text for path, text in files.items() if path in wanted}


def _is_here(place: Place) -> bool:
    """Return whether the repository uses the improvement loop.

    One matching file name could be a coincidence, so it takes two, or a persona list with instructions.
    """
    present = {f"{names.FOLDER}/{name}" for name in names_in(place.root / names.FOLDER)}
    if not present:
        return False
    signs = len(present & {names.TASK, names.PERSONAS, names.HARNESS, names.COUNTER, names.STATE, *READERS})
    signs += any(name.startswith("PERSONA-") for name in names_in(place.root / names.PERSONA_FOLDER))
    return signs > 1 or any(
        each.instructions for each in optional(place.root, place.cache, names.PERSONAS, personas.parse_list) or ()
    )


def _task(reading: Reading, state: progress.State | None) -> Task:
    rows = reading.load(names.SUCCINCT, changelogs.parse_succinct) or ()
    closed = {*(row.number for row in rows), *(reading.load(names.VERBOSE, changelogs.numbers_in_verbose) or ())}
    # The counter is not committed, so in a fresh clone it is lower than the changelogs' numbers.
    number = max(reading.load(names.COUNTER, progress.parse_counter) or 0, max(closed, default=-1) + 1)
    if state and state.iteration in closed and not books.kept_by_scripts(reading.root):
        state = None
    crew = [each.name or each.id for each in reading.load(names.PERSONAS, personas.parse_list) or ()]
    turn = f"iteration {number}" + (f" ({one_line(crew[number % len(crew)], 40)})" if crew else "")
    goal, contract = reading.load(names.TASK, _parse_task) or ("", "")
    details = {
        "Personas": ", ".join(crew),
        "Latest": "".join(f"{each.number} ({each.persona}): {each.summary}" for each in rows[-1:]),
    }
    return Task(
        title=one_line(goal, 70) if goal not in ("", texts.GOAL) else "Improve the project",
        status=f"{state.title}: {one_line(state.status)}" if state else f"{turn} is next",
        goal=goal or texts.GOAL,
        contract=contract,
        handoff=progress.left_open(state) if state else "",
        iteration=state.iteration if state else number,
        details=tuple((label, value) for label, value in details.items() if value),
    )


def _parse_task(text: str, name: str) -> tuple[str, str]:
    """Return the goal in LOOP.md, and its whole text as the contract."""
    return Document(text, name).section(r"Goal\b"), text.strip()


def _past_run(source: str, iteration: Iteration, started: float) -> PastRun:
    return PastRun(
        source=source,
        started=started,
        ended=iteration.ended if source == names.STATE else iteration.ended or started,
        number=iteration.number,
        summary=iteration.summary,
        persona=iteration.persona,
    )
