"""The `logs` command: prints what the agents did."""

import json
import time
from argparse import Namespace
from functools import partial

from msgspec import structs

from lanes.model.events import Event
from lanes.model.worker_names import is_item_worker, lane_of, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.errors import UsageError
from lanes.util.masking import mask_fields
from lanes.util.times import format_optional_iso
from runners.logs.activity import ActivityReader, cursor_at_start
from runners.logs.external_runs import ExternalRuns, final_report, read_external_runs
from runners.signals.routing import worker_of_item
from tui.cli.common import open_reader, print_text
from tui.cli.report.transcript import LaneTranscript, WorkerTranscript

POLL_SECONDS = 0.2


def logs(args: Namespace) -> int:
    """Print the chosen run or each lane's latest. With `--follow`, keep printing new activity."""
    reader = open_reader(args)
    first_runs = _first_runs(reader, args)
    if not (args.follow or args.json or any(first_runs.values())):
        print_text(
            f"{args.item} has had no run yet."
            if args.item
            else "No run is recorded yet. Start one with `loop-tui run`."
        )
    transcripts = {
        worker: WorkerTranscript(
            reader.record,
            worker,
            cursor_at_start(run) if run else None,
            raw=args.raw,
            load_external_runs=partial(_external_runs, reader, worker),
        )
        for worker, run in first_runs.items()
    }
    # Later items join a whole lane, but not a run or an item that was asked for by itself.
    is_single = args.run or args.item or any(map(is_item_worker, args.lanes or ()))
    whole_lanes = [] if is_single else list(dict.fromkeys(map(lane_of, transcripts)))
    sources = [
        LaneTranscript(
            reader.record, lane, [each for each in transcripts.values() if lane_of(each.worker) == lane], raw=args.raw
        )
        for lane in whole_lanes
    ]
    alone = [each for worker, each in transcripts.items() if lane_of(worker) not in whole_lanes]
    printer = _Printer(reader, args, list(transcripts))
    while True:
        # Check before printing, so that no output of a finished run is missed.
        is_finished = bool(args.run) and _is_run_finished(reader, alone[0].worker, args.run)
        for transcript in alone:
            is_finished |= not printer.print_worker(transcript)
        for source in sources:
            printer.print_lane(source)
        if is_finished or not args.follow:
            return 0
        time.sleep(POLL_SECONDS)


def _first_runs(reader: RepoReader, args: Namespace) -> dict[str, str | None]:
    """Return the id of the run from which to print, by worker name. It is None for a worker with no run."""
    if args.run is None:
        repo_state = reader.read_repo()
        named = repo_state.select_lanes(args.lanes)
        if args.item:
            named = [worker_of_item(reader, args.lanes[0] if args.lanes else None, args.item)]
        workers = [each for name in named for each in ([name] if is_item_worker(name) else _latest(repo_state, name))]
        latest = {
            worker: ActivityReader(reader.record, worker, _external_runs(reader, worker)).adjacent_run(
                None, earlier=True
            )
            for worker in workers
        }
        return {worker: run and (_parent_of(reader, run) or run) for worker, run in latest.items()}
    if run := reader.record.run(args.run):
        return {run.lane: run.id}
    for lane in reader.read_repo().specs:
        if args.run in _external_runs(reader, lane).runs:
            return {lane: args.run}
    raise UsageError(f"there is no run {args.run}; `loop-tui runs` lists them")


def _latest(repo_state: RepoState, lane: str) -> list[str]:
    """Return the lane's workers that are at work or ran last, as many as it has agents, the latest last."""
    started = {
        name: (bool(each.open_runs), run.started)
        for name, each in repo_state.histories_of(lane).items()
        if (run := next(iter(each.open_runs.values()), each.last_run))
    }
    if started.keys() <= {lane}:
        return [lane]
    count = max(repo_state.settings_of(lane).workers or 1, sum(is_open for is_open, _ in started.values()))
    return sorted(started, key=started.__getitem__)[-count:]


def _external_runs(reader: RepoReader, worker: str) -> ExternalRuns:
    return ExternalRuns() if is_item_worker(worker) else read_external_runs(reader, reader.read_repo(), worker)


def _parent_of(reader: RepoReader, name: str) -> str | None:
    """Return the id of the run's parent, if any. A review is printed as part of the run that it reviews."""
    run = reader.record.run(name)
    return run.parent if run else None


def _is_run_finished(reader: RepoReader, worker: str, run: str) -> bool:
    """Return whether a run has ended and its log is complete.

    The note with the verdict is written after the run is settled but before the next phase, so the phase is checked
    too.
    """
    external_runs = _external_runs(reader, worker)
    if external_run := external_runs.runs.get(run):
        return external_runs.is_log_complete(external_run) or final_report(reader, external_run) is not None
    history = reader.record.history(worker)
    if history.supervisor is None or reader.has_died(worker, history.supervisor):
        return True
    busy = history.phase and history.phase.state in ("running", "verifying", "stopping")
    return not busy and run not in history.open_runs


class _Printer:
    """Prints events as text or JSON. Where several lanes or items are mixed, each line begins with its own."""

    def __init__(self, reader: RepoReader, args: Namespace, workers: list[str]) -> None:
        self._reader, self._args = reader, args
        self._only = workers[0] if len(workers) == 1 else None
        self._width = max(len(worker_label(worker)) for worker in workers)

    def print_worker(self, transcript: WorkerTranscript) -> bool:
        """Print a worker's new events. Return False if they have gone past the one run that was asked for."""
        wanted = self._args.run
        while True:
            for event in transcript.read():
                if event.kind == "run" and wanted and wanted not in (event.call, _parent_of(self._reader, event.call)):
                    return False
                transcript.track(event)
                self._print(transcript, event)
            if not transcript.has_more:
                return True

    def print_lane(self, lane: LaneTranscript) -> None:
        """Print the new events of a lane and its items."""
        while True:
            for transcript, event in lane.read():
                self._print(transcript, event)
            if not lane.has_more:
                return

    def _print(self, transcript: WorkerTranscript, event: Event) -> None:
        worker, run = transcript.worker, transcript.run
        if self._args.json:
            where = {"lane": lane_of(worker), "slot": run.slot if run else 0, "item": transcript.item or None}
            fields = {**where, **structs.asdict(event), "at": format_optional_iso(event.at)}
            print(json.dumps(mask_fields(fields)), flush=True)
        elif not self._args.raw or event.kind == "raw":
            label = worker_label(worker, transcript.item)
            for line in transcript.format_event(event):
                print_text(line if worker == self._only else f"{label:{self._width}}  {line}")
