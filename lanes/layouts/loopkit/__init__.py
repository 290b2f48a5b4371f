"""The cc-loopkit layout: a plan under `.claude/` that is worked on for as long as PROMPT.md exists.

A verify run follows each step, and only that run sets the plan's status.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from msgspec import structs

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.loopkit import starter, texts, write_back
from lanes.layouts.loopkit.texts import MEMORY, PLAN, PROMPT
from lanes.layouts.shared import block_file, shell_script
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.layouts.shared.plans import checkboxes, dated_entries
from lanes.layouts.shared.plans.plan import (
    MarkdownPlan,
    PromptFile,
    build_block,
    build_done_claim,
    build_task,
    parse_plan,
    parse_prompt,
)
from lanes.layouts.shared.plans.status import (
    EXACT_STATUS_LINE,
    exact_status_line,
    parse_states,
    status_lines,
    with_exact_status,
)
from lanes.layouts.shared.plans.verify_log import read_verify_log, with_log_of
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Block, BlockRequest, LaneFiles, LanePaths, LaneSpec, MarkerFile, PastRun, Task
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError, UsageError
from lanes.util.files import FileCache, decode, edit_text, read_text
from lanes.util.text import format_count, one_line
from lanes.util.times import parse_duration

RUNNER = "run.sh"
SLEEP_VARIABLE, CHECK_VARIABLE, TIMEOUT_VARIABLE = "LOOP_SLEEP_SECS", "CLAUDE_VERIFY_CMD", "CLAUDE_CHECK_TIMEOUT_SECS"

_VERIFY_VARIABLE = "CLAUDE_VERIFY_MODE"
_RUNNER_PATTERN = (
    r"\.claude/IMPLEMENTATION_PLAN|loop-verify|CLAUDE_VERIFY_MODE|(?s:\A(?=.*IMPLEMENTATION_PLAN).*STATUS)"
)
_SKILL = ".claude/skills/loop-verify"
_HARNESS_FOLDERS = ("hooks", "skills", "agents")
_BLOCK_FILE = block_file.path_for("loopkit")
_PATHS = LanePaths(
    task=PLAN,
    blocked=(_BLOCK_FILE,),
    inputs=(PROMPT, PLAN, MEMORY),
    notes=(PLAN, MEMORY),
    own_files=(PLAN, MEMORY),
    blueprints=(PROMPT, *SETTINGS_FILES),
    reviewer_writes=(PLAN, MEMORY),
    also_carried=(".claude/CLAUDE.md", ".claude/settings.json", *(f".claude/{each}/**" for each in _HARNESS_FOLDERS)),
    journals=(PLAN,),
)


class LoopkitLayout(Layout):
    """The adapter for cc-loopkit's files: PROMPT.md, the implementation plan and the memory."""

    name = "loopkit"
    default_settings = MappingProxyType(
        {"wait": 5, "max_runs": 20, "verify_run": True, "check_timeout": 240, "deny_force": True}
    )
    env_variable_names = (SLEEP_VARIABLE, CHECK_VARIABLE, TIMEOUT_VARIABLE)
    watched_folders = (".claude",)
    launch_line_pattern = r"(?<![\w.-])run\.sh\b"

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        return DiscoveredLanes(
            (LaneSpec(UNNAMED_LANE, self.name, _PATHS),) if known or _uses_loopkit(layout_context) else ()
        )

    def has_weak_signs(self, layout_context: LayoutContext) -> bool:
        file_reader = LaneFileReader(layout_context.root, layout_context.cache)
        plan = file_reader.load(PLAN, parse_plan)
        return bool(plan and plan.is_empty and file_reader.first_marker(PROMPT))

    def interactive_brief(self, layout_context: LayoutContext) -> MarkerFile | None:
        file_reader = LaneFileReader(layout_context.root, layout_context.cache)
        prompt = file_reader.load(PROMPT, parse_prompt)
        return file_reader.first_marker(PROMPT) if prompt and not prompt.unfilled else None

    def interactive_reviewer_writes(self, environment: Mapping[str, str]) -> tuple[str, ...] | None:
        return _PATHS.reviewer_writes if environment.get(_VERIFY_VARIABLE) == "1" else None

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        return _PATHS

    def paths_with_workers(self, paths: LanePaths, *, is_finished: bool) -> LanePaths:
        return structs.replace(paths, needs_last_run=True)

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        file_reader = LaneFileReader(root, cache)
        plan, prompt = file_reader.load(PLAN, write_back.plan_parser(paths)), file_reader.load(PROMPT, parse_prompt)
        block = file_reader.first_block(*paths.blocked)
        if plan is None:
            return LaneFiles(block=block, problem=file_reader.problem)
        is_done = plan.state == "done" and not plan.open_steps
        return LaneFiles(
            task=_build_task(plan, prompt),
            block=block or (build_block(plan, file_reader) if prompt else None),
            claim=build_done_claim(file_reader, PLAN, exact_status_line("done"), plan.digest) if is_done else None,
            problem=file_reader.problem,
        )

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        method = texts.method(_BLOCK_FILE)
        items = layout_context.read_optional(PLAN, self.parse_items) if lane.shares_checklist else None
        if lane.is_item:
            method = texts.method_for_item(lane.paths.blocked[0])
        elif items:
            method = texts.method_for_last_run(_BLOCK_FILE)
        return AgentGuidance(
            brief=read_text(layout_context.root, PROMPT) or "",
            method=method + dated_entries.quoted_tail(read_text(layout_context.notes_root, MEMORY) or "", MEMORY),
            stuck_instructions="" if lane.is_item else texts.STUCK_INSTRUCTIONS,
            reviewer_instructions=texts.VERIFY_ITEM_INSTRUCTIONS if lane.is_item else texts.VERIFY_INSTRUCTIONS,
            review_variables={_VERIFY_VARIABLE: "1"},
        )

    def settings_from_env(self, variables: Mapping[str, str]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for variable, field, minimum in ((SLEEP_VARIABLE, "wait", 0), (TIMEOUT_VARIABLE, "check_timeout", 1)):
            if variable in variables:
                given[field] = seconds = parse_duration(variables[variable])
                if seconds is None or not minimum <= seconds <= 366 * 86400:
                    value = one_line(variables[variable], 40)
                    raise UsageError(f"{variable} is `{value}`; expected seconds, from {minimum} up to a year")
        if variables.get(CHECK_VARIABLE, "").strip():
            given["checks"] = (variables[CHECK_VARIABLE],)
        return given

    def handoff_step(self, paths: LanePaths) -> str:
        return f"add a note on where you stopped to the end of {MEMORY}"

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        plan = layout_context.read_optional(PLAN, parse_plan)
        if plan is None:
            return
        if not (layout_context.root / PROMPT).exists():
            yield f"{PROMPT} is missing, so the loop is disarmed"
        if plan.status is None:
            yield f"{PLAN} has no status line; add `{exact_status_line('not_started')}`"
        elif not EXACT_STATUS_LINE.match((read_text(layout_context.root, PLAN) or "").split("\n")[plan.status.line]):
            wanted = exact_status_line(plan.status.state or "in_progress")
            yield f"{PLAN}:{plan.status.line + 1}: {RUNNER} greps for the exact text, as in `{wanted}`"
        if plan.state == "done" and plan.open_steps:
            yield f"{PLAN} says done with {format_count(len(plan.open_steps), 'open step')}, so the lane is not done"

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        return process.runs_script(layout_context.root, RUNNER, _RUNNER_PATTERN)

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        code = shell_script.read_script(layout_context.root, RUNNER)
        if not re.search(_RUNNER_PATTERN, code):
            return None
        defaults = shell_script.infer_external_runner_defaults(code)
        wait = parse_duration(layout_context.variables.get(SLEEP_VARIABLE, ""))
        return defaults if wait is None else structs.replace(defaults, wait=wait)

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        in_plan = layout_context.read_optional(PLAN, _runs_in_verify_log)
        return in_plan or layout_context.read_optional(MEMORY, dated_entries.parse_past_runs) or []

    def with_items_added(self, task: bytes, items: Sequence[NewItem]) -> bytes:
        if "done" in parse_states(decode(task), PLAN):
            task = edit_text(task, _with_status_in_progress)
        return super().with_items_added(task, [*map(texts.without_status_words, items)])

    def with_items_replaced(self, task: bytes, items: Mapping[str, NewItem | None]) -> bytes:
        escaped = {item_id: item and texts.without_status_words(item) for item_id, item in items.items()}
        return super().with_items_replaced(task, escaped)

    def without_done_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        return edit_text(task, _with_status_in_progress)

    def with_items_reopened(self, task: bytes, earlier: bytes) -> bytes:
        with suppress(FileError):
            return edit_text(
                task, lambda text: checkboxes.without_progress(text, PLAN, decode(earlier), _with_status_in_progress)
            )
        return task

    def with_log_of(self, task: bytes, source: bytes) -> bytes:
        with suppress(FileError):
            return edit_text(task, lambda text: with_log_of(text, PLAN, decode(source)))
        return task

    # A plan that exceeds the parser's limits cannot be edited. These methods ignore that error, because the lane then
    # shows as unreadable with the reason.

    def on_run_start(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        with suppress(FileError):
            write_back.withdraw_done(editor)

    def on_run_end(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        with suppress(FileError):
            (write_back.after_verifying if run_info.is_verify_run else write_back.after_implementing)(editor, run_info)
            if run_info.settings.workspace_kind.copies_loop_files:  # the block reaches the checkout before the verdict
                write_back.explain_block(editor, run_info, write_back.new_verdict(editor, run_info))

    def on_verdict(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        if editor.paths.item_key:  # nothing that an item writes in the plan lands
            return
        with suppress(FileError):
            write_back.log_verdict(editor, run_info)

    def write_answer(self, editor: LaneFileEditor, question: str, answer: str, at: float) -> None:
        write_back.add_note(
            editor,
            f"{dated_entries.format_timestamp(at)}, {dated_entries.ANSWER_TITLE}",
            dated_entries.answer_bullets(question, answer),
        )

    def write_block(self, editor: LaneFileEditor, request: BlockRequest, at: float) -> None:
        # Reaching the run limit is not the plan's fault, and run.sh does not mark the plan at its own limit either.
        if (
            request.for_budget
            or request.asks_permission
            or LaneFileReader(editor.root, FileCache()).load(PLAN, parse_plan) is None
        ):
            super().write_block(editor, request, at)
        else:
            write_back.write_block(editor, request, at)

    def remove_block(self, editor: LaneFileEditor, block: Block) -> None:
        if block.path == PLAN:
            write_back.set_status(editor, "in_progress")
        else:
            super().remove_block(editor, block)

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {PLAN: texts.new_plan(goal), PROMPT: texts.new_prompt(goal, checks)}

    def persistent_files(self) -> dict[str, str]:
        return {MEMORY: texts.NEW_MEMORY}

    def starter_files(self, *, with_mcp: bool = True) -> dict[str, str]:
        return starter.files(with_mcp=with_mcp)

    def unapproved_mcp_servers(self, root: Path, workspace: Path) -> tuple[str, ...]:
        return starter.unapproved_servers(root, workspace)


def _build_task(plan: MarkdownPlan, prompt: PromptFile | None) -> Task:
    task = build_task(plan, prompt or PromptFile(), PROMPT)
    if plan.failure and plan.log.entries[-1].body != write_back.NO_FAILURE:
        task = structs.replace(task, failure=plan.failure)
    if plan.state == "done" and plan.open_steps:
        task = structs.replace(task, status=f"says done, with {format_count(len(plan.open_steps), 'open step')}")
    if prompt is None:
        return structs.replace(task, unfilled=None, exhausted=f"{PROMPT} is gone, so the loop is disarmed")
    return task


def _with_status_in_progress(plan: str) -> str:
    return with_exact_status(plan, PLAN, "in_progress")


def _uses_loopkit(layout_context: LayoutContext) -> bool:
    """Return whether the repository uses loopkit. File names are not enough: many other tools use the same ones."""
    root = layout_context.root
    has_prompt = (root / PROMPT).exists()
    if not (root / PLAN).exists():
        return has_prompt and (root / _SKILL).is_dir()
    try:
        match_strength = layout_context.cache.read(root, PLAN, _match_strength)
    except FileError:
        return has_prompt  # so that the lane can show why it is unreadable
    if match_strength == "exact" or (root / _SKILL).is_dir():
        return True
    return has_prompt and bool(match_strength or re.search(_RUNNER_PATTERN, shell_script.read_script(root, RUNNER)))


def _match_strength(text: str, name: str) -> Literal["exact", "loose"] | None:
    """Return how much a plan looks like loopkit's.

    The result is "exact" for an exact status line, "loose" for another status line or a verify log, and otherwise None.
    """
    document = MarkdownDocument(text, name)
    found = status_lines(document)
    if any(EXACT_STATUS_LINE.match(document.lines[status.line]) for status in found):
        return "exact"
    return "loose" if found or read_verify_log(document).title else None


def _runs_in_verify_log(text: str, name: str) -> list[PastRun]:
    """Return a PastRun for each dated entry of the plan's verify log, except those that record a block."""
    entries = read_verify_log(MarkdownDocument(text, name)).entries
    return list(
        dated_entries.to_past_runs((entry for entry in entries if not entry.body.startswith("BLOCKED - ")), name)
    )


ADAPTER = LoopkitLayout()
