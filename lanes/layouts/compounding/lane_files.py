"""Reads all of a compounding lane's files into a LaneFiles."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from lanes.errors import FileError
from lanes.files import FileCache, read_text
from lanes.layouts.compounding import holds, rounds, task_file
from lanes.layouts.compounding.messages import OUTBOX, Message, Post
from lanes.layouts.compounding.roster import (
    CONTROL_ROOM,
    PAUSE,
    STEER,
    beside,
    crons_in,
    is_named,
    lane_folders,
    name_of,
)
from lanes.layouts.compounding.run_logs import RUNS
from lanes.layouts.compounding.steering import Steer, parse_steering
from lanes.layouts.minutes import minute
from lanes.layouts.reading import Reading, optional
from lanes.model import LaneFiles, LanePaths, Task
from lanes.text import one_line

CONTROL_TASK = Task(
    title="Control room",
    goal="Look across the lanes, and tell each what it must know to get on.",
)
_MOST_SHOWN = 20


def read_lane(root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
    reading, now = Reading(root, cache), time.time()
    block = reading.block(*paths.blocked)
    task = CONTROL_TASK if paths.task == CONTROL_ROOM else reading.load(paths.task, task_file.parse_task)
    claim = reading.notice(*paths.done)
    pause, not_before = holds.scheduled(root, cache, name_of(paths))
    paused = pause.text if pause else ""
    if for_all := reading.notice(PAUSE):
        pause, paused = holds.dated_pause(for_all)
    taken = holds.claim_on(root, cache, beside(paths, holds.CLAIM), now)
    if task:
        number = 1 if task is CONTROL_TASK else rounds.number_of(root, paths)
        steps = claim and optional(root, cache, claim.path, rounds.follow_ups)
        waits = not_before and not_before.until > now and f"{minute(not_before.until)} {not_before.text}".strip()
        cron = one_line(cache.once(("crons", root), lambda: crons_in(root, cache)).get(name_of(paths), ""), 60)
        details = {
            "Round": number > 1 and str(number),
            "Paused": paused,
            "Claim": taken and taken.text,
            "Not before": waits,
            "Cron": cron,
            "Steering": _rows(f"{each.title}: {each.text}" for each in steering(root, paths, cache) if each.in_force),
            "Messages": _rows(map(str, reversed(unanswered(root, paths, cache)))),
            "Unanswered": task is CONTROL_TASK and _rows(unanswered_by_lanes(root, cache)),
            "Follow-ups": _rows(steps or ()),
        }
        if shown := tuple((label, text) for label, text in details.items() if text and isinstance(text, str)):
            task = structs.replace(task, details=task.details + shown)
    return LaneFiles(
        block=block,
        task=task,
        claim=claim,
        pause=pause,
        lock=reading.load(paths.lock, holds.parse_lock),
        taken=taken,
        not_before=not_before,
        problem=reading.problem,
    )


def steering(root: Path, paths: LanePaths, cache: FileCache) -> tuple[Steer, ...]:
    """Return the entries of the lane's steer.md."""
    return optional(root, cache, beside(paths, STEER), parse_steering) or ()


def unanswered(root: Path, paths: LanePaths, cache: FileCache) -> list[Message]:
    """Return the messages that the lane has not answered, oldest first. An unnamed lane has none."""
    return Post(root, cache).unanswered(name_of(paths)) if is_named(paths) else []


def unanswered_by_lanes(root: Path, cache: FileCache) -> Iterator[str]:
    """Yield a line for each message that is addressed to a lane by name and that the lane has not answered."""
    post = Post(root, cache)
    for lane in lane_folders(root):
        yield from (f"by {lane}: {message}" for message in post.unanswered(lane) if lane in message.to)


def faults_in(root: Path, paths: LanePaths, cache: FileCache) -> Iterator[str]:
    """Yield a warning for each problem that reading the lane silently ignores."""
    if fault := holds.schedule_fault(root, cache, name_of(paths)):
        yield fault
    claim, steer = beside(paths, holds.CLAIM), beside(paths, STEER)
    outbox = CONTROL_ROOM if paths.task == CONTROL_ROOM else beside(paths, OUTBOX)
    for name in (claim, steer, outbox, beside(paths, RUNS)):
        try:
            text = read_text(root, name) or ""
            titles = {entry.title for entry in parse_steering(text, name)} if name == steer else set()
        except FileError as error:
            yield f"{error}; it is passed over"
            continue
        if name == claim and text.strip() and holds.parse_claim(text, name) is None:
            yield f"{name}:1: expected `<name> · expires <time>`; it is no claim"
        if name == steer:
            for number, line in enumerate(text.split("\n"), 1):
                if line.startswith("## ") and line[3:4].isdigit() and one_line(line.strip("# ")) not in titles:
                    yield f"{name}:{number}: expected `## <time> · <author> · next-run`, or `standing`"


def _rows(texts: Iterable[str]) -> str:
    """Join the texts one to a line, replacing any beyond the first few with a count."""
    rows = list(texts)
    more = [f"and {len(rows) - _MOST_SHOWN} more"] if len(rows) > _MOST_SHOWN else []
    return "\n".join([*map(one_line, rows[:_MOST_SHOWN]), *more])
