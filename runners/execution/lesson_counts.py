"""Selects lessons for a prompt, and counts how often each fired and helped.

The counts go into the record before they reach the lesson files, so they never cause a merge conflict.
"""

import mmap
import re
from collections.abc import Sequence
from pathlib import Path

from lanes.model.lesson_triggers import LessonTrigger
from lanes.record.facts import REPOSITORY, LessonCounts, LessonCountsChanged, LessonsFired
from lanes.record.histories.repo import add_lesson_counts
from lanes.record.run import Run
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.hooks.config import HookLog
from runners.process.logfile import file_size
from runners.process.run_files import STDERR, STDOUT

MAX_PROMPT_LESSONS = 8


def lessons_for_prompt(triggers: Sequence[LessonTrigger], fix_first: str, work: str) -> list[LessonTrigger]:
    """Return the lessons to put in a prompt: first those that match `fix_first`, then those that match `work`."""
    for_failure = [trigger for trigger in triggers if trigger.matches_error(fix_first)]
    for_work = [
        trigger
        for trigger in triggers
        if trigger not in for_failure and (trigger.matches_error(work) or trigger.matches_text(work))
    ]
    return [*for_failure, *for_work][:MAX_PROMPT_LESSONS]


def record_fired_lessons(recorder: Recorder, run: str, triggers: Sequence[LessonTrigger], hook_log: HookLog) -> None:
    """Record which lessons fired in a run, and for which of them the error did not occur again."""
    context = recorder.context
    fired = {row["id"] for row in hook_log.rows("fired")}
    if not fired:
        return
    recurred = {row["id"] for row in hook_log.rows("recurred")}
    if not hook_log.is_marked("start"):  # no hook ran, so search the run's output instead
        logs = [context.repo.run_dir(run) / name for name in (STDOUT, STDERR)]
        recurred = {
            trigger.id
            for trigger in triggers
            if trigger.id in fired and any(_log_contains(log, trigger.errors) for log in logs)
        }
    heeded = [trigger.id for trigger in triggers if trigger.errors and trigger.id in fired - recurred]
    recorder.add(LessonsFired(run, tuple(sorted(fired)), tuple(heeded), hook_log.fired_lessons()))
    context.record.add(REPOSITORY, LessonCountsChanged(dict.fromkeys(fired, (1, 0))))


def helped_counts(run: Run | None) -> LessonCounts:
    """Return what the run adds to the lessons' "helped" counts if it lands."""
    return dict.fromkeys(run.lessons_fired.heeded, (0, 1)) if run and run.lessons_fired else {}


def record_lesson_counts(context: WorkerContext, landed: Sequence[str], *, written: LessonCounts) -> None:
    """Update the pending lesson counts: add those of the `landed` runs, and subtract those `written` to files."""
    amounts = {lesson: (-fired, -helped) for lesson, (fired, helped) in written.items()}
    for run in landed:
        amounts = add_lesson_counts(amounts, helped_counts(context.record.run(run)))
    if amounts:
        context.record.add(REPOSITORY, LessonCountsChanged(amounts))


def _log_contains(log: Path, texts: Sequence[str]) -> bool:
    """Return whether a log contains any of `texts`, ignoring case and differences in white space.

    This matches errors as `LessonTrigger` does, but in a file that may be huge and may be JSON-escaped.
    """
    patterns = (r"(?:\s|\\[nt])+".join(map(re.escape, text.split())).replace('"', r'\\?"') for text in texts)
    pattern = "|".join(filter(None, patterns)).encode()
    if not (pattern and file_size(log)):
        return False
    with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return re.search(pattern, data, re.IGNORECASE) is not None
