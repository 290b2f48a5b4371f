"""Reconstructs the runs that external runners made, from a lane's files and commits. Nothing here is stored."""

import hashlib
import math
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from msgspec import Struct, structs

from lanes.layouts import LAYOUTS
from lanes.layouts.base import UNNAMED_LANE
from lanes.model.types import Commit, LaneSpec, PastRun
from lanes.model.worker_names import is_item_worker, lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import RunSettled
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import IMPLEMENT, Run, UnverifiedRun
from lanes.repo.trailers import read_log
from lanes.util.files import file_signature, modified_time
from lanes.util.text import format_count, last_line, one_line
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.logs.own_periods import OwnPeriods, date_if_untimed
from runners.process.logfile import file_size, read_lines

GIT_SOURCE = "git"  # the source of a run that is known only from its commits

# All in seconds.
RECHECK_INTERVAL = 30  # catches changes to a file that has listed no run so far
QUIET_PERIOD = 10  # with no external runner active, a log unchanged for this long is complete
ROUNDING_MARGIN = 120  # how far from a run its commit may lie, since files round their times
UNKNOWN_LENGTH_MARGIN = 30 * 60  # the same, for a run whose length is not known
MAX_COMMIT_GAP = 10 * 60  # commits that are closer than this are one run

_OVERLAP_LENGTH = 2000  # characters
_TAIL_SIZES = (4 * 1024, 256 * 1024)


