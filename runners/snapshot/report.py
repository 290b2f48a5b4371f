"""Builds the report of a period: what needs the operator, what was built, what failed and what it cost."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from lanes.model.spending.cost import sum_costs
from lanes.model.worker_names import lane_of, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.run import IMPLEMENT, Run
from lanes.util.text import format_count, format_names
from lanes.util.times import format_clock_time, format_duration
from lanes.views import wording
from lanes.views.period.report import LaneCost, Report, ReportRow, Section
from lanes.views.period.summarise import charged_runs, counted_runs
from lanes.views.period.summary import LaneSummary, OpenPullRequest, Summary, limited_text, result_counts, spent_text
from lanes.views.snapshot import Snapshot
from lanes.views.work.change_text import figures_text, joined, proof_of, run_title, title_text
from lanes.views.work.proof import proof_text_of
from lanes.views.work.pull_request_reading import merged_view
from lanes.views.work.timeline import RunRow, RunTimeline
from runners.git.commits import describe_commits

_NOTHING = [ReportRow("", "nothing")]
_BLAMELESS_OUTCOMES = (None, "success", "cancelled", "usage_limit", "rate_limited")


def build_report(reader: RepoReader, snapshot: Snapshot, summary: Summary, now: float) -> Report:
    """Return the report. The snapshot must have the timeline from which the summary was made."""
    timeline = snapshot.timeline or RunTimeline(now)
    wanted = [*(row.id for row in summary.landed), *(run for each in summary.needs_you for run in each.held_runs)]
    runs = {run.id: run for run in reader.record.runs_by_id(wanted)} if wanted else {}
    titles = _titles(reader, list(runs.values()))

    def states(lines: Sequence[LaneSummary]) -> list[ReportRow]:
        return [_state_entry(each, now) for each in lines]

    leftovers = (f"{worker_label(each.lane, each.item)}, {each.words}: {each.text}" for each in summary.leftovers)
    sections = {
        "Problems": [ReportRow("", problem) for problem in snapshot.problems],
        "Needs you": [entry for each in summary.needs_you for entry in _needs(each, runs, titles, now)] or _NOTHING,
        "Open pull requests": list(map(_pull_request_entry, summary.pull_requests)),
        "What was built": _built(summary.landed, runs, titles),
        "Done, and verified": states([each for each in summary.done if each.verified]),
        "Done, without proof": states([each for each in summary.done if not each.verified]),
        "Claimed done, not verified": states(summary.claimed),
        "What failed": list(_failures(timeline.runs)),
        "In progress": states(summary.moving) or _NOTHING,
        "Left over": [ReportRow("", text) for text in leftovers],
    }
    has_budget = wording.caps_of(snapshot.workers) or (
        summary.envelope and wording.applies_to_any(summary.envelope, snapshot.workers)
    )
    return Report(
        title=f"{PurePath(snapshot.path).name}, since {format_clock_time(summary.since, now)}",
        figures=joined(
            format_count(summary.runs, "run"),
            *(count.text for count in result_counts(summary)),
            spent_text(summary),
            limited_text(summary),
            *wording.active_counts_text(summary.active),
        ),
        budget=joined(*wording.spending_parts(snapshot)) if has_budget else "",
        sections=[Section(title, entries) for title, entries in sections.items() if entries],
        costs=_costs(timeline, summary),
    )


def _titles(reader: RepoReader, runs: Sequence[Run]) -> dict[str, str]:
    """Return each run's title by id. Release 0.1 stored none, so the subjects of its commits stand in."""
    titles = {run.id: title_text(run.title, run.change) for run in runs}
    untitled = [run for run in runs if not titles[run.id]]
    commits = describe_commits(reader.repo.git, [commit for run in untitled for commit in run.commits])
    subjects = {commit.sha: commit.subject for commit in commits}
    return titles | {
        run.id: format_names([subjects[each] for each in run.commits if each in subjects]) for run in untitled
    }


