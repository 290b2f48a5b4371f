"""Sends a signal from the command line, waits for its receipt and prints that."""

import os
import time

from msgspec import structs

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.histories.worker import HOLD_SIGNALS, SentSignal
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.times import format_optional_iso
from lanes.views.wording import receipt_text
from runners.commands.worker_results import representative_signal
from runners.git.base_choice import BaseDeleted
from runners.remote.sync import fetch_remote
from runners.signals.send import send_to_lanes
from runners.snapshot.worker_views import signal_view
from tui.cli.common import print_json, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted

POLL_SECONDS = 0.02
FETCH_INTERVAL = 2.0  # seconds between fetches while waiting for another machine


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
        # An item's supervisor is started by its lane's, so wait while the lane has one.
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
