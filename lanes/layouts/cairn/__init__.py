"""The cairn layout: one bounded task per run from a punch list, with a daily journal and operator checkpoints."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path, PurePath
from typing import Any, ClassVar

from msgspec import structs

from lanes.errors import FileError
from lanes.files import FileCache, decode, edited, modified, names_in
from lanes.layouts import block_file
from lanes.layouts.base import SOLE, Guidance, Habits, Layout, Place, Roster
from lanes.layouts.cairn import checkout, entries, journal, punch_list, texts
from lanes.layouts.cairn.journal import Journal
from lanes.layouts.cairn.punch_list import PICKED_FROM, PunchList
from lanes.layouts.desk import Desk, Recap, Turn
from lanes.layouts.folders import in_repository, located
from lanes.layouts.plans import ticks
from lanes.layouts.reading import Reading, optional
from lanes.model import LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.pattern import Pattern
from lanes.settings import PUBLISH, SETTINGS_FILES, Checkpoint, Policy
from lanes.text import listed, one_line

TASK = "docs/todo.md"
SESSIONS = "docs/sessions"
PROTOCOL = "docs/workflow/autonomous-protocol.md"
SESSIONS_VARIABLE = "CAIRN_SESSIONS_DIR"
CADENCE = 45 * 60

_AGENT = Pattern(r"(?:claude|codex|opencode|gemini|cursor-agent|grok|hermes|openclaw|copilot)(?:\.exe|\.[cm]?js)?")


class Cairn(Layout):
    """The adapter for cairn's files: `docs/todo.md`, the session journals and the protocol."""

    name = "cairn"
    defaults: ClassVar[Mapping[str, Any]] = {
        "workspace": "in-place",
        "autonomy": 2,
        "checkpoint": Checkpoint(pause=3, stop=5),
        "stop_on": ("message", "red", "held"),
        "wait": CADENCE,
    }
    variables = (SESSIONS_VARIABLE,)
    watched = ("docs", SESSIONS)
    launch_line = r"\bcairn[-:]autonomous"

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        paths = self.paths(place, SOLE)
        return Roster((LaneSpec(SOLE, self.name, paths),)) if known or _is_here(place, paths) else Roster()

    def paths(self, place: Place, lane: str) -> LanePaths:
        folder = located(place.root, place.variables.get(SESSIONS_VARIABLE, SESSIONS))
        own = (TASK, *in_repository(str(PurePath(folder, "????-??-??*.md"))))
        return LanePaths(
            task=TASK,
            blocked=(block_file.path_for(self.name),),
            inputs=(TASK, PROTOCOL),
            notes=own,
            own=own,
            blueprints=(PROTOCOL, *SETTINGS_FILES),
            logs=folder,
        )

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        reading = Reading(root, cache)
        todo = reading.load(paths.task, punch_list.parse)
        names = _journal_names(root, paths)
        last_day = [name for name in names if journal.day_of(name) == journal.day_of(names[-1])]
        latest = max(last_day, key=lambda name: modified(root / name) or 0, default=None)
        diary = reading.load(latest, journal.parse) if latest else None
        return LaneFiles(
            task=_task(todo, diary) if todo and todo.open else None,
            block=reading.block(*paths.blocked),
            problem=reading.problem,
        )

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        method = texts.method(
            task=lane.paths.task,
            journal=_ours(lane.paths, time.time()),
            blocked=lane.paths.blocked[0],
            protocol=PROTOCOL if (place.root / PROTOCOL).is_file() else "",
        )
        return Guidance(method=method, reviewer=texts.REVIEWER, variables={SESSIONS_VARIABLE: lane.paths.logs})

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        if (todo := _punch_list(place)) and not todo.open.keys() & PICKED_FROM:
            yield f"{TASK} has no heading P0 or P1, so no task can be picked from it"
        for name in _journal_names(place.root, lane.paths):
            try:
                place.cache.read(place.root, name, journal.parse)
            except FileError as error:
                yield f"{error}, so its runs are not listed"
        if dirty := checkout.uncommitted(place.root, lane.paths):
            yield f"cairn wants a clean tree, but these are uncommitted: {listed(dirty)}; loop-tui starts all the same"

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        """Return whether the process is an agent in this repository while a journal has someone else's open task.

        cairn is a skill, so it has no process of its own to look for.
        """
        is_agent = _AGENT.fullmatch(process.program) or "/claude-code/" in process.words[0]
        if not (is_agent and process.works_in(place.root)):
            return False
        # A loop that began yesterday may be between runs, or may have continued in today's journal of the same topic.
        days = (date.today() - timedelta(days=1), date.today())
        latest = {
            each.topic: each for day in days for each in _journals(place, lane.paths, day) if each.of(*journal.EVENTS)
        }
        return any(each.has_open_pick for each in latest.values())

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        theirs = [each for each in _journals(place, lane.paths) if any(not entry.is_ours for entry in each.of("entry"))]
        if not theirs:
            return None
        level = theirs[-1].autonomy
        return Habits(pushes=None if level is None else level == PUBLISH, wait=CADENCE)

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        return [run for each in _journals(place, lane.paths) for run in _runs_in(each)]

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        with suppress(FileError):
            return edited(task, lambda text: ticks.unticked(text, ticks.ticked_since(text, TASK, decode(earlier))))
        return task

    def at_start(self, desk: Desk, turn: Turn) -> None:
        _write(desk, turn.started, lambda text: entries.with_pick(text, turn))

    def at_verdict(self, desk: Desk, turn: Turn) -> None:
        told = structs.replace(turn, files=checkout.shipped_files(desk.root, turn))
        _write(desk, turn.started, lambda text: entries.with_verdict(text, told))

    def tidy(self, desk: Desk) -> None:
        desk = _journal_desk(desk)
        ours = [name for name in _journal_names(desk.root, desk.paths) if name.endswith(f"-{entries.TOPIC}.md")]
        for name in ours[-1:]:
            desk.edit(name, entries.without_open_pick)

    def at_checkpoint(self, desk: Desk, recap: Recap) -> None:
        _write(desk, recap.now, lambda text: entries.with_checkpoint(text, recap, _candidates(desk, recap.now)))

    def at_handoff(self, desk: Desk, recap: Recap) -> None:
        _write(desk, recap.now, lambda text: entries.with_handoff(text, recap, _candidates(desk, recap.now)))

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        _write(desk, at, lambda text: entries.with_answer(text, question, answer, at))

    def note_guesses(self, desk: Desk, guesses: Collection[str]) -> None:
        if guesses:
            _write(desk, time.time(), lambda text: entries.with_questions(text, guesses))

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.punch_list(goal)}

    def common_files(self) -> dict[str, str]:
        return {f"{SESSIONS}/README.md": texts.SESSIONS}

    def method_files(self) -> dict[str, str]:
        return {PROTOCOL: texts.PROTOCOL}


