"""The `signal` command, and the others that send a signal: `answer`, `steer`, `accept`, `reject`, `undo`, `reopen`."""

import re
from argparse import Namespace

from msgspec import structs

from lanes.model.spending.budget import REVIEW_MINUTES
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.histories.worker import DECISION_SIGNALS
from lanes.record.signal_parsing import make_signal, parse_pairs
from lanes.record.signals.types import STORED_NAMES, Recipient, signals_where
from lanes.record.signals.values import RESET_KEY
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from runners.signals.routing import worker_of_item
from tui.cli.common import open_reader
from tui.cli.sending import send_and_report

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
    return send_and_report(reader, [select_worker(reader, args)], new_signal, wait=False, as_json=args.json)


def decide(args: Namespace) -> int:
    """Send `accept`, `reject` or `undo` to one lane. Wait for the result, unless detached or a run is in flight."""
    reader = open_reader(args)
    if args.command == "undo" and not (args.run or args.item):
        raise UsageError("say what to undo, with --run or --item")
    name = select_worker(reader, args)
    # A decision waits for the run in flight to end, which could take an hour.
    worker = reader.read_named_worker(name)
    wait = not args.detach and not (worker.is_supervised and worker.history.open_runs)
    minutes = getattr(args, "minutes", None)  # `undo` has no such option
    values = {} if minutes is None else {REVIEW_MINUTES: minutes}
    for run in _runs_to_undo(reader, worker) if args.command == "undo" and not args.run else [args.run]:
        decision = make_signal(args.command, run=run, reason=args.reason, values=values)
        decision = structs.replace(
            decision, no_sandbox=args.no_sandbox, only_if_ready=args.command == "accept" and not args.yes
        )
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


def select_worker(reader: RepoReader, args: Namespace) -> str:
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
