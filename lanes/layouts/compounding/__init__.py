"""The compounding layout: a task file for each lane under `.ai/`, with stop files, messages and shared knowledge."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from lanes.cron import Cron
from lanes.division import Share
from lanes.files import FileCache, decode, edited, read_text, signature
from lanes.knowledge import FOLDER, INDEX, LOG
from lanes.layouts.base import Guidance, Habits, Layout, Place, Roster
from lanes.layouts.compounding import (
    children,
    harness,
    lane_files,
    messages,
    roster,
    rounds,
    run_logs,
    steering,
    task_file,
    texts,
)
from lanes.layouts.compounding.messages import Post
from lanes.layouts.compounding.roster import CONTROL_ROOM, STEER, beside, is_named, name_of
from lanes.layouts.desk import Desk, Turn
from lanes.layouts.reading import optional
from lanes.model import Count, LaneFiles, LanePaths, LaneSpec, Notice, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.settings import Policy
from lanes.text import counted

HOUSE_RULES = (".ai/loop-prompt.md", harness.ROUTINE_PROMPT)  # the first one that exists is used


class Compounding(Layout):
    """The adapter for the compounding loop's files. This is the default layout."""

    name = roster.LAYOUT
    ignored = (".ai/**/session.lock",)
    watched = (".ai",)
    common = (INDEX, f"{FOLDER}/**", LOG)
    launch_line = harness.LAUNCH_LINE

    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        return roster.roster_of(place, configured, known)

    def paths(self, place: Place, lane: str) -> LanePaths:
        return roster.paths_of(lane)

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        return lane_files.read_lane(root, paths, cache)

    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        root, cache, paths = place.root, place.cache, lane.paths
        mail = [
            steering.mail_of(lane_files.steering(root, paths, cache), beside(paths, STEER)),
            messages.mail_of(lane_files.unanswered(root, paths, cache)),
        ]
        if lane.oversees:
            house_rules, method = "", texts.control_method(paths)
            if waiting := list(lane_files.unanswered_by_lanes(root, cache))[-messages.MOST_IN_A_PROMPT :]:
                mail.append("\n- ".join(["These messages to other lanes are unanswered:", *waiting]))
        else:
            house_rules = next((text for name in HOUSE_RULES if (text := read_text(root, name)) is not None), "")
            method = texts.method(root, paths, beside(paths, messages.OUTBOX) if is_named(paths) else "")
        return Guidance(
            brief=read_text(root, roster.BRIEF) or "",
            house_rules=house_rules.replace("{{lane}}", lane.name).replace("{{name}}", root.name),
            method=method,
            mail="\n\n".join(filter(None, mail)),
            stuck=texts.in_force(root, "stuck"),
            reviewer=texts.in_force(root, "reviewer"),
        )

    def cron_of(self, place: Place, lane: LaneSpec) -> Cron | None:
        return roster.cron_of(place, roster.name_of(lane.paths))

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        return lane_files.faults_in(place.root, lane.paths, place.cache)

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return harness.runs_lane(place.root, lane, process)

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        return harness.habits_of(place, lane)

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        root, cache = place.root, place.cache
        rows = optional(root, cache, beside(lane.paths, run_logs.RUNS), run_logs.parse_runs) or ()
        log = root / run_logs.CRON_LOG
        printed = cache.derive(log, signature(log), lambda: run_logs.cron_runs(root))
        if printed and is_named(lane.paths):
            lanes = roster.lane_folders(root) or [lane.name]
            printed = [run for run in printed if run_logs.lane_in(run.output, lanes) == lane.name]
        return sorted([*rows, *printed], key=lambda run: run.started)

    def lane_of_commit(self, place: Place, subject: str) -> str | None:
        found = re.match(r"([a-z][a-z0-9-]{0,30}):\s", subject.lower())
        return found[1] if found else None

    def count_in(self, task: bytes) -> Count | None:
        return task_file.count_in(decode(task))

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        return () if self.count_in(task) is None else task_file.parse_task(decode(task), "").commands

    def contract_terms(self, task: str) -> dict[str, str]:
        return task_file.contract_terms(task)

    def with_count(self, task: bytes, count: Count) -> bytes:
        return edited(task, lambda text: task_file.with_count(text, count))

    def at_start(self, desk: Desk, turn: Turn) -> None:
        if is_named(desk.paths):
            Post(desk.local.root, FileCache()).begin_run(name_of(desk.paths))

    def at_end(self, desk: Desk, turn: Turn) -> None:
        """If the run committed, acknowledge its messages and steering entries and add its row to runs.jsonl."""
        if turn.verifying or not turn.commits:
            return
        paths, cache = desk.paths, FileCache()
        # A run that failed or was cut short may not have handled its messages, so the next run gets them again.
        if turn.outcome == "success":
            if is_named(paths):
                Post(desk.local.root, cache).mark_answered(name_of(paths), turn.mail)
            if lane_files.steering(desk.root, paths, cache):
                made = counted(len(turn.commits), "commit")
                line = f"→ done in run {turn.number} (says loop-tui: the run had this and made {made}; not confirmed)"
                desk.edit(beside(paths, STEER), lambda text: steering.with_acknowledgement(text, turn.mail, line))
        runs = beside(paths, run_logs.RUNS)
        if keeper := run_logs.keeper_of(desk, runs):
            task = optional(desk.root, cache, paths.task, task_file.parse_task)
            keeper.edit(runs, lambda text: run_logs.with_row(text, name_of(paths), turn, task))

    def tidy(self, desk: Desk) -> None:
        if is_named(desk.paths):
            Post(desk.local.root, FileCache()).end_run(name_of(desk.paths), time.time())

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        if _has_task(desk):
            desk.edit(desk.paths.task, lambda text: task_file.with_answer(text, question, answer, at))

    def note_guesses(self, desk: Desk, guesses: Collection[str]) -> None:
        if _has_task(desk):
            desk.edit(desk.paths.task, lambda text: task_file.with_guesses(text, guesses))

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        return texts.log_line(at, "" if lane in (roster.SOLE_LANE, self.name) else lane, title, runs)

    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        return {paths.task: texts.task(goal, checks, root)}

    def follow_ups(self, claim: Notice) -> tuple[str, ...]:
        """Return the follow-up work that a finished task's DONE.md lists."""
        return rounds.follow_ups(claim.text, claim.path)

    def archive_of(self, root: Path, paths: LanePaths, claim: Notice | None) -> dict[str, str]:
        """Map the task file and its DONE.md to the paths at which they are to be archived."""
        return rounds.archive_of(root, paths, claim)

    def next_round(
        self, root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]
    ) -> dict[str, str]:
        """Return the next round's task file, by path, with `steps` as its plan."""
        return {paths.task: rounds.next_task(root, paths, goal, checks, steps)}

    def child_files(
        self, parent: LaneSpec, task: Task, shares: Sequence[Share], read: Callable[[str], bytes | None]
    ) -> dict[str, bytes]:
        return children.files_of(parent, task, shares, read)

    def common_files(self) -> dict[str, str]:
        return {INDEX: texts.INDEX, LOG: texts.LOG}

    def method_files(self) -> dict[str, str]:
        return {path: texts.packaged(name) for name, path in texts.METHOD_FILES.items()}

    def agent_commands(self) -> dict[str, str]:
        return {f".claude/commands/{name}.md": texts.packaged(f"commands/{name}") for name in texts.COMMANDS}

    def card(self) -> str:
        return texts.packaged("card")


def _has_task(desk: Desk) -> bool:
    return desk.paths.task != CONTROL_ROOM and desk.read(desk.paths.task) is not None
