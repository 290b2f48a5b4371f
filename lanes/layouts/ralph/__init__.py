"""The Ralph layout: user stories in prd.json with progress.txt, or a prompt file with a Markdown plan."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from msgspec import structs

from lanes.layouts.base import UNNAMED_LANE, AgentGuidance, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.ralph import external_runner, file_discovery, markdown_plan, prd, story_items, texts
from lanes.layouts.ralph.marked_items import parse_marked_items
from lanes.layouts.shared import line_edits, shell_script
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.layouts.shared.plans import dated_entries
from lanes.layouts.shared.plans.open_items import find_open_items
from lanes.layouts.shared.plans.plan import (
    PromptFile,
    build_block,
    build_done_claim,
    build_task,
    parse_plan,
    parse_prompt,
)
from lanes.layouts.shared.plans.status import parse_states, with_exact_status, with_status_value
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Block, Item, LaneFiles, LanePaths, LaneSpec, PastRun
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache, decode, edit_text, read_bytes, read_text
from lanes.util.text import one_line

_TASK = "the task file"  # the file's name in error messages, where only its bytes are known


class RalphLayout(Layout):
    """The adapter for the files of a Ralph loop, in either of its two forms."""

    name = file_discovery.LAYOUT_NAME
    default_settings = MappingProxyType({"wait": 5, "max_runs": 30})
    watched_folders = (*filter(None, file_discovery.FOLDERS), ".agent")
    launch_line_pattern = external_runner.LAUNCH_LINE_PATTERN

    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        task = next(file_discovery.find_task_files(layout_context), None) or (
            file_discovery.fallback_task_file(layout_context) if known else None
        )
        return DiscoveredLanes(
            (LaneSpec(UNNAMED_LANE, self.name, file_discovery.lane_paths(layout_context.root, task)),) if task else ()
        )

    def has_weak_signs(self, layout_context: LayoutContext) -> bool:
        return any(file_discovery.find_likely_task_files(layout_context))

    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        return file_discovery.lane_paths(
            layout_context.root, next(file_discovery.find_task_files(layout_context), file_discovery.PRD)
        )

    def paths_with_workers(self, paths: LanePaths, *, is_finished: bool) -> LanePaths:
        return structs.replace(paths, needs_last_run=not is_finished)

    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        file_reader, name = LaneFileReader(root, cache), paths.task
        task, claim, block = None, None, file_reader.first_block(*paths.blocked)
        if file_discovery.is_json(name):
            if stories := file_reader.load(name, prd.parse_prd):
                task = prd.build_task(stories)
                claim = (
                    build_done_claim(file_reader, name, "Every story passes", stories.digest)
                    if stories.is_done and not (paths.needs_last_run and story_items.awaits_last_run(stories))
                    else None
                )
        elif plan := file_reader.load(name, parse_plan):
            source = file_discovery.prompt_file(root, name)
            task = build_task(
                plan, (file_reader.load(source, parse_prompt) if source else None) or PromptFile(), source or ""
            )
            if not plan.items:
                task = markdown_plan.with_marked_items(task, plan, file_reader.load(name, parse_marked_items) or ())
            why = markdown_plan.done_reason(plan)
            if why and plan.state != "done" and paths.needs_last_run and file_reader.load(name, self.parse_items):
                why = None
            claim = build_done_claim(file_reader, name, why, plan.digest) if why else None
            block = block or build_block(plan, file_reader)
        return LaneFiles(task=task, claim=claim, block=block, problem=file_reader.problem)

    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        root, notes_root, task = layout_context.root, layout_context.notes_root, lane.paths.task
        prompt, progress = file_discovery.prompt_file(root, task), file_discovery.progress_file(root, task)
        file_reader = LaneFileReader(notes_root, layout_context.cache)
        stories = file_reader.load(task, prd.parse_prd) if file_discovery.is_json(task) else None
        items = file_reader.load(task, self.parse_items) if lane.paths.needs_last_run else None
        if lane.is_item:
            method = texts.method_for_item(task, progress, lane.paths.blocked[0], stories)
        elif items:
            method = texts.method_for_last_run(task)
        elif file_discovery.is_json(task):
            assert progress  # a list of stories always has one
            method = texts.method_for_stories(task, progress, stories)
        else:
            method = texts.method_for_plan(task)
        if progress:
            method += dated_entries.quoted_tail(read_text(notes_root, progress) or "", progress)
        return AgentGuidance(
            brief=(read_text(root, prompt) or "") if prompt else "",
            method=method,
            stuck_instructions=texts.stuck_instructions(progress or task),
        )

    def handoff_step(self, paths: LanePaths) -> str:
        progress = next((name for name in paths.notes if name != paths.task), None)
        return f"add a note on where you stopped to the end of {progress or paths.task}"

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        task = lane.paths.task
        for other in file_discovery.find_task_files(layout_context):
            if other != task:
                yield f"{other} is a Ralph task too, but the lane works on {task} alone"
        file_reader = LaneFileReader(layout_context.root, layout_context.cache)
        if file_discovery.is_json(task):
            if (stories := file_reader.load(task, prd.parse_prd)) and stories.branch:
                branch = one_line(stories.branch, 80)
                yield f"{task} names the branch `{branch}`; loop-tui does not switch to it; check it out yourself"
        elif (plan := file_reader.load(task, parse_plan)) and not (plan.items or plan.status):
            yield f"{task} has neither a checklist nor a status line, so nothing in it can say that the work is done"

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        return external_runner.runs_a_loop(layout_context.root, process)

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        code = next(external_runner.read_loop_scripts(layout_context.root, file_discovery.FOLDERS), "")
        return shell_script.infer_external_runner_defaults(code) if code else None

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        file_reader, task = LaneFileReader(layout_context.root, layout_context.cache), lane.paths.task
        progress = file_discovery.progress_file(layout_context.root, task)
        if progress and (runs := file_reader.load(progress, dated_entries.parse_past_runs)):
            return runs
        plan = None if file_discovery.is_json(task) else file_reader.load(task, parse_plan)
        return list(dated_entries.to_past_runs(plan.log.entries, task)) if plan else []

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return the stories and their criteria as one term, so that dropping one is not a way to finish."""
        try:
            return {"user stories": prd.contract_text(prd.parse_prd(task, file_discovery.PRD))}
        except FileError:
            return {"user stories": ""}

    def parse_items(self, text: str, name: str) -> tuple[Item, ...]:
        return story_items.parse_items(text, name) if _is_json_text(text) else super().parse_items(text, name)

    def all_rows(self, task: bytes) -> Collection[Item]:
        return story_items.all_rows(text) if _is_json_text(text := decode(task)) else super().all_rows(task)

    def item_span(self, text: str, item_id: str) -> slice:
        return story_items.item_span(text, item_id) if _is_json_text(text) else super().item_span(text, item_id)

    def item_marks(self, task: bytes) -> Mapping[str, str]:
        return story_items.read_marks(text) if _is_json_text(text := decode(task)) else super().item_marks(task)

    def with_item_marks(self, task: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
        if _is_json_text(decode(task)):
            return edit_text(task, lambda text: story_items.with_marks(text, marks, others))
        return super().with_item_marks(task, marks, others=others)

    def with_items_added(self, task: bytes, items: Sequence[NewItem]) -> bytes:
        if _is_json_text(decode(task)):
            return edit_text(task, lambda text: story_items.with_items_added(text, items))
        if "done" in parse_states(decode(task), _TASK):
            task = edit_text(task, lambda text: with_status_value(text, _TASK, markdown_plan.IN_PROGRESS))
        return super().with_items_added(task, items)

    def with_items_replaced(self, task: bytes, items: Mapping[str, NewItem | None]) -> bytes:
        if _is_json_text(decode(task)):
            return edit_text(task, lambda text: story_items.with_items_replaced(text, items))
        return super().with_items_replaced(task, items)

    def how_to_offer_item(self, path: str) -> str:
        if file_discovery.is_json(path):
            return f"When it is finished and tested, mark its story as done in `{path}`."
        return super().how_to_offer_item(path)

    def open_items(self, task: bytes) -> tuple[Item, ...]:
        return () if _is_valid_prd(task) else find_open_items(task)

    def without_done_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        if _is_valid_prd(task) and (untested := edit_text(task, story_items.without_last_run)) != task:
            return untested
        reopen = prd.without_done_claim if _is_valid_prd(task) else markdown_plan.without_done_claim
        with suppress(FileError):
            return edit_text(task, lambda text: reopen(text, _TASK, None if earlier is None else decode(earlier)))
        return task if earlier is None else self.without_done_claim(task, None)

    def with_items_reopened(self, task: bytes, earlier: bytes) -> bytes:
        reopen = prd.with_items_reopened if _is_valid_prd(task) else markdown_plan.with_items_reopened
        with suppress(FileError):
            return edit_text(task, lambda text: reopen(text, _TASK, decode(earlier)))
        return task

    def on_run_end(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        """Restore a task file or progress file that the agent removed, and add a progress entry if it wrote none."""
        task = editor.paths.task
        if task in run_info.files_before and not (editor.root / task).exists():
            editor.write_bytes(task, run_info.files_before[task])
        for progress in () if run_info.is_verify_run else editor.paths.reviewer_writes:
            earlier, current = run_info.files_before.get(progress, b""), read_bytes(editor.root, progress)
            if not current:
                editor.write_bytes(progress, earlier)
            if not current or current == earlier:
                # A step without an id is named by its first words, up to a colon.
                step = run_info.task.next_step_id or run_info.task.next_step.partition(": ")[0]
                story = step or f"run {run_info.number}"
                _add_entry(
                    editor,
                    progress,
                    f"{dated_entries.format_timestamp(run_info.now)} - {one_line(story, 80)}",
                    dated_entries.run_summary_bullets(run_info),
                )

    def after_last_run(self, editor: LaneFileEditor) -> None:
        name = editor.paths.task

        def with_done_status(text: str) -> str:
            return (
                with_status_value(text, name, "done")
                if parse_states(text, name)
                else with_exact_status(text, name, "done")
            )

        with suppress(FileError):
            items = self.parse_items(editor.read(name) or "", name)
            if items and all(item.done for item in items):
                editor.edit(name, story_items.with_last_run if file_discovery.is_json(name) else with_done_status)

    def write_answer(self, editor: LaneFileEditor, question: str, answer: str, at: float) -> None:
        notes = file_discovery.progress_file(editor.root, editor.paths.task) or editor.paths.task
        _add_entry(
            editor,
            notes,
            f"{dated_entries.format_timestamp(at)} - {dated_entries.ANSWER_TITLE}",
            dated_entries.answer_bullets(question, answer),
        )

    def remove_block(self, editor: LaneFileEditor, block: Block) -> None:
        if block.path == editor.paths.task:
            editor.edit(block.path, lambda text: with_status_value(text, block.path, markdown_plan.IN_PROGRESS))
        else:
            super().remove_block(editor, block)

    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        if not file_discovery.is_json(paths.task):
            return {paths.task: texts.new_plan(goal)}
        progress = file_discovery.progress_file(root, paths.task)
        assert progress  # a list of stories always has one
        return {paths.task: texts.new_prd(root.name, goal, checks), progress: texts.NEW_PROGRESS}


def _is_json_text(task: str) -> bool:
    """Return whether a task file is a prd.json, valid or not. A Markdown plan may begin with a link or a badge."""
    return bool(re.match(r"(?:\s|//.*+|/\*(?s:.*?)\*/)*+(?:\{(?![{%])|\[\s*+[{\]/])", task))


def _is_valid_prd(task: bytes) -> bool:
    try:
        prd.parse_prd(decode(task), file_discovery.PRD)
    except FileError:
        return False
    return True


def _add_entry(editor: LaneFileEditor, name: str, title: str, bullets: list[str]) -> None:
    editor.edit(
        name, lambda text: line_edits.append_paragraph(text or texts.NEW_PROGRESS, [f"## {title}", *bullets, "---"])
    )


ADAPTER = RalphLayout()
