"""Finds the events that the operator should be notified of, and adds each to the record once."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import to_builtins

from lanes.model.worker_names import item_label, worker_label
from lanes.record.facts import REPOSITORY, NotificationQueued
from lanes.record.run import Run
from lanes.record.store import Record
from lanes.state.planning import awaiting_text, waiting_proposals
from lanes.state.status import WorkerStatus, ci_trouble_text, runs_to_decide, spent_text, status_of
from lanes.state.worker import Worker, claim_digest
from lanes.util.masking import mask
from lanes.util.secret_patterns import redact_secrets
from lanes.util.text import clip, one_line, to_printable
from lanes.views.work.change_text import figures_text, joined, proof_of, title_text
from lanes.views.work.items import title_of
from lanes.views.work.pull_request_reading import pull_request_of
from lanes.views.work.pull_requests import PullRequestView

MAX_TITLE_LENGTH, MAX_TEXT_LENGTH = 120, 4000

_PHRASES = {
    "needs_you": "needs you",
    "pull_request": "opened a pull request",
    "done": "is done",
    "budget": "is out of budget",
    "test": "says hello",
}
_CAUSES_ABOUT_WORK = ("candidate", "ci_fails", "opened")


class NotifyEvent(NamedTuple):
    """An event for the `notify` command."""

    event: Literal["needs_you", "pull_request", "done", "budget", "test"]
    cause: str
    lane: str  # empty for the repository
    text: str
    identity: object = None  # distinguishes events with one cause; stable across workers and restarts
    run: str = ""
    guess: str = ""
    item: str = ""
    title: str = ""  # of its item, or of the task that is done
    pull_request: PullRequestView | None = None  # the open one of its lane or item

    @property
    def key(self) -> str:
        """The digest by which a repeat of the event is recognised."""
        cause = "verified" if self.event == "done" else self.cause  # a lane is done once, with proof or without
        # A candidate is known by its run, and keeps the key under which release 0.1 has sent it.
        subject = self.lane if cause == "candidate" else worker_label(self.lane, self.item)
        return hashlib.sha256(ascii((subject, cause, self.identity)).encode()).hexdigest()[:24]

    def as_json(self, root: Path, now: float, work: Run | None = None) -> dict[str, Any]:
        """Return the JSON object that the `notify` command receives. `work` is the run whose change waits."""
        subject = "/".join(filter(None, (root.name, worker_label(self.lane, self.item))))
        change, proof = (work.change, proof_of(work)) if work else (None, None)
        name = clip(_safe_text(title_text(self.title, change)), MAX_TITLE_LENGTH)
        title = joined(name, figures_text(change, proof), f"{subject} {_PHRASES[self.event]}")
        return {
            "id": self.key,
            "event": self.event,
            "cause": self.cause,
            "title": one_line(title),
            "text": _safe_text(self.text),
            "summary": _safe_text(work.summary if work else "") or None,
            "guess": _safe_text(self.guess) or None,
            "repository": str(root),
            "lane": self.lane or None,
            "item": self.item or None,
            "run": self.run or None,
            "pull_request": to_builtins(self.pull_request),
            "host": os.uname().nodename,
            "at": datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds"),
        }


def _safe_text(text: str) -> str:
    return redact_secrets(mask(to_printable(text)))[:MAX_TEXT_LENGTH]


class NotificationQueue:
    """Adds events to the record for the notifier to send, skipping those that are already there."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._queued_keys: set[str] = set()
        self._last_fact_id = ""

    def queue_new_events(self, workers: Iterable[Worker]) -> None:
        record, now = self.record, self.record.now()
        found = {each.key: each for worker in workers for each in current_events(worker, now)}
        if found.keys() <= self._queued_keys:
            return
        with record.transaction():
            for stored in record.facts_of_kind(NotificationQueued, after=self._last_fact_id):
                assert isinstance(stored.fact, NotificationQueued)
                self._queued_keys.add(stored.fact.key)
                self._last_fact_id = stored.id
            for key, event in found.items():
                if key not in self._queued_keys:
                    work = record.run(event.run) if event.cause in _CAUSES_ABOUT_WORK else None
                    record.add(REPOSITORY, NotificationQueued(key, event.as_json(record.repo.root, now, work)))


