"""The `signal` command, and the others that send a signal: `answer`, `steer`, `accept`, `reject`, `undo`, `reopen`."""

import os
import re
import time
from argparse import Namespace

from msgspec import structs

from lanes.model.budget import REVIEW_MINUTES
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.history import DECISION_SIGNALS, HOLD_SIGNALS, SentSignal
from lanes.record.signal_parsing import RESET_KEY, make_signal, parse_pairs
from lanes.record.signals.types import STORED_NAMES, Recipient, signals_where
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.times import format_optional_iso
from lanes.views.wording import receipt_text
from runners.commands.worker_results import representative_signal
from runners.git.base_choice import BaseDeleted
from runners.remote.sync import fetch_remote
from runners.signals.routing import worker_of_item
from runners.signals.send import send_to_lanes
from runners.snapshot.build import signal_view
from tui.cli.common import open_reader, print_json, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted

POLL_SECONDS = 0.02
FETCH_INTERVAL = 2.0  # seconds between fetches while waiting for another machine

_TAKING_RUN = signals_where(lambda each: each.takes_run and not each.typed_only)
_TAKING_ITEM = signals_where(lambda each: each.recipient is Recipient.EITHER and not each.typed_only)
_TAKING_RESET = signals_where(lambda each: RESET_KEY in (each.keys or ()))


def signal(args: Namespace) -> int:
    """Send the named signal to the chosen lanes."""
    reader = open_reader(args)
    lanes = reader.read_repo().select_lanes(args.lanes)
    if args.item:
        if STORED_NAMES[args.name] not in _TAKING_ITEM or args.all or len(args.lanes or ()) > 1:
            raise UsageError(f"--item goes with `{'` or `'.join(_TAKING_ITEM)}`, and at most one lane")
        lanes = [worker_of_item(reader, args.lanes[0] if args.lanes else None, args.item)]
    if len(lanes) > 1 and not (args.lanes or args.all):
        raise UsageError(f"say which lane with --lane, or give --all: {', '.join(lanes)}")
    if args.run and (len(lanes) > 1 or STORED_NAMES[args.name] not in _TAKING_RUN):
        raise UsageError(f"--run goes with `{'` or `'.join(_TAKING_RUN)}` and one lane")
    if args.reset and STORED_NAMES[args.name] not in _TAKING_RESET:
        raise UsageError(f"--reset goes with `{'` or `'.join(_TAKING_RESET)}`")
    values = parse_pairs([*args.values, f"{RESET_KEY}=true"] if args.reset else args.values)
    refund = parse_pairs(pair for given in args.refund for pair in re.split(r",(?=\s*[a-z])", given))
    new_signal = make_signal(
        args.name, run=args.run, reason=args.reason, values=values, refund=refund, strategy=args.strategy
    )
    if args.no_sandbox and new_signal.name not in (*DECISION_SIGNALS, "replan"):
        raise UsageError(f"`{args.name}` takes no --no-sandbox; to start a lane so, use `run --resume --no-sandbox`")
    new_signal = structs.replace(new_signal, no_sandbox=args.no_sandbox)
    return send_and_report(reader, lanes, new_signal, wait=args.wait, as_json=args.json)


def message(args: Namespace) -> int:
    """Send the text of an `answer` or a `steer` to one lane."""
    new_signal = make_signal(args.command, reason=args.text)
    reader = open_reader(args)
    return send_and_report(reader, [_select_worker(reader, args)], new_signal, wait=False, as_json=args.json)


def decide(args: Namespace) -> int:
    """Send `accept`, `reject` or `undo` to one lane. Wait for the result, unless detached or a run is in flight."""
    reader = open_reader(args)
    if args.command == "undo" and not (args.run or args.item):
        raise UsageError("say what to undo, with --run or --item")
    name = _select_worker(reader, args)
    # A decision waits for the run in flight to end, which could take an hour.
    worker = reader.read_named_worker(name)
    wait = not args.detach and not (worker.is_supervised and worker.history.open_runs)
    minutes = getattr(args, "minutes", None)  # `undo` has no such option
    values = {} if minutes is None else {REVIEW_MINUTES: minutes}
    for run in _runs_to_undo(reader, worker) if args.command == "undo" and not args.run else [args.run]:
        decision = make_signal(args.command, run=run, reason=args.reason, values=values)
        decision = structs.replace(decision, no_sandbox=args.no_sandbox)
        if status := send_and_report(reader, [name], decision, wait=wait, as_json=args.json):
            return status
    return 0


def _runs_to_undo(reader: RepoReader, worker: Worker) -> list[str]:
    """Return one run for each landing of the worker's item, newest first. Raise LoopError if there is none."""
    assert worker.item
    repo_state, since = reader.read_repo(), worker.history_of_lane.task_began_at
    runs = [repo_state.as_it_stands(run) for run in reader.record.runs() if lane_of(run.lane) == worker.spec.lane]
    landed = (run for run in runs if run.item == worker.item.id and run.verdict == "accepted" and run.started >= since)
    if not (by_landing := {run.commits: run.id for run in landed if run.commits}):
        raise LoopError(f"{worker.item.id} has landed no commit")
    return list(reversed(by_landing.values()))


