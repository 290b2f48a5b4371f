"""Finds a repository's compounding lanes, and gives the paths of each lane's files."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct, structs

from lanes.formats.cron import Cron, parse_cron
from lanes.formats.json_file import parse_json
from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR, LOG_FILE
from lanes.layouts.base import UNNAMED_LANE, DiscoveredLanes, LayoutContext
from lanes.layouts.compounding import task_file, texts
from lanes.layouts.shared import block_file
from lanes.layouts.shared.file_reader import read_optional
from lanes.layouts.shared.goal_text import BRIEFS_FOLDER
from lanes.model.types import LanePaths, LaneSpec
from lanes.settings.schema import CONTROL_LANE, LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.util.errors import FileError, SettingsError
from lanes.util.files import FileCache, list_names, read_text

LAYOUT_NAME = "compounding"
MAIN_LANE = "main"
LANES_FOLDER = ".ai/lanes"
LANES_FILE = ".ai/lanes.json"
CONTROL_ROOM = ".ai/control-room.md"
BRIEF = "IDEA.md"
PAUSE_FILE = ".ai/PAUSED"
STEER_FILE = "steer.md"

_BLUEPRINTS = (BRIEF, f"{BRIEFS_FOLDER}/**", LANES_FILE, PAUSE_FILE, *texts.METHOD_FILES.values(), *SETTINGS_FILES)
# Locks, blocks, schedules and logs. They describe the checkout, and others write them while a run is going on.
_CHECKOUT_ONLY = (
    *(f".ai/**/{name}" for name in ("session.lock", "claim", "BLOCKED.md", "*.log")),
    *(f"{block_file.FOLDER}/**", ".ai/schedule.json"),
)
# The no-reward limit is high because a control run earns no reward: it changes nothing or only posts messages.
_CONTROL_DEFAULTS = {"wait": 3 * 3600.0, "no_reward": {"attempts": 1000}}


class DeclaredLane(Struct):
    """One lane in lanes.json."""

    name: str
    owns: tuple[str, ...] = ()
    cron: object = None


class LanesFile(Struct):
    """The contents of lanes.json."""

    lanes: tuple[DeclaredLane, ...] = ()
    shared: tuple[str, ...] = ()


def find_lanes(layout_context: LayoutContext, configured: Collection[str], known: Collection[str]) -> DiscoveredLanes:
    """Return the lanes from lanes.json, the lane folders and the settings, or else the single unnamed lane.

    The control lane starts only when named, unless the settings list it.
    """
    root = layout_context.root
    declared, problem = read_lanes_file(layout_context)
    owns = {lane.name: lane.owns for lane in declared.lanes}
    for name in lane_folders(root):
        if (root / LANES_FOLDER / name / "task.md").exists() or not declared.lanes:
            owns.setdefault(name, ())
    # `lanes: {main: …}` alone configures the unnamed lane, and does not move its files to a lane folder.
    if owns or set(configured) - {MAIN_LANE, CONTROL_LANE}:
        owns |= {name: () for name in configured if name not in (*owns, CONTROL_LANE)}
        lanes = tuple(LaneSpec(name, LAYOUT_NAME, lane_paths(name), globs) for name, globs in owns.items())
        lanes = _with_unnamed_lane_kept(layout_context, lanes, set(configured) - {each.name for each in declared.lanes})
    elif {MAIN_LANE, LAYOUT_NAME} & set(known) or _has_unnamed_lane(root, layout_context.cache):
        lanes = (LaneSpec(UNNAMED_LANE, LAYOUT_NAME, lane_paths(UNNAMED_LANE)),)
    else:
        lanes = ()
    control = (
        LaneSpec(CONTROL_LANE, LAYOUT_NAME, lane_paths(CONTROL_LANE), is_control_lane=True, defaults=_CONTROL_DEFAULTS),
    )
    if CONTROL_LANE in configured:
        return DiscoveredLanes(lanes + control, declared.shared, problem)
    if CONTROL_LANE in known:  # it stays listed, but still starts only when named
        return DiscoveredLanes(lanes + control, declared.shared, problem, on_demand=control)
    return DiscoveredLanes(lanes, declared.shared, problem, on_demand=control if owns else ())


def _with_unnamed_lane_kept(
    layout_context: LayoutContext, lanes: tuple[LaneSpec, ...], configured: Collection[str]
) -> tuple[LaneSpec, ...]:
    """Keep `.ai/task.md` as one of the lanes, if the settings name its lane and that lane has no folder.

    This lets a second lane be added while the first is at work. DONE.md and BLOCKED.md at the root then apply only to
    the first.
    """
    root, unnamed = layout_context.root, lane_paths(UNNAMED_LANE)
    names = (name for name in (LAYOUT_NAME, MAIN_LANE) if name in configured)
    kept = next((name for name in names if not (root / lane_paths(name).task).exists()), None)
    if kept is None or not _has_unnamed_task(root, layout_context.cache):
        return lanes
    others = (structs.replace(spec, paths=_without_root_files(spec.paths)) for spec in lanes if spec.name != kept)
    return (LaneSpec(kept, LAYOUT_NAME, unnamed), *others)


def _without_root_files(paths: LanePaths) -> LanePaths:
    """Return a named lane's paths, for when the claim and the block at the root are another lane's."""
    done, blocked = paths.done[1:], paths.blocked[1:]
    return structs.replace(
        paths,
        done=paths.done[:1],
        blocked=paths.blocked[:1],
        misplaced_done=done,
        misplaced_blocked=blocked,
        not_carried=(*paths.not_carried, *done, *blocked),
    )


def read_lanes_file(layout_context: LayoutContext) -> tuple[LanesFile, str | None]:
    """Return lanes.json and None, or else an empty list and why the file cannot be read."""
    try:
        return layout_context.cache.read(layout_context.root, LANES_FILE, _parse_lanes) or LanesFile(), None
    except FileError as error:
        return LanesFile(), str(error)


def read_cron_lines(root: Path, cache: FileCache) -> dict[str, str]:
    """Return each lane's cron line from lanes.json, unparsed."""
    declared = read_optional(root, cache, LANES_FILE, _parse_lanes) or LanesFile()
    return {lane.name: lane.cron for lane in declared.lanes if isinstance(lane.cron, str)}


