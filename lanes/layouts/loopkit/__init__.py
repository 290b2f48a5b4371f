"""The cc-loopkit layout: a plan under `.claude/` that is worked on for as long as PROMPT.md exists.

A verify run follows each step, and only that run sets the plan's status.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from msgspec import structs

from lanes.errors import FileError, UsageError
from lanes.files import FileCache, decode, edited, read_text
from lanes.layouts import block_file
from lanes.layouts.base import SOLE, Guidance, Habits, Layout, Place, Roster
from lanes.layouts.desk import Desk, Turn
from lanes.layouts.loopkit import books, texts
from lanes.layouts.loopkit.texts import MEMORY, PLAN, PROMPT
from lanes.layouts.plans import journal, script, ticks
from lanes.layouts.plans.plan import Plan, Prompt, block_of, claim_of, parse_plan, parse_prompt, task_of
from lanes.layouts.plans.status import BARE, exactly, status_lines, with_exact_status
from lanes.layouts.plans.verify_log import read_log
from lanes.layouts.reading import Reading
from lanes.markdown import Document
from lanes.model import Block, Halt, LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.settings import SETTINGS_FILES, Policy
from lanes.text import counted, one_line
from lanes.times import parse_duration

RUNNER = "run.sh"
SLEEP, CHECK, TIMEOUT = "LOOP_SLEEP_SECS", "CLAUDE_VERIFY_CMD", "CLAUDE_CHECK_TIMEOUT_SECS"

_TELLTALE = r"\.claude/IMPLEMENTATION_PLAN|loop-verify|CLAUDE_VERIFY_MODE|(?s:\A(?=.*IMPLEMENTATION_PLAN).*STATUS)"
_SKILL = ".claude/skills/loop-verify"
_QUESTION = block_file.path_for("loopkit")
_PATHS = LanePaths(
    task=PLAN,
    blocked=(_QUESTION,),
    inputs=(PROMPT, PLAN, MEMORY),
    notes=(PLAN, MEMORY),
    own=(PLAN, MEMORY),
    blueprints=(PROMPT, *SETTINGS_FILES),
    reviewer_writes=(PLAN, MEMORY),
)


class Loopkit(Layout):
    """The adapter for cc-loopkit's files: PROMPT.md, the implementation plan and the memory."""

    name = "loopkit"
    defaults = MappingProxyType(
        {"workspace": "in-place", "wait": 5, "max_runs": 20, "verify_run": True, "check_timeout": 240}
    )
    variables = (SLEEP, CHECK, TIMEOUT)
    watched = (".claude",)
    launch_line = r"(?<![\w.-])run\.sh\b"

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        return Roster((LaneSpec(SOLE, self.name, _PATHS),) if known or _is_here(place) else ())

    def paths(self, place: Place, lane: str) -> LanePaths:
        return _PATHS

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        reading = Reading(root, cache)
        plan, prompt = reading.load(PLAN, parse_plan), reading.load(PROMPT, parse_prompt)
        block = reading.block(*paths.blocked)
        if plan is None:
            return LaneFiles(block=block, problem=reading.problem)
        is_done = plan.state == "done" and not plan.open_steps
        return LaneFiles(
            task=_task(plan, prompt),
            block=block or (block_of(plan, reading) if prompt else None),
            claim=claim_of(reading, PLAN, exactly("done"), plan.digest) if is_done else None,
            problem=reading.problem,
        )

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        return Guidance(
            brief=read_text(place.root, PROMPT) or "",
            method=texts.method(_QUESTION) + journal.quoted_tail(read_text(place.root, MEMORY) or "", MEMORY),
            stuck=texts.STUCK,
            reviewer=texts.VERIFY,
            review_variables={"CLAUDE_VERIFY_MODE": "1"},
        )

    def overrides(self, variables: Mapping[str, str]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for variable, field, least in ((SLEEP, "wait", 0), (TIMEOUT, "check_timeout", 1)):
            if variable in variables:
                given[field] = seconds = parse_duration(variables[variable])
                if seconds is None or not least <= seconds <= 366 * 86400:
                    value = one_line(variables[variable], 40)
                    raise UsageError(f"{variable} is `{value}`; expected seconds, from {least} up to a year")
        if variables.get(CHECK, "").strip():
            given["checks"] = (variables[CHECK],)
        return given

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        plan = Reading(place.root, place.cache).load(PLAN, parse_plan)
        if plan is None:
            return
        if not (place.root / PROMPT).exists():
            yield f"{PROMPT} is missing, so the loop is disarmed"
        if plan.status is None:
            yield f"{PLAN} has no status line; add `{exactly('not_started')}`"
        elif not BARE.match((read_text(place.root, PLAN) or "").split("\n")[plan.status.line]):
            wanted = exactly(plan.status.state or "in_progress")
            yield f"{PLAN}:{plan.status.line + 1}: {RUNNER} greps for the exact text, as in `{wanted}`"
        if plan.state == "done" and plan.open_steps:
            yield f"{PLAN} says done with {counted(len(plan.open_steps), 'open step')}, so the lane is not done"

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return process.runs_script(place.root, RUNNER, _TELLTALE)

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        code = script.code_of(place.root, RUNNER)
        if not re.search(_TELLTALE, code):
            return None
        habits, wait = script.habits_in(code), parse_duration(place.variables.get(SLEEP, ""))
        return habits if wait is None else structs.replace(habits, wait=wait)

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        reading = Reading(place.root, place.cache)
        return reading.load(PLAN, _verified_runs) or reading.load(MEMORY, journal.runs_in) or []

    def without_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        return edited(task, _under_way)

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        with suppress(FileError):
            return edited(task, lambda text: ticks.without_progress(text, PLAN, decode(earlier), _under_way))
        return task

    # A plan that exceeds the parser's limits cannot be edited. These methods ignore that error, because the lane then
    # shows as unreadable with the reason.

    def at_start(self, desk: Desk, turn: Turn) -> None:
        with suppress(FileError):
            books.withdraw_done(desk)

    def at_end(self, desk: Desk, turn: Turn) -> None:
        with suppress(FileError):
            (books.after_verifying if turn.verifying else books.after_implementing)(desk, turn)

    def at_verdict(self, desk: Desk, turn: Turn) -> None:
        with suppress(FileError):
            books.log_verdict(desk, turn)

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        books.add_note(desk, f"{journal.dated(at)}, {journal.ANSWER}", journal.exchange(question, answer))

    def raise_block(self, desk: Desk, halt: Halt, at: float) -> None:
        # Reaching the run limit is not the plan's fault, and run.sh does not mark the plan at its own limit either.
        if halt.for_budget or halt.asks_leave or Reading(desk.root, FileCache()).load(PLAN, parse_plan) is None:
            super().raise_block(desk, halt, at)
        else:
            books.block(desk, halt, at)

    def lift_block(self, desk: Desk, block: Block) -> None:
        if block.path == PLAN:
            books.set_status(desk, "in_progress")
        else:
            super().lift_block(desk, block)

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {PLAN: texts.new_plan(goal), PROMPT: texts.new_prompt(goal, checks)}

    def common_files(self) -> dict[str, str]:
        return {MEMORY: texts.NEW_MEMORY}


def _task(plan: Plan, prompt: Prompt | None) -> Task:
    task = task_of(plan, prompt or Prompt(), PROMPT)
    if plan.failure and plan.log.entries[-1].words != books.NO_FAILURE:
        task = structs.replace(task, failure=plan.failure)
    if plan.state == "done" and plan.open_steps:
        task = structs.replace(task, status=f"says done, with {counted(len(plan.open_steps), 'open step')}")
    if prompt is None:
        return structs.replace(task, unfilled="", exhausted=f"{PROMPT} is gone, so the loop is disarmed")
    return task


def _under_way(plan: str) -> str:
    return with_exact_status(plan, PLAN, "in_progress")


def _is_here(place: Place) -> bool:
    """Return whether the repository uses loopkit. File names are not enough: many other tools use the same ones."""
    root = place.root
    is_armed = (root / PROMPT).exists()
    if not (root / PLAN).exists():
        return is_armed and (root / _SKILL).is_dir()
    try:
        evidence = place.cache.read(root, PLAN, _evidence)
    except FileError:
        return is_armed  # so that the lane can show why it is unreadable
    if evidence == "exact" or (root / _SKILL).is_dir():
        return True
    return is_armed and bool(evidence or re.search(_TELLTALE, script.code_of(root, RUNNER)))


def _evidence(text: str, name: str) -> str:
    """Return how much a plan looks like loopkit's.

    The result is "exact" for an exact status line, "loose" for another status line or a verify log, and otherwise
    empty.
    """
    document = Document(text, name)
    found = status_lines(document)
    if any(BARE.match(document.lines[status.line]) for status in found):
        return "exact"
    return "loose" if found or read_log(document).title else ""


def _verified_runs(text: str, name: str) -> list[PastRun]:
    """Return a PastRun for each dated entry of the plan's verify log, except those that record a block."""
    entries = read_log(Document(text, name)).entries
    return list(journal.as_runs((entry for entry in entries if not entry.words.startswith("BLOCKED - ")), name))
