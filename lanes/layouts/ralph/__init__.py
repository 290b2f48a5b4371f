"""The Ralph layout: user stories in prd.json with progress.txt, or a prompt file with a Markdown plan."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from lanes.errors import FileError
from lanes.files import FileCache, decode, edited, read_bytes, read_text
from lanes.layouts.base import SOLE, Guidance, Habits, Layout, Place, Roster
from lanes.layouts.desk import Desk, Turn
from lanes.layouts.plans import journal, lines, script
from lanes.layouts.plans.plan import Prompt, block_of, claim_of, parse_plan, parse_prompt, task_of
from lanes.layouts.plans.status import with_value
from lanes.layouts.ralph import checklist, harness, places, prd, texts
from lanes.layouts.reading import Reading
from lanes.model import Block, LaneFiles, LanePaths, LaneSpec, PastRun
from lanes.neighbours import Neighbour
from lanes.settings import Policy
from lanes.text import one_line

_TASK = "the task file"  # the file's name in error messages, where only its bytes are known


class Ralph(Layout):
    """The adapter for the files of a Ralph loop, in either of its two forms."""

    name = places.LAYOUT
    defaults = MappingProxyType({"workspace": "in-place", "wait": 5, "max_runs": 30})
    watched = tuple(filter(None, places.FOLDERS))
    launch_line = harness.LAUNCH_LINE

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        task = next(places.task_names(place), None) or (places.leftover_name(place.root) if known else None)
        return Roster((LaneSpec(SOLE, self.name, places.paths_for(place.root, task)),) if task else ())

    def paths(self, place: Place, lane: str) -> LanePaths:
        return places.paths_for(place.root, next(places.task_names(place), places.PRD))

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        reading, name = Reading(root, cache), paths.task
        task, claim, block = None, None, reading.block(*paths.blocked)
        if places.is_json(name):
            if stories := reading.load(name, prd.parse_prd):
                task = prd.task_of(stories)
                claim = claim_of(reading, name, "Every story passes", stories.digest) if stories.is_done else None
        elif plan := reading.load(name, parse_plan):
            source = places.prompt_for(root, name)
            task = task_of(plan, (reading.load(source, parse_prompt) if source else None) or Prompt(), source)
            claim = claim_of(reading, name, why, plan.digest) if (why := checklist.why_done(plan)) else None
            block = block or block_of(plan, reading)
        return LaneFiles(task=task, claim=claim, block=block, problem=reading.problem)

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        root, task = place.root, lane.paths.task
        prompt, progress = places.prompt_for(root, task), places.progress_for(root, task)
        if places.is_json(task):
            stories = Reading(root, place.cache).load(task, prd.parse_prd)
            # Name the next story only in place: a worktree may be ahead of the checkout that was read here.
            method = texts.for_stories(task, progress, stories.next_story if stories and policy.in_place else None)
        else:
            method = texts.for_plan(task)
        return Guidance(
            brief=(read_text(root, prompt) or "") if prompt else "",
            method=method + (journal.quoted_tail(read_text(root, progress) or "", progress) if progress else ""),
            stuck=texts.stuck(progress or task),
        )

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        task = lane.paths.task
        for other in places.task_names(place):
            if other != task:
                yield f"{other} is a Ralph task too, but the lane works on {task} alone"
        reading = Reading(place.root, place.cache)
        if places.is_json(task):
            if (stories := reading.load(task, prd.parse_prd)) and stories.branch:
                branch = one_line(stories.branch, 80)
                yield f"{task} names the branch `{branch}`; loop-tui does not switch to it; check it out yourself"
        elif (plan := reading.load(task, parse_plan)) and not (plan.items or plan.status):
            yield f"{task} has neither a checklist nor a status line, so nothing in it can say that the work is done"

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return harness.runs_a_loop(place.root, process)

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        code = next(harness.scripts_in(place.root, places.FOLDERS), "")
        return script.habits_in(code) if code else None

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        reading, task = Reading(place.root, place.cache), lane.paths.task
        progress = places.progress_for(place.root, task)
        if progress and (runs := reading.load(progress, journal.runs_in)):
            return runs
        plan = None if places.is_json(task) else reading.load(task, parse_plan)
        return list(journal.as_runs(plan.log.entries, task)) if plan else []

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return the stories and their criteria as one term, so that dropping one is not a way to finish."""
        try:
            return {"user stories": prd.terms_of(prd.parse_prd(task, places.PRD))}
        except FileError:
            return {"user stories": ""}

    def without_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        reopen = prd.without_claim if _holds_stories(task) else checklist.without_claim
        with suppress(FileError):
            return edited(task, lambda text: reopen(text, _TASK, None if earlier is None else decode(earlier)))
        return task if earlier is None else self.without_claim(task, None)

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        reopen = prd.without_ticks if _holds_stories(task) else checklist.without_ticks
        with suppress(FileError):
            return edited(task, lambda text: reopen(text, _TASK, decode(earlier)))
        return task

    def at_end(self, desk: Desk, turn: Turn) -> None:
        """Restore a task file or progress file that the agent removed, and add a progress entry if it wrote none."""
        task = desk.paths.task
        if task in turn.earlier and not (desk.root / task).exists():
            desk.put(task, turn.earlier[task])
        for progress in () if turn.verifying else desk.paths.reviewer_writes:
            earlier, now = turn.earlier.get(progress, b""), read_bytes(desk.root, progress)
            if not now:
                desk.put(progress, earlier)
            if not now or now == earlier:
                story = turn.task.next_step.partition(": ")[0] or f"run {turn.number}"
                _add_entry(
                    desk, progress, f"{journal.dated(turn.now)} - {one_line(story, 80)}", journal.account_of(turn)
                )

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        notes = places.progress_for(desk.root, desk.paths.task) or desk.paths.task
        _add_entry(desk, notes, f"{journal.dated(at)} - {journal.ANSWER}", journal.exchange(question, answer))

    def lift_block(self, desk: Desk, block: Block) -> None:
        if block.path == desk.paths.task:
            desk.edit(block.path, lambda text: with_value(text, block.path, checklist.UNDER_WAY))
        else:
            super().lift_block(desk, block)

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        if not places.is_json(paths.task):
            return {paths.task: texts.new_plan(goal)}
        progress = places.progress_for(root, paths.task)
        return {paths.task: texts.new_prd(root.name, goal, checks), progress: texts.NEW_PROGRESS}


def _holds_stories(task: bytes) -> bool:
    try:
        prd.parse_prd(decode(task), places.PRD)
    except FileError:
        return False
    return True


def _add_entry(desk: Desk, name: str, title: str, bullets: list[str]) -> None:
    desk.edit(name, lambda text: lines.appended(text or texts.NEW_PROGRESS, [f"## {title}", *bullets, "---"]))
