"""The compounding loop: a task file for each lane under `.ai/`, stop files, a session lock and shared knowledge."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

import msgspec

from lanes.errors import FileError
from lanes.files import FileCache, decode, edited, modified, names_in, read_text
from lanes.knowledge import FOLDER, INDEX, LOG
from lanes.layouts.base import Guidance, Roster
from lanes.layouts.compounding import task_file, texts
from lanes.markdown import Document
from lanes.model import Block, Count, LaneFiles, LanePaths, LaneSpec, Notice, SessionLock
from lanes.settings import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.text import first_line, one_line
from lanes.times import parse_iso

SOLE_LANE = "main"
LANES_FILE = ".ai/lanes.json"
BRIEF = "IDEA.md"
HOUSE_RULES = ".ai/loop-prompt.md"
PAUSE = ".ai/PAUSED"

_QUESTION = r"(?:the |specific |the specific )?Question"
_GUESS = r"(?:my |the )?Best guess"
_PARTS = rf"{_QUESTION}|{_GUESS}|(?:What (?:I|was) )?Tried"

T = TypeVar("T")


class _DeclaredLane(msgspec.Struct):
    name: str
    owns: tuple[str, ...] = ()


class _LanesFile(msgspec.Struct):
    lanes: tuple[_DeclaredLane, ...] = ()
    shared: tuple[str, ...] = ()


class Compounding:
    name = "compounding"
    ignored: tuple[str, ...] = (".ai/**/session.lock",)
    watched: tuple[str, ...] = (".ai",)
    common: tuple[str, ...] = (INDEX, f"{FOLDER}/**", LOG)

    def roster(self, root: Path, cache: FileCache, configured: Collection[str], known: Collection[str]) -> Roster:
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
        if owns or set(configured) - {SOLE_LANE}:
            owns |= {name: () for name in configured if name not in owns}
            lanes = tuple(LaneSpec(name, self.name, _paths(name), globs) for name, globs in owns.items())
        elif SOLE_LANE in known or _has_sole_lane(root, cache):
            lanes = (LaneSpec(SOLE_LANE, self.name, _paths(None)),)
        else:
            lanes = ()
        return Roster(lanes, declared.shared, problem)

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        problems = []

        def load(name: str, parse: Callable[[str, str], T]) -> T | None:
            try:
                return cache.read(root, name, parse)
            except FileError as error:
                problems.append(str(error))
                return None

        def first(names: tuple[str, ...], parse: Callable[[str, str], Notice]) -> Notice | None:
            found = next(filter(None, (load(name, parse) for name in names)), None)
            return found and msgspec.structs.replace(found, since=modified(root / found.path))

        block = first(paths.blocked, _parse_block)
        return LaneFiles(
            task=load(paths.task, task_file.parse_task),
            block=block if isinstance(block, Block) else None,
            claim=first(paths.done, _parse_notice),
            pause=first((PAUSE,), _parse_notice),
            lock=load(paths.lock, _parse_lock),
            problem=next(iter(problems), ""),
        )

    def guidance(self, root: Path, lane: LaneSpec) -> Guidance:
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

    def with_answer(self, task: bytes, question: str, answer: str, at: float) -> bytes:
        return edited(task, lambda text: task_file.with_answer(text, question, answer, at))

    def with_guesses(self, task: bytes, guesses: Collection[str]) -> bytes:
        return edited(task, lambda text: task_file.with_guesses(text, guesses))

    def block_text(self, question: str, tried: str, guess: str) -> str:
        return texts.block(question, tried, guess)

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        return texts.log_line(at, "" if lane == SOLE_LANE else lane, title, runs)

    def paths(self, lane: str | None) -> LanePaths:
        return _paths(lane)

    def task_text(self, goal: str, checks: Collection[str], root: Path | None = None) -> str:
        return texts.task(goal, checks, root)

    def common_files(self) -> dict[str, str]:
        return {INDEX: texts.INDEX, LOG: texts.LOG}

    def method_files(self) -> dict[str, str]:
        return {path: texts.packaged(name) for name, path in texts.METHOD_FILES.items()}

    def agent_commands(self) -> dict[str, str]:
        return {f".claude/commands/{name}.md": texts.packaged(f"commands/{name}") for name in texts.COMMANDS}

    def card(self) -> str:
        return texts.packaged("card")

    def archive_path(self, root: Path, paths: LanePaths, kind: str) -> str:
        folder = Path(paths.task).parent
        rounds = (re.fullmatch(rf"{kind}-v(\d+)\.md", name) for name in names_in(root / folder))
        return f"{folder}/{kind}-v{max((int(found[1]) for found in rounds if found), default=0) + 1}.md"


def _paths(lane: str | None) -> LanePaths:
    folder = f".ai/lanes/{lane}" if lane else ".ai"
    own = (f"{folder}/",) if lane else ()
    done = tuple(f"{place}DONE.md" for place in (*own, ""))
    return LanePaths(
        task=f"{folder}/task.md",
        lock=f"{folder}/session.lock",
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
        return bool(cache.read(root, _paths(None).task, task_file.is_task_file))
    except FileError:
        return True  # so that the lane can show why it is unreadable


def _parse_lanes(text: str, name: str) -> _LanesFile:
    import json

    try:
        declared = msgspec.convert(json.loads(text), _LanesFile)
    except json.JSONDecodeError as error:
        raise FileError(name, f"not valid JSON: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise FileError(name, one_line(str(error))) from error
    names = [lane.name for lane in declared.lanes]
    for lane in names:
        if not re.fullmatch(LANE_NAME, lane):
            raise FileError(name, f"{lane[:60]!r}: {LANE_NAME_RULE}")
        if names.count(lane) > 1:
            raise FileError(name, f"lane `{lane}` is listed twice")
    return declared


def _parse_notice(text: str, name: str) -> Notice:
    return Notice(name, text)


def _parse_block(text: str, name: str) -> Block:
    document = Document(text)

    def part(label: str) -> str:
        heading = document.heading(label)
        in_heading = heading.title.partition(":")[2].strip(" *_") if heading else ""
        section = Document(document.section(label)).up_to(_PARTS)
        return in_heading or section or document.labelled(label, until=_PARTS) or ""

    unlabelled = re.sub(r"(?i)\A\s*#+ +(?:blocked(?:\.md)?(?:\s*[:\u2014\u2013-]\s|[ \t]*\n))?", "", text).strip()
    return Block(name, text, question=part(_QUESTION) or unlabelled, guess=part(_GUESS))


def _parse_lock(text: str, name: str) -> SessionLock | None:
    at = parse_iso(first_line(text))
    return None if at is None else SessionLock(first_line(text), at)
