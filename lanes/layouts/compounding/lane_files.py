"""Reads all of a compounding lane's files into a LaneFiles."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import structs

from lanes.layouts.compounding import hold_files, rounds, task_file
from lanes.layouts.compounding.lane_discovery import (
    CONTROL_ROOM,
    PAUSE_FILE,
    STEER_FILE,
    in_lane_folder,
    is_named,
    lane_folders,
    name_in_files,
    read_cron_lines,
)
from lanes.layouts.compounding.messages import OUTBOX, MessageBoard, OutboxMessage
from lanes.layouts.compounding.run_logs import RUNS_FILE, invalid_rows_warning
from lanes.layouts.compounding.steering import SteeringEntry, parse_steering
from lanes.layouts.shared.file_reader import LaneFileReader, read_optional
from lanes.layouts.shared.time_format import format_minute
from lanes.model.types import LaneFiles, LanePaths, Task
from lanes.util.errors import FileError
from lanes.util.files import FileCache, read_text
from lanes.util.text import one_line

CONTROL_TASK = Task(
    title="Control room",
    goal="Look across the lanes, and tell each what it must know to get on.",
)
_MAX_ROWS_SHOWN = 20


def read_lane(root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
    file_reader, now = LaneFileReader(root, cache), time.time()
    block = file_reader.first_block(*paths.blocked)
    task = CONTROL_TASK if paths.task == CONTROL_ROOM else file_reader.load(paths.task, task_file.parse_task)
    claim = file_reader.first_marker(*paths.done)
    pause, not_before = hold_files.read_scheduled_holds(root, cache, name_in_files(paths))
    pause_text = pause.text if pause else ""
    if global_pause := file_reader.first_marker(PAUSE_FILE):
        pause, pause_text = hold_files.describe_pause(global_pause)
    taken = hold_files.read_lane_claim(root, cache, in_lane_folder(paths, hold_files.CLAIM), now)
    if task:
        number = 1 if task is CONTROL_TASK else rounds.round_number(root, paths)
        steps = claim and read_optional(root, cache, claim.path, rounds.parse_follow_ups)
        not_before_text = (
            not_before and not_before.until > now and f"{format_minute(not_before.until)} {not_before.text}".strip()
        )
        cron = one_line(
            cache.once_per_pass(("crons", root), lambda: read_cron_lines(root, cache)).get(name_in_files(paths), ""), 60
        )
        details = {
            "Round": number > 1 and str(number),
            "Paused": pause_text,
            "Claim": taken and taken.text,
            "Not before": not_before_text,
            "Cron": cron,
            "Steering": _format_rows(
                f"{each.title}: {each.text}" for each in read_steering(root, paths, cache) if each.is_active
            ),
            "Messages": _format_rows(map(str, reversed(unanswered_messages(root, paths, cache)))),
            "Unanswered": task is CONTROL_TASK and _format_rows(unanswered_in_all_lanes(root, cache)),
            "Follow-ups": _format_rows(steps or ()),
        }
        if shown := tuple((label, text) for label, text in details.items() if text and isinstance(text, str)):
            task = structs.replace(task, details=task.details + shown)
    return LaneFiles(
        block=block,
        task=task,
        claim=claim,
        pause=pause,
        lock=file_reader.load(paths.lock, hold_files.parse_lock),
        taken_marker=taken,
        not_before=not_before,
        problem=file_reader.problem,
    )


def read_steering(root: Path, paths: LanePaths, cache: FileCache) -> tuple[SteeringEntry, ...]:
    """Return the entries of the lane's steer.md."""
    return read_optional(root, cache, in_lane_folder(paths, STEER_FILE), parse_steering) or ()


def unanswered_messages(root: Path, paths: LanePaths, cache: FileCache) -> list[OutboxMessage]:
    """Return the messages that the lane has not answered, oldest first. An unnamed lane has none."""
    return MessageBoard(root, cache).unanswered(name_in_files(paths)) if is_named(paths) else []


def unanswered_in_all_lanes(root: Path, cache: FileCache) -> Iterator[str]:
    """Yield a line for each message that is addressed to a lane by name and that the lane has not answered."""
    board = MessageBoard(root, cache)
    for lane in lane_folders(root):
        yield from (f"by {lane}: {message}" for message in board.unanswered(lane) if lane in message.recipients)


def doctor_warnings(root: Path, paths: LanePaths, cache: FileCache) -> Iterator[str]:
    """Yield a warning for each problem that reading the lane silently ignores."""
    if warning := hold_files.schedule_warning(root, cache, name_in_files(paths)):
        yield warning
    claim, steer = in_lane_folder(paths, hold_files.CLAIM), in_lane_folder(paths, STEER_FILE)
    outbox = CONTROL_ROOM if paths.task == CONTROL_ROOM else in_lane_folder(paths, OUTBOX)
    runs = in_lane_folder(paths, RUNS_FILE)
    for name in (claim, steer, outbox, runs):
        try:
            text = read_text(root, name) or ""
            titles = {entry.title for entry in parse_steering(text, name)} if name == steer else set()
        except FileError as error:
            yield f"{error}; it is passed over"
            continue
        if name == claim and text.strip() and hold_files.parse_lane_claim(text, name) is None:
            yield f"{name}:1: expected `<name> · expires <time>`; it is no claim"
        if name == runs and (warning := invalid_rows_warning(text, name)):
            yield warning
        if name == steer:
            for number, line in enumerate(text.split("\n"), 1):
                if line.startswith("## ") and line[3:4].isdigit() and one_line(line.strip("# ")) not in titles:
                    yield f"{name}:{number}: expected `## <time> · <author> · next-run`, or `standing`"


def _format_rows(texts: Iterable[str]) -> str:
    """Join the texts one to a line, replacing any beyond the first few with a count."""
    rows = list(texts)
    more = [f"and {len(rows) - _MAX_ROWS_SHOWN} more"] if len(rows) > _MAX_ROWS_SHOWN else []
    return "\n".join([*map(one_line, rows[:_MAX_ROWS_SHOWN]), *more])
