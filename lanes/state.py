"""Derives a worker's state, in one place for both the screen and `status`."""

import math

from msgspec import Struct, structs

from lanes.budget import Envelope, amount_text
from lanes.facts import Limited
from lanes.history import HOLDS, Ticket
from lanes.lane import Lane, claim_digest
from lanes.model import State, Term
from lanes.text import counted, first_line
from lanes.times import clock_time, span


class Status(Struct, frozen=True):
    """A worker's state, with the reason to show and whether it needs the operator."""

    state: State
    reason: str
    since: float | None = None
    needs_you: bool = False
    until: float | None = None  # the end of a wait or of a grace period


def status_of(lane: Lane, now: float) -> Status:
    """Return the worker's status. A hold that is still pending is mentioned in the reason."""
    if lane.crashed:
        status = _crashed(lane)
    elif lane.supervised:
        status = _supervised(lane, now)
    else:
        status = _at_rest(lane, now)
    if (request := request_of(lane)) and status.state != "stopping":
        return structs.replace(status, reason=f"{request} · {status.reason}")
    return status


def request_of(lane: Lane) -> str:
    """Describe the latest hold that was requested and is not yet in effect, or return "" if there is none."""
    tickets = lane.history.pending(*HOLDS)
    return _describe(tickets[-1], lane.supervised) if tickets else ""


def limit_text(limit: Limited, now: float) -> str:
    when = clock_time(limit.until, now)
    return f"usage limit with no reset time; next try {when}" if limit.guessed else f"usage limit resets {when}"


def empty_envelope(lane: Lane) -> Envelope | None:
    """Return a budget of the worker's that is fully spent, if any. Of several, return the one that refills last."""
    return max(
        (each for each in lane.envelopes if each.used_up()), key=lambda each: each.refills or math.inf, default=None
    )


def spent_text(envelope: Envelope, now: float) -> str:
    name = envelope.used_up()
    whose = {"lane": "its budget", "repository": "the repository's budget", "cap": "its cap"}[envelope.scope]
    figures = f"{amount_text(name, envelope.spent.get(name, 0))} of {amount_text(name, envelope.budget[name])}"
    refill = f"refills {clock_time(envelope.refills, now)}" if envelope.refills else "it does not refill"
    return f"{whose} is spent ({figures}); {refill}"


def not_before_text(term: Term, now: float) -> str:
    return f"not due before {clock_time(term.until, now)}, by {term.path}: {first_line(term.text)}".rstrip(": ")


def unlanded_text(lane: Lane) -> str:
    """Describe the worker's unlanded commits and uncommitted files, or return "" if it has none."""
    work = lane.history.workspace
    if work is None:
        return ""
    amounts = (
        (work.commits, "unaccepted commit" if work.in_place else "unlanded commit"),
        (work.files, "uncommitted file"),
    )
    return ", ".join(counted(number, noun) for number, noun in amounts if number)


def _describe(ticket: Ticket, supervised: bool) -> str:
    word = ticket.signal.name.partition("_")[0]
    if ticket.state == "acknowledged" and supervised:
        return f"will {word} after this run"
    return f"{word} requested, " + ("not yet seen to stop" if ticket.sequel and not supervised else "not acknowledged")


def _crashed(lane: Lane) -> Status:
    shift = lane.history.shift
    assert shift
    reason = (
        f"{shift.host} fell silent, and its lock has expired"
        if shift.host
        else f"supervisor (pid {shift.process.pid}) died"
    )
    if lane.orphan:
        child = "agent" if shift.job and shift.job.run else "a command"
        reason = f"{child} (pid {lane.orphan}) still runs; its supervisor died"
    # The time of the crash is unknown, so use that of its last activity.
    return Status("crashed", reason, max(lane.history.since or 0, lane.output_at or 0), needs_you=True)