def cron_schedule(layout_context: LayoutContext, name: str) -> Cron | None:
    """Parse the lane's cron line in lanes.json. Raises SettingsError if it is invalid.

    Only scheduling needs it, so it is parsed separately and a bad one does not keep any lane from running.
    """
    given = next((lane.cron for lane in read_lanes_file(layout_context)[0].lanes if lane.name == name), None)
    try:
        return None if given in (None, "") else parse_cron(str(given))
    except ValueError as error:
        text = read_text(layout_context.root, LANES_FILE) or ""
        found = re.search(rf'"cron"\s*:\s*{re.escape(json.dumps(given, ensure_ascii=False))}', text)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        raise SettingsError(LANES_FILE, f"the cron of lane `{name}`: {error}", line) from None


def lane_folders(root: Path) -> list[str]:
    """Return the names in `.ai/lanes` that are valid lane names."""
    return [name for name in list_names(root / LANES_FOLDER) if re.fullmatch(LANE_NAME, name)]


def lane_paths(lane: str) -> LanePaths:
    """Return the paths of a lane's files. The unnamed lane keeps its files directly in `.ai`."""
    folder = f"{LANES_FOLDER}/{lane}" if lane else ".ai"
    own = (f"{folder}/",) if lane else ()
    done = tuple(f"{prefix}DONE.md" for prefix in (*own, ""))
    task, is_control = f"{folder}/task.md", lane == CONTROL_LANE
    task_inputs = () if is_control else (task, f"{folder}/*-v[0-9]*.md", *done)
    own_files = (f"{folder}/**",) if lane else (task, ".ai/*-v*.md", "DONE.md", "BLOCKED.md")
    return LanePaths(
        task=CONTROL_ROOM if is_control else task,
        lock=f"{folder}/session.lock",
        stop=PAUSE_FILE,
        blocked=tuple(f"{prefix}BLOCKED.md" for prefix in (*own, "")),
        done=() if is_control else done,
        inputs=(*task_inputs, f"{folder}/{STEER_FILE}", BRIEF, INDEX_FILE, KNOWLEDGE_DIR, LOG_FILE),
        not_carried=_CHECKOUT_ONLY,
        notes=(".ai/**", "DONE.md", "BLOCKED.md"),
        own_files=(*own_files, CONTROL_ROOM) if is_control else own_files,
        blueprints=(*_BLUEPRINTS, f"{LANES_FOLDER}/*/task.md", ".ai/task.md") if is_control else _BLUEPRINTS,
    )


def in_lane_folder(paths: LanePaths, name: str) -> str:
    """Return the path of the file `name` in the lane's own folder."""
    return f"{paths.lock.rpartition('/')[0]}/{name}"


def name_in_files(paths: LanePaths) -> str:
    """Return the name by which the loop's files refer to the lane."""
    return paths.lock.split("/")[-2] if is_named(paths) else MAIN_LANE


def is_named(paths: LanePaths) -> bool:
    """Return whether the lane has its own folder under `.ai/lanes`."""
    return paths.lock.startswith(f"{LANES_FOLDER}/")


def _has_unnamed_lane(root: Path, cache: FileCache) -> bool:
    if (root / INDEX_FILE).exists() and any(
        (root / name).exists() for name in (KNOWLEDGE_DIR, LOG_FILE, ".ai/method.md")
    ):
        return True
    return _has_unnamed_task(root, cache)


def _has_unnamed_task(root: Path, cache: FileCache) -> bool:
    try:
        return bool(cache.read(root, lane_paths(UNNAMED_LANE).task, task_file.is_task_file))
    except FileError:
        return True  # so that the lane can show why it is unreadable


def _parse_lanes(text: str, name: str) -> LanesFile:
    declared = parse_json(text, name, LanesFile)
    names = [lane.name for lane in declared.lanes]
    for lane in names:
        if not re.fullmatch(LANE_NAME, lane):
            raise FileError(name, f"{lane[:60]!r}: {LANE_NAME_RULE}")
        if names.count(lane) > 1:
            raise FileError(name, f"lane `{lane}` is listed twice")
    return declared
