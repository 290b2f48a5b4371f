"""Parses the files that say which iteration is next and which is in progress. Git ignores them all."""

import json
import re
from pathlib import Path

import msgspec

from lanes.formats.json_file import parse_json
from lanes.layouts.improvement import file_names
from lanes.layouts.shared.time_format import format_minute
from lanes.model.types import Persona, TimedMarker
from lanes.util.errors import FileError
from lanes.util.files import modified_time
from lanes.util.text import one_line
from lanes.util.times import parse_timestamp

STALE_AFTER = 3600
IDLE_TEXT = "# In Progress\n\nNo active iteration.\n"


class IterationState(msgspec.Struct, frozen=True, kw_only=True):
    """The contents of `.state.json`: the iteration that is in progress."""

    iteration: int
    persona_id: str = ""
    persona_name: str = ""
    started_at: str
    status: str = "Starting"
    files_touched: tuple[str, ...] = ()

    @classmethod
    def at_start(cls, iteration: int, persona: Persona, at: float) -> "IterationState":
        """Return the state of an iteration that has just started."""
        return cls(iteration=iteration, persona_id=persona.id, persona_name=persona.name, started_at=format_minute(at))

    @property
    def started(self) -> float:
        return parse_timestamp(self.started_at) or 0

    @property
    def title(self) -> str:
        persona = one_line(self.persona_name or self.persona_id, 40)
        return f"iteration {self.iteration}" + (f" ({persona})" if persona else "")

    def as_json(self) -> str:
        return json.dumps(msgspec.to_builtins(self), indent=2, ensure_ascii=False)

    def as_markdown(self) -> str:
        return (
            f"# In Progress\n\n## Iteration {self.iteration} — {self.persona_name}\nStarted: {self.started_at}\n"
            f"Status: {self.status}\nFiles touched: {', '.join(self.files_touched) or '(none yet)'}\n"
        )


def parse_counter(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{0,9}", text.strip()):
        raise FileError(name, f"{one_line(text, 30)!r} is not the number of the next iteration", 1)
    return int(text.strip() or 0)


def parse_state(text: str, name: str) -> IterationState | None:
    """Parse `.state.json`. Return None if it is empty, and raise FileError if it is invalid."""
    if not text.strip():
        return None  # a script is in the middle of writing it
    state = parse_json(text, name, IterationState)
    if parse_timestamp(state.started_at) is None:
        cause = f"{one_line(state.started_at, 40)!r} is no date, or may mean two; write it as 2026-03-01 09:17 UTC"
        raise FileError(name, cause, text.partition('"started_at"')[0].count("\n") + 1)
    return state


def parse_marker(text: str, name: str) -> float:
    """Return the start time in the iteration marker, or 0 if it holds none."""
    return float(text) if re.fullmatch(r"[0-9]{1,11}(\.[0-9]+)?", text.strip()) else 0


def in_progress_marker(root: Path, state: IterationState | None, marker: float | None) -> TimedMarker | None:
    """Return a TimedMarker for the iteration that seems to be in progress, or None if there is none.

    It is based on the marker file or the state file, whichever is later.
    """
    markers = []
    if marker is not None and (written := modified_time(root / file_names.MARKER)):
        markers.append(_timed_marker(file_names.MARKER, "an iteration is in progress", marker or written, written, 1))
    if state and (written := modified_time(root / file_names.STATE)):
        status = f": {one_line(state.status, 80)}" if state.status.strip() else ""
        markers.append(
            _timed_marker(file_names.STATE, f"{state.title} is in progress{status}", state.started, written, 60)
        )
    if not markers:
        return None
    latest = max(markers, key=lambda candidate: candidate.until)
    # The state is written just after the marker but is dated only to the minute, so it wins within a minute.
    return markers[-1] if markers[-1].until > latest.until - 60 else latest


def _timed_marker(name: str, text: str, started: float, written: float, precision: int) -> TimedMarker:
    # The modification time refines the time in the file, and caps a time that is in the future.
    return TimedMarker(name, text, since=min(written, started + precision), until=min(written, started) + STALE_AFTER)


def describe_unfinished(state: IterationState) -> str:
    """Describe an iteration that was never closed, as a handoff for the next run."""
    files = ", ".join(state.files_touched) or "none noted"
    return (
        f"{state.title[0].upper()}{state.title[1:]}, begun at {state.started_at}, has not been closed.\n"
        f"Its last status: {state.status}\nIts files: {files}"
    )
