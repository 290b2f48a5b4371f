"""Decides whether a worker may run, and what follows a run. Both are pure functions of the facts and the time."""

from msgspec import Struct, field

from lanes.facts import Orders, Phase
from lanes.history import History
from lanes.lane import LOCK_FRESH_FOR, Lane
from lanes.model import FATAL_OUTCOMES, Halt
from lanes.run import Run
from lanes.settings import ASK_FIRST
from lanes.state import empty_envelope, limit_text, not_before_text, spent_text
from lanes.text import counted, first_line, listed
from lanes.times import clock_time, span
from runners import no_reward
from runners.job_time import is_too_late
from runners.others import Others
from runners.stuck import impasse

FIRST_BACK_OFF = 60
LIMIT_MARGIN = 5  # seconds after a reset, for clocks that differ
LIMIT_STAGGER = 3  # seconds between lanes, so that they do not all return at once
QUEUED_FOR_SLOT = Phase("waiting", "for a free slot (max_parallel)")
QUEUED_FOR_CHECKOUT = Phase("waiting", "for the checkout, where another lane is at work")


class Stop(Struct, frozen=True):
    """The decision that a supervisor stops, with its reason and any block to write."""

    reason: str
    failed: bool = False
    refused: bool = False
    halt: Halt | None = None
    idle: bool = False


class Rest(Struct, frozen=True):
    """The decision to wait before the next run."""

    seconds: float
    reason: str


class Situation(Struct, frozen=True):
    """What admission depends on, besides the worker itself."""

    orders: Orders
    begun: bool = False  # this supervisor was admitted before
    runs: int = 0  # that count towards the number it was started for
    tried: bool = False  # even if that run did not count, as after a usage limit
    place: int = 0  # staggers the lanes' restarts after a usage limit
    slots_free: bool = True
    rest: Phase | None = None  # the wait after the last run, while it lasts
    checkout_taken: bool = False
    others: Others = field(default_factory=Others)


def admit(lane: Lane, situation: Situation, now: float) -> Stop | Phase | None:
    """Return a reason to stop, a phase to wait in, or None if a run may start."""
    files, hold = lane.files, lane.history.hold
    if hold and hold.state == "retired":
        return Stop(f"retired since {clock_time(hold.since, now)}")
    if files.problem:
        return Stop(files.problem, failed=True)
    if block := lane.block:
        return Stop(f"blocked by {block.path}: {first_line(block.question)}", failed=situation.tried)
    if hold and hold.cause:
        return Stop(hold.reason, failed=situation.tried)
    if hold and (hold.state != "paused" or not situation.begun):
        since = f"{clock_time(hold.since, now)} ({span(now - hold.since)} ago)"
        return Stop(f"{hold.state} since {since}; go on with `loop-tui run --lane {lane.spec.lane} --resume`")
    if finished := _orders_carried_out(lane, situation, now):
        return finished
    if (files.claim or lane.budget_spent) and (obstructed := _obstructed(lane.history)):
        return Stop(obstructed.reason, failed=True) if situation.orders.once else obstructed
    if files.claim:
        return _claimed(lane, situation)
    if hold:
        return Phase("paused", "held until resumed")
    return (
        _refusal(lane, situation, now)
        or _no_item(lane, situation)
        or _no_budget(lane, situation, now)
        or _wait(lane, situation, now)
    )


def _orders_carried_out(lane: Lane, situation: Situation, now: float) -> Stop | None:
    """Return a stop if the supervisor has made the runs, or used the time, that it was started with."""
    orders, history, last = situation.orders, lane.history, lane.history.last_run
    if orders.until is not None and now >= orders.until:
        return Stop(f"it is past {clock_time(orders.until, now)}", failed=bool(history.candidates))
    if orders.runs == 0:
        return Stop("nothing more was asked")
    if last and orders.runs and situation.runs >= orders.runs:
        prefix = "done: " if lane.done else ""
        return Stop(prefix + last.reason, failed=bool(history.setbacks or history.candidates))
    if is_too_late(orders, now):
        return Stop("half of the job's time went by before a run could begin", failed=True, idle=True)
    return None


