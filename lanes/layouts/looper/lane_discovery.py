"""Turns each Looper loop into a lane, and divides the checklist's items among the lanes."""

import hashlib
import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path

from msgspec import Struct, field, structs

from lanes.layouts.base import UNNAMED_LANE
from lanes.layouts.looper import file_names
from lanes.layouts.looper.catalogue import LooperCatalogue, read_catalogue
from lanes.layouts.looper.checklist_file import find_checklist, read_items
from lanes.layouts.looper.loop_spec import LoopSpec, read_loop
from lanes.layouts.looper.records import LOOP
from lanes.model.types import LanePaths, LaneSpec
from lanes.settings.schema import LANE_NAME
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.globs import matches
from lanes.util.text import first_line, format_names

LEFTOVER_LANE = "checklist"  # the lane for the items that no loop takes
_TOOL_GLOBS = (
    ".claude/skills/**",
    ".codex/skills/**",
    ".agents/skills/**",
    ".opencode/skills/**",
    ".cron/**",
    ".ops/**",
)
_SCRIPT = re.compile(r"(?<![\w./$-])(?:\./)?((?:[\w.-]+/)*[\w.-]+)")
_RUNS_A_FILE = re.compile(
    r"(?:^|[;&|(] *|(?<![\w.-])(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|source) +(?:-\S+ +)*)$"
)


class LooperLanePaths(LanePaths, frozen=True, kw_only=True):
    """A Looper lane's paths, plus what its LoopSpec adds to the task, since a clone may not have the spec file."""

    loop_id: str = ""
    has_checklist: bool = True
    excluded_items: frozenset[str] | None = None  # set if this lane takes every item except these
    title: str = ""
    is_triggered: bool = False  # it runs when a trigger fires, and so is never done
    has_no_usable_trigger: bool = False  # the engine can evaluate none of its triggers
    halt_reason: str | None = None
    unfilled: str | None = None
    problem: str | None = None
    details: tuple[tuple[str, str], ...] = ()


class LoopSet(Struct):
    """A repository's Looper records, its parsed loops and the lanes made from them."""

    catalogue: LooperCatalogue = field(default_factory=LooperCatalogue)
    loops: dict[str, LoopSpec] = {}  # by id
    lanes: list[LaneSpec] = []


def lane_name(loop_id: str) -> str:
    """Derive a valid lane name from a loop id. For example, LOOP-API-REPAIR becomes `api-repair`."""
    words = re.sub(r"[^a-z0-9]+", "-", loop_id.lower()).strip("-")
    name = words.removeprefix("loop-")
    if not re.match(r"(?!control$)[a-z]", name):
        name = f"loop-{name}"
    if words and re.fullmatch(LANE_NAME, name):
        return name
    return f"{name[:26].rstrip('-')}-{hashlib.sha256(loop_id.encode(errors='replace')).hexdigest()[:4]}"


def lane_paths(root: Path, lane: str, task: str, *, has_checklist: bool = True) -> LooperLanePaths:
    """Return the paths of a lane whose task file is `task`: a checklist, or else the loop's spec."""
    docs = file_names.docs_folder(root)
    specs = (f"{docs}/{file_names.SPEC}", *(f"{docs}/BRIDGE_{each}.md" for each in ("SURFACES", "SIGNALS", "METRICS")))
    checklist = (task,) if has_checklist else ()
    return LooperLanePaths(
        task=task,
        has_checklist=has_checklist,
        blocked=(file_names.block_file_path(lane),),
        inputs=(*checklist, *specs),
        notes=(*checklist, *(f"{docs}/{name}" for name in file_names.REPORTS)),
        own_files=checklist,
        blueprints=(
            *(name for name in specs if name not in checklist),
            f"{file_names.RUNTIME_FOLDER}/**",
            f"{file_names.CRON}/**",
        ),
        not_carried=(f"{file_names.RUNTIME_FOLDER}/**", f"{file_names.CRON}/**"),  # private, and read in the checkout
    )


def read_loop_set(root: Path, cache: FileCache, known: Collection[str]) -> LoopSet:
    """Read every loop and make a lane of each. `known` names the lanes that have a history."""
    catalogue = read_catalogue(root, cache)
    loops = [read_loop(record, catalogue, root, time.time()) for record in catalogue.of_kind(LOOP)]
    loop_set = LoopSet(catalogue, {loop.record.id: loop for loop in loops})
    if not loops:
        has_history = "main" in known or file_names.LAYOUT_NAME in known
        is_in_use = has_history or (root / file_names.B3EHIVE_FOLDER).is_dir()
        if is_in_use and (task := find_checklist(root, cache, ())):
            loop_set.lanes.append(_lane_without_loop(root, UNNAMED_LANE, lane_paths(root, UNNAMED_LANE, task)))
        return loop_set
    named = next((loop.checklist for loop in loops if loop.checklist), "")
    item_ids = {item_id for loop in loops for item_id in loop.item_ids}
    default_checklist = named or find_checklist(root, cache, item_ids) or ""
    lanes = _loops_by_lane_name(loops, known)
    tasks = list(dict.fromkeys(loop.checklist or default_checklist for loop in loops))
    for task in tasks:
        sharing = {name: loop for name, loop in lanes.items() if (loop.checklist or default_checklist) == task}
        loop_set.lanes += _divide_checklist(
            root, cache, task, sharing, [*lanes, *(each.name for each in loop_set.lanes)], known
        )
    loop_set.lanes = [_protect_other_checklists(lane, tasks) for lane in loop_set.lanes]
    return loop_set


