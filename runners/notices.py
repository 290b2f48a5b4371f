"""Finds the events that the operator should be notified of, and adds each to the record once."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lanes.facts import REPOSITORY, Noticed
from lanes.lane import Lane, claim_digest
from lanes.record import Record
from lanes.state import Status, request_of, spent_text, status_of
from lanes.text import one_line, plain

LONGEST_TEXT = 4000


class Occasion(NamedTuple):
    """An event for the `notify` command."""

    event: Literal["needs_you", "done", "budget", "test"]
    cause: str
    lane: str  # empty for the repository
    text: str
    identity: object = None  # distinguishes events with one cause; stable across workers and restarts
    run: str = ""
    guess: str = ""

    @property
    def key(self) -> str:
        """The digest by which a repeat of the event is recognised."""
        return hashlib.sha256(ascii((self.lane, self.cause, self.identity)).encode()).hexdigest()[:24]

    def as_json(self, root: Path, now: float) -> dict[str, Any]:
        """Return the JSON object that the `notify` command receives."""
        happening = {"needs_you": "needs you", "done": "is done", "budget": "is out of budget", "test": "says hello"}
        return {
            "id": self.key,
            "event": self.event,
            "cause": self.cause,
            "title": one_line(f"{'/'.join(filter(None, (root.name, self.lane)))} {happening[self.event]}"),
            "text": plain(self.text)[:LONGEST_TEXT],
            "guess": plain(self.guess)[:LONGEST_TEXT] or None,
            "repository": str(root),
            "lane": self.lane or None,
            "run": self.run or None,
            "host": os.uname().nodename,
            "at": datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds"),
        }


class Notices:
    """Adds events to the record for the notifier to send, skipping those that are already there."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._known: set[str] = set()
        self._read_to = ""

    def take(self, lanes: Iterable[Lane]) -> None:
        record, now = self.record, self.record.now()
        found = {each.key: each for lane in lanes for each in occasions_of(lane, now)}
        if found.keys() <= self._known:
            return
        with record.transaction():
            for entry in record.entries_of(Noticed, after=self._read_to):
                assert isinstance(entry.fact, Noticed)
                self._known.add(entry.fact.key)
                self._read_to = entry.id
            for key, occasion in found.items():
                if key not in self._known:
                    record.add(REPOSITORY, Noticed(key, occasion.as_json(record.repo.root, now)))


def occasions_of(lane: Lane, now: float) -> Iterator[Occasion]:
    """Yield every event that applies to the worker now, however old it is."""
    shift = lane.history.shift
    if lane.history.host and not lane.crashed:
        return  # the machine that ran it sends the notifications
    for run, candidate in lane.history.candidates.items():
        if not candidate.cleared:
            yield Occasion("needs_you", "candidate", lane.spec.lane, candidate.reason, run, run)
    # A run is charged before its work is checked, and that work may finish the task.
    may_lack_nothing = lane.done or any(each.open_runs for each in lane.crew)
    for envelope in lane.envelopes:
        if (name := envelope.used_up()) and (envelope.scope == "repository" or not may_lack_nothing):
            whose = "" if envelope.scope == "repository" else lane.spec.lane
            orders = shift.orders.spent_before if shift and envelope.scope == "cap" else None
            identity = envelope.scope, name, envelope.budget[name], envelope.refills, orders
            yield Occasion("budget", envelope.scope, whose, spent_text(envelope, now), identity)
    status = status_of(lane, now)
    if (status.needs_you or status.state == "done") and (occasion := _of_state(lane, status)):
        yield occasion


def _of_state(lane: Lane, status: Status) -> Occasion | None:
    """Return the event for the worker's state, or None if a candidate or budget event covers it."""
    name, history, hold = lane.spec.lane, lane.history, lane.history.hold
    text = status.reason.removeprefix(f"{request_of(lane)} · ")
    runs = sum(each.runs for each in lane.crew)  # constant while no worker of the lane runs
    run = next(iter(history.open_runs), "")
    match status.state:
        case "crashed" if history.shift:
            return Occasion("needs_you", "crashed", name, text, history.shift.id, run)
        case "stalled":
            return Occasion("needs_you", "stalled", name, text, (run, status.since), run)
        case "done" if lane.files.claim:
            return Occasion("done", "verified", name, text, (claim_digest(lane.files.claim), runs))
        case "blocked" if lane.budget_spent and (
            lane.block is None or (history.blocked and history.blocked.for_budget)
        ):
            return Occasion("budget", "runs", name, "its run budget is spent", runs)
        case "blocked" if block := lane.block:
            return Occasion(
                "needs_you", "question", name, block.question or text, (block.text, runs), guess=block.guess
            )
        case "unreadable":
            return Occasion("needs_you", "unreadable", name, text, (text, runs))
    if hold and (cause := hold.cause):
        first = min(each.hold.since for each in lane.crew if each.hold and each.hold.cause == cause)
        return Occasion("needs_you", cause, name, hold.reason, first)
    is_spent = status.state == "paused" and any(each.used_up() for each in lane.envelopes)
    if is_spent or (history.candidates and status.state != "waiting"):
        return None
    # Ignore numbers, such as the free space, which change while the problem stays the same.
    return Occasion("needs_you", status.state, name, text, (re.sub(r"[\d.]+", "", text), history.runs))
