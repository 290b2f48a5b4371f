"""The layout of b3ehive's Looper: LoopSpecs and a checklist, with bridge surfaces, metrics and resource envelopes."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from msgspec import structs

from lanes.formats.plans.checklist import DONE, OPEN, parse_checklist, parse_rows, read_marks, ready_items, with_marks
from lanes.formats.plans.steps import PlainChecklist
from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.looper import external_runner, file_names, texts
from lanes.layouts.looper.catalogue import read_catalogue
from lanes.layouts.looper.checklist_file import ChecklistOutline, find_checklist, parse_outline
from lanes.layouts.looper.lane_discovery import LooperLanePaths, LoopSet, lane_paths, read_loop_set
from lanes.layouts.looper.ledgers import external_lease, external_runs
from lanes.layouts.looper.records import LOOP, METRIC, SURFACE
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_reader import LaneFileReader, read_optional
from lanes.layouts.shared.plans.plan import build_done_claim, task_digest
from lanes.model.doctor_finding import DoctorFinding
from lanes.model.types import Item, LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.state.worker import Worker
from lanes.util.errors import FileError, LoopError
from lanes.util.files import FileCache, decode
from lanes.util.text import first_line, one_line


class LooperLayout(Layout):
    """The adapter for Looper's files. Each LoopSpec becomes a lane."""

    name = file_names.LAYOUT_NAME
    default_settings = MappingProxyType({"wait": 5})
    gitignore_patterns = file_names.IGNORED
    watched_folders = (file_names.RUNTIME_FOLDER, file_names.CRON, file_names.DOCS, "Docs")
    launch_line_pattern = external_runner.LAUNCH_LINE_PATTERN
    is_started_by_tick = True
    shows_roi = True
    lanes_may_overlap = True
    public_folders = (file_names.DOCS, file_names.DOCS.lower(), file_names.RUNTIME_FOLDER, ".cron", ".ops")
    ledger_folder = file_names.RUNTIME_FOLDER
    plan_format = PlainChecklist()

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        """Return a lane for each loop.

        If a file is broken, report it and return the lanes that were last read, so that running lanes continue while
        the operator fixes it.
        """
        last_read, problem = _last_read(layout_context), None
        try:
            last_read.loop_set = read_loop_set(layout_context.root, layout_context.cache, known)
        except FileError as error:
            problem = str(error)
        return DiscoveredLanes(tuple(last_read.loop_set.lanes), problem=problem)

    def has_weak_signs(self, layout_context: LayoutContext) -> bool:
        """Return whether there is a blueprint whose items have ids. Other design papers have checkboxes too."""
        root, cache = layout_context.root, layout_context.cache
        name = find_checklist(root, cache, ())
        rows = (name and read_optional(root, cache, name, parse_rows)) or {}
        return any(item.id != one_line(first_line(item.text)) and " " not in item.id for item in rows.values())

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        paths = lane_paths(
            layout_context.root,
            UNNAMED_LANE,
            find_checklist(layout_context.root, layout_context.cache, ()) or file_names.NEW_CHECKLIST,
        )
        return (
            paths
            if lane == UNNAMED_LANE
            else structs.replace(paths, problem=f"no LoopSpec defines lane {lane} any more")
        )

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        assert isinstance(paths, LooperLanePaths)
        file_reader = LaneFileReader(root, cache)
        block = file_reader.first_block(*paths.blocked)
        outline = (
            file_reader.load(paths.task, parse_outline)
            if paths.has_checklist
            else ChecklistOutline("", (), has_rows=False)
        )
        if outline is None:
            return LaneFiles(block=block, problem=file_reader.problem or paths.problem)
        all_items = (file_reader.load(paths.task, parse_checklist) or ()) if paths.has_checklist else ()
        task, claim = _build_task(paths, outline, all_items), None
        if task.items and all(item.done for item in task.items) and not paths.is_triggered:
            digest = task_digest([task.title, *(first_line(item.text) for item in task.items)])
            claim = build_done_claim(file_reader, paths.task, "Every item is accepted", digest)
        taken = external_lease(root, paths.loop_id, cache)
        return LaneFiles(
            task=task, claim=claim, block=block, taken_marker=taken, problem=file_reader.problem or paths.problem
        )

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        paths = lane.paths
        assert isinstance(paths, LooperLanePaths)
        loop = _last_read(layout_context).loop_set.loops.get(paths.loop_id)
        checklist = paths.task if paths.has_checklist else ""
        return AgentGuidance(method=texts.method(checklist, paths.blocked[0], loop.agent_notes if loop else ()))

    def loop_id(self, layout_context: LayoutContext, lane: LaneSpec) -> str:
        assert isinstance(lane.paths, LooperLanePaths)
        return lane.paths.loop_id or lane.lane

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        assert isinstance(lane.paths, LooperLanePaths)
        loop_set = _last_read(layout_context).loop_set
        if loop := loop_set.loops.get(lane.paths.loop_id):
            yield from dict.fromkeys(loop.warnings)
            record = loop.record
            for earlier in loop_set.catalogue.replaced:
                missing_fields = sorted(earlier.fields.keys() - record.fields.keys() - {"loop_id"})
                if missing_fields and loop_set.catalogue.find(earlier.kind, earlier.id) is record:
                    left_out = ", ".join(missing_fields)
                    yield f"{record.location} replaces {earlier.location} as a whole, and leaves out {left_out}"

    def validate_files(self, layout_context: LayoutContext, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
        from lanes.layouts.looper.validation import validate  # only `doctor` needs it, not `status`

        return validate(layout_context, _last_read(layout_context).loop_set, workers)

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        return external_runner.runs_controller(layout_context.root, process)

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        return external_runner.external_runner_defaults(layout_context.root)

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        """Return other controllers' attempts from the evidence ledger.

        Those that name no loop go to the first lane.
        """
        is_first = any(first.paths == lane.paths for first in _last_read(layout_context).loop_set.lanes[:1])
        return external_runs(
            layout_context.root, self.loop_id(layout_context, lane), layout_context.cache, include_unassigned=is_first
        )

    def contract_commands(self, task: bytes) -> tuple[str, ...]:
        with suppress(FileError):
            return parse_outline(decode(task), "").commands
        return ()

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return "Done when" and each item with its dependencies.

        Dropping an item, rewording it or removing one of its dependencies must not be a way to finish.
        """
        try:
            items, clauses = parse_rows(task, "").values(), parse_outline(task, "").done_when
        except FileError:
            return {}
        terms = {f"item {one_line(item.id)}": f"{_item_wording(item)} {sorted(item.needs)}" for item in items}
        return {"Done when": "\n".join(clauses), **terms}

    def without_done_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        if earlier is not None and (reopened := self.with_items_reopened(task, earlier)) != task:
            return reopened
        return with_marks(task, dict.fromkeys(list(read_marks(task))[-1:], OPEN))

    def with_items_reopened(self, task: bytes, earlier: bytes) -> bytes:
        now, before = read_marks(task), read_marks(earlier)
        return with_marks(task, {item: before.get(item, OPEN) for item, mark in now.items() if mark == DONE})

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        """Return a new checklist, plus a spec, a bridge surface and a metric if the repository defines none.

        An existing spec is kept across tasks, and one lane may not replace a checklist that several loops share. Where
        there is no checklist to replace, a goal raises LoopError.
        """
        assert isinstance(paths, LooperLanePaths)
        if paths.scope is not None or paths.unfilled or not paths.has_checklist:
            if goal:
                advice = f"add an item to {paths.task}" if paths.has_checklist else f"edit {paths.task}"
                where = paths.unfilled or advice
                raise LoopError(f"these loops take their work from their own files, and not from --goal: {where}")
            return {}
        files = {paths.task: texts.new_checklist(goal, checks)}
        catalogue, docs = read_catalogue(root, FileCache()), file_names.docs_folder(root)
        if not catalogue.of_kind(LOOP):
            files[f"{docs}/{file_names.SPEC}"] = texts.new_spec(paths.task, checks)
            if not catalogue.of_kind(SURFACE):
                files[f"{docs}/{file_names.SURFACES}"] = texts.new_surfaces(paths.task)
            if not (catalogue.of_kind(METRIC) or (root / docs / file_names.METRICS).exists()):
                files[f"{docs}/{file_names.METRICS}"] = texts.NEW_METRICS
        return files


class _LastRead:
    """Holds a repository's loops as `find_lanes` last read them without an error."""

    def __init__(self) -> None:
        self.loop_set = LoopSet()


def _last_read(layout_context: LayoutContext) -> _LastRead:
    return layout_context.cache.get_or_compute((file_names.LAYOUT_NAME, layout_context.root), None, _LastRead)


def _build_task(paths: LooperLanePaths, outline: ChecklistOutline, all_items: tuple[Item, ...]) -> Task:
    """Build the lane's Task from its own items among all those of the checklist."""

    def is_own(item: Item) -> bool:
        return paths.scope is None or (
            item.id in paths.scope if paths.excluded_items is None else item.id not in paths.excluded_items
        )

    items = tuple(filter(is_own, all_items))
    step = next(filter(is_own, ready_items(all_items)), None)
    idle_reason = None
    if paths.has_no_usable_trigger and all(item.done for item in items):
        idle_reason = "none of its triggers can be sensed; see `loop-tui doctor`"
    elif paths.has_checklist and not (items or paths.is_triggered):
        idle_reason = f"{paths.task} has no item for it"
    return Task(
        title=(outline.title if paths.scope is None else "") or paths.title or outline.title or paths.task,
        done_when=outline.done_when,
        commands=outline.commands,
        items=items,
        next_step=first_line(step.text) if step else "",
        unfilled=paths.unfilled or ("its items are not filled in" if outline.has_rows and not all_items else None),
        exhausted=paths.halt_reason or idle_reason,
        details=paths.details,
    )


def _item_wording(item: Item) -> str:
    """Return the item's first line without any text in braces, where controllers keep their counts."""
    return " ".join(re.sub(r"\{[^{}]*\}", "", item.text.partition("\n")[0]).split())


ADAPTER = LooperLayout()
