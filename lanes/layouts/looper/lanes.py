"""Turns each Looper loop into a lane, and divides the checklist's items among the lanes."""

import hashlib
import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path

from msgspec import Struct, field, structs

from lanes.errors import FileError
from lanes.files import FileCache
from lanes.globs import matches
from lanes.layouts.base import SOLE
from lanes.layouts.looper import names
from lanes.layouts.looper.blueprint import find_checklist, items_in
from lanes.layouts.looper.catalogue import Catalogue, read_catalogue
from lanes.layouts.looper.loop_spec import Loop, read_loop
from lanes.layouts.looper.records import LOOP
from lanes.model import LanePaths, LaneSpec
from lanes.pattern import Pattern
from lanes.settings import LANE_NAME
from lanes.text import first_line, listed

REST = "checklist"  # the lane for the items that no loop takes
_TOOLS = (".claude/skills/**", ".codex/skills/**", ".agents/skills/**", ".opencode/skills/**", ".cron/**", ".ops/**")
_SCRIPT = Pattern(r"(?<![\w./$-])(?:\./)?((?:[\w.-]+/)*[\w.-]+)")
_RUNS_A_FILE = Pattern(r"(?:^|[;&|(] *|(?<![\w.-])(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|source) +(?:-\S+ +)*)$")


class LoopPaths(LanePaths, frozen=True, kw_only=True):
    """A Looper lane's paths, plus what its LoopSpec adds to the task, since a worktree may not have the spec file."""

    loop_id: str = ""
    envelope_id: str = ""
    has_checklist: bool = True
    leaves: frozenset[str] | None = None  # set if this lane takes every item except these
    title: str = ""
    is_standing: bool = False  # it runs when a trigger fires, and so is never done
    is_deaf: bool = False  # the engine can evaluate none of its triggers
    halted: str = ""
    unfilled: str = ""
    problem: str = ""
    details: tuple[tuple[str, str], ...] = ()


class LoopSet(Struct):
    """A repository's Looper records, its parsed loops and the lanes made from them."""

    catalogue: Catalogue = field(default_factory=Catalogue)
    loops: dict[str, Loop] = {}  # by id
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


def paths_for(root: Path, lane: str, task: str, *, has_checklist: bool = True) -> LoopPaths:
    """Return the paths of a lane whose task file is `task`: a checklist, or else the loop's spec."""
    docs = names.docs_in(root)
    specs = (f"{docs}/{names.SPEC}", *(f"{docs}/BRIDGE_{each}.md" for each in ("SURFACES", "SIGNALS", "METRICS")))
    checklist = (task,) if has_checklist else ()
    return LoopPaths(
        task=task,
        has_checklist=has_checklist,
        blocked=(names.question_file(lane),),
        inputs=(*checklist, *specs),
        notes=(*checklist, *(f"{docs}/{name}" for name in names.REPORTS)),
        own=checklist,
        blueprints=(*(name for name in specs if name not in checklist), f"{names.RUNTIME}/**", f"{names.CRON}/**"),
    )


def read_loop_set(root: Path, cache: FileCache, known: Collection[str]) -> LoopSet:
    """Read every loop and make a lane of each. `known` names the lanes that have a history."""
    catalogue = read_catalogue(root, cache)
    loops = [read_loop(record, catalogue, root, time.time()) for record in catalogue.all(LOOP)]
    loop_set = LoopSet(catalogue, {loop.record.id: loop for loop in loops})
    if not loops:
        if task := find_checklist(root, cache, ()) if (root / names.HIVE).is_dir() else "":
            loop_set.lanes.append(_lane_without_loop(root, SOLE, paths_for(root, SOLE, task)))
        return loop_set
    named = next((loop.checklist for loop in loops if loop.checklist), "")
    usual = named or find_checklist(root, cache, {node for loop in loops for node in loop.nodes})
    lanes = _named(loops, known)
    tasks = list(dict.fromkeys(loop.checklist or usual for loop in loops))
    for task in tasks:
        sharing = {name: loop for name, loop in lanes.items() if (loop.checklist or usual) == task}
        loop_set.lanes += _share(root, cache, task, sharing, [*lanes, *(each.name for each in loop_set.lanes)], known)
    loop_set.lanes = [_kept_from(lane, tasks) for lane in loop_set.lanes]
    return loop_set


def _kept_from(lane: LaneSpec, checklists: Sequence[str]) -> LaneSpec:
    """Add the other lanes' checklists to this lane's blueprints, so that a gate holds any change to them.

    A landing reverts the worker's marks only in the lane's own checklist.
    """
    others = (name for name in checklists if name and name not in lane.paths.own)
    return structs.replace(lane, paths=structs.replace(lane.paths, blueprints=(*lane.paths.blueprints, *others)))


