"""Sends an operator's signal: stores it, and sees that someone is there to take it."""

from msgspec import structs

from lanes.facts import Counted, Orders, Receipt, Signal
from lanes.history import DECISIONS, Ticket
from lanes.lane import Lane
from lanes.model import Count
from lanes.survey import Survey
from lanes.text import first_line
from runners.bell import ring
from runners.claims import why_not_reopen
from runners.decisions import nothing_to_decide
from runners.detach import Spawn
from runners.signals import Moment, take_signals

MORE_RUNS = 30  # that an answer adds to a spent run budget
TIDY_UP = Orders(runs=0)

_RESTARTING = ("resume", "answer", "accept", "reject", "reopen")


def send(survey: Survey, name: str, signal: Signal, now: float, *, restart: bool = True) -> Ticket:
    """The ticket's reason also says whether a supervisor was started again."""
    record = survey.record
    with record.transaction():
        lane = survey.named(name)
        if signal.name == "answer" and lane.block:
            signal = structs.replace(signal, question=first_line(lane.block.question))
        if signal.name == "accept" and not signal.run and lane.history.candidates:
            # The operator's word covers what waits now, and not what the run in flight may add.
            signal = structs.replace(signal, run=list(lane.history.candidates)[-1])
        entry = record.add(name, signal)
        refusal = _refusal(survey, lane, signal)
        if refusal:
            record.add(name, Receipt(entry.id, "refused", refusal))
        else:
            _lift_block(survey, lane, signal)
            if lane.history.shift is None:
                take_signals(record, name, Moment.FOREIGN if lane.foreign_lock(now) else Moment.UNSUPERVISED)
        orders, sequel = (None, "") if refusal or not restart or lane.is_working else _orders(lane, signal, now)
        ticket = record.history(name).ticket(entry.id)
        if ticket and sequel:
            record.add(name, Receipt(entry.id, ticket.state, ticket.reason, sequel))
            ticket = record.history(name).ticket(entry.id)
        assert ticket
    ring(survey.repo, name)
    if orders and not lane.supervised:
        Spawn(survey.repo, name, orders).shift()
    elif orders and orders != TIDY_UP:
        Spawn(survey.repo, name, orders).leave()  # it takes over when the tidying up is done
    return ticket


def _refusal(survey: Survey, lane: Lane, signal: Signal) -> str:
    if signal.run and not ((run := survey.record.run(signal.run)) and run.lane == lane.name):
        return f"the lane has no run {signal.run}"
    match signal.name:
        case "answer" if not lane.block:
            return "the lane has asked nothing; `steer` sends it a message"
        case "accept" if lane.history.open_runs and not lane.history.candidates:
            return "no candidate waits, and the work of the run in flight has yet to be seen"
        case "accept" | "reject" if not (lane.crashed and signal.name == "reject"):
            return nothing_to_decide(lane.history, signal.run)
        case "reopen":
            return why_not_reopen(lane)
        case "resume" if lane.block and not (lane.history.hold or lane.crashed or _resume_lifts_block(lane)):
            return f"the lane is blocked by {lane.block.path}; answer it, or remove that file"
        case "resume" if lane.files.pause and not (lane.history.hold or lane.crashed):
            return f"{lane.files.pause.path} pauses the lane, and we did not write it; remove that file"
        case "run_now" if lane.crashed:
            return "the lane has crashed; resume it"
    return ""


def _resume_lifts_block(lane: Lane) -> bool:
    return lane.block_is_ours and not lane.budget_spent


def _lift_block(survey: Survey, lane: Lane, signal: Signal) -> None:
    if lane.block and (signal.name == "answer" or (signal.name == "resume" and _resume_lifts_block(lane))):
        if lane.counted and lane.budget_spent:
            used = lane.counted.count.used
            survey.record.add(lane.name, Counted(Count(used, used + MORE_RUNS), lane.counted.seen))
        (survey.repo.root / lane.block.path).unlink(missing_ok=True)


def _orders(lane: Lane, signal: Signal, now: float) -> tuple[Orders | None, str]:
    """The supervisor to start for a lane that has none at work, and what to tell the operator."""
    if signal.name == "verify" or (signal.name == "cancel" and lane.crashed):
        return TIDY_UP, ""
    if signal.name not in _RESTARTING:
        return None, "the lane had crashed, so this is left for the next start or cancel" if lane.crashed else ""
    last, hold = lane.history.orders, lane.history.hold
    if hold and signal.name != "resume":
        why_not = f"it is {hold.state}"
    elif lane.foreign_lock(now):
        why_not = "another runner has it"
    elif last is None:
        why_not = "loop-tui has never started it"
    elif last.once:
        why_not = "it was last started with --once"
    elif last.until is not None and last.until <= now:
        why_not = "its --until has passed"
    else:
        return last, "its supervisor starts again"
    needs_hands = lane.crashed or signal.name in DECISIONS
    return TIDY_UP if needs_hands else None, f"the lane does not start by itself, as {why_not}"
