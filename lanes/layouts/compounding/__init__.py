"""The compounding layout: a task file for each lane under `.ai/`, with stop files, messages and shared knowledge."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from lanes.formats.cron import Cron
from lanes.formats.plans.steps import PlanFormat
from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR, LOG_FILE, NEW_INDEX
from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.compounding import (
    external_runner,
    lane_discovery,
    lane_files,
    messages,
    rounds,
    run_logs,
    steering,
    task_file,
    texts,
)
from lanes.layouts.compounding.lane_discovery import CONTROL_ROOM, STEER_FILE, in_lane_folder, is_named, name_in_files
from lanes.layouts.compounding.messages import MessageBoard
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.layouts.shared.file_reader import read_optional
from lanes.layouts.shared.plans.open_items import find_open_items
from lanes.model.lane_split import LaneShare
from lanes.model.types import Item, LaneFiles, LanePaths, LaneSpec, MarkerFile, PastRun, RunCount, Task
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.files import FileCache, decode, edit_text, file_signature, read_text
from lanes.util.text import format_count

HOUSE_RULES_FILES = (".ai/loop-prompt.md", external_runner.ROUTINE_PROMPT)  # the first one that exists is used


class CompoundingLayout(Layout):
    """The adapter for the compounding loop's files. This is the default layout."""

    name = lane_discovery.LAYOUT_NAME
    gitignore_patterns = (".ai/**/session.lock",)
    has_rounds = True
    has_plain_tasks = True
    plan_format = PlanFormat(task_file.SECTIONS_WITHOUT_STEPS)
    watched_folders = (".ai",)
    common_globs = (INDEX_FILE, f"{KNOWLEDGE_DIR}/**", LOG_FILE)
    launch_line_pattern = external_runner.LAUNCH_LINE_PATTERN

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        return lane_discovery.find_lanes(layout_context, configured, known)

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        return lane_discovery.lane_paths(lane)

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        return lane_files.read_lane(root, paths, cache)

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        root, cache, paths = layout_context.root, layout_context.cache, lane.paths
        message_parts = [
            steering.format_for_prompt(lane_files.read_steering(root, paths, cache), in_lane_folder(paths, STEER_FILE)),
            messages.format_for_prompt(lane_files.unanswered_messages(root, paths, cache)),
        ]
        if lane.is_control_lane:
            house_rules, method = "", texts.control_method(paths)
            if waiting := list(lane_files.unanswered_in_all_lanes(root, cache))[-messages.MAX_IN_PROMPT :]:
                message_parts.append("\n- ".join(["These messages to other lanes are unanswered:", *waiting]))
        else:
            house_rules = next((text for name in HOUSE_RULES_FILES if (text := read_text(root, name)) is not None), "")
            outbox = in_lane_folder(paths, messages.OUTBOX) if is_named(paths) else ""
            method = texts.method_for_item(paths, outbox) if lane.is_item else texts.method(root, paths, outbox)
        return AgentGuidance(
            brief=read_text(root, lane_discovery.BRIEF) or "",
            house_rules=house_rules.replace("{{lane}}", lane.name).replace("{{name}}", root.name),
            method=method,
            pending_messages="\n\n".join(filter(None, message_parts)),
            stuck_instructions=texts.effective_text(root, "stuck"),
            reviewer_instructions=texts.effective_text(root, "reviewer"),
        )

    def cron_schedule(self, layout_context: LayoutContext, lane: LaneSpec) -> Cron | None:
        return lane_discovery.cron_schedule(layout_context, lane_discovery.name_in_files(lane.paths))

    def handoff_step(self, paths: LanePaths) -> str:
        return "say in your last message where you stopped" if paths.item_key else f"write the handoff in {paths.task}"

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        return lane_files.doctor_warnings(layout_context.root, lane.paths, layout_context.cache)

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        return external_runner.runs_lane(layout_context.root, lane, process)

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        return external_runner.external_runner_defaults(layout_context, lane)

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        root, cache = layout_context.root, layout_context.cache
        rows = read_optional(root, cache, in_lane_folder(lane.paths, run_logs.RUNS_FILE), run_logs.parse_runs) or ()
        log = root / run_logs.CRON_LOG
        cron_runs = cache.get_or_compute(log, file_signature(log), lambda: run_logs.read_cron_runs(root))
        if cron_runs and is_named(lane.paths):
            lanes = lane_discovery.lane_folders(root) or [lane.name]
            cron_runs = [run for run in cron_runs if run_logs.lane_named_in(run.output, lanes) == lane.name]
        return sorted([*rows, *cron_runs], key=lambda run: run.started)

    def lane_from_commit_subject(self, layout_context: LayoutContext, subject: str) -> str | None:
        found = re.match(r"([a-z][a-z0-9-]{0,30}):\s", subject.lower())
        return found[1] if found else None

    def parse_run_count(self, task: bytes) -> RunCount | None:
        return task_file.parse_run_count(decode(task))

    def contract_commands(self, task: bytes) -> tuple[str, ...]:
        return () if self.parse_run_count(task) is None else task_file.parse_task(decode(task), "").commands

    def open_items(self, task: bytes) -> tuple[Item, ...]:
        return find_open_items(task, *task_file.SECTIONS_WITHOUT_STEPS)

    def contract_terms(self, task: str) -> dict[str, str]:
        return task_file.contract_terms(task)

    def with_run_count(self, task: bytes, count: RunCount) -> bytes:
        return edit_text(task, lambda text: task_file.with_run_count(text, count))

    def on_run_start(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        if is_named(editor.paths):
            board = MessageBoard(editor.in_checkout.root, FileCache())
            board.begin_run(name_in_files(editor.paths), editor.paths.item_key)

    def on_run_end(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        """If the run committed, acknowledge its messages and steering entries and add its row to runs.jsonl."""
        if run_info.is_verify_run or not run_info.commits:
            return
        paths, cache = editor.paths, FileCache()
        # A run that failed or was cut short may not have handled its messages, so the next run gets them again.
        if run_info.outcome == "success":
            if is_named(paths):
                MessageBoard(editor.in_checkout.root, cache).mark_answered(
                    name_in_files(paths), run_info.pending_messages
                )
            if lane_files.read_steering(editor.root, paths, cache):
                commit_count = format_count(len(run_info.commits), "commit")
                remark = f"says loop-tui: the run had this and made {commit_count}; not confirmed"
                line = f"→ done in run {run_info.number} ({remark})"
                editor.edit(
                    in_lane_folder(paths, STEER_FILE),
                    lambda text: steering.with_acknowledgement(text, run_info.pending_messages, line),
                )
        runs = in_lane_folder(paths, run_logs.RUNS_FILE)
        if runs_editor := run_logs.editor_for_file(editor, runs):
            task = read_optional(editor.root, cache, paths.task, task_file.parse_task)
            runs_editor.edit(runs, lambda text: run_logs.with_row(text, name_in_files(paths), run_info, task))

    def clear_run_markers(self, editor: LaneFileEditor) -> None:
        if is_named(editor.paths):
            board = MessageBoard(editor.in_checkout.root, FileCache())
            board.end_run(name_in_files(editor.paths), editor.paths.item_key, time.time())

    def write_answer(self, editor: LaneFileEditor, question: str, answer: str, at: float) -> None:
        if _has_task(editor):
            editor.edit(editor.paths.task, lambda text: task_file.with_answer(text, question, answer, at))

    def write_reviewer_notes(self, editor: LaneFileEditor, notes: Collection[str]) -> None:
        if _has_task(editor):
            editor.edit(editor.paths.task, lambda text: task_file.with_guesses(text, notes))

    def task_log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        return texts.task_log_line(at, "" if lane in (lane_discovery.MAIN_LANE, self.name) else lane, title, runs)

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.new_task_file(goal, checks, root)}

    def follow_ups(self, claim: MarkerFile) -> tuple[str, ...]:
        return rounds.parse_follow_ups(claim.text, claim.path)

    def next_round_files(
        self, root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]
    ) -> dict[str, str]:
        return {paths.task: rounds.next_task_file(root, paths, goal, checks, steps)}

    def moves_to_archive(self, root: Path, paths: LanePaths, claim: MarkerFile | None) -> dict[str, str]:
        return rounds.archive_paths(root, paths, claim)

    def moves_to_named_lane(self, root: Path, name: str) -> dict[str, str]:
        """Return the moves. The done claim and the block move too, because at the root they would stop every lane."""
        old, new = lane_discovery.lane_paths(UNNAMED_LANE), lane_discovery.lane_paths(name)
        in_folder = [STEER_FILE, run_logs.RUNS_FILE, *rounds.archived_names(root, old)]
        paths = [old.task, *old.done, *old.blocked, *(in_lane_folder(old, each) for each in in_folder)]
        return {path: in_lane_folder(new, Path(path).name) for path in paths if (root / path).is_file()}

    def child_lane_files(
        self, parent: LaneSpec, task: Task, shares: Sequence[LaneShare], read: Callable[[str], bytes | None]
    ) -> dict[str, bytes]:
        from lanes.layouts.compounding.child_lanes import child_lane_files  # reading a lane does not need it

        return child_lane_files(parent, task, shares, read)

    def persistent_files(self) -> dict[str, str]:
        return {INDEX_FILE: NEW_INDEX, LOG_FILE: texts.NEW_LOG}

    def method_files(self) -> dict[str, str]:
        return {path: texts.packaged_text(name) for name, path in texts.METHOD_FILES.items()}

    def agent_command_files(self) -> dict[str, str]:
        return {f".claude/commands/{name}.md": texts.command_text(name) for name in texts.COMMANDS}

    def instructions_block(self) -> str:
        return texts.packaged_text("card")


def _has_task(editor: LaneFileEditor) -> bool:
    return editor.paths.task != CONTROL_ROOM and editor.read(editor.paths.task) is not None


ADAPTER = CompoundingLayout()
