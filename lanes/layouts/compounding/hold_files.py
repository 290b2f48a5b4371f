"""Reads the files that keep a lane from running: PAUSED, the session lock, a claim on the lane and the schedule."""

import re
from pathlib import Path

from msgspec import Struct, structs

from lanes.formats.json_file import parse_json
from lanes.layouts.compounding.text_parsing import SEPARATOR, strip_markup
from lanes.layouts.shared.file_reader import read_optional
from lanes.layouts.shared.time_format import format_minute
from lanes.model.types import MarkerFile, SessionLock, TimedMarker
from lanes.util.errors import FileError
from lanes.util.files import FileCache, modified_time
from lanes.util.text import first_line, one_line
from lanes.util.times import parse_timestamp

SCHEDULE = ".ai/schedule.json"
CLAIM = "claim"


class _ScheduleEntry(Struct, rename="camel"):
    not_before: str | None = None
    sleeping: bool | None = None
    paused: bool | None = None
    reason: str | None = None


class _Schedule(Struct):
    lanes: dict[str, _ScheduleEntry | None] = {}


def parse_lock(text: str, name: str) -> SessionLock | None:
    at = parse_timestamp(first_line(text))
    return None if at is None else SessionLock(first_line(text), at)


def describe_pause(pause: MarkerFile) -> tuple[MarkerFile, str]:
    """Return the pause dated with the time in its text, and a description of who paused, since when and why."""
    who, at, why = _parse_signed_line(pause.text, "paused")
    if at is None:
        return pause, first_line(pause.text)
    description = f"{f'by {who} ' if who else ''}since {format_minute(at)}{f': {why}' if why else ''}"
    return structs.replace(pause, since=at), description


def read_lane_claim(root: Path, cache: FileCache, name: str, now: float) -> TimedMarker | None:
    """Return the claim in the file `name`, or None if there is none or it has expired."""
    claim = read_optional(root, cache, name, parse_lane_claim)
    return structs.replace(claim, since=modified_time(root / name)) if claim and claim.until > now else None


def parse_lane_claim(text: str, name: str) -> TimedMarker | None:
    """Parse `<name> · expires <time>`. Return None for any other text."""
    who, until, _ = _parse_signed_line(text, "expires")
    return (
        TimedMarker(name, f"claimed by {who} until {format_minute(until)}", until=until)
        if who and until is not None
        else None
    )


def _parse_signed_line(text: str, verb: str) -> tuple[str, float | None, str]:
    """Split `who · verb time · remark` into who, the time and the remark. The time is None if it does not match."""
    pattern = rf"(?:(.*?){SEPARATOR})?[*_]*{verb}[*_:]* (?:at |since )?(.+?)(?:{SEPARATOR}(.*))?"
    found = re.fullmatch(pattern, first_line(text), re.IGNORECASE)
    return (strip_markup(found[1] or ""), parse_timestamp(found[2]), found[3] or "") if found else ("", None, "")


def read_scheduled_holds(root: Path, cache: FileCache, lane: str) -> tuple[MarkerFile | None, TimedMarker | None]:
    """Return the lane's pause and its not-before time from schedule.json. Either may be None."""
    entry = (read_optional(root, cache, SCHEDULE, parse_schedule) or {}).get(lane)
    if entry is None:
        return None, None
    reason, since = one_line(entry.reason or ""), modified_time(root / SCHEDULE)
    state = "paused" if entry.paused else "sleeping" if entry.sleeping else ""
    until = parse_timestamp(entry.not_before or "")
    return (
        MarkerFile(SCHEDULE, f"{state}: {reason}" if reason else state, since) if state else None,
        None if until is None else TimedMarker(SCHEDULE, reason, since, until=until),
    )


def parse_schedule(text: str, name: str) -> dict[str, _ScheduleEntry]:
    return {lane.lower(): entry for lane, entry in parse_json(text, name, _Schedule).lanes.items() if entry}


def schedule_warning(root: Path, cache: FileCache, lane: str) -> str | None:
    """Return what is wrong with the lane's entry in schedule.json, or None if nothing is."""
    try:
        entry = (cache.read(root, SCHEDULE, parse_schedule) or {}).get(lane)
    except FileError as error:
        return f"{error}; every lane counts as due"
    if entry and entry.not_before and parse_timestamp(entry.not_before) is None:
        return (
            f"{SCHEDULE}: `{one_line(entry.not_before, 40)}` is no clear time for `notBefore`; the lane counts as due"
        )
    return None
