"""The `note` command: records a looper log for a run's agent or for the operator."""

import json
import os
from argparse import Namespace

from lanes.record.facts import NestedRunStarted, NoteLogged
from lanes.record.run import Run
from lanes.record.store import Record
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import one_line
from runners.logs.notes import log_note, note_row
from runners.process.channel import Channel
from tui.cli.common import open_reader, print_json, print_text
from tui.cli.operate.signal import select_one_lane


def note(args: Namespace) -> int:
    """Record the note against the calling run, or outside a run against `--lane` or the only lane."""
    reader = open_reader(args)
    run = _calling_run(reader.record)
    if run and args.lane:
        raise UsageError("--lane is the operator's; inside a run, a note goes to the run's own lane")
    fact = NoteLogged(
        run=run.id if run else "",
        grain=args.grain,
        text=args.text,
        target=args.target or (one_line(run.item) if run else ""),
        instrument=args.instrument,
        instrument_kind=args.kind,
        effect=args.effect,
        evidence=tuple(args.evidence),
        suggestions=tuple(args.suggest),
        improves=tuple(args.improves),
        worsens=tuple(args.worsens),
        measured_by=tuple(args.measured_by),
    )
    if run and (channel := Channel(reader.repo, run.lane, run.id)).is_open:
        row = json.loads(channel.ask(fact))
    else:
        lane = run.lane if run else select_one_lane(reader, args)
        row = note_row(log_note(reader.record, lane, fact), run)
    if args.json:
        print_json(log=row)
    else:
        print_text(f"recorded {row['log_id']}")
    return 0


def _calling_run(record: Record) -> Run | None:
    """Return the run that LOOP_RUN_ID names, or None if it is unset. Raise LoopError if it is unknown or over.

    For a nested run, return the run whose lease it uses.
    """
    if not (name := os.environ.get("LOOP_RUN_ID")):
        return None
    nested = (stored.fact for stored in record.facts_of_kind(NestedRunStarted))
    run = record.run(
        next((each.root for each in nested if isinstance(each, NestedRunStarted) and each.run == name), name)
    )
    if run is None:
        raise LoopError(f"LOOP_RUN_ID is `{one_line(name, 60)}`, and this repository has no such run")
    if run.id not in record.history(run.lane).open_runs:
        raise LoopError(f"run {run.id} is over, and takes no more notes")
    return run
