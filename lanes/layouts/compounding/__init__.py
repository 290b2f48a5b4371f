"""The compounding loop: a task file for each lane under `.ai/`, stop files, a session lock and shared knowledge."""

import re
from collections.abc import Collection
from pathlib import Path

import msgspec

from lanes.errors import FileError
from lanes.files import FileCache, decode, edited, names_in, read_text
from lanes.json_file import parse_json
from lanes.knowledge import FOLDER, INDEX, LOG
from lanes.layouts.base import SOLE, Guidance, Layout, Place, Roster
from lanes.layouts.compounding import task_file, texts
from lanes.layouts.desk import Desk
from lanes.layouts.reading import Reading
from lanes.model import Count, LaneFiles, LanePaths, LaneSpec, SessionLock
from lanes.settings import CONTROL, LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES, Policy
from lanes.text import first_line
from lanes.times import parse_iso

SOLE_LANE = "main"
LANES_FILE = ".ai/lanes.json"
BRIEF = "IDEA.md"
HOUSE_RULES = ".ai/loop-prompt.md"
PAUSE = ".ai/PAUSED"


class _DeclaredLane(msgspec.Struct):
    name: str
    owns: tuple[str, ...] = ()


class _LanesFile(msgspec.Struct):
    lanes: tuple[_DeclaredLane, ...] = ()
    shared: tuple[str, ...] = ()


class Compounding(Layout):
    name = "compounding"
    ignored = (".ai/**/session.lock",)
    watched = (".ai",)
    common = (INDEX, f"{FOLDER}/**", LOG)

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        root, cache = place.root, place.cache
        declared, problem = _LanesFile(), ""
        try:
            declared = cache.read(root, LANES_FILE, _parse_lanes) or declared
        except FileError as error:
            problem = str(error)
        owns = {lane.name: lane.owns for lane in declared.lanes}
        folders = [name for name in names_in(root / ".ai/lanes") if re.fullmatch(LANE_NAME, name)]
        for name in folders:
            if (root / ".ai/lanes" / name / "task.md").exists() or not declared.lanes:
                owns.setdefault(name, ())
        # `lanes: {main: …}` alone sets the policy of the sole lane, and does not move its files.
        if owns or set(configured) - {SOLE_LANE, CONTROL}:
            owns |= {name: () for name in configured if name not in (*owns, CONTROL)}
            lanes = tuple(LaneSpec(name, self.name, _paths(name), globs) for name, globs in owns.items())
        elif {SOLE_LANE, self.name} & set(known) or _has_sole_lane(root, cache):
            lanes = (LaneSpec(SOLE, self.name, _paths(SOLE)),)
        else:
            lanes = ()
        return Roster(lanes, declared.shared, problem)

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        reading = Reading(root, cache)
        return LaneFiles(
            block=reading.block(*paths.blocked),
            task=reading.load(paths.task, task_file.parse_task),
            claim=reading.notice(*paths.done),
            pause=reading.notice(PAUSE),
            lock=reading.load(paths.lock, _parse_lock),
            problem=reading.problem,
        )

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        root = place.root
        house_rules = (read_text(root, HOUSE_RULES) or "").replace("{{lane}}", lane.name).replace("{{name}}", root.name)
        return Guidance(
            brief=read_text(root, BRIEF) or "",
            house_rules=house_rules,
            method=texts.method(root, lane.paths),
            stuck=texts.in_force(root, "stuck"),
            reviewer=texts.in_force(root, "reviewer"),
        )

    def count_in(self, task: bytes) -> Count | None:
        return task_file.count_in(decode(task))

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        return () if self.count_in(task) is None else task_file.parse_task(decode(task), "").commands

    def contract_terms(self, task: str) -> dict[str, str]:
        return task_file.contract_terms(task)

    def with_count(self, task: bytes, count: Count) -> bytes:
        return edited(task, lambda text: task_file.with_count(text, count))

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        if desk.read(desk.paths.task) is not None:
            desk.edit(desk.paths.task, lambda text: task_file.with_answer(text, question, answer, at))

    def note_guesses(self, desk: Desk, guesses: Collection[str]) -> None:
        if desk.read(desk.paths.task) is not None:
            desk.edit(desk.paths.task, lambda text: task_file.with_guesses(text, guesses))

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        return texts.log_line(at, "" if lane == SOLE_LANE else lane, title, runs)

    def paths(self, place: Place, lane: str) -> LanePaths:
        return _paths(lane)

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.task(goal, checks, root)}

    def common_files(self) -> dict[str, str]:
        return {INDEX: texts.INDEX, LOG: texts.LOG}

    def method_files(self) -> dict[str, str]:
        return {path: texts.packaged(name) for name, path in texts.METHOD_FILES.items()}

    def agent_commands(self) -> dict[str, str]:
        return {f".claude/commands/{name}.md": texts.packaged(f"commands/{name}") for name in texts.COMMANDS}

    def card(self) -> str:
        return texts.packaged("card")


def _paths(lane: str) -> LanePaths:
    folder = f".ai/lanes/{lane}" if lane else ".ai"
    own = (f"{folder}/",) if lane else ()
    done = tuple(f"{place}DONE.md" for place in (*own, ""))
    return LanePaths(
        task=f"{folder}/task.md",
        lock=f"{folder}/session.lock",
        stop=PAUSE,
        blocked=tuple(f"{place}BLOCKED.md" for place in (*own, "")),
        done=done,
        inputs=(f"{folder}/task.md", f"{folder}/*-v[0-9]*.md", *done, BRIEF, INDEX, FOLDER, LOG),
        notes=(".ai/**", "DONE.md", "BLOCKED.md"),
        own=(f"{folder}/**",) if lane else (".ai/task.md", ".ai/*-v*.md", "DONE.md", "BLOCKED.md"),
        blueprints=(BRIEF, LANES_FILE, PAUSE, *texts.METHOD_FILES.values(), *SETTINGS_FILES),
    )


def _has_sole_lane(root: Path, cache: FileCache) -> bool:
    if (root / INDEX).exists() and any((root / name).exists() for name in (FOLDER, LOG, ".ai/method.md")):
        return True
    try:
        return bool(cache.read(root, _paths(SOLE).task, task_file.is_task_file))
    except FileError:
        return True  # so that the lane can show why it is unreadable


def _parse_lanes(text: str, name: str) -> _LanesFile:
    declared = parse_json(text, name, _LanesFile)
    names = [lane.name for lane in declared.lanes]
    for lane in names:
        if not re.fullmatch(LANE_NAME, lane):
            raise FileError(name, f"{lane[:60]!r}: {LANE_NAME_RULE}")
        if names.count(lane) > 1:
            raise FileError(name, f"lane `{lane}` is listed twice")
    return declared


def _parse_lock(text: str, name: str) -> SessionLock | None:
    at = parse_iso(first_line(text))
    return None if at is None else SessionLock(first_line(text), at)
