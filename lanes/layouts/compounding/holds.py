"""Reads the files that keep a lane from running: PAUSED, the session lock, a claim on the lane and the schedule."""

import re
from pathlib import Path

from msgspec import Struct, structs

from lanes.errors import FileError
from lanes.files import FileCache, modified
from lanes.json_file import parse_json
from lanes.layouts.compounding.lines import SEPARATOR, bare
from lanes.layouts.minutes import minute
from lanes.layouts.reading import optional
from lanes.model import Notice, SessionLock, Term
from lanes.text import first_line, one_line
from lanes.times import parse_moment

SCHEDULE = ".ai/schedule.json"
CLAIM = "claim"


class _Slot(Struct, rename="camel"):
    not_before: str | None = None
    sleeping: bool | None = None
    paused: bool | None = None
    reason: str | None = None


class _Schedule(Struct):
    lanes: dict[str, _Slot | None] = {}


def parse_lock(text: str, name: str) -> SessionLock | None:
    at = parse_moment(first_line(text))
    return None if at is None else SessionLock(first_line(text), at)


def dated_pause(pause: Notice) -> tuple[Notice, str]:
    """Return the pause dated with the time in its text, and a description of who paused, since when and why."""
    who, at, why = _signed(pause.text, "paused")
    if at is None:
        return pause, first_line(pause.text)
    account = f"{f'by {who} ' if who else ''}since {minute(at)}{f': {why}' if why else ''}"
    return structs.replace(pause, since=at), account


def claim_on(root: Path, cache: FileCache, name: str, now: float) -> Term | None:
    """Return the claim in the file `name`, or None if there is none or it has expired."""
    claim = optional(root, cache, name, parse_claim)
    return structs.replace(claim, since=modified(root / name)) if claim and claim.until > now else None


def parse_claim(text: str, name: str) -> Term | None:
    """Parse `<name> · expires <time>`. Return None for any other text."""
    who, until, _ = _signed(text, "expires")
    return Term(name, f"claimed by {who} until {minute(until)}", until=until) if who and until is not None else None


def _signed(text: str, verb: str) -> tuple[str, float | None, str]:
    """Split `who · verb time · remark` into who, the time and the remark. The time is None if it does not match."""
    pattern = rf"(?:(.*?){SEPARATOR})?[*_]*{verb}[*_:]* (?:at |since )?(.+?)(?:{SEPARATOR}(.*))?"
    found = re.fullmatch(pattern, first_line(text), re.IGNORECASE)
    return (bare(found[1] or ""), parse_moment(found[2]), found[3] or "") if found else ("", None, "")


def scheduled(root: Path, cache: FileCache, lane: str) -> tuple[Notice | None, Term | None]:
    """Return the lane's pause and its not-before time from schedule.json. Either may be None."""
    slot = (optional(root, cache, SCHEDULE, parse_schedule) or {}).get(lane)
    if slot is None:
        return None, None
    reason, since = one_line(slot.reason or ""), modified(root / SCHEDULE)
    state = "paused" if slot.paused else "sleeping" if slot.sleeping else ""
    until = parse_moment(slot.not_before or "")
    return (
        Notice(SCHEDULE, f"{state}: {reason}" if reason else state, since) if state else None,
        None if until is None else Term(SCHEDULE, reason, since, until=until),
    )


def parse_schedule(text: str, name: str) -> dict[str, _Slot]:
    return {lane.lower(): slot for lane, slot in parse_json(text, name, _Schedule).lanes.items() if slot}


def schedule_fault(root: Path, cache: FileCache, lane: str) -> str:
    """Return what is wrong with the lane's entry in schedule.json, or an empty string if nothing is."""
    try:
        slot = (cache.read(root, SCHEDULE, parse_schedule) or {}).get(lane)
    except FileError as error:
        return f"{error}; every lane counts as due"
    if slot and slot.not_before and parse_moment(slot.not_before) is None:
        return f"{SCHEDULE}: `{one_line(slot.not_before, 40)}` is no clear time for `notBefore`; the lane counts as due"
    return ""