def _named(loops: Sequence[Loop], known: Collection[str]) -> dict[str, Loop]:
    """Return the loops by lane name. Raises FileError if two would have the same name."""
    lanes: dict[str, Loop] = {}
    for loop in loops:
        name, record = lane_name(loop.record.id), loop.record
        if name == "main" and (len(loops) == 1 or names.NAME in known):
            name = SOLE  # another layout may have a lane of that name
        if (other := lanes.setdefault(name, loop)) is not loop:
            raise FileError(record.file, f"{record.id} and {other.record.id} would both be lane `{name}`", record.line)
    return lanes


def _share(
    root: Path, cache: FileCache, task: str, loops: dict[str, Loop], taken: Sequence[str], known: Collection[str]
) -> Iterator[LaneSpec]:
    """Yield a lane for each of the loops that work on one checklist, each with its share of the items.

    Items that no loop names go to the first loop that is neither triggered nor halted, or else to an extra lane.
    """
    items = items_in(root, task, cache) if task else ()
    ids = {item.id for item in items}
    attached = frozenset(node for loop in loops.values() for node in loop.nodes)
    heir = next((loop for loop in loops.values() if not (loop.is_standing or loop.halted)), None) if task else None
    for name, loop in loops.items():
        own = frozenset(loop.nodes)
        paths = paths_for(root, name, task) if task and (own or loop is heir) else None
        if paths and loop is heir:
            leaves = attached - own
            paths = structs.replace(paths, leaves=leaves, scope=frozenset(ids - leaves) if leaves else None)
        elif paths:
            paths = structs.replace(paths, scope=own)
        if missing := sorted(own - ids) if items or not task else []:
            where = f"{task} has no item" if task else "no checklist was found that has"
            loop.faults.append(f"{loop.record.place}: {where} {listed(missing)}")
        yield _lane(root, name, loop, paths or paths_for(root, name, loop.record.file, has_checklist=False))
    spare_names = (REST if number == 1 else f"{REST}-{number}" for number in count(1))
    rest = next(name for name in spare_names if name not in taken)
    if not heir and task and (rest in known or any(not (item.done or item.id in attached) for item in items)):
        paths = structs.replace(paths_for(root, rest, task), leaves=attached, scope=frozenset(ids - attached))
        yield _lane_without_loop(root, rest, paths)


def _lane(root: Path, name: str, loop: Loop, paths: LoopPaths) -> LaneSpec:
    given, record = dict(loop.given), loop.record
    if not paths.has_checklist and given.pop("workers") > 1:
        loop.faults.append(f"{record.place}: with no items to share, {record.id} makes one attempt at a time")
    commands = [*given.get("checks", ()), *(metric.command for metric in given.get("metrics", {}).values())]
    given["instruments"] = _instruments(root, paths, [*given["instruments"], *_scripts(root, commands)])
    lost = f"no checklist has its items, {listed(loop.nodes)}" if loop.nodes and not paths.has_checklist else ""
    details = {
        "Loop": f"{record.id}, in {record.place}",
        "Envelope": loop.envelope,
        "Triggers": ", ".join(f"{each.kind} {each.value}".strip() for each in given.get("triggers", ())),
        "Told only": "; ".join(loop.told),
    }
    paths = structs.replace(
        paths,
        loop_id=record.id,
        envelope_id=loop.envelope,
        title=first_line(loop.purpose) or record.id,
        is_standing=loop.is_standing,
        is_deaf=loop.is_standing and "triggers" not in given,
        halted=loop.halted or ("" if loop.is_standing else lost),
        unfilled=loop.unfilled,
        details=tuple((label, text) for label, text in details.items() if text),
    )
    return LaneSpec(name, names.NAME, paths, loop.owns, given=given, goal=loop.purpose)


def _lane_without_loop(root: Path, name: str, paths: LoopPaths) -> LaneSpec:
    return LaneSpec(name, names.NAME, paths, defaults={"workers": 1, "instruments": _instruments(root, paths, [])})


def _instruments(root: Path, paths: LoopPaths, own: list[str]) -> tuple[str, ...]:
    """Return the globs of the lane's instruments, without any that match the checklist, which every landing
    changes.
    """
    globs = dict.fromkeys([*own, f"{names.docs_in(root)}/**", *_TOOLS])
    return tuple(glob for glob in globs if not (paths.has_checklist and matches(paths.task, [glob])))


def _scripts(root: Path, commands: Sequence[str]) -> Iterator[str]:
    """Yield the repository's files that these commands execute. A file that is only an argument is work, not a
    tool.
    """
    for command in commands:
        for word in _SCRIPT.finditer(command[:2000]):
            if _RUNS_A_FILE.search(command[: word.start()]) and os.path.isfile(root / word[1]):  # noqa: PTH113
                yield word[1]
