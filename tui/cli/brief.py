"""The `brief` command: prints the summary that the screen shows when it opens."""

import time
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath

from msgspec import to_builtins

from lanes import wording
from lanes.commits import BOOKKEEPING
from lanes.crew_views import whole_lanes
from lanes.errors import UsageError
from lanes.git import split_names
from lanes.literal import literal
from lanes.looking import last_sitting
from lanes.morning import Morning, Standing, limited_text, results, spent_text
from lanes.summing_up import morning_of
from lanes.survey import Survey
from lanes.text import counted, first_line, listed, one_line
from lanes.times import clock_time, iso, next_time_of_day, parse_duration, parse_moment, parse_time_of_day, span
from lanes.views import Snapshot
from runners.snapshots import take_snapshot
from tui.cli.common import fresh_survey_of, say, say_json

LONGEST_LINE = 1000


def brief(args: Namespace) -> int:
    """Print the summary as text, Markdown or JSON, and return the exit code."""
    survey, now = fresh_survey_of(args), time.time()
    since = last_sitting(survey.repo.common_dir, now).window(now) if args.since is None else _moment(args.since, now)
    if args.since and since > now:
        raise UsageError(f"--since {one_line(args.since, 40)}: that time is still to come")
    snapshot = take_snapshot(survey, now, commits=False, since=since)
    morning = morning_of(snapshot, now)
    if args.json:
        say_json(path=snapshot.path, problems=snapshot.problems, **_as_json(morning))
    else:
        for line in _lines(snapshot, morning, _subjects(survey, morning), now, markdown=args.markdown):
            say(line)
    errors = survey.site().errors
    return errors[0].exit_code if errors else 0


def _moment(text: str, now: float) -> float:
    """Parse `--since` (a time of day, a duration or a date) into a timestamp."""
    if found := parse_time_of_day(text):
        return next_time_of_day(*found, datetime.fromtimestamp(now - 86400))
    if not text.isdigit() and (length := parse_duration(text)) is not None:
        return max(0, now - length)
    if (moment := parse_moment(text)) is None:
        raise UsageError(f"--since {one_line(text, 40)}: expected a length such as 8h, a time such as 23:00, or a date")
    return moment


def _subjects(survey: Survey, morning: Morning) -> dict[str, str]:
    """Return the subjects of each landed run's commits, by run id, formatted to follow the run's reason."""
    runs = survey.record.runs_named([run.id for run in morning.landed])
    commits = "".join(f"{commit}\n" for run in runs for commit in run.commits)
    if not commits:
        return {}
    log = ("log", "-z", "--no-walk", "--ignore-missing", "--format=%H %B", "--stdin")
    entries = (each.partition(" ") for each in split_names(survey.repo.git.attempt(*log, stdin=commits.encode()).text))
    known = {commit: first_line(message) for commit, _, message in entries if BOOKKEEPING not in message}
    subjects = {run.id: [known[each] for each in run.commits if each in known] for run in runs}
    return {run: f" ({listed(texts)})" for run, texts in subjects.items() if texts}


def _lines(
    snapshot: Snapshot, morning: Morning, subjects: dict[str, str], now: float, *, markdown: bool
) -> Iterator[str]:
    def words(text: str) -> str:
        return literal(one_line(text, LONGEST_LINE)) if markdown else one_line(text, LONGEST_LINE)

    name = words(PurePath(snapshot.path).name)
    yield f"{'# ' if markdown else ''}{name}, since {clock_time(morning.since, now)}"
    figures = [
        counted(morning.runs, "run"),
        *(text for text, _ in results(morning)),
        spent_text(morning),
        limited_text(morning),
    ]
    yield from ("", " · ".join(filter(None, figures)))
    if morning.envelope:
        if markdown:
            yield ""
        yield f"Budget: {' · '.join(wording.spending(whole_lanes(snapshot.lanes), morning.envelope))}"

    def told(each: Standing) -> str:
        return f"{each.lane}, {each.state}{f' {span(now - each.since)}' if each.since else ''}: {each.text}"

    sections = {
        "Problems": list(snapshot.problems),
        "Needs you": [*map(told, morning.needs_you)] or ["nothing"],
        "Done, and verified": [*map(told, morning.done)],
        "Claimed done, not verified": [*map(told, morning.claimed)],
        "Landed": [f"{run.lane}, run {run.number}: {run.reason}{subjects.get(run.id, '')}" for run in morning.landed],
        "Moving": [*map(told, morning.moving)] or ["nothing"],
        "Left over": [f"{each.lane}, {each.kind}: {each.text}" for each in morning.leftovers],
    }
    for title, rows in sections.items():
        if rows:
            yield from ("", f"## {title}", "") if markdown else ("", title)
            yield from (f"{'-' if markdown else ' '} {words(row)}" for row in rows)


def _as_json(morning: Morning) -> dict[str, object]:
    """Convert the summary to JSON fields, with timestamps in ISO format."""

    def dated(value: object) -> object:
        if isinstance(value, dict):
            times = ("since", "started", "ended", "settled", "refills")
            return {key: iso(each) if key in times else dated(each) for key, each in value.items()}
        return list(map(dated, value)) if isinstance(value, list | tuple) else value

    fields = dated(to_builtins(morning))
    assert isinstance(fields, dict)
    return fields