class ExternalRuns(Struct, dict=True):
    """The external runs of one lane, and their order among our own."""

    runs: dict[str, UnverifiedRun] = {}  # oldest first
    order: list[str] = []  # includes our own runs
    subjects: dict[str, str] = {}  # by commit
    start_times: dict[str, float] = {}  # includes runs that have since disappeared
    has_external_runner: bool = False

    @cached_property
    def count_from_files(self) -> int:
        """The number of runs that the loop's files list, which excludes those known only from commits."""
        return sum(run.past_run.source != GIT_SOURCE for run in self.runs.values())

    @cached_property
    def latest_with_output(self) -> UnverifiedRun | None:
        """The latest run that has output, which may still be growing."""
        return next((run for run in reversed(self.runs.values()) if run.past_run.log or run.past_run.output), None)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {run: index for index, run in enumerate(self.order)}

    def adjacent_run(self, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the run before or after `run`. If `run` is None, return the last or the first."""
        if run is None:
            return self.order[-1 if earlier else 0]
        index = self._positions.get(run, len(self.order)) + (-1 if earlier else 1)
        return self.order[index] if 0 <= index < len(self.order) else None

    def successor(self, gone: str) -> str | None:
        """Return the run at which to continue after one that has disappeared.

        A run disappears when its log is removed, or when its commits turn out to belong to another run.
        """
        since = self.start_times.get(gone)
        later = (name for name in self.order if since is not None and self._end_time(name) >= since - ROUNDING_MARGIN)
        return next(later, None)

    def is_log_complete(self, run: UnverifiedRun) -> bool:
        """Return whether the run's output has stopped growing."""
        if run is not self.latest_with_output:
            return True
        return not self.has_external_runner and time.time() - (modified_time(output_file(run)) or 0) > QUIET_PERIOD

    def _end_time(self, name: str) -> float:
        return (self.runs[name].ended if name in self.runs else None) or self.start_times[name]


def all_runs(reader: RepoReader, repo_state: RepoState, lane: str) -> list[Run]:
    """Return the lane's own and external runs, oldest first."""
    external_runs = read_external_runs(reader, repo_state, lane)
    ours = {run.id: run for run in reader.record.runs(lane)}
    if is_item_worker(lane):  # a worker's rewards are recorded under its lane
        for run in reader.record.runs_since(lane, 0):
            ours.setdefault(run.id, run).rewarded = run.rewarded
    runs = [
        _with_final_report(reader, external_runs, external_runs.runs[name])
        if name in external_runs.runs
        else ours.pop(name)
        for name in external_runs.order
    ]
    return [*runs, *ours.values()]


def read_external_runs(reader: RepoReader, repo_state: RepoState, lane: str, *, commits: bool = True) -> ExternalRuns:
    """Return the lane's external runs. With `commits=False`, git is not called and only the files are read."""
    return reader.cache.once_per_pass(
        ("external runs", lane, commits), lambda: _read_external_runs(reader, repo_state, lane, commits)
    )


def _read_external_runs(reader: RepoReader, repo_state: RepoState, lane: str, commits: bool) -> ExternalRuns:
    spec = repo_state.specs.get(lane) or repo_state.on_demand.get(lane)
    if spec is None:
        return ExternalRuns()
    item_workers = reader.cache.once_per_pass(
        "item_workers", lambda: list(filter(is_item_worker, repo_state.histories))
    )
    histories = {
        name: repo_state.histories.get(name) or WorkerHistory()
        for name in (lane, *item_workers)
        if lane_of(name) == lane
    }
    supervised = {
        name: repo_state.is_supervised_remotely(name, each)
        or (each.supervisor is not None and reader.supervisor_lock(name).is_held())
        for name, each in histories.items()
    }
    files_version, base_version = _files_version(reader, spec), reader.base_signature(repo_state)
    record_version = tuple(
        (each.latest_run_id, each.since, each.landings, len(each.open_runs), supervised[name])
        for name, each in histories.items()
    )

    def own_periods() -> OwnPeriods:
        others = [OwnPeriods(reader.record, name, supervised=supervised[name]) for name in histories if name != lane]
        return OwnPeriods(reader.record, lane, supervised=supervised[lane], other_workers=others)

    def build() -> ExternalRuns:
        past_runs = reader.cache.get_or_compute(
            ("runs from files", lane), files_version, lambda: _runs_from_files(reader, repo_state, spec)
        )
        # A forge rewrites our commits when it merges them, so they would pass for another runner's.
        reads_commits = commits and not repo_state.settings_of(lane).opens_pull_requests
        lane_commits = lane_commits_on_base(reader, repo_state, spec) if reads_commits else []
        open_run_starts = (
            run.started for name, each in histories.items() if supervised[name] for run in each.open_runs.values()
        )
        # Commits after this time may reach the base before their verdict is stored.
        open_since = min(map(int, open_run_starts), default=math.inf)
        settled_commits = [commit for commit in lane_commits if commit.at < open_since]
        if not past_runs and _are_landed(reader, repo_state, settled_commits):
            return ExternalRuns()  # the usual case, settled without reading the lane's whole record
        own = reader.cache.get_or_compute(("own periods", lane), record_version, own_periods)
        external_commits = [commit for commit in reversed(lane_commits) if not own.is_own_commit(commit)]
        return _build_external_runs(reader, lane, own, own.without_own_runs(past_runs), external_commits)

    external_runs = reader.cache.get_or_compute(
        ("external runs", lane, commits), (files_version, record_version, commits and base_version), build
    )
    external_runs.has_external_runner = lane in repo_state.external_runners
    return external_runs


def lane_commits_on_base(reader: RepoReader, repo_state: RepoState, spec: LaneSpec) -> list[Commit]:
    """Return the lane's commits on the base, newest first, matched by their trailer or else by their subject."""
    layout = LAYOUTS[spec.layout]
    if repo_state.base is None:
        return []
    lanes = reader.cache.once_per_pass(
        "lanes by layout", lambda: Counter(each.layout for each in repo_state.specs.values())
    )
    names = (spec.name, UNNAMED_LANE) if lanes[spec.layout] == 1 else (spec.name,)
    ref = repo_state.base_ref_of(spec.name)

    def pick() -> list[Commit]:
        return [
            commit
            for commit, lane in _base_log(reader, ref)
            if (lane or layout.lane_from_commit_subject(reader.layout_context(repo_state, spec.layout), commit.subject))
            in names
        ]

    return reader.cache.get_or_compute(("commits", spec.name), (reader.ref_signature(ref), names), pick)


def _base_log(reader: RepoReader, ref: str) -> list[tuple[Commit, str | None]]:
    return reader.cache.get_or_compute(("log", ref), reader.ref_signature(ref), lambda: read_log(reader.repo.git, ref))


class _LandedCommits(Struct):
    commits: set[str] = set()
    last_fact_id: str = ""  # of the latest verdict that has been read


def _are_landed(reader: RepoReader, repo_state: RepoState, commits: list[Commit]) -> bool:
    """Return whether the record lists all these commits as ours. Each verdict is read only once."""
    known = reader.cache.get_or_compute("landed", repo_state.base, _LandedCommits)
    if any(commit.sha not in known.commits for commit in commits):
        log = _base_log(reader, f"refs/heads/{repo_state.base}")
        since = 0 if known.last_fact_id else min(commit.at for commit, _ in log)
        for stored in reader.record.facts_of_kind(RunSettled, after=known.last_fact_id, since=since):
            known.commits.update(stored.fact.commits if isinstance(stored.fact, RunSettled) else ())
            known.last_fact_id = stored.id
    return all(commit.sha in known.commits for commit in commits)


def output_file(run: UnverifiedRun) -> Path:
    """Return the run's log, or else the file that lists the run."""
    return Path(run.workdir, run.past_run.log or run.past_run.source)


def final_report(reader: RepoReader, run: UnverifiedRun) -> AgentReport | None:
    """Return the agent's result from the end of the run's log, or None if the log has no result."""
    path = output_file(run)

    def read() -> AgentReport | None:
        size = file_size(path)
        for tail_size in _TAIL_SIZES:
            meter = AGENTS[run.dialect].create_meter()
            for line in read_lines(path, max(0, size - tail_size), size, max_length=tail_size, closed=True)[0]:
                meter.feed(line.data)
            if meter.finished:
                return meter.report(0, "", time.time())
        return None

    has_result = run.past_run.log and run.dialect != "text" and file_size(path)
    return reader.cache.get_or_compute(("final report", path), file_signature(path), read) if has_result else None


def _with_final_report(reader: RepoReader, external_runs: ExternalRuns, run: UnverifiedRun) -> UnverifiedRun:
    if not run.past_run.log:
        return run
    report = final_report(reader, run)
    ended = (run.ended or modified_time(output_file(run))) if report or external_runs.is_log_complete(run) else None
    if report is None:
        return structs.replace(run, ended=ended)
    fields = ("outcome", "detail", "tokens", "usd", "usd_estimated", "subscription", "denials")
    return structs.replace(
        run, ended=ended, reason=run.reason or report.detail, **{name: getattr(report, name) for name in fields}
    )


def _files_version(reader: RepoReader, spec: LaneSpec) -> Hashable:
    """Return a value that changes with the lane's notes and logs, and at least every RECHECK_INTERVAL.

    It takes a few `stat` calls however many logs there are, because a new log changes its folder.
    """
    paths = spec.paths
    names = {paths.logs, *(name for name in paths.notes if "*" not in name), *_source_files(reader, spec.name)} - {""}
    signatures = frozenset((name, file_signature(reader.repo.root / name)) for name in names)
    return int(time.monotonic() / RECHECK_INTERVAL), signatures


def _source_files(reader: RepoReader, lane: str) -> set[str]:
    return reader.cache.get_or_compute(("sources", lane), None, set)


def _runs_from_files(reader: RepoReader, repo_state: RepoState, spec: LaneSpec) -> list[PastRun]:
    past_runs = LAYOUTS[spec.layout].read_past_runs(reader.layout_context(repo_state, spec.layout), spec)
    _source_files(reader, spec.name).update(each.source for each in past_runs if each.source != each.log)
    return sorted(past_runs, key=lambda each: each.started)


def _build_external_runs(
    reader: RepoReader, lane: str, own: OwnPeriods, past_runs: list[PastRun], commits: list[Commit]
) -> ExternalRuns:
    root = reader.repo.root
    past_runs, unassigned = _assign_commits(root, past_runs, commits)
    starts = sorted([*own.run_starts.values(), *(each.started for each in past_runs)])
    past_runs += _runs_from_commits(unassigned, starts)
    runs, repeats = {}, Counter[str]()
    outputs: dict[str, str] = reader.cache.get_or_compute(("outputs", lane), None, dict)
    for each in sorted(past_runs, key=lambda each: each.started):
        key = _stable_key(root, each)
        repeats[key] += 1
        name = "past-" + hashlib.sha256(f"{lane} {key} {repeats[key]}".encode(errors="replace")).hexdigest()[:10]
        if each.output:
            outputs[name] = _join_output(outputs.get(name, ""), each.output)
            each = structs.replace(each, output=outputs[name])
        runs[name] = _as_run(name, lane, str(root), each)
    start_times: dict[str, float] = reader.cache.get_or_compute(("start times", lane), None, dict)
    start_times |= own.run_starts | {name: run.started for name, run in runs.items()}
    return ExternalRuns(
        runs, _merged_order(own, runs) if runs else [], {each.sha: each.subject for each in commits}, start_times
    )


def _stable_key(root: Path, past_run: PastRun) -> str:
    """Return a key that stays the same while a run goes on. A log keeps its key when a changelog lists it too."""
    if past_run.log or past_run.source == GIT_SOURCE:
        return past_run.log or past_run.commits[0]
    # Undated output takes its file's modification time, which changes.
    undated = (
        past_run.output
        and abs(past_run.started - (modified_time(root / past_run.source) or 0)) < 1
        and past_run.started % 1
    )
    return past_run.source if undated else f"{past_run.source} {past_run.started} {past_run.number}"


def _join_output(earlier: str, output: str) -> str:
    """Join the new output to the earlier output where they overlap.

    A layout keeps only the end of a long output, but a reader's offset into it must stay valid.
    """
    if output.startswith(earlier):
        return output
    overlap = output.rfind(earlier[-_OVERLAP_LENGTH:])
    return output if overlap < 0 else earlier[:-_OVERLAP_LENGTH] + output[overlap:]


def _as_run(name: str, lane: str, root: str, past_run: PastRun) -> UnverifiedRun:
    return UnverifiedRun(
        id=name,
        lane=lane,
        host="",
        started=past_run.started,
        ended=past_run.ended,
        number=past_run.number or 0,
        slot=0,
        workdir=root,
        agent="",
        dialect=past_run.log_format,
        role=IMPLEMENT,
        parent=None,
        persona=past_run.persona,
        reason=past_run.summary or (past_run.output and last_line(past_run.output)),
        commits=past_run.commits,
        past_run=past_run,
    )


def _merged_order(own: OwnPeriods, runs: dict[str, UnverifiedRun]) -> list[str]:
    """Return the ids of our own and the external runs in time order. Ours keep the record's order.

    A run dated in the future, as from another time zone, goes first so that it does not hide ours.
    """
    ours, starts, soon = list(own.run_starts), list(own.run_starts.values()), time.time() + ROUNDING_MARGIN
    before: dict[int, list[str]] = {}
    for name, run in runs.items():
        before.setdefault(bisect_right(starts, run.started) if run.started < soon else 0, []).append(name)
    return [name for index in range(len(ours) + 1) for name in (*before.get(index, ()), *ours[index : index + 1])]


def _assign_commits(root: Path, past_runs: list[PastRun], commits: list[Commit]) -> tuple[list[PastRun], list[Commit]]:
    """Assign each commit to the run that names it, or else to the nearest. Also return those near no run.

    A commit on a day that has several entries without a time is neither assigned nor returned.
    """
    if not commits:
        return past_runs, []
    named = {sha[:7].lower() for each in past_runs for sha in each.commits}
    past_runs, unassigned, starts = list(past_runs), [], [each.started for each in past_runs]
    days: dict[date | None, list[int]] = {}
    for index, each in enumerate(past_runs):
        days.setdefault(date_if_untimed(each), []).append(index)
    for commit in (commit for commit in commits if commit.sha[:7] not in named):
        after = bisect_right(starts, commit.at)
        distances = (
            (_distance(root, past_runs[index], commit.at, latest=index == len(past_runs) - 1), index)
            for index in (after - 1, after)
            if 0 <= index < len(past_runs)
        )
        near = [(distance, index) for distance, index in distances if distance is not None]
        owners = [min(near)[1]] if near else days.get(date.fromtimestamp(commit.at), [])
        if len(owners) == 1:
            owner = past_runs[owners[0]]
            past_runs[owners[0]] = structs.replace(owner, commits=(*owner.commits, commit.sha))
        elif not owners:
            unassigned.append(commit)
    return past_runs, unassigned


def _distance(root: Path, past_run: PastRun, at: float, *, latest: bool) -> float | None:
    """Return the seconds between the run and `at`, or None if they are too far apart.

    The latest log gets a wider margin, because its agent may still be working without output.
    """
    end = max(past_run.started, past_run.ended or 0, (past_run.log and modified_time(root / past_run.log)) or 0)
    distance = max(past_run.started - at, at - end, 0)
    unsure = end == past_run.started or (latest and past_run.log and at > end)
    return distance if distance <= (UNKNOWN_LENGTH_MARGIN if unsure else ROUNDING_MARGIN) else None


def _runs_from_commits(commits: list[Commit], starts: Sequence[float]) -> list[PastRun]:
    """Group commits into runs. Commits close in time, with no other run started between them, form one run."""
    groups: list[list[Commit]] = []
    for commit in sorted(commits, key=lambda commit: commit.at):
        last = groups[-1][-1].at if groups else None
        if (
            last is None
            or commit.at - last > MAX_COMMIT_GAP
            or bisect_right(starts, last) != bisect_right(starts, commit.at)
        ):
            groups.append([])
        groups[-1].append(commit)
    runs = []
    for group in groups:
        summary = one_line(group[-1].subject)
        if len(group) > 1:
            summary += f" (and {format_count(len(group) - 1, 'more commit')})"
        shas = tuple(commit.sha for commit in group)
        runs.append(PastRun(source=GIT_SOURCE, started=group[0].at, ended=group[-1].at, summary=summary, commits=shas))
    return runs
