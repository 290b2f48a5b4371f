"""The summary of a period, such as last night, that the opening screen and `brief` both show.

`brief --json` prints these Structs as they are, so their field names are public.
"""

from msgspec import Struct

from lanes.budget import Envelope
from lanes.night import RunRow
from lanes.text import counted, listed, money
from lanes.times import span


class Standing(Struct, frozen=True):
    """One lane's line in the summary: its state, a description, and when that state began."""

    lane: str
    state: str
    text: str
    since: float | None


class Leftover(Struct, frozen=True):
    """Something left behind that may need tidying, such as an orphan process, a stale lock or unlanded work."""

    kind: str
    lane: str
    text: str


class Morning(Struct, frozen=True, kw_only=True):
    """The lanes' states and the totals of runs and spending since `since`."""

    since: float
    needs_you: tuple[Standing, ...]
    moving: tuple[Standing, ...]
    done: tuple[Standing, ...]  # verified as done during the period
    claimed: tuple[Standing, ...]  # claimed done, but not verified
    runs: int
    landed: tuple[RunRow, ...]
    held: int
    red: int
    false_claims: int
    unverified: int  # runs made by an external runner
    usd: float | None  # None when no run's cost is known
    partial: bool
    estimated: bool
    envelope: Envelope | None
    limited_seconds: float
    leftovers: tuple[Leftover, ...]


def results(morning: Morning) -> list[tuple[str, str]]:
    """Return the runs' results as (text, colour role) pairs, leaving out those with nothing to report."""
    parts = [
        (f"{len(morning.landed)} landed", "good" if morning.landed else "muted", morning.runs or morning.landed),
        (f"{counted(len(morning.done), 'lane')} done", "good", morning.done),
        (f"{len(morning.claimed)} only claimed done", "warn", morning.claimed),
        (counted(morning.false_claims, "false claim"), "bad", morning.false_claims),
        (f"{morning.held} held", "warn", morning.held),
        (f"{morning.red} red", "bad", morning.red),
        (f"{morning.unverified} unverified", "muted", morning.unverified),
    ]
    return [(text, role) for text, role, shown in parts if shown]


def spent_text(morning: Morning) -> str:
    if morning.usd is None:
        return "cost unknown"
    mark = "~" if morning.estimated else ""
    return f"{mark}{money(morning.usd, partial=morning.partial)} spent"


def limited_text(morning: Morning) -> str:
    """Return the time lost to usage limits, or "" if it is under a second."""
    return f"{span(morning.limited_seconds)} lost to limits" if morning.limited_seconds >= 1 else ""


def leftovers_text(morning: Morning) -> list[str]:
    """Return one line for each kind of leftover, naming the lanes that have it."""
    kinds: dict[str, list[str]] = {}
    for each in morning.leftovers:
        kinds.setdefault(each.kind, []).append(each.lane)
    return [f"{kind}: {listed(list(dict.fromkeys(lanes)), 2)}" for kind, lanes in kinds.items()]
