"""Sends an operator's signal: stores it, then wakes or starts a supervisor to carry it out."""

import re
from collections.abc import Sequence

from msgspec import structs

from lanes.budget import REVIEW_MINUTES, USD
from lanes.envelopes import budget_in_force
from lanes.facts import Charged, Counted, Enveloped, Held, Orders, Receipt, Signal
from lanes.history import DECISIONS, HOLDS, MESSAGES, Ticket
from lanes.lane import Lane
from lanes.model import Count
from lanes.pattern import Pattern
from lanes.signal_values import changed_budget
from lanes.survey import Survey
from lanes.text import first_line
from runners.bell import ring
from runners.blocks import lift_block
from runners.contact import hear, tell
from runners.detach import Spawn
from runners.record_rescue import rescue_record
from runners.refusals import refusal_of, resume_lifts_block
from runners.signals import Moment, take_signals
from runners.stop_files import remove_stop_file, write_stop_file

TIDY_UP = Orders(runs=0)

_RESTARTING = ("resume", "answer", "accept", "reject", "reopen")
_TIDYING = ("verify", "force_sync", "split_loop", "edit_task", "undo")
_NO = Pattern(r"\W*(?:no|n|nope|not|never|stop|don\W?t|do not)\b(?! (?:problem|objection))", re.IGNORECASE)
_STOPPING = ("pause_after_current", "drain", "retire_loop")
_FOR_EVERY_WORKER = (*HOLDS, "resume", "run_now", "force_sync")
_FOR_THE_ACCOUNT = (  # these change the whole lane's state, which the first worker's history holds
    *("resume", "freeze_scope", "unfreeze_scope", "escalate_to_master", "split_loop"),
    *("change_resource_envelope", "change_bridge_target"),
)


def send_to_lanes(
    survey: Survey, names: Sequence[str], signal: Signal, now: float
) -> tuple[dict[str, dict[str, Ticket]], str]:
    """Send the signal to each lane, syncing with the remote if any lane is not supervised here.

    Return the sent signals by lane and worker, and a warning if other machines did not get them. A lane that is
    supervised on this machine gets the signal first, without waiting for the network.
    """
    rescue_record(survey, thorough=False)  # a cancel must work even if the record is damaged
    here = [name for name in names if survey.lock(name).is_held()]
    crews = {name: send_to_lane(survey, name, signal, now) for name in here}
    if len(here) == len(names):
        return crews, ""
    unheard = hear(survey, briefly=True)
    crews |= {name: send_to_lane(survey, name, signal, now) for name in names if name not in here}
    trouble = unheard or tell(survey)
    remark = f"other machines do not know of it yet, as {trouble}; it is sent at the next contact"
    return {name: crews[name] for name in names}, remark if trouble else ""


def send_to_lane(survey: Survey, name: str, signal: Signal, now: float, *, restart: bool = True) -> dict[str, Ticket]:
    """Send the signal to those of the lane's workers that it concerns, and return the sent signals by worker.

    The first one has the result to report.
    """
    crew = survey.site().crew(name)
    if len(crew) == 1:
        return {name: send(survey, name, signal, now, restart=restart)}
    if signal.name in _FOR_THE_ACCOUNT or signal.refund:
        signal = structs.replace(signal, run="")
    first = _addressee(survey, name, crew, signal)
    tickets = {first: send(survey, first, signal, now, restart=restart)}
    others = [worker for worker in crew if worker != first and tickets[first].state != "refused"]
    if signal.name == "run_now":  # one worker's run in flight is no reason for another to wait
        others = [worker for worker in crew if worker != first]
    for worker in others:
        if signal.name in _FOR_EVERY_WORKER or _lifts_pause(signal):
            tickets[worker] = send(survey, worker, structs.replace(signal, run=""), now, restart=restart)
        elif restart and signal.name in _RESTARTING:
            _rejoin(survey, survey.named(worker), now)
    return tickets


def _rejoin(survey: Survey, worker: Lane, now: float) -> None:
    """Restart a worker that stopped because it had no item, so that it continues with the others."""
    orders = None if worker.history.shift else _orders(worker, Signal("answer"), now)[0]
    if orders:
        Spawn(survey.repo, worker.name, orders).leave()


def _addressee(survey: Survey, name: str, crew: list[str], signal: Signal) -> str:
    """Return the worker that should get the signal first."""
    if signal.run and (run := survey.record.run(signal.run)) and run.lane in crew:
        return run.lane
    if signal.name not in (*MESSAGES, "accept", "reject", "verify"):
        return crew[0]
    if name != crew[0]:
        return name
    workers = [survey.named(worker) for worker in crew]
    if signal.name == "answer":
        return max(workers, key=_likelihood_of_asking).name
    if signal.name in MESSAGES:  # prefer a worker that will run again
        return min(workers, key=lambda each: (not each.is_working, each.next_item is None)).name
    return min(workers, key=lambda each: (not each.history.candidates, not each.history.has_unlanded_work)).name


def _likelihood_of_asking(worker: Lane) -> tuple[bool, bool, float]:
    """Return a sort key that is highest for the worker that most likely asked the open question.

    The end time alone is not enough, because another worker's run may have ended after the question.
    """
    last, ours, block = worker.history.last_run, worker.history.blocked, worker.block
    has_blocked = bool(ours and block and ours.text == block.text)
    return has_blocked, bool(last and last.question), (last and last.ended) or 0


