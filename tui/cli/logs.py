"""The `logs` command: prints what the agents did."""

import json
import time
from argparse import Namespace
from functools import partial

from msgspec import structs

from lanes.crew import lane_of, slot_of
from lanes.errors import UsageError
from lanes.survey import Survey
from lanes.times import iso
from runners.activity import Activity, beginning_of
from runners.past_runs import Past, ending_of, past_of
from tui.cli.common import say, survey_of
from tui.cli.transcript import Transcript

POLL = 0.2


def logs(args: Namespace) -> int:
    """Print the chosen run or each worker's latest. With `--follow`, keep printing new activity."""
    survey = survey_of(args)
    starts = _starts(survey, args)
    if not (args.follow or args.json or any(starts.values())):
        say("No run is recorded yet. Start one with `loop-tui run`.")
    width = max(map(len, starts)) if len(starts) > 1 else 0
    transcripts = [
        Transcript(
            survey.record, lane, beginning_of(run) if run else None, raw=args.raw, past=partial(_past, survey, lane)
        )
        for lane, run in starts.items()
    ]
    while transcripts:
        for transcript in list(transcripts):
            # Check before printing, so that no output of a finished run is missed.
            finished = args.run and _is_over(survey, transcript.lane, args.run)
            if not _print_news(survey, transcript, args, width) or finished:
                transcripts.remove(transcript)
        if transcripts:
            time.sleep(POLL)
    return 0


def _starts(survey: Survey, args: Namespace) -> dict[str, str | None]:
    """Return the id of the run from which to print, by worker name. It is None for a worker with no run."""
    if args.run is None:
        site = survey.site()
        named = site.select(args.lanes)
        lanes = [worker for name in named for worker in ([name] if slot_of(name) else site.crew(name))]
        latest = {
            lane: Activity(survey.record, lane, _past(survey, lane)).neighbour(None, earlier=True) for lane in lanes
        }
        return {lane: run and (_parent_of(survey, run) or run) for lane, run in latest.items()}
    if run := survey.record.run(args.run):
        return {run.lane: run.id}
    for lane in survey.site().specs:
        if args.run in _past(survey, lane).runs:
            return {lane: args.run}
    raise UsageError(f"there is no run {args.run}; `loop-tui runs` lists them")


def _past(survey: Survey, lane: str) -> Past:
    return past_of(survey, survey.site(), lane)


def _parent_of(survey: Survey, name: str) -> str | None:
    """Return the id of the run's parent, if any. A review is printed as part of the run that it reviews."""
    run = survey.record.run(name)
    return run.parent if run else None


def _is_over(survey: Survey, lane: str, run: str) -> bool:
    """Return whether a run has ended and its log is complete.

    The note with the verdict is written after the run is settled but before the next phase, so the phase is checked
    too.
    """
    past = _past(survey, lane)
    if theirs := past.runs.get(run):
        return past.is_whole(theirs) or ending_of(survey, theirs) is not None
    history = survey.record.history(lane)
    if not (history.shift and history.shift.process.is_alive()):
        return True
    busy = history.phase and history.phase.state in ("running", "verifying", "stopping")
    return not busy and run not in history.open_runs


def _print_news(survey: Survey, transcript: Transcript, args: Namespace, width: int) -> bool:
    """Print the transcript's new events, and return whether to keep following it."""
    while True:
        for event in transcript.read():
            if event.kind == "run" and args.run and args.run not in (event.call, _parent_of(survey, event.call)):
                return False
            if args.json:
                where = {"lane": lane_of(transcript.lane), "slot": slot_of(transcript.lane)}
                fields = {**where, **structs.asdict(event), "at": iso(event.at)}
                print(json.dumps(fields), flush=True)
            elif not args.raw or event.kind == "raw":
                for line in transcript.lines(event):
                    say(f"{transcript.lane:{width}}  {line}" if width else line)
        if not transcript.behind:
            return bool(args.follow)