def _protect_other_checklists(lane: LaneSpec, checklists: Sequence[str]) -> LaneSpec:
    """Add the other lanes' checklists to this lane's blueprints, so that a gate holds any change to them.

    A landing reverts the worker's marks only in the lane's own checklist.
    """
    others = (name for name in checklists if name and name not in lane.paths.own_files)
    return structs.replace(lane, paths=structs.replace(lane.paths, blueprints=(*lane.paths.blueprints, *others)))


def _loops_by_lane_name(loops: Sequence[LoopSpec], known: Collection[str]) -> dict[str, LoopSpec]:
    """Return the loops by lane name. Raises FileError if two would have the same name."""
    lanes: dict[str, LoopSpec] = {}
    for loop in loops:
        name, record = lane_name(loop.record.id), loop.record
        if name == "main" and (len(loops) == 1 or file_names.LAYOUT_NAME in known):
            name = UNNAMED_LANE  # another layout may have a lane of that name
        if (other := lanes.setdefault(name, loop)) is not loop:
            raise FileError(record.file, f"{record.id} and {other.record.id} would both be lane `{name}`", record.line)
    return lanes


def _divide_checklist(
    root: Path,
    cache: FileCache,
    task: str,
    loops: dict[str, LoopSpec],
    used_names: Sequence[str],
    known: Collection[str],
) -> Iterator[LaneSpec]:
    """Yield a lane for each of the loops that work on one checklist, each with its share of the items.

    Items that no loop names go to the first loop that is neither triggered nor halted, or else to an extra lane.
    """
    items = read_items(root, task, cache) if task else ()
    ids = {item.id for item in items}
    attached = frozenset(item_id for loop in loops.values() for item_id in loop.item_ids)
    catch_all = (
        next((loop for loop in loops.values() if not (loop.is_triggered or loop.halt_reason)), None) if task else None
    )
    for name, loop in loops.items():
        own = frozenset(loop.item_ids)
        paths = lane_paths(root, name, task) if task and (own or loop is catch_all) else None
        if paths and loop is catch_all:
            excluded_items = attached - own
            paths = structs.replace(
                paths, excluded_items=excluded_items, scope=frozenset(ids - excluded_items) if excluded_items else None
            )
        elif paths:
            paths = structs.replace(paths, scope=own)
        if missing := sorted(own - ids) if items or not task else []:
            where = f"{task} has no item" if task else "no checklist was found that has"
            loop.warnings.append(f"{loop.record.location}: {where} {format_names(missing)}")
        yield _lane_for_loop(root, name, loop, paths or lane_paths(root, name, loop.record.file, has_checklist=False))
    spare_names = (LEFTOVER_LANE if number == 1 else f"{LEFTOVER_LANE}-{number}" for number in count(1))
    leftover_name = next(name for name in spare_names if name not in used_names)
    if (
        not catch_all
        and task
        and (leftover_name in known or any(not (item.done or item.id in attached) for item in items))
    ):
        paths = structs.replace(
            lane_paths(root, leftover_name, task), excluded_items=attached, scope=frozenset(ids - attached)
        )
        yield _lane_without_loop(root, leftover_name, paths)


def _lane_for_loop(root: Path, name: str, loop: LoopSpec, paths: LooperLanePaths) -> LaneSpec:
    given, record = dict(loop.settings), loop.record
    if not paths.has_checklist and given.pop("workers") > 1:
        loop.warnings.append(f"{record.location}: with no items to share, {record.id} makes one attempt at a time")
    commands = [*given.get("checks", ()), *(metric.command for metric in given.get("metrics", {}).values())]
    given["instruments"] = _instrument_globs(root, paths, [*given["instruments"], *_executed_files(root, commands)])
    missing_items_reason = (
        f"no checklist has its items, {format_names(loop.item_ids)}"
        if loop.item_ids and not paths.has_checklist
        else ""
    )
    details = {
        "Loop": f"{record.id}, in {record.location}",
        "Envelope": loop.envelope_id,
        "Triggers": ", ".join(f"{each.kind} {each.value}".strip() for each in given.get("triggers", ())),
        "Told only": "; ".join(loop.agent_notes),
    }
    paths = structs.replace(
        paths,
        loop_id=record.id,
        title=first_line(loop.purpose) or record.id,
        is_triggered=loop.is_triggered,
        has_no_usable_trigger=loop.is_triggered and "triggers" not in given,
        halt_reason=loop.halt_reason or (None if loop.is_triggered else missing_items_reason or None),
        unfilled=loop.unfilled,
        details=tuple((label, text) for label, text in details.items() if text),
    )
    return LaneSpec(name, file_names.LAYOUT_NAME, paths, loop.owns, file_settings=given, goal=loop.purpose)


def _lane_without_loop(root: Path, name: str, paths: LooperLanePaths) -> LaneSpec:
    return LaneSpec(
        name, file_names.LAYOUT_NAME, paths, defaults={"workers": 1, "instruments": _instrument_globs(root, paths, [])}
    )


def _instrument_globs(root: Path, paths: LooperLanePaths, own: list[str]) -> tuple[str, ...]:
    """Return the globs of the lane's instruments.

    Any that matches the checklist is left out, because every landing changes that.
    """
    globs = dict.fromkeys([*own, f"{file_names.docs_folder(root)}/**", *_TOOL_GLOBS])
    return tuple(glob for glob in globs if not (paths.has_checklist and matches(paths.task, [glob])))


def _executed_files(root: Path, commands: Sequence[str]) -> Iterator[str]:
    """Yield the repository's files that these commands execute.

    A file that is only an argument is work, not a tool.
    """
    for command in commands:
        for word in _SCRIPT.finditer(command[:2000]):
            if _RUNS_A_FILE.search(command[: word.start()]) and os.path.isfile(root / word[1]):  # noqa: PTH113
                yield word[1]