def _select_worker(reader: RepoReader, args: Namespace) -> str:
    """Return the worker of `--item`, or else the chosen lane."""
    return worker_of_item(reader, args.lane, args.item) if args.item else select_one_lane(reader, args)


def reopen(args: Namespace) -> int:
    """Set one lane's done claim aside, and wait for the result."""
    reader = open_reader(args)
    return send_and_report(
        reader,
        [select_one_lane(reader, args)],
        Signal("reopen", no_sandbox=args.no_sandbox),
        wait=True,
        as_json=args.json,
    )


def select_one_lane(reader: RepoReader, args: Namespace) -> str:
    """Return the lane named by `--lane`, or the only lane. Raise UsageError if the choice is ambiguous."""
    lanes = reader.read_repo().select_lanes([args.lane] if args.lane else None)
    if len(lanes) > 1:
        raise UsageError(f"say which lane with --lane: {', '.join(lanes)}")
    return lanes[0]


def require_operator(reader: RepoReader) -> None:
    """Raise LoopError if the command is called from inside a run."""
    if (run := reader.record.run(os.environ.get("LOOP_RUN_ID", ""))) and run.verdict is None:
        raise LoopError("signals and decisions are the operator's, and this is called from inside a run")


def send_and_report(reader: RepoReader, lanes: list[str], signal: Signal, *, wait: bool, as_json: bool) -> int:
    """Send a signal and print each lane's receipt. Return 1 if it was refused, or is still pending after waiting."""
    require_operator(reader)
    try:
        sent_by_lane, push_error = send_to_lanes(reader, lanes, signal, time.time())
    except BaseDeleted:
        ask_if_base_is_deleted(reader, may_ask=not as_json)
        sent_by_lane, push_error = send_to_lanes(reader, lanes, signal, time.time())
    for sent_by_worker in sent_by_lane.values() if wait and not push_error else ():
        sent_by_worker |= {worker: await_receipt(reader, worker, sent) for worker, sent in sent_by_worker.items()}
    sent_signals = {
        lane: representative_signal(list(sent_by_worker.values())) for lane, sent_by_worker in sent_by_lane.items()
    }
    if as_json:
        print_json(signals=[_as_json(lane, sent, sent_by_lane[lane]) for lane, sent in sent_signals.items()])
    else:
        for lane, sent in sent_signals.items():
            print_text(receipt_text(lane, signal_view(sent)))
    if push_error:
        raise LoopError(f"the signal is stored, but {push_error}")
    return int(any(sent.state == "refused" or (wait and sent.is_pending) for sent in sent_signals.values()))


def await_receipt(reader: RepoReader, name: str, sent: SentSignal) -> SentSignal:
    """Wait until the signal is answered and the worker's state shows it, or nobody is left to answer it.

    Return the signal with its latest receipt.
    """
    pause = POLL_SECONDS
    while True:
        if reader.record.history(lane_of(name)).host and (
            error := fetch_remote(reader, skip_if_newer_than=FETCH_INTERVAL)
        ):
            raise LoopError(f"the signal is sent, but its receipt has not come: {error}")
        worker = reader.read_named_worker(name)
        sent = worker.history.find_signal(sent.id) or sent
        awaits_external_runner = (
            sent.is_pending and sent.signal.name in HOLD_SIGNALS and worker.runner_process and sent.follow_up
        )
        # The lane's supervisor starts that of an item.
        lane = reader.read_named_worker(worker.spec.lane) if worker.spec.is_item else worker
        is_stopping = any(each.is_supervised and _is_still_stopping(each, sent) for each in (worker, lane))
        if not (awaits_external_runner or is_stopping or (lane.is_supervised and sent.is_pending)):
            sent = reader.record.history(name).find_signal(sent.id) or sent if worker.spec.is_item else sent
            stop = lane.history.last_stop
            was_start_refused = sent.is_pending and stop and stop.refused and (lane.history.since or 0) >= sent.sent_at
            return structs.replace(sent, reason=stop.reason) if stop and was_start_refused else sent
        time.sleep(pause)
        pause = min(pause * 1.1, 0.5)


def _is_still_stopping(worker: Worker, sent: SentSignal) -> bool:
    """Return whether the supervisor has yet to exit or pause after answering the signal."""
    supervisor, phase = worker.history.supervisor, worker.history.phase
    if supervisor and supervisor.options.runs == 0:
        return True
    is_hold_in_effect = (
        sent.state == "in_effect" and sent.signal.name in HOLD_SIGNALS and worker.history.hold is not None
    )
    return is_hold_in_effect and not (
        phase and (phase.state == "paused" or phase.needs_you) and sent.signal.name == "pause_after_current"
    )


def _as_json(lane: str, sent: SentSignal, sent_by_worker: dict[str, SentSignal]) -> dict[str, object]:
    workers = [
        {"name": name, "id": each.id, "state": each.state, "reason": each.reason}
        for name, each in sent_by_worker.items()
    ]
    fields = {"state": sent.state, "reason": sent.reason, "sent": format_optional_iso(sent.sent_at), "workers": workers}
    return {"id": sent.id, "lane": lane_of(lane), "name": sent.signal.name, **fields}