def _lifts_pause(signal: Signal) -> bool:
    return bool(signal.refund and signal.strategy)


def send(survey: Survey, name: str, signal: Signal, now: float, *, restart: bool = True) -> Ticket:
    """Store the signal for one worker, refuse it or apply its immediate effects, and wake or start a supervisor.

    The `reason` of the result also says whether a supervisor was restarted.
    """
    record = survey.record
    with record.transaction():
        lane = survey.named(name)
        moment = Moment.FOREIGN if lane.rival(now) else Moment.UNSUPERVISED
        if lane.history.shift is None:
            take_signals(record, name, moment)
        if signal.name == "answer" and lane.block and signal.question in ("", lane.block.path):
            signal = structs.replace(signal, question=first_line(lane.block.question))
        if signal.name == "accept" and not signal.run and lane.history.candidates:
            # Accept only what is waiting now, not what the run in flight may add.
            signal = structs.replace(signal, run=list(lane.history.candidates)[-1])
        if signal.name == "resume" and survey.settings().remote:
            known = (*lane.history.holds, *(ticket.id for ticket in lane.history.pending(*HOLDS)))
            signal = structs.replace(signal, lifts=known)
        if signal.refund:
            budget = budget_in_force(lane.account, lane.policy.budget)
            signal = structs.replace(
                signal, funded=tuple(each for each in signal.refund if budget and each in budget.limits)
            )
        entry = record.add(name, signal)
        refusal, remark = refusal_of(survey, lane, signal, now), ""
        if refusal:
            record.add(name, Receipt(entry.id, "refused", refusal))
        else:
            _lift_block(survey, lane, signal)
            if signal.name == "answer" and lane.block_is_ours and lane.history.asked_leave and _NO.match(signal.text):
                record.add(name, Held("stop_on", "you declined the next step; on a resume it asks again"))
                lane = survey.named(name)
            if signal.name in _STOPPING:
                remark = write_stop_file(survey, lane, now)
            elif signal.name == "resume":
                remove_stop_file(survey, lane)
            elif signal.name in ("accept", "reject") and signal.values:
                record.add(name, Charged({REVIEW_MINUTES: float(signal.values[REVIEW_MINUTES])}, signal.run))
            elif signal.name == "change_resource_envelope":
                given = lane.policy.budget
                record.add(name, Enveloped(changed_budget(budget_in_force(lane.account, given), signal.values), given))
            if lane.history.shift is None:
                take_signals(record, name, moment)
        orders, sequel = (None, "") if refusal or not restart or lane.is_working else _orders(lane, signal, now)
        sequel = sequel or remark
        ticket = record.history(name).ticket(entry.id)
        if ticket and sequel:
            record.add(name, Receipt(entry.id, ticket.state, ticket.reason, sequel))
            ticket = record.history(name).ticket(entry.id)
        assert ticket
    ring(survey.repo, name)
    if orders == TIDY_UP and lane.history.orders:  # the last start's variables may define the checks
        orders = structs.replace(TIDY_UP, variables=lane.history.orders.variables)
    if orders and not lane.supervised:
        Spawn(survey.repo, name, orders).shift()
    elif orders and orders.runs != 0:
        Spawn(survey.repo, name, orders).leave()  # it takes over when the cleanup supervisor has finished
    return ticket


def _lift_block(survey: Survey, lane: Lane, signal: Signal) -> None:
    if lane.block and (signal.name == "answer" or (signal.name == "resume" and resume_lifts_block(lane))):
        if lane.counted and lane.budget_spent:
            used = lane.counted.count.used
            survey.record.add(lane.name, Counted(Count(used, used + lane.more_runs), lane.counted.seen))
        lift_block(survey.record, lane)


def _orders(lane: Lane, signal: Signal, now: float) -> tuple[Orders | None, str]:
    """Return the options for restarting a stopped worker (None for no restart), and a note for the operator."""
    if signal.name in _TIDYING or (signal.name == "cancel" and lane.crashed):
        return TIDY_UP, ""
    if signal.name not in _RESTARTING and not _lifts_pause(signal):
        return None, "the lane had crashed, so this is left for the next start or cancel" if lane.crashed else ""
    last, hold = lane.history.orders, lane.history.hold
    if hold and signal.name != "resume" and not (hold.cause == "no_reward" and _lifts_pause(signal)):
        why_not = f"it is {hold.state}"
    elif lane.rival(now):
        why_not = "another runner has it"
    elif last is None:
        why_not = "loop-tui has never started it"
    elif lane.history.orders_host:
        why_not = f"it was last started on {lane.history.orders_host}"
    elif last.once:
        why_not = "it was last started with --once"
    elif last.until is not None and last.until <= now:
        why_not = "its --until has passed"
    elif (
        last.cap is not None and sum(each.spend.total.get(USD, 0) for each in lane.crew) >= last.spent_before + last.cap
    ):
        why_not = "its --cap is spent"
    else:
        return structs.replace(last, followed=False), "its supervisor starts again"
    needs_hands = lane.crashed or signal.name in DECISIONS
    return TIDY_UP if needs_hands else None, f"the lane does not start by itself, as {why_not}"
