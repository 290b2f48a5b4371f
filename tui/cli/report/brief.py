"""The `brief` command: reports on the time since the operator last looked."""

import time
from argparse import Namespace
from datetime import datetime

from msgspec import structs, to_builtins

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.util.errors import UsageError
from lanes.util.text import one_line
from lanes.util.times import (
    format_optional_iso,
    next_time_of_day,
    parse_duration,
    parse_time_of_day,
    parse_timestamp,
)
from lanes.views.period.report import as_markdown, as_text
from lanes.views.period.summarise import build_summary
from lanes.views.period.summary import Summary
from runners.snapshot.build import take_snapshot
from runners.snapshot.report import build_report
from tui.cli.common import open_synced_reader, print_json, print_text
from tui.last_seen import load_session


def brief(args: Namespace) -> int:
    """Print the summary as text, Markdown or JSON, and return the exit code."""
    reader, now = open_synced_reader(args), time.time()
    since = (
        load_session(reader.repo.common_dir, now).summary_start(now)
        if args.since is None
        else _parse_since(args.since, now)
    )
    if args.since and since > now:
        raise UsageError(f"--since {one_line(args.since, 40)}: that time is still to come")
    snapshot = take_snapshot(reader, now, commits=False, since=since)
    summary = build_summary(snapshot, now)
    if args.json:
        print_json(path=snapshot.path, problems=snapshot.problems, **_as_json(reader, summary))
    else:
        report = build_report(reader, snapshot, summary, now)
        print_text("\n".join(as_markdown(report) if args.markdown else as_text(report)))
    errors = reader.read_repo().errors
    return errors[0].exit_code if errors else 0


def _parse_since(text: str, now: float) -> float:
    """Parse `--since` (a time of day, a duration or a date) into a timestamp."""
    if found := parse_time_of_day(text):
        return next_time_of_day(*found, datetime.fromtimestamp(now - 86400))
    if not text.isdigit() and (length := parse_duration(text)) is not None:
        return max(0, now - length)
    if (moment := parse_timestamp(text)) is None:
        raise UsageError(f"--since {one_line(text, 40)}: expected a length such as 8h, a time such as 23:00, or a date")
    return moment


def _as_json(reader: RepoReader, summary: Summary) -> dict[str, object]:
    """Convert the summary to JSON fields, with timestamps in ISO format."""

    def dated(value: object) -> object:
        if isinstance(value, dict):
            times = ("since", "started", "ended", "settled", "refills")
            return {key: format_optional_iso(each) if key in times else dated(each) for key, each in value.items()}
        return list(map(dated, value)) if isinstance(value, list | tuple) else value

    landed = tuple(structs.replace(run, lane=lane_of(run.lane)) for run in summary.landed)
    fields = dated(to_builtins(structs.replace(summary, landed=landed)))
    assert isinstance(fields, dict)
    summaries = {run.id: run.summary for run in reader.record.runs_by_id([run.id for run in landed])}
    for run in fields["landed"]:
        run["summary"] = summaries.get(run["id"]) or None
    return fields