def _supervised(lane: Lane, now: float) -> Status:
    history, phase = lane.history, lane.history.phase
    if phase is None:
        return Status("waiting", "starting", history.since)
    if phase.state == "running" and lane.output_at is not None and now - lane.output_at > lane.policy.stall:
        return Status("stalled", f"no output for {span(now - lane.output_at)}", lane.output_at, needs_you=True)
    reason = f"its output stays on {history.host}" if history.host and phase.state == "running" else phase.reason
    status = Status(phase.state, reason, history.since, phase.needs_you, phase.until)
    if phase.state == "paused" and history.candidates:
        return structs.replace(status, reason=_review_reason(lane), needs_you=True)
    return status


def _review_reason(lane: Lane) -> str:
    return list(lane.history.candidates.values())[-1].reason


def _kept(lane: Lane) -> str:
    last = lane.history.last_run
    why = f" · {last.reason}" if last and last.verdict in ("conflict", "failed_checks") else ""
    return f"kept {unlanded_text(lane)}{why}"


def _at_rest(lane: Lane, now: float) -> Status:
    """Return the status of a worker that has no supervisor. The first condition that applies wins."""
    files, history, hold, stop = lane.files, lane.history, lane.history.hold, lane.history.stop
    unlanded, rival = unlanded_text(lane), lane.rival(now)
    if hold and hold.state == "retired":
        reason = "retired" + (f" · {_kept(lane)}" if unlanded else "")
        return Status("retired", reason, hold.since, needs_you=bool(history.candidates))
    if files.problem:
        return Status("unreadable", files.problem, needs_you=True)
    if block := lane.block:
        return Status("blocked", first_line(block.question) or f"{block.path} is empty", block.since, needs_you=True)
    if hold and hold.state == "cancelled" and not lane.done and not rival:
        reason = "no process left" + (f" · {_kept(lane)}" if unlanded else "")
        return Status("cancelled", reason, hold.since, needs_you=bool(history.candidates))
    if history.candidates:
        return Status("review", _review_reason(lane), history.since, needs_you=True)
    if files.claim and not lane.harness:
        if lane.done:
            return Status(
                "done", f"verified · {counted(history.landings, 'landing')}", files.claim.since or history.since
            )
        if history.disproved and history.disproved.claim == claim_digest(files.claim):
            return Status("claimed", history.disproved.summary, files.claim.since, needs_you=True)
        return Status("claimed", f"{files.claim.path} says done; not verified", files.claim.since)
    if rival:
        return Status("running", rival.reason, rival.since)
    if hold and hold.cause:
        return Status(hold.state, hold.reason, hold.since, needs_you=True)
    if hold:
        return Status(hold.state, "held until resumed" + (f" · {_kept(lane)}" if unlanded else ""), hold.since)
    if files.pause:
        return Status("paused", f"{files.pause.path}: {first_line(files.pause.text)}".rstrip(": "), files.pause.since)
    if files.task is None:
        return Status("idle", f"no task in {lane.spec.paths.task}")
    if files.task.unfilled:
        return Status("idle", f"{lane.spec.paths.task} is a template: {files.task.unfilled}")
    if files.task.exhausted:
        return Status("idle", files.task.exhausted, history.since)
    if lane.budget_spent:
        return Status("blocked", "run budget reached", history.since, needs_you=True)
    if empty := empty_envelope(lane):
        return Status("paused", spent_text(empty, now), history.since, needs_you=True)
    if stop and stop.refused:
        return Status("blocked", stop.reason, history.since, needs_you=True)
    if lane.limit and lane.limit.until > now and history.runs:
        return Status("limited", limit_text(lane.limit, now), history.since)
    if files.not_before and files.not_before.until > now:
        return Status("idle", not_before_text(files.not_before, now), history.since)
    if files.lock and not lane.lock_is_ours:
        return Status("idle", f"another runner left a stale lock, {span(now - files.lock.at)} old", files.lock.at)
    if stop and stop.idle:
        return Status("idle", stop.reason, history.since)
    if unlanded:
        return Status("idle", _kept(lane), history.since)
    if last := history.last_run:
        return Status("idle", f"last run: {last.reason}", history.since)
    return Status("idle", "not started")
