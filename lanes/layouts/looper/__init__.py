"""The layout of b3ehive's Looper: LoopSpecs and a checklist, with bridge surfaces, metrics and resource envelopes."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from msgspec import structs

from lanes.checklist import DONE, OPEN, marks_in, parse_checklist, ready, rows_in, with_marks
from lanes.errors import FileError, LoopError
from lanes.files import FileCache, decode
from lanes.findings import Finding
from lanes.lane import Lane
from lanes.layouts.base import SOLE, Guidance, Habits, Layout, Place, Roster
from lanes.layouts.looper import harness, names, texts
from lanes.layouts.looper.blueprint import Outline, find_checklist, parse_outline
from lanes.layouts.looper.catalogue import read_catalogue
from lanes.layouts.looper.lanes import LoopPaths, LoopSet, paths_for, read_loop_set
from lanes.layouts.looper.ledgers import foreign_lease, foreign_runs
from lanes.layouts.looper.records import LOOP, SURFACE
from lanes.layouts.plans.plan import claim_of, digest_of
from lanes.layouts.reading import Reading
from lanes.model import Item, LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.settings import Policy
from lanes.text import first_line, one_line


class Looper(Layout):
    """The adapter for Looper's files. Each LoopSpec becomes a lane."""

    name = names.NAME
    defaults = MappingProxyType({"wait": 5})
    ignored = names.IGNORED
    watched = (names.RUNTIME, names.CRON, names.DOCS, "Docs")
    launch_line = harness.LAUNCH_LINE
    is_ticked = True
    may_overlap = True
    public = (names.DOCS, names.DOCS.lower(), names.RUNTIME, ".cron", ".ops")
    ledgers = names.RUNTIME

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        """Return a lane for each loop.

        If a file is broken, report it and return the lanes that were last read, so that running lanes continue while
        the operator fixes it.
        """
        latest, problem = _latest(place), ""
        try:
            latest[0] = read_loop_set(place.root, place.cache, known)
        except FileError as error:
            problem = str(error)
        return Roster(tuple(latest[0].lanes), problem=problem)

    def paths(self, place: Place, lane: str) -> LanePaths:
        paths = paths_for(place.root, SOLE, find_checklist(place.root, place.cache, ()) or names.NEW_CHECKLIST)
        return paths if lane == SOLE else structs.replace(paths, problem=f"no LoopSpec defines lane {lane} any more")

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        assert isinstance(paths, LoopPaths)
        reading = Reading(root, cache)
        block = reading.block(*paths.blocked)
        outline = reading.load(paths.task, parse_outline) if paths.has_checklist else Outline("", (), has_rows=False)
        if outline is None:
            return LaneFiles(block=block, problem=reading.problem or paths.problem)
        every = (reading.load(paths.task, parse_checklist) or ()) if paths.has_checklist else ()
        task, claim = _task_of(paths, outline, every), None
        if task.items and all(item.done for item in task.items) and not paths.is_standing:
            digest = digest_of([task.title, *(first_line(item.text) for item in task.items)])
            claim = claim_of(reading, paths.task, "Every item is accepted", digest)
        taken = foreign_lease(root, paths.loop_id, cache)
        return LaneFiles(task=task, claim=claim, block=block, taken=taken, problem=reading.problem or paths.problem)

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        paths = lane.paths
        assert isinstance(paths, LoopPaths)
        loop = _latest(place)[0].loops.get(paths.loop_id)
        checklist = paths.task if paths.has_checklist else ""
        return Guidance(method=texts.method(checklist, paths.blocked[0], loop.told if loop else ()))

    def loop_id(self, place: Place, lane: LaneSpec) -> str:
        assert isinstance(lane.paths, LoopPaths)
        return lane.paths.loop_id or lane.lane

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        assert isinstance(lane.paths, LoopPaths)
        loop_set = _latest(place)[0]
        if loop := loop_set.loops.get(lane.paths.loop_id):
            yield from dict.fromkeys(loop.faults)
            record = loop.record
            for earlier in loop_set.catalogue.replaced:
                lost = sorted(earlier.fields.keys() - record.fields.keys() - {"loop_id"})
                if lost and loop_set.catalogue.find(earlier.kind, earlier.id) is record:
                    yield f"{record.place} replaces {earlier.place} as a whole, and leaves out {', '.join(lost)}"

    def validate(self, place: Place, lanes: Sequence[Lane]) -> Iterator[Finding]:
        from lanes.layouts.looper.validation import validate

        return validate(place, _latest(place)[0], lanes)

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return harness.runs_controller(place.root, process)

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        return harness.habits_of(place.root)

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        """Return other controllers' attempts from the evidence ledger. Those that name no loop go to the first
        lane.
        """
        is_first = any(first.paths == lane.paths for first in _latest(place)[0].lanes[:1])
        return foreign_runs(place.root, self.loop_id(place, lane), place.cache, with_nameless=is_first)

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        with suppress(FileError):
            return parse_outline(decode(task), "").commands
        return ()

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return "Done when" and each item with its dependencies.

        Dropping an item, rewording it or removing one of its dependencies must not be a way to finish.
        """
        try:
            items, clauses = rows_in(task, "").values(), parse_outline(task, "").done_when
        except FileError:
            return {}
        terms = {f"item {one_line(item.id)}": f"{_gist(item)} {sorted(item.needs)}" for item in items}
        return {"Done when": "\n".join(clauses), **terms}

    def without_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        if earlier is not None and (reopened := self.without_ticks(task, earlier)) != task:
            return reopened
        return with_marks(task, dict.fromkeys(list(marks_in(task))[-1:], OPEN))

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        now, before = marks_in(task), marks_in(earlier)
        return with_marks(task, {item: before.get(item, OPEN) for item, mark in now.items() if mark == DONE})

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        """Return a new checklist, plus a spec and a bridge surface if the repository defines none.

        An existing spec is kept across tasks, and one lane may not replace a checklist that several loops share. Where
        there is no checklist to replace, a goal raises LoopError.
        """
        assert isinstance(paths, LoopPaths)
        if paths.scope is not None or paths.unfilled or not paths.has_checklist:
            if goal:
                advice = f"add an item to {paths.task}" if paths.has_checklist else f"edit {paths.task}"
                where = paths.unfilled or advice
                raise LoopError(f"these loops take their work from their own files, and not from --goal: {where}")
            return {}
        files = {paths.task: texts.new_checklist(goal, checks)}
        catalogue, docs = read_catalogue(root, FileCache()), names.docs_in(root)
        if not catalogue.all(LOOP):
            files[f"{docs}/{names.SPEC}"] = texts.new_spec(paths.task, checks)
            if not catalogue.all(SURFACE):
                files[f"{docs}/{names.SURFACES}"] = texts.new_surfaces(paths.task)
        return files


def _latest(place: Place) -> list[LoopSet]:
    """Return a cached one-element list that holds the loops as `find_lanes` last read them."""
    return place.cache.derive((names.NAME, place.root), None, lambda: [LoopSet()])


def _task_of(paths: LoopPaths, outline: Outline, every: tuple[Item, ...]) -> Task:
    """Build the lane's Task from its own items among all those of the checklist."""

    def is_own(item: Item) -> bool:
        return paths.scope is None or (item.id in paths.scope if paths.leaves is None else item.id not in paths.leaves)

    items = tuple(filter(is_own, every))
    step = next(filter(is_own, ready(every)), None)
    idle = ""
    if paths.is_deaf and all(item.done for item in items):
        idle = "none of its triggers can be sensed; see `loop-tui doctor`"
    elif paths.has_checklist and not (items or paths.is_standing):
        idle = f"{paths.task} has no item for it"
    return Task(
        title=(outline.title if paths.scope is None else "") or paths.title or outline.title or paths.task,
        done_when=outline.done_when,
        commands=outline.commands,
        items=items,
        next_step=first_line(step.text) if step else "",
        unfilled=paths.unfilled or ("its items are not filled in" if outline.has_rows and not every else ""),
        exhausted=paths.halted or idle,
        details=paths.details,
    )


def _gist(item: Item) -> str:
    """Return the item's first line without any text in braces, where controllers keep their counts."""
    return " ".join(re.sub(r"\{[^{}]*\}", "", item.text.partition("\n")[0]).split())
