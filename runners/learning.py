"""Selects lessons for a prompt, and counts how often each fired and helped.

The counts go into the record before they reach the lesson files, so they never cause a merge conflict.
"""

import mmap
import re
from collections.abc import Sequence
from pathlib import Path

from lanes.cues import Cue
from lanes.facts import REPOSITORY, Fired, Tallied, Tallies
from lanes.history import added
from lanes.run import Run
from runners.activity import STDERR, STDOUT
from runners.duty import Duty
from runners.hooks.brief import Ledger
from runners.logfile import size_of

MOST_IN_A_PROMPT = 8


def lessons_for_prompt(cues: Sequence[Cue], trouble: str, work: str) -> list[Cue]:
    """Return the lessons to put in a prompt: first those that match `fix_first`, then those that match `work`."""
    for_trouble = [cue for cue in cues if cue.error_in(trouble)]
    for_work = [cue for cue in cues if cue not in for_trouble and (cue.error_in(work) or cue.concerns_text(work))]
    return [*for_trouble, *for_work][:MOST_IN_A_PROMPT]


def book_fired(duty: Duty, run: str, cues: Sequence[Cue], ledger: Ledger) -> None:
    """Record which lessons fired in a run, and for which of them the error did not occur again."""
    fired = {row["id"] for row in ledger.all("fired")}
    if not fired:
        return
    recurred = {row["id"] for row in ledger.all("recurred")}
    if not ledger.happened("start"):  # no hook ran, so search the run's output instead
        logs = [duty.repo.run_dir(run) / name for name in (STDOUT, STDERR)]
        recurred = {cue.id for cue in cues if cue.id in fired and any(_mentions(log, cue.errors) for log in logs)}
    heeded = [cue.id for cue in cues if cue.errors and cue.id in fired - recurred]
    duty.add(Fired(run, tuple(sorted(fired)), tuple(heeded), ledger.causes()))
    duty.record.add(REPOSITORY, Tallied(dict.fromkeys(fired, (1, 0))))


def helped_in(run: Run | None) -> Tallies:
    """Return what the run adds to the lessons' "helped" counts if it lands."""
    return dict.fromkeys(run.fired.heeded, (0, 1)) if run and run.fired else {}


def book_tallies(duty: Duty, landed: Sequence[str], *, written: Tallies) -> None:
    """Update the pending lesson counts: add those of the `landed` runs, and subtract those `written` to files."""
    amounts = {lesson: (-fired, -helped) for lesson, (fired, helped) in written.items()}
    for run in landed:
        amounts = added(amounts, helped_in(duty.record.run(run)))
    if amounts:
        duty.record.add(REPOSITORY, Tallied(amounts))


def _mentions(log: Path, texts: Sequence[str]) -> bool:
    """Return whether a log contains any of `texts`, ignoring case and differences in white space.

    This matches errors as `LessonTrigger` does, but in a file that may be huge and may be JSON-escaped.
    """
    spelled = (r"(?:\s|\\[nt])+".join(map(re.escape, text.split())).replace('"', r'\\?"') for text in texts)
    pattern = "|".join(filter(None, spelled)).encode()
    if not (pattern and size_of(log)):
        return False
    with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return re.search(pattern, data, re.IGNORECASE) is not None
