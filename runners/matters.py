"""Finds everything that a worker needs from the operator. The worker's state shows only the most urgent."""

from collections.abc import Iterator

from msgspec import structs

from lanes.budget import Envelope
from lanes.envelopes import lane_envelopes
from lanes.history import History, Ticket
from lanes.lane import Lane
from lanes.matters import Kind, Matter
from lanes.record import Record
from lanes.state import Status, empty_envelope, spent_text
from lanes.text import first_line
from lanes.views import Obstacle

RECOVERY = 30  # seconds. If no supervisor takes a signal about a crash by then, the operator can send another

_DECIDED_BY: dict[Kind, tuple[str, ...]] = {
    "question": (),  # an answer removes the item at once
    "candidate": ("accept", "reject"),
    "claim": ("verify", "reopen"),
    "crash": ("resume", "cancel"),
    "halt": ("resume", "cancel"),
    "checkpoint": ("resume",),
    "no_reward": ("resume",),
    "budget": ("resume",),
}


def matters_of(record: Record, lane: Lane, status: Status, obstacle: Obstacle | None, now: float) -> tuple[Matter, ...]:
    """Return the worker's inbox items, each with any pending or refused signal about it."""
    found = list(_candidates(record, lane.history))
    if status.state == "crashed":
        found.append(Matter("crash", status.reason, status.since))
    if not lane.history.is_retired:
        found += _stops(lane, status, obstacle, now)
    if status.state in ("stalled", "unreadable") or (status.needs_you and not found):
        found.append(Matter("halt", status.reason, status.since))
    return tuple(_with_signals(matter, lane.history, now) for matter in found)


def _candidates(record: Record, history: History) -> Iterator[Matter]:
    for name, candidate in history.candidates.items():
        matter = Matter("candidate", candidate.reason, history.since, run=name, commit=candidate.commit)
        if run := record.run(name):
            matter = structs.replace(matter, since=run.ended, number=run.number, examined=run.examined)
        yield matter


def _stops(lane: Lane, status: Status, obstacle: Obstacle | None, now: float) -> Iterator[Matter]:
    """Yield the items that stop the worker: a question, a done claim, a pause or a spent budget."""
    history, hold = lane.history, lane.history.hold
    if block := lane.block:
        yield Matter("question", first_line(block.question) or f"{block.path} is empty", block.since, block.text)
    if status.state == "claimed":
        report = history.disproved.failure if history.disproved and status.needs_you else ""
        yield Matter("claim", status.reason, status.since, report, examined=history.examined if report else None)
    if lane.done:
        return
    if hold and obstacle and obstacle.cause == "no_reward":
        yield Matter("no_reward", hold.reason or first_line(obstacle.report), hold.since, obstacle.report)
    elif hold and hold.cause in ("checkpoint", "last_commit"):
        yield Matter("checkpoint", hold.reason.partition(";")[0], hold.since)
    elif hold or history.open_runs or lane.files.claim or block:
        return
    elif (empty := empty_envelope(lane)) and (status.needs_you or history.shift):
        since = history.since or (history.last_run.ended if history.last_run else None)
        yield Matter("budget", spent_text(empty, now), since, scope=empty.scope)
    elif status.state == "idle" and (cap := _spent_cap(lane, now)):
        yield Matter("budget", spent_text(cap, now), history.since, scope=cap.scope)


def _spent_cap(lane: Lane, now: float) -> Envelope | None:
    """Return the cap of the lane's last start, if it is used up and there is still work to do.

    A cap does not apply to later starts, so the lane's state is only idle.
    """
    task = lane.files.task
    if task is None or task.exhausted:
        return None
    caps = lane_envelopes(lane.account, list(lane.crew), None, lane.history.orders, 1, now)
    return next((each for each in caps if each.scope == "cap" and each.used_up()), None)


def _with_signals(matter: Matter, history: History, now: float) -> Matter:
    tickets = [each for each in history.tickets if _is_about(each, matter, history)]
    if pending := [each for each in tickets if each.pending and (matter.kind != "crash" or now - each.sent < RECOVERY)]:
        return structs.replace(matter, underway=pending[-1].signal.name)
    if tickets and tickets[-1].state == "refused" and tickets[-1].sent >= (matter.since or 0):
        return structs.replace(matter, refused=f"{tickets[-1].signal.name}: {tickets[-1].reason}")
    return matter


def _is_about(ticket: Ticket, matter: Matter, history: History) -> bool:
    """Return whether the signal would resolve the item.

    Candidates are stacked: an accept also covers the earlier ones, and a reject the later ones.
    """
    signal, runs = ticket.signal, list(history.candidates)
    if signal.name not in _DECIDED_BY[matter.kind]:
        return False
    if matter.kind != "candidate" or not signal.run:
        return True
    if signal.run not in runs:
        return False
    named, own = runs.index(signal.run), runs.index(matter.run)
    return own <= named if signal.name == "accept" else own >= named
