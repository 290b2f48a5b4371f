"""The cairn layout: one bounded task per run from a punch list, with a daily journal and operator checkpoints."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path, PurePath
from typing import Any, ClassVar

from msgspec import structs

from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.cairn import git_queries, journal, journal_edits, punch_list, texts
from lanes.layouts.cairn.journal import CairnJournal
from lanes.layouts.cairn.punch_list import PICKABLE_TIERS, PunchList
from lanes.layouts.shared import block_file
from lanes.layouts.shared.env_paths import paths_in_repository, resolve_path
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.layouts.shared.plans import checkboxes
from lanes.model.types import LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.schema import AUTONOMY_PUBLISH, SETTINGS_FILES, Checkpoint, EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache, decode, edit_text, list_names, modified_time
from lanes.util.text import format_names, one_line

TASK = "docs/todo.md"
SESSIONS = "docs/sessions"
PROTOCOL = "docs/workflow/autonomous-protocol.md"
SESSIONS_VARIABLE = "CAIRN_SESSIONS_DIR"
DEFAULT_WAIT = 45 * 60

_AGENT_EXECUTABLES = (*(each.executable for each in AGENT_PROGRAMS.values()), "copilot")
_AGENT = re.compile(rf"(?:{'|'.join(map(re.escape, _AGENT_EXECUTABLES))})(?:\.exe|\.[cm]?js)?")


class CairnLayout(Layout):
    """The adapter for cairn's files: `docs/todo.md`, the session journals and the protocol."""

    name = "cairn"
    default_settings: ClassVar[Mapping[str, Any]] = {
        "autonomy": 2,
        "checkpoint": Checkpoint(pause=3, stop=5),
        "stop_on": ("message", "red", "held"),
        "wait": DEFAULT_WAIT,
    }
    writes_handoffs = True
    plan_format = punch_list.PunchListFormat()
    env_variable_names = (SESSIONS_VARIABLE,)
    watched_folders = ("docs", SESSIONS)
    launch_line_pattern = r"\bcairn[-:]autonomous"

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        paths = self.lane_paths(layout_context, UNNAMED_LANE)
        return (
            DiscoveredLanes((LaneSpec(UNNAMED_LANE, self.name, paths),))
            if known or _uses_cairn(layout_context, paths)
            else DiscoveredLanes()
        )

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        folder = resolve_path(layout_context.root, layout_context.variables.get(SESSIONS_VARIABLE, SESSIONS))
        journals = paths_in_repository(str(PurePath(folder, "????-??-??*.md")))
        own = (TASK, *journals)
        return LanePaths(
            task=TASK,
            blocked=(block_file.path_for(self.name),),
            inputs=(TASK, PROTOCOL),
            notes=own,
            own_files=own,
            blueprints=(PROTOCOL, *SETTINGS_FILES),
            journals=journals,
            logs=folder,
        )

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        file_reader = LaneFileReader(root, cache)
        todo = file_reader.load(paths.task, punch_list.parse_punch_list)
        names = _journal_names(root, paths)
        last_day = [name for name in names if journal.date_in_name(name) == journal.date_in_name(names[-1])]
        latest = max(last_day, key=lambda name: modified_time(root / name) or 0, default=None)
        session_journal = file_reader.load(latest, journal.parse_journal) if latest else None
        return LaneFiles(
            task=_build_task(todo, session_journal) if todo and todo.open_by_tier else None,
            block=file_reader.first_block(*paths.blocked),
            problem=file_reader.problem,
        )

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        method = (texts.method_for_item if lane.is_item else texts.method)(
            task=lane.paths.task,
            journal=_own_journal_path(lane.paths, time.time()),
            blocked=lane.paths.blocked[0],
            protocol=PROTOCOL if (layout_context.root / PROTOCOL).is_file() else "",
        )
        return AgentGuidance(
            method=method, reviewer_instructions=texts.REVIEWER, variables={SESSIONS_VARIABLE: lane.paths.logs}
        )

    def handoff_step(self, paths: LanePaths) -> str:
        whose = (
            f"your item's journal, {_own_journal_path(paths, time.time())}"
            if paths.item_key
            else f"today's journal in {paths.logs}"
        )
        return f"add where you stopped to the last entry of {whose}"

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        if (todo := _read_punch_list(layout_context)) and not todo.open_by_tier.keys() & PICKABLE_TIERS:
            yield f"{TASK} has no heading P0 or P1, so no task can be picked from it"
        for name in _journal_names(layout_context.root, lane.paths):
            try:
                layout_context.cache.read(layout_context.root, name, journal.parse_journal)
            except FileError as error:
                yield f"{error}, so its runs are not listed"
        if dirty := git_queries.uncommitted_paths(layout_context.root, lane.paths):
            names = format_names(dirty)
            yield f"cairn wants a clean tree, but these are uncommitted: {names}; loop-tui starts all the same"

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        """Return whether the process is an agent in this repository while a journal has someone else's open task.

        cairn is a skill, so it has no process of its own to look for.
        """
        is_agent = _AGENT.fullmatch(process.program) or "/claude-code/" in process.script_argv[0]
        if not (is_agent and process.works_in(layout_context.root)):
            return False
        # A loop that began yesterday may be between runs, or may have continued in today's journal of the same topic.
        days = (date.today() - timedelta(days=1), date.today())
        latest = {
            each.topic: each
            for day in days
            for each in _read_journals(layout_context, lane.paths, day)
            if each.sections_of_kind(*journal.EVENT_KINDS)
        }
        return any(each.has_open_pick for each in latest.values())

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        external_journals = [
            each
            for each in _read_journals(layout_context, lane.paths)
            if any(not entry.is_ours for entry in each.sections_of_kind("entry"))
        ]
        if not external_journals:
            return None
        level = external_journals[-1].autonomy
        return ExternalRunnerDefaults(pushes=None if level is None else level == AUTONOMY_PUBLISH, wait=DEFAULT_WAIT)

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        return [run for each in _read_journals(layout_context, lane.paths) for run in _past_runs_in(each)]

    def with_items_reopened(self, task: bytes, earlier: bytes) -> bytes:
        with suppress(FileError):
            return edit_text(
                task,
                lambda text: checkboxes.untick_lines(text, checkboxes.lines_ticked_since(text, TASK, decode(earlier))),
            )
        return task

    def on_run_start(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        _edit_own_journal(editor, run_info.started, lambda text: journal_edits.with_pick(text, run_info))

    def on_verdict(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        shipped = git_queries.shipped_files(editor.in_checkout.root, run_info)
        with_shipped_files = structs.replace(run_info, changed_files=shipped)
        _edit_own_journal(editor, run_info.started, lambda text: journal_edits.with_verdict(text, with_shipped_files))

    def clear_run_markers(self, editor: LaneFileEditor) -> None:
        editor = _journal_editor(editor)
        own_journals = [
            name
            for name in _journal_names(editor.root, editor.paths)
            if name.endswith(f"-{_own_topic(editor.paths)}.md")
        ]
        for name in own_journals[-1:]:
            editor.edit(name, journal_edits.without_open_pick)

    def on_checkpoint(self, editor: LaneFileEditor, stop_info: StopInfo) -> None:
        _edit_own_journal(
            editor,
            stop_info.now,
            lambda text: journal_edits.with_checkpoint(text, stop_info, _read_next_picks(editor, stop_info.now)),
        )

    def on_handoff(self, editor: LaneFileEditor, stop_info: StopInfo) -> None:
        _edit_own_journal(
            editor,
            stop_info.now,
            lambda text: journal_edits.with_handoff(text, stop_info, _read_next_picks(editor, stop_info.now)),
        )

    def write_answer(self, editor: LaneFileEditor, question: str, answer: str, at: float) -> None:
        _edit_own_journal(editor, at, lambda text: journal_edits.with_answer(text, question, answer, at))

    def write_reviewer_notes(self, editor: LaneFileEditor, notes: Collection[str]) -> None:
        if notes:
            _edit_own_journal(editor, time.time(), lambda text: journal_edits.with_questions(text, notes))

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.new_punch_list(goal)}

    def persistent_files(self) -> dict[str, str]:
        return {f"{SESSIONS}/README.md": texts.SESSIONS_README}

    def method_files(self) -> dict[str, str]:
        return {PROTOCOL: texts.PROTOCOL}


def _uses_cairn(layout_context: LayoutContext, paths: LanePaths) -> bool:
    """Return whether the repository uses cairn.

    A `docs/todo.md` is not enough: many projects have one, some of them with priorities.
    """
    root = layout_context.root
    if (root / PROTOCOL).is_file():
        return (root / TASK).exists() or (root / paths.logs).is_dir()
    todo = _read_punch_list(layout_context)
    if not (todo and todo.open_by_tier):
        return False
    return todo.has_shipped_section or any(
        each.sections_of_kind(*journal.EVENT_KINDS) for each in _read_journals(layout_context, paths)
    )


def _read_punch_list(layout_context: LayoutContext) -> PunchList | None:
    return layout_context.read_optional(TASK, punch_list.parse_punch_list)


def _journal_names(root: Path, paths: LanePaths) -> list[str]:
    return [str(PurePath(paths.logs, name)) for name in list_names(root / paths.logs) if journal.date_in_name(name)]


def _read_journals(layout_context: LayoutContext, paths: LanePaths, day: date | None = None) -> Iterator[CairnJournal]:
    """Yield the readable journals, or only those of `day`."""
    for name in _journal_names(layout_context.root, paths):
        if day in (None, journal.date_in_name(name)) and (
            parsed := layout_context.read_optional(name, journal.parse_journal)
        ):
            yield parsed


def _build_task(todo: PunchList, session_journal: CairnJournal | None) -> Task:
    stop_sections = session_journal.sections_of_kind("checkpoint", "handoff") if session_journal else []
    picks = _next_picks(todo, session_journal)
    tiers = ", ".join(f"{number} in {tier}" for tier, number in todo.open_by_tier.items() if number)
    details = {
        "Journal": session_journal.name if session_journal else "",
        "Questions": "\n".join(
            f"{number}. {each}" for number, each in enumerate(session_journal.questions if session_journal else (), 1)
        ),
    }
    return Task(
        title="The punch list",
        status=f"open: {tiers or 'nothing'}",
        goal=f"Work through {TASK}, one bounded task a run: those under P0, then those under P1.",
        items=todo.items,
        next_step=picks[0] if picks else "",
        handoff=stop_sections[-1].text if stop_sections else "",
        unfilled="all its rows are placeholders" if todo.is_template and session_journal is None else None,
        exhausted=None if picks else f"no bounded task is left under P0 or P1 in {TASK}",
        details=tuple((label, value) for label, value in details.items() if value),
    )


def _next_picks(todo: PunchList, session_journal: CairnJournal | None) -> tuple[str, ...]:
    """Return the next tasks to pick. A task whose last run failed comes first, even if it has been ticked."""
    failed_pick = journal_edits.last_failed_pick(session_journal) if session_journal else None
    if failed_pick is None:
        return todo.picks
    row = failed_pick.partition(": ")[2]
    is_listed = row and any(item.text and row.startswith(one_line(item.text, 600)[:100]) for item in todo.items)
    return tuple(dict.fromkeys((failed_pick, *todo.picks))) if is_listed else todo.picks


def _past_runs_in(session_journal: CairnJournal) -> Iterator[PastRun]:
    """Yield a PastRun for each task entry. An entry without a time is dated one second after the section above it."""
    assert session_journal.day
    at = journal.midnight(session_journal.day) - 1
    for section, following in zip(session_journal.sections, [*session_journal.sections[1:], None], strict=False):
        at = section.at or at + (section.kind == "entry")
        if section.kind == "entry":
            closed = following.at if following and following.kind != "entry" and section.at else None
            yield PastRun(
                source=session_journal.name,
                started=at,
                ended=max(closed, at) if closed else None,
                summary=one_line(section.topic),
                commits=section.commits,
                output=section.text,
            )


def _own_journal_path(paths: LanePaths, moment: float) -> str:
    """Return the path of loop-tui's own journal for the day of `moment`."""
    return str(PurePath(paths.logs, journal_edits.journal_name(moment, _own_topic(paths))))


def _own_topic(paths: LanePaths) -> str:
    """Return the topic of loop-tui's own journals. Each item has its own, so that items never write the same file."""
    return "-".join(filter(None, (journal_edits.TOPIC, paths.item_key)))


def _journal_editor(editor: LaneFileEditor) -> LaneFileEditor:
    """Return the editor for the journal. A journal outside the repository must not be part of a commit."""
    return editor if paths_in_repository(editor.paths.logs) else editor.in_checkout


def _edit_own_journal(editor: LaneFileEditor, moment: float, change: Callable[[str], str]) -> None:
    """Apply `change` to loop-tui's own journal for the day of `moment`, creating it if necessary."""
    _journal_editor(editor).edit(
        _own_journal_path(editor.paths, moment), lambda text: change(text or journal_edits.new_journal(moment))
    )


def _read_next_picks(editor: LaneFileEditor, now: float) -> tuple[str, ...]:
    """Return the next tasks to pick according to the workspace's files, or none if they cannot be read."""
    with suppress(FileError):
        name = _own_journal_path(editor.paths, now)
        return _next_picks(
            punch_list.parse_punch_list(editor.read(TASK) or "", TASK),
            journal.parse_journal(editor.read(name) or "", name),
        )
    return ()


ADAPTER = CairnLayout()
