"""The night in a few figures: what the first frame and `brief` both tell."""

from msgspec import Struct

from lanes.budget import Envelope
from lanes.night import RunRow
from lanes.text import counted, listed, money
from lanes.times import span


class Standing(Struct, frozen=True):
    lane: str
    state: str
    text: str
    since: float | None


class Leftover(Struct, frozen=True):
    kind: str
    lane: str
    text: str


class Morning(Struct, frozen=True, kw_only=True):
    since: float
    needs_you: tuple[Standing, ...]
    moving: tuple[Standing, ...]
    done: tuple[Standing, ...]  # verified, in this time
    claimed: tuple[Standing, ...]  # says done, and is not verified
    runs: int
    landed: tuple[RunRow, ...]
    held: int
    red: int
    false_claims: int
    unverified: int  # runs of another harness
    usd: float | None  # None when no run's cost is known
    partial: bool
    estimated: bool
    envelope: Envelope | None
    limited_seconds: float
    leftovers: tuple[Leftover, ...]


def results(morning: Morning) -> list[tuple[str, str]]:
    """What came of the runs, each with its role of colour."""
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
    return f"{'~' * morning.estimated}{money(morning.usd, partial=morning.partial)} spent"


def limited_text(morning: Morning) -> str:
    return f"{span(morning.limited_seconds)} lost to limits" if morning.limited_seconds >= 1 else ""


def leftovers_text(morning: Morning) -> list[str]:
    kinds: dict[str, list[str]] = {}
    for each in morning.leftovers:
        kinds.setdefault(each.kind, []).append(each.lane)
    return [f"{kind}: {listed(list(dict.fromkeys(lanes)), 2)}" for kind, lanes in kinds.items()]