def _obstructed(history: History) -> Phase | None:
    """Return a waiting phase if approved work cannot land yet."""
    waiting = [candidate for candidate in history.candidates.values() if candidate.cleared]
    return Phase("waiting", waiting[-1].reason, needs_you=True) if waiting else None


def _claimed(lane: Lane, situation: Situation) -> Stop:
    assert lane.files.claim
    if lane.history.candidates:
        return Stop("finished, and its work awaits `accept` or `reject`", failed=situation.tried)
    if lane.done:
        return Stop("done, and verified; begin the next task with `loop-tui init --goal TEXT`")
    return Stop(f"{lane.files.claim.path} says that the task is done; test that with `loop-tui verify`")


def _refusal(lane: Lane, situation: Situation, now: float) -> Stop | None:
    """Return a stop if another runner, the lane's files, its run budget or its settings rule out a run."""
    files, paths = lane.files, lane.spec.paths
    if lock := lane.foreign_lock(now):
        age, stale_at = span(now - lock.at), clock_time(lock.at + LOCK_FRESH_FOR, now)
        return Stop(f"another runner has held {paths.lock} for {age}; it goes stale at {stale_at}")
    if rival := lane.rival(now):
        return Stop(rival.reason + (f", until {clock_time(rival.until, now)}" if rival.until else "; stop it first"))
    if other := lane.harness_beside:
        return Stop(f"another harness works in this checkout (pid {other.pid}: {other.command}); stop it first")
    if files.pause:
        return Stop(f"paused by {files.pause.path}: {first_line(files.pause.text)}".rstrip(": "))
    if files.task is None:
        return Stop(f"there is no task in {paths.task}; begin one with `loop-tui init --goal TEXT`")
    if files.task.unfilled:
        return Stop(f"{paths.task} is still a template: {files.task.unfilled}", failed=True)
    if files.task.exhausted:
        return Stop(files.task.exhausted)
    if lane.spec.oversees and not (situation.others.have_work and (situation.others.at_work or not situation.tried)):
        return Stop("no other lane is at work, so there is nothing to look across")
    if lane.count and lane.budget_spent:
        place = f"the limit in the Run line of {paths.task}" if files.task.count else "`max_runs` in .ai/loop.yaml"
        figures = f"{lane.count.used} of {lane.count.limit}"
        more = counted(lane.more_runs, "more run")
        halt = Halt(
            f"The run budget is spent ({figures}). Go on?\nAn answer allows {more}. Or else raise {place}.",
            f"Yes, go on for {more}.",
            f"run budget reached: {figures}",
            for_budget=True,
        )
        return Stop(f"run budget reached ({figures})", failed=situation.tried, halt=halt)
    if not lane.checks and needs_preflight(lane.history) and not situation.orders.allow_red:
        cure = "set `checks:` in .ai/loop.yaml, or go on with --allow-red and accept each change yourself"
        return Stop(f"no checks were found, so no work could be verified; {cure}", failed=True, refused=True)
    met = {
        "validator_exists": lane.checks,
        "resource_envelope_available": lane.envelopes,
        "owned_paths_declared": lane.spec.owns,
    }
    if unmet := next((name for name in lane.policy.requires if not met.get(name, True)), None):
        return Stop(f"its precondition {unmet} is not met", failed=True, refused=True)
    if lane.policy.autonomy == ASK_FIRST and not lane.history.asked_leave:
        question = f"May the next run take this: {first_line(files.task.next_step or files.task.title, 200)}?"
        halt = Halt(question, "Yes.", "Nothing yet: at autonomy L0 the lane asks before each task.", asks_leave=True)
        return Stop(f"it asks first: {question}", failed=True, halt=halt)
    return None