def current_events(worker: Worker, now: float) -> Iterator[NotifyEvent]:
    """Yield every event that applies to the worker now, however old it is."""
    if worker.history.host and not worker.has_crashed:
        return  # the machine that ran it sends the notifications
    for proposal in waiting_proposals(worker):
        if not proposal.fact.is_edited:
            yield NotifyEvent("needs_you", "plan", worker.spec.lane, awaiting_text([proposal]), proposal.id)
    item = worker.item if worker.spec.is_item else None
    pull = pull_request_of(worker.history)
    pull = pull if pull and pull.is_open else None
    for event in (*_own_events(worker, now), *(_pull_request_events(worker, pull) if pull else ())):
        yield event._replace(
            item=item_label(worker.name, item.id if item else ""),
            title=title_of(item) if item else event.title,
            pull_request=pull,
        )
    if (red := worker.history.red_on_base) and (work := worker.history.workspace):
        yield NotifyEvent("needs_you", "red", worker.spec.lane, red, work.first_run)
    # A run is charged before its work is checked, and that work may finish the task.
    may_be_finished = worker.is_done or any(each.open_runs for each in worker.worker_histories)
    for balance in worker.balances:
        if (name := balance.exhausted_dimension()) and (balance.scope == "repository" or not may_be_finished):
            lane_name = "" if balance.scope == "repository" or len(balance.lanes) > 1 else worker.spec.lane
            identity = balance.scope, name, balance.budget[name], balance.refills, balance.cap_id or None
            yield NotifyEvent("budget", balance.scope, lane_name, spent_text(balance, now), identity)


def _own_events(worker: Worker, now: float) -> Iterator[NotifyEvent]:
    """Yield the events that concern the worker's item, if it has one, and not its whole lane."""
    for run in runs_to_decide(worker):
        if not (candidate := worker.history.candidates[run]).cleared:
            yield NotifyEvent("needs_you", "candidate", worker.spec.lane, candidate.reason, run, run)
    status, supervisor = status_of(worker, now), worker.history.supervisor
    died_with_lane = status.state == "crashed" and supervisor and (supervisor.host or not supervisor.process.is_alive())
    if worker.spec.is_item and (died_with_lane or status.state == "unreadable"):
        return  # its lane has the same event
    if (status.needs_you or status.state == "done") and (event := _state_event(worker, status)):
        yield event


def _pull_request_events(worker: Worker, pull: PullRequestView) -> Iterator[NotifyEvent]:
    """Yield that the pull request is open, once its address is known, and any lasting failure of its CI."""
    ours, lane = worker.history.forge.pull_request, worker.spec.lane
    if not (ours and ours.pushed and pull.url):
        return
    run = ours.pushed.run
    yield NotifyEvent("pull_request", "opened", lane, f"pull request #{pull.number}\n{pull.url}", pull.number, run)
    if trouble := ci_trouble_text(worker):
        text = "\n".join([trouble, *pull.failed_jobs, pull.url])
        yield NotifyEvent("needs_you", "ci_fails", lane, text, (pull.number, ours.pushed.head), run)


def _state_event(worker: Worker, status: WorkerStatus) -> NotifyEvent | None:
    """Return the event for the worker's state, or None if a candidate, plan, CI or budget event covers it."""
    name, history, hold = worker.spec.lane, worker.history, worker.history.hold
    text = status.own_reason or status.reason
    # Constant for as long as the trouble lasts. An item's does not stop the other items.
    runs = history.runs if worker.spec.is_item else sum(each.runs for each in worker.worker_histories)
    run = next(iter(history.open_runs), "")
    match status.state:
        case "crashed" if history.supervisor:
            return NotifyEvent("needs_you", "crashed", name, text, history.supervisor.id, run)
        case "stalled":
            return NotifyEvent("needs_you", "stalled", name, text, (run, status.since), run)
        case "done" if worker.files.claim:
            basis = "verified" if worker.is_verified else "checks_pass"
            title = worker.files.task.title if worker.files.task else ""
            return NotifyEvent("done", basis, name, text, (claim_digest(worker.files.claim), runs), title=title)
        case "blocked" if worker.is_run_budget_spent and (
            worker.block is None or (history.written_block and history.written_block.for_budget)
        ):
            return NotifyEvent("budget", "runs", name, "its run budget is spent", runs)
        case "blocked" if block := worker.block:
            return NotifyEvent(
                "needs_you", "question", name, block.question or text, (block.text, runs), guess=block.guess
            )
        case "review" if not runs_to_decide(worker):
            return None
        case "unreadable":
            return NotifyEvent("needs_you", "unreadable", name, text, (text, runs))
    if hold and (cause := hold.cause):
        first = min(each.hold.since for each in worker.worker_histories if each.hold and each.hold.cause == cause)
        return NotifyEvent("needs_you", cause, name, hold.reason, first)
    is_spent = status.state == "paused" and any(each.exhausted_dimension() for each in worker.balances)
    if is_spent or text == history.red_on_base or (runs_to_decide(worker) and status.state != "waiting"):
        return None
    # Ignore numbers, such as the free space, which change while the problem stays the same.
    return NotifyEvent("needs_you", status.state, name, text, (re.sub(r"[\d.]+", "", text), history.runs))
