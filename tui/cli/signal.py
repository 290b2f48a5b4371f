"""The `signal` command, and the others that send a signal: `answer`, `steer`, `accept`, `reject`, `undo`, `reopen`."""

import os
import re
import time
from argparse import Namespace

from msgspec import structs

from lanes.budget import REVIEW_MINUTES
from lanes.crew import lane_of
from lanes.errors import LoopError, UsageError
from lanes.facts import Signal
from lanes.history import HOLDS, RESET, Ticket
from lanes.lane import Lane
from lanes.signal_values import make_signal, pairs
from lanes.survey import Survey
from lanes.times import iso
from lanes.wording import receipt_text
from runners.contact import hear
from runners.crew_results import telling_ticket
from runners.dispatch import send_to_lanes
from runners.snapshots import signal_view
from tui.cli.common import say, say_json, survey_of

POLL = 0.02
FETCH_EVERY = 2.0  # seconds between fetches while waiting for another machine


def signal(args: Namespace) -> int:
    """Send the named signal to the chosen lanes."""
    survey = survey_of(args)
    lanes = survey.site().select(args.lanes)
    if args.run and (args.name != "cancel" or len(lanes) > 1):
        raise UsageError("--run goes with `cancel` and one lane")
    if args.reset and args.name != "resume":
        raise UsageError("--reset goes with `resume`")
    values = pairs([*args.values, f"{RESET}=true"] if args.reset else args.values)
    refund = pairs(pair for given in args.refund for pair in re.split(r",(?=\s*[a-z])", given))
    made = make_signal(
        args.name, run=args.run, reason=args.reason, values=values, refund=refund, strategy=args.strategy
    )
    return _deliver(survey, lanes, made, wait=args.wait, as_json=args.json)


def message(args: Namespace) -> int:
    """Send the text of an `answer` or a `steer` to one lane."""
    if not args.text.strip():
        raise UsageError("the text is empty")
    survey = survey_of(args)
    return _deliver(
        survey, [one_lane(survey, args)], Signal(args.command, text=args.text), wait=False, as_json=args.json
    )


def decide(args: Namespace) -> int:
    """Send `accept`, `reject` or `undo` to one lane. Wait for the result, unless detached or a run is in flight."""
    survey = survey_of(args)
    lane = one_lane(survey, args)
    # A decision waits for the run in flight to end, which could take an hour.
    known = survey.named(lane)
    wait = not args.detach and not (known.supervised and known.history.open_runs)
    values = {} if args.minutes is None else {REVIEW_MINUTES: args.minutes}
    decision = make_signal(args.command, run=args.run, reason=args.reason, values=values)
    return _deliver(survey, [lane], decision, wait=wait, as_json=args.json)


def reopen(args: Namespace) -> int:
    """Set one lane's done claim aside, and wait for the result."""
    survey = survey_of(args)
    return _deliver(survey, [one_lane(survey, args)], Signal("reopen"), wait=True, as_json=args.json)


def one_lane(survey: Survey, args: Namespace) -> str:
    """Return the lane named by `--lane`, or the only lane. Raise UsageError if the choice is ambiguous."""
    lanes = survey.site().select([args.lane] if args.lane else None)
    if len(lanes) > 1:
        raise UsageError(f"say which lane with --lane: {', '.join(lanes)}")
    return lanes[0]


def _deliver(survey: Survey, lanes: list[str], signal: Signal, *, wait: bool, as_json: bool) -> int:
    """Send a signal and print each lane's receipt. Return 1 if it was refused, or is still pending after waiting."""
    if (run := survey.record.run(os.environ.get("LOOP_RUN_ID", ""))) and run.verdict is None:
        raise LoopError("signals and decisions are the operator's, and this is called from inside a run")
    crews, unsent = send_to_lanes(survey, lanes, signal, time.time())
    for crew in crews.values() if wait and not unsent else ():
        crew |= {worker: await_receipt(survey, worker, ticket) for worker, ticket in crew.items()}
    tickets = {lane: telling_ticket(list(crew.values())) for lane, crew in crews.items()}
    if as_json:
        say_json(signals=[_as_json(lane, ticket, crews[lane]) for lane, ticket in tickets.items()])
    else:
        for lane, ticket in tickets.items():
            say(receipt_text(lane, signal_view(ticket)))
    if unsent:
        raise LoopError(f"the signal is stored, but {unsent}")
    return int(any(ticket.state == "refused" or (wait and ticket.pending) for ticket in tickets.values()))


def await_receipt(survey: Survey, name: str, ticket: Ticket) -> Ticket:
    """Wait until the signal is answered and the worker's state shows it, or nobody is left to answer it.

    Return the signal with its latest receipt.
    """
    pause = POLL
    while True:
        if survey.record.history(name).host and (trouble := hear(survey, unless_within=FETCH_EVERY)):
            raise LoopError(f"the signal is sent, but its receipt has not come: {trouble}")
        lane = survey.named(name)
        ticket = lane.history.ticket(ticket.id) or ticket
        is_told_to_stop = ticket.pending and ticket.signal.name in HOLDS and lane.harness and ticket.sequel
        if not (is_told_to_stop or (lane.supervised and (ticket.pending or _still_settling(lane, ticket)))):
            stop = lane.history.stop
            is_held_up = ticket.pending and stop and stop.refused and (lane.history.since or 0) >= ticket.sent
            return structs.replace(ticket, reason=stop.reason) if stop and is_held_up else ticket
        time.sleep(pause)
        pause = min(pause * 1.1, 0.5)


def _still_settling(lane: Lane, ticket: Ticket) -> bool:
    """Return whether the supervisor has yet to exit or pause after answering the signal."""
    shift, phase = lane.history.shift, lane.history.phase
    if shift and shift.orders.runs == 0:
        return True
    holds = ticket.state == "in_effect" and ticket.signal.name in HOLDS and lane.history.hold is not None
    return holds and not (
        phase and (phase.state == "paused" or phase.needs_you) and ticket.signal.name == "pause_after_current"
    )


def _as_json(lane: str, ticket: Ticket, crew: dict[str, Ticket]) -> dict[str, object]:
    workers = [{"name": name, "id": each.id, "state": each.state, "reason": each.reason} for name, each in crew.items()]
    fields = {"state": ticket.state, "reason": ticket.reason, "sent": iso(ticket.sent), "workers": workers}
    return {"id": ticket.id, "lane": lane_of(lane), "name": ticket.signal.name, **fields}