def _no_item(lane: Lane, situation: Situation) -> Stop | Phase | None:
    task = lane.files.task
    if not lane.spec.shares_checklist or task is None or lane.next_item:
        return None
    if lane.history.candidates and lane.history.item_offered:
        return Stop(f"{lane.history.item} awaits `accept` or `reject`", failed=situation.tried)
    left = [item for item in task.items if not item.done]
    if lane.spec.slot == 0 and (not left or (lane.policy.triggers and not situation.others.move_items)):
        return None  # there is more to this lane than its items
    if left and situation.others.move_items:
        return Stop("no item is ready yet", idle=True) if situation.orders.once else Phase("waiting", "for an item")
    done = {item.id for item in lane.checklist if item.done}
    awaited = sorted({each for item in left for each in item.needs} - done) or [item.id for item in left]
    return Stop(f"no item is ready: it waits for {listed(awaited)}" if left else "no item is left", idle=True)


def _no_budget(lane: Lane, situation: Situation, now: float) -> Stop | Phase | None:
    orders = situation.orders
    if empty := empty_envelope(lane):
        if empty.refills is None or orders.once or orders.followed:
            return Stop(spent_text(empty, now), failed=situation.tried, idle=empty.scope == "cap")
        return Phase("paused", spent_text(empty, now), empty.refills)
    if any(envelope.all_leased() for envelope in lane.envelopes):
        return Phase("waiting", "for budget, which the runs in flight have leased")
    return None


def _wait(lane: Lane, situation: Situation, now: float) -> Stop | Phase | None:
    hurry = lane.history.hurry
    if lane.limit and hurry != "run_now":
        until = lane.limit.until + LIMIT_MARGIN + LIMIT_STAGGER * situation.place
        if now < until:
            reason = limit_text(lane.limit, now)
            return Stop(reason) if situation.orders.once else Phase("limited", reason, until)
    if (term := lane.files.not_before) and term.until > now and hurry != "run_now":
        reason = not_before_text(term, now)
        return Stop(reason) if situation.orders.once else Phase("waiting", reason, term.until)
    if situation.rest and not hurry:
        return situation.rest
    if situation.others.on_same_paths:
        return Phase("waiting", f"for lane {situation.others.on_same_paths}, which has a run on the same paths")
    return QUEUED_FOR_CHECKOUT if situation.checkout_taken else None if situation.slots_free else QUEUED_FOR_SLOT


def needs_preflight(history: History) -> bool:
    """Return whether nothing has been spent on the lane yet."""
    return history.runs == history.turned_away and not history.usd


def decide(run: Run, lane: Lane) -> Halt | Rest:
    """Return what follows a settled run: a block for the operator, or a wait before the next run."""
    history, policy = lane.history, lane.policy
    if run.outcome in FATAL_OUTCOMES:
        guess = "Mend the cause, then resume the lane. `loop-tui doctor` shows the agent's command line."
        return Halt(run.reason, guess, f"run {run.number} ({run.id}): {run.reason}")
    if (found := impasse(history.attempts)) and not no_reward.is_due(lane):  # the no-reward pause explains more
        tried = [f"run {attempt.number}: {attempt.reason}" for attempt in history.attempts]
        return Halt(found.question, found.guess, "\n".join([*tried, "", history.failure]).strip(), stuck=True)
    if run.outcome == "usage_limit":
        return Rest(0, run.reason)  # the limit itself holds the lane
    if run.outcome != "success" and history.setbacks:
        doubled = FIRST_BACK_OFF * 2 ** min(history.setbacks - 1, 30)
        seconds = policy.fail_wait if policy.back_off == "flat" else min(policy.fail_wait, doubled)
        return Rest(seconds, f"back-off after {counted(history.setbacks, 'failure')}: {run.reason}")
    return Rest(policy.wait, run.reason)