def _is_here(place: Place, paths: LanePaths) -> bool:
    """Return whether the repository uses cairn.

    A `docs/todo.md` is not enough: many projects have one, some of them with priorities.
    """
    root = place.root
    if (root / PROTOCOL).is_file():
        return (root / TASK).exists() or (root / paths.logs).is_dir()
    todo = _punch_list(place)
    if not (todo and todo.open):
        return False
    return todo.has_shipped or any(each.of(*journal.EVENTS) for each in _journals(place, paths))


def _punch_list(place: Place) -> PunchList | None:
    return optional(place.root, place.cache, TASK, punch_list.parse)


def _journal_names(root: Path, paths: LanePaths) -> list[str]:
    return [str(PurePath(paths.logs, name)) for name in names_in(root / paths.logs) if journal.day_of(name)]


def _journals(place: Place, paths: LanePaths, day: date | None = None) -> Iterator[Journal]:
    """Yield the readable journals, or only those of `day`."""
    for name in _journal_names(place.root, paths):
        if day in (None, journal.day_of(name)) and (read := optional(place.root, place.cache, name, journal.parse)):
            yield read


def _task(todo: PunchList, diary: Journal | None) -> Task:
    recaps = diary.of("checkpoint", "handoff") if diary else []
    picks = _picks(todo, diary)
    tiers = ", ".join(f"{number} in {tier}" for tier, number in todo.open.items() if number)
    details = {
        "Journal": diary.name if diary else "",
        "Questions": "\n".join(f"{number}. {each}" for number, each in enumerate(diary.questions if diary else (), 1)),
    }
    return Task(
        title="The punch list",
        status=f"open: {tiers or 'nothing'}",
        goal=f"Work through {TASK}, one bounded task a run: those under P0, then those under P1.",
        items=todo.items,
        next_step=picks[0] if picks else "",
        handoff=recaps[-1].text if recaps else "",
        unfilled="all its rows are placeholders" if todo.is_template and diary is None else "",
        exhausted="" if picks else f"no bounded task is left under P0 or P1 in {TASK}",
        details=tuple((label, value) for label, value in details.items() if value),
    )


def _picks(todo: PunchList, diary: Journal | None) -> tuple[str, ...]:
    """Return the next tasks to pick. A task whose last run failed comes first, even if it has been ticked."""
    again = entries.pick_left_red(diary) if diary else ""
    row = again.partition(": ")[2]
    is_listed = row and any(item.text and row.startswith(one_line(item.text, 600)[:100]) for item in todo.items)
    return tuple(dict.fromkeys((again, *todo.picks))) if is_listed else todo.picks


def _runs_in(diary: Journal) -> Iterator[PastRun]:
    """Yield a PastRun for each task entry. An entry without a time is dated one second after the section above it."""
    assert diary.day
    at = journal.midnight(diary.day) - 1
    for section, following in zip(diary.sections, [*diary.sections[1:], None], strict=False):
        at = section.at or at + (section.kind == "entry")
        if section.kind == "entry":
            closed = following.at if following and following.kind != "entry" and section.at else None
            yield PastRun(
                source=diary.name,
                started=at,
                ended=max(closed, at) if closed else None,
                summary=one_line(section.topic),
                commits=section.commits,
                output=section.text,
            )


def _ours(paths: LanePaths, moment: float) -> str:
    """Return the path of loop-tui's own journal for the day of `moment`."""
    return str(PurePath(paths.logs, entries.name_on(moment)))


def _journal_desk(desk: Desk) -> Desk:
    """Return the editor for the journal. A journal outside the repository must not be part of a commit."""
    return desk if in_repository(desk.paths.logs) else desk.local


def _write(desk: Desk, moment: float, change: Callable[[str], str]) -> None:
    """Apply `change` to loop-tui's own journal for the day of `moment`, creating it if necessary."""
    _journal_desk(desk).edit(_ours(desk.paths, moment), lambda text: change(text or entries.begun(moment)))


def _candidates(desk: Desk, now: float) -> tuple[str, ...]:
    """Return the next tasks to pick according to the workspace's files, or none if they cannot be read."""
    with suppress(FileError):
        name = _ours(desk.paths, now)
        return _picks(punch_list.parse(desk.read(TASK) or "", TASK), journal.parse(desk.read(name) or "", name))
    return ()