def _work_entry(run: Run, title: str, reason: str, *more: str) -> ReportRow:
    where = ", ".join([worker_label(run.lane, run.item), f"run {run.number}", *more])
    text = joined(figures_text(run.change, proof_of(run)), f"{reason} ({where})")
    heading = run_title(run.role, run.number, title)
    return ReportRow(heading, text, proof_text_of(run.evidence), run.summary, merged_view(run.merged))


def _pull_request_entry(line: OpenPullRequest) -> ReportRow:
    text = joined(line.figures, f"{line.pull_request.text} ({worker_label(line.lane, line.item)})")
    return ReportRow(line.title, text, pull_request=line.pull_request)


def _state_entry(line: LaneSummary, now: float) -> ReportRow:
    age = f" {format_duration(now - line.since)}" if line.since else ""
    state = f"{worker_label(line.lane, line.item)}, {line.state}{age}"
    return ReportRow(
        line.title, joined(line.figures, f"{line.text} ({state})") if line.title else f"{state}: {line.text}"
    )


def _needs(line: LaneSummary, runs: Mapping[str, Run], titles: Mapping[str, str], now: float) -> Iterator[ReportRow]:
    """Yield what a lane or an item needs, with an entry for each change that waits."""
    held = [runs[run] for run in line.held_runs if run in runs]
    if not any(line.text.endswith(run.reason) for run in held):
        yield _state_entry(line, now)
    for run in held:
        age = [f"{format_duration(now - run.ended)} ago"] if run.ended else []
        yield _work_entry(run, (line.item and line.title) or titles[run.id], run.reason, *age)


def _built(landed: Sequence[RunRow], runs: Mapping[str, Run], titles: Mapping[str, str]) -> list[ReportRow]:
    """Return an entry for each landing. An item's runs that landed together have one, that of the last."""
    found = [runs[row.id] for row in landed if row.id in runs]
    found = list({(run.lane, run.commits) if run.item else run.id: run for run in found}.values())
    landings = Counter(run.lane for run in found if run.item)

    def title(run: Run) -> str:
        is_a_part = landings[run.lane] > 1 and run.title and run.change and run.change.subject != run.title
        return f"{run.title}: {run.change.subject}" if is_a_part and run.change else titles[run.id]

    return [_work_entry(run, title(run), run.reason) for run in found]


def _failures(rows: Sequence[RunRow]) -> Iterator[ReportRow]:
    """Yield each run that failed, and say whether a later run of its lane or item has passed or was held by a gate."""
    own = [row for row in rows if row.verified and row.role == IMPLEMENT]
    passed = {row.lane: row for row in own if row.verdict in ("accepted", "candidate")}
    for row in own:
        ended_badly = row.outcome not in _BLAMELESS_OUTCOMES and row.verdict in (None, "unchanged")
        if row.verdict in ("failed_checks", "conflict") or row.false_claim or ended_badly:
            later = passed.get(row.lane)
            result = "was held" if later and later.is_held_by_gate else "passed"
            sequel = f"; run {later.number} {result}" if later and later.started > row.started else ""
            text = joined(row.size, f"{row.reason} ({row.label}, run {row.number}{sequel})")
            yield ReportRow(run_title(row.role, row.number, row.title), text)


def _costs(timeline: RunTimeline, summary: Summary) -> list[LaneCost]:
    """Return each lane's share of the summary's figures, and then the total if there are several lanes."""
    runs, landed = (Counter(lane_of(row.lane) for row in rows) for rows in (counted_runs(timeline), summary.landed))
    charged = defaultdict[str, list[RunRow]](list)
    for row in charged_runs(timeline):
        charged[lane_of(row.lane)].append(row)
    costs = {lane: sum_costs(row.cost for row in charged[lane]) for lane in sorted({*runs, *landed, *charged})}
    rows = [LaneCost(lane, runs[lane], landed[lane], cost.text()) for lane, cost in costs.items()]
    total = LaneCost("All lanes", runs.total(), landed.total(), sum_costs(costs.values()).text())
    return [*rows, total] if len(rows) > 1 else rows
