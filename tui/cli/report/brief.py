"""The `brief` command: prints the summary that the screen shows when it opens."""

import time
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath

from msgspec import structs, to_builtins

from lanes.formats.markdown_escape import escape_markdown
from lanes.model.worker_names import lane_of, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.repo.git import split_names
from lanes.repo.trailers import BOOKKEEPING_TRAILER
from lanes.util.errors import UsageError
from lanes.util.text import first_line, format_count, format_names, one_line
from lanes.util.times import (
    format_clock_time,
    format_duration,
    format_optional_iso,
    next_time_of_day,
    parse_duration,
    parse_time_of_day,
    parse_timestamp,
)
from lanes.views import wording
from lanes.views.period.summarise import build_summary
from lanes.views.period.summary import LaneSummary, Summary, limited_text, result_counts, spent_text
from lanes.views.snapshot import Snapshot
from runners.snapshot.build import take_snapshot
from tui.cli.common import open_synced_reader, print_json, print_text
from tui.last_seen import load_session

LONGEST_LINE = 1000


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
        print_json(path=snapshot.path, problems=snapshot.problems, **_as_json(summary))
    else:
        for line in _summary_lines(snapshot, summary, _commit_subjects(reader, summary), now, markdown=args.markdown):
            print_text(line)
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


def _commit_subjects(reader: RepoReader, summary: Summary) -> dict[str, str]:
    """Return the subjects of each landed run's commits, by run id, formatted to follow the run's reason."""
    runs = reader.record.runs_by_id([run.id for run in summary.landed])
    commits = "".join(f"{commit}\n" for run in runs for commit in run.commits)
    if not commits:
        return {}
    log = ("log", "-z", "--no-walk", "--ignore-missing", "--format=%H %B", "--stdin")
    entries = (each.partition(" ") for each in split_names(reader.repo.git.try_run(*log, stdin=commits.encode()).text))
    known = {commit: first_line(message) for commit, _, message in entries if BOOKKEEPING_TRAILER not in message}
    subjects = {run.id: [known[each] for each in run.commits if each in known] for run in runs}
    return {run: f" ({format_names(texts)})" for run, texts in subjects.items() if texts}


def _summary_lines(
    snapshot: Snapshot, summary: Summary, subjects: dict[str, str], now: float, *, markdown: bool
) -> Iterator[str]:
    def printable(text: str) -> str:
        return escape_markdown(one_line(text, LONGEST_LINE)) if markdown else one_line(text, LONGEST_LINE)

    name = printable(PurePath(snapshot.path).name)
    yield f"{'# ' if markdown else ''}{name}, since {format_clock_time(summary.since, now)}"
    figures = [
        format_count(summary.runs, "run"),
        *(count.text for count in result_counts(summary)),
        spent_text(summary),
        limited_text(summary),
        *wording.active_counts_text(summary.active),
    ]
    yield from ("", " · ".join(filter(None, figures)))
    if wording.caps_of(snapshot.workers) or (
        summary.envelope and wording.applies_to_any(summary.envelope, snapshot.workers)
    ):
        if markdown:
            yield ""
        yield f"Budget: {' · '.join(wording.spending_parts(snapshot))}"

    def describe(each: LaneSummary) -> str:
        age = f" {format_duration(now - each.since)}" if each.since else ""
        subject = worker_label(each.lane, each.item) + (each.title and f" ({each.title})")
        return _with_proof(f"{subject}, {each.state}{age}: {each.text}", each.proof)

    sections = {
        "Problems": list(snapshot.problems),
        "Needs you": [*map(describe, summary.needs_you)] or ["nothing"],
        "Done, and verified": [describe(each) for each in summary.done if each.verified],
        "Done, without proof": [describe(each) for each in summary.done if not each.verified],
        "Claimed done, not verified": [*map(describe, summary.claimed)],
        "Landed": [
            _with_proof(f"{run.label}, run {run.number}: {run.reason}{subjects.get(run.id, '')}", run.proof)
            for run in summary.landed
        ],
        "Moving": [*map(describe, summary.moving)] or ["nothing"],
        "Left over": [f"{worker_label(each.lane, each.item)}, {each.kind}: {each.text}" for each in summary.leftovers],
    }
    for title, rows in sections.items():
        if rows:
            yield from ("", f"## {title}", "") if markdown else ("", title)
            yield from (f"{'-' if markdown else ' '} {printable(row)}" for row in rows)


def _with_proof(text: str, proof: str | None) -> str:
    return f"{text} · {proof}" if proof else text


def _as_json(summary: Summary) -> dict[str, object]:
    """Convert the summary to JSON fields, with timestamps in ISO format."""

    def dated(value: object) -> object:
        if isinstance(value, dict):
            times = ("since", "started", "ended", "settled", "refills")
            return {key: format_optional_iso(each) if key in times else dated(each) for key, each in value.items()}
        return list(map(dated, value)) if isinstance(value, list | tuple) else value

    landed = tuple(structs.replace(run, lane=lane_of(run.lane)) for run in summary.landed)
    fields = dated(to_builtins(structs.replace(summary, landed=landed)))
    assert isinstance(fields, dict)
    return fields
