"""The `logs` command: prints what the agents did."""

import json
import time
from argparse import Namespace
from functools import partial

from msgspec import structs

from lanes.model.worker_names import is_item_worker, lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.util.errors import UsageError
from lanes.util.times import format_optional_iso
from runners.logs.activity import ActivityReader, cursor_at_start
from runners.logs.external_runs import ExternalRuns, final_report, read_external_runs
from runners.signals.routing import worker_of_item
from tui.cli.common import open_reader, print_text
from tui.cli.report.transcript import Transcript

POLL_SECONDS = 0.2


def logs(args: Namespace) -> int:
    """Print the chosen run or each worker's latest. With `--follow`, keep printing new activity."""
    reader = open_reader(args)
    first_runs = _first_runs(reader, args)
    if not (args.follow or args.json or any(first_runs.values())):
        print_text("No run is recorded yet. Start one with `loop-tui run`.")
    width = max(map(len, first_runs)) if len(first_runs) > 1 else 0
    transcripts = [
        Transcript(
            reader.record,
            worker,
            cursor_at_start(run) if run else None,
            raw=args.raw,
            load_external_runs=partial(_external_runs, reader, worker),
        )
        for worker, run in first_runs.items()
    ]
    while transcripts:
        for transcript in list(transcripts):
            # Check before printing, so that no output of a finished run is missed.
            finished = args.run and _is_run_finished(reader, transcript.worker, args.run)
            if not _print_new_events(reader, transcript, args, width) or finished:
                transcripts.remove(transcript)
        if transcripts:
            time.sleep(POLL_SECONDS)
    return 0


def _first_runs(reader: RepoReader, args: Namespace) -> dict[str, str | None]:
    """Return the id of the run from which to print, by worker name. It is None for a worker with no run."""
    if args.run is None:
        repo_state = reader.read_repo()
        named = repo_state.select_lanes(args.lanes)
        if args.item:
            named = [worker_of_item(reader, args.lanes[0] if args.lanes else None, args.item)]
        workers = [
            worker for name in named for worker in ([name] if is_item_worker(name) else repo_state.histories_of(name))
        ]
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


def _external_runs(reader: RepoReader, worker: str) -> ExternalRuns:
    return read_external_runs(reader, reader.read_repo(), worker)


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
    if not (history.supervisor and history.supervisor.process.is_alive()):
        return True
    busy = history.phase and history.phase.state in ("running", "verifying", "stopping")
    return not busy and run not in history.open_runs


def _print_new_events(reader: RepoReader, transcript: Transcript, args: Namespace, width: int) -> bool:
    """Print the transcript's new events, and return whether to keep following it."""
    while True:
        for event in transcript.read():
            if event.kind == "run" and args.run and args.run not in (event.call, _parent_of(reader, event.call)):
                return False
            if args.json:
                where = {"lane": lane_of(transcript.worker), "slot": 0}
                fields = {**where, **structs.asdict(event), "at": format_optional_iso(event.at)}
                print(json.dumps(fields), flush=True)
            elif not args.raw or event.kind == "raw":
                for line in transcript.format_event(event):
                    print_text(f"{transcript.worker:{width}}  {line}" if width else line)
        if not transcript.has_more:
            return bool(args.follow)
