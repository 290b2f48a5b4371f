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

from lanes.commits import read_log
from lanes.crew import lane_of, slot_of
from lanes.facts import Settled
from lanes.files import modified, signature
from lanes.history import History
from lanes.layouts import LAYOUTS
from lanes.layouts.base import SOLE
from lanes.model import Commit, LaneSpec, PastRun
from lanes.run import IMPLEMENT, Run, UnverifiedRun
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import counted, last_line, one_line
from runners.agents import AGENTS
from runners.agents.base import Report
from runners.logfile import read_lines, size_of
from runners.own_work import OwnWork, day_of

GIT = "git"  # the source of a run that is known only from its commits

# All in seconds.
RECHECK = 30  # catches changes to a file that has listed no run so far
QUIET = 10  # with no external runner active, a log unchanged for this long is complete
ROUNDING = 120  # how far from a run its commit may lie, since files round their times
NEAR = 30 * 60  # the same, for a run whose length is not known
ONE_SITTING = 10 * 60  # commits that are closer than this are one run

_SEAM = 2000  # characters
_TAILS = (4 * 1024, 256 * 1024)


class Past(Struct, dict=True):
    """The external runs of one lane, and their order among our own."""

    runs: dict[str, UnverifiedRun] = {}  # oldest first
    order: list[str] = []  # includes our own runs
    subjects: dict[str, str] = {}  # by commit
    seen: dict[str, float] = {}  # includes runs that have since disappeared
    harnessed: bool = False

    @cached_property
    def in_files(self) -> int:
        """The number of runs that the loop's files list, which excludes those known only from commits."""
        return sum(run.told.source != GIT for run in self.runs.values())

    @cached_property
    def speaking(self) -> UnverifiedRun | None:
        """The latest run that has output, which may still be growing."""
        return next((run for run in reversed(self.runs.values()) if run.told.log or run.told.output), None)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {run: index for index, run in enumerate(self.order)}

    def neighbour(self, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the run before or after `run`. If `run` is None, return the last or the first."""
        if run is None:
            return self.order[-1 if earlier else 0]
        index = self._places.get(run, len(self.order)) + (-1 if earlier else 1)
        return self.order[index] if 0 <= index < len(self.order) else None

    def successor(self, gone: str) -> str | None:
        """Return the run at which to continue after one that has disappeared.

        A run disappears when its log is removed, or when its commits turn out to belong to another run.
        """
        since = self.seen.get(gone)
        later = (name for name in self.order if since is not None and self._end(name) >= since - ROUNDING)
        return next(later, None)

    def is_whole(self, run: UnverifiedRun) -> bool:
        """Return whether the run's output has stopped growing."""
        if run is not self.speaking:
            return True
        return not self.harnessed and time.time() - (modified(output_file(run)) or 0) > QUIET

    def _end(self, name: str) -> float:
        return (self.runs[name].ended if name in self.runs else None) or self.seen[name]


def all_runs(survey: Survey, site: Site, lane: str) -> list[Run]:
    """Return the lane's own and external runs, oldest first."""
    past = past_of(survey, site, lane)
    ours = {run.id: run for run in survey.record.runs(lane)}
    if slot_of(lane):  # a worker's rewards are recorded under its lane
        for run in survey.record.runs_since(lane, 0):
            ours.setdefault(run.id, run).rewarded = run.rewarded
    runs = [_metered(survey, past, past.runs[name]) if name in past.runs else ours.pop(name) for name in past.order]
    return [*runs, *ours.values()]


def past_of(survey: Survey, site: Site, lane: str, *, commits: bool = True) -> Past:
    """Return the lane's external runs. With `commits=False`, git is not called and only the files are read."""
    return survey.cache.once(("past", lane, commits), lambda: _past_of(survey, site, lane, commits))


def _past_of(survey: Survey, site: Site, lane: str, commits: bool) -> Past:
    spec = site.specs.get(lane) or site.on_demand.get(lane)
    if spec is None:
        return Past()
    further = survey.cache.once("further workers", lambda: list(filter(slot_of, site.histories)))
    crew = {name: site.histories.get(name) or History() for name in (lane, *further) if lane_of(name) == lane}
    supervised = {
        name: site.lives_elsewhere(name, each) or (each.shift is not None and survey.lock(name).is_held())
        for name, each in crew.items()
    }
    of_files, of_base = _files_version(survey, spec), survey.base_signature(site)
    of_record = tuple(
        (each.latest_run, each.since, each.landings, len(each.open_runs), supervised[name])
        for name, each in crew.items()
    )

    def own_work() -> OwnWork:
        others = [OwnWork(survey.record, name, supervised=supervised[name]) for name in crew if name != lane]
        return OwnWork(survey.record, lane, supervised=supervised[lane], crew=others)

    def gather() -> Past:
        told = survey.cache.derive(("told", lane), of_files, lambda: _told(survey, site, spec))
        made = commits_of(survey, site, spec) if commits else []
        busy = (run.started for name, each in crew.items() if supervised[name] for run in each.open_runs.values())
        in_hand = min(map(int, busy), default=math.inf)  # later commits reach the base before their verdict is stored
        if not told and _are_landed(survey, site, [commit for commit in made if commit.at < in_hand]):
            return Past()  # the usual case, settled without reading the lane's whole record
        own = survey.cache.derive(("own work", lane), of_record, own_work)
        theirs = own.left_out_of(told)
        return _past(survey, lane, own, theirs, [commit for commit in reversed(made) if not own.made(commit)])

    past = survey.cache.derive(("past", lane, commits), (of_files, of_record, commits and of_base), gather)
    past.harnessed = lane in site.harnesses
    return past


def commits_of(survey: Survey, site: Site, spec: LaneSpec) -> list[Commit]:
    """Return the lane's commits on the base, newest first, matched by their trailer or else by their subject."""
    layout = LAYOUTS[spec.layout]
    if site.base is None:
        return []
    lanes = survey.cache.once("lanes by layout", lambda: Counter(each.layout for each in site.specs.values()))
    names = (spec.name, SOLE) if lanes[spec.layout] == 1 else (spec.name,)
    tip = survey.base_signature(site)

    def pick() -> list[Commit]:
        return [
            commit
            for commit, lane in _log(survey, site)
            if (lane or layout.lane_of_commit(survey.place(site, spec.layout), commit.subject)) in names
        ]

    return survey.cache.derive(("commits", spec.name), (tip, names), pick)


def _log(survey: Survey, site: Site) -> list[tuple[Commit, str | None]]:
    tip = survey.base_signature(site)
    return survey.cache.derive("commits", tip, lambda: read_log(survey.repo.git, site.base or ""))


class _Landed(Struct):
    commits: set[str] = set()
    last: str = ""  # of the latest verdict that has been read


def _are_landed(survey: Survey, site: Site, commits: list[Commit]) -> bool:
    """Return whether the record lists all these commits as ours. Each verdict is read only once."""
    known = survey.cache.derive("landed", site.base, _Landed)
    if any(commit.sha not in known.commits for commit in commits):
        since = 0 if known.last else min(commit.at for commit, _ in _log(survey, site))
        for entry in survey.record.entries_of(Settled, after=known.last, since=since):
            known.commits.update(entry.fact.commits if isinstance(entry.fact, Settled) else ())
            known.last = entry.id
    return all(commit.sha in known.commits for commit in commits)


def output_file(run: UnverifiedRun) -> Path:
    """Return the run's log, or else the file that lists the run."""
    return Path(run.workdir, run.told.log or run.told.source)


def ending_of(survey: Survey, run: UnverifiedRun) -> Report | None:
    """Return the agent's result from the end of the run's log, or None if the log has no result."""
    path = output_file(run)

    def read() -> Report | None:
        size = size_of(path)
        for reach in _TAILS:
            meter = AGENTS[run.dialect].meter()
            for line in read_lines(path, max(0, size - reach), size, longest=reach, closed=True)[0]:
                meter.feed(line.data)
            if meter.finished:
                return meter.report(0, "", time.time())
        return None

    has_result = run.told.log and run.dialect != "text" and size_of(path)
    return survey.cache.derive(("ending", path), signature(path), read) if has_result else None


def _metered(survey: Survey, past: Past, run: UnverifiedRun) -> UnverifiedRun:
    if not run.told.log:
        return run
    report = ending_of(survey, run)
    ended = (run.ended or modified(output_file(run))) if report or past.is_whole(run) else None
    if report is None:
        return structs.replace(run, ended=ended)
    figures = ("outcome", "detail", "tokens", "usd", "usd_estimated", "subscription", "denials")
    return structs.replace(
        run, ended=ended, reason=run.reason or report.detail, **{name: getattr(report, name) for name in figures}
    )


def _files_version(survey: Survey, spec: LaneSpec) -> Hashable:
    """Return a value that changes with the lane's notes and logs, and at least every RECHECK_INTERVAL.

    It takes a few `stat` calls however many logs there are, because a new log changes its folder.
    """
    paths = spec.paths
    names = {paths.logs, *(name for name in paths.notes if "*" not in name), *_sources(survey, spec.name)} - {""}
    return int(time.monotonic() / RECHECK), frozenset((name, signature(survey.repo.root / name)) for name in names)


def _sources(survey: Survey, lane: str) -> set[str]:
    return survey.cache.derive(("sources", lane), None, set)


def _told(survey: Survey, site: Site, spec: LaneSpec) -> list[PastRun]:
    told = LAYOUTS[spec.layout].past_runs(survey.place(site, spec.layout), spec)
    _sources(survey, spec.name).update(each.source for each in told if each.source != each.log)
    return sorted(told, key=lambda each: each.started)


def _past(survey: Survey, lane: str, own: OwnWork, told: list[PastRun], commits: list[Commit]) -> Past:
    root = survey.repo.root
    told, loose = _with_commits(root, told, commits)
    told += _sittings(loose, sorted([*own.starts.values(), *(each.started for each in told)]))
    runs, repeats = {}, Counter[str]()
    outputs: dict[str, str] = survey.cache.derive(("outputs", lane), None, dict)
    for each in sorted(told, key=lambda each: each.started):
        key = _identity(root, each)
        repeats[key] += 1
        name = "past-" + hashlib.sha256(f"{lane} {key} {repeats[key]}".encode(errors="replace")).hexdigest()[:10]
        if each.output:
            outputs[name] = _continued(outputs.get(name, ""), each.output)
            each = structs.replace(each, output=outputs[name])
        runs[name] = _as_run(name, lane, str(root), each)
    seen: dict[str, float] = survey.cache.derive(("seen", lane), None, dict)
    seen |= own.starts | {name: run.started for name, run in runs.items()}
    return Past(runs, _in_order(own, runs) if runs else [], {each.sha: each.subject for each in commits}, seen)


def _identity(root: Path, told: PastRun) -> str:
    """Return a key that stays the same while a run goes on. A log keeps its key when a changelog lists it too."""
    if told.log or told.source == GIT:
        return told.log or told.commits[0]
    # Undated output takes its file's modification time, which changes.
    undated = told.output and abs(told.started - (modified(root / told.source) or 0)) < 1 and told.started % 1
    return told.source if undated else f"{told.source} {told.started} {told.number}"


def _continued(earlier: str, output: str) -> str:
    """Join the new output to the earlier output where they overlap.

    A layout keeps only the end of a long output, but a reader's offset into it must stay valid.
    """
    if output.startswith(earlier):
        return output
    seam = output.rfind(earlier[-_SEAM:])
    return output if seam < 0 else earlier[:-_SEAM] + output[seam:]


def _as_run(name: str, lane: str, root: str, told: PastRun) -> UnverifiedRun:
    return UnverifiedRun(
        id=name,
        lane=lane,
        host="",
        started=told.started,
        ended=told.ended,
        number=told.number or 0,
        slot=0,
        workdir=root,
        agent="",
        dialect=told.dialect,
        role=IMPLEMENT,
        parent=None,
        persona=told.persona,
        reason=told.summary or (told.output and last_line(told.output)),
        commits=told.commits,
        told=told,
    )


def _in_order(own: OwnWork, runs: dict[str, UnverifiedRun]) -> list[str]:
    """Return the ids of our own and the external runs in time order. Ours keep the record's order.

    A run dated in the future, as from another time zone, goes first so that it does not hide ours.
    """
    ours, starts, soon = list(own.starts), list(own.starts.values()), time.time() + ROUNDING
    before: dict[int, list[str]] = {}
    for name, run in runs.items():
        before.setdefault(bisect_right(starts, run.started) if run.started < soon else 0, []).append(name)
    return [name for index in range(len(ours) + 1) for name in (*before.get(index, ()), *ours[index : index + 1])]


def _with_commits(root: Path, told: list[PastRun], commits: list[Commit]) -> tuple[list[PastRun], list[Commit]]:
    """Assign each commit to the run that names it, or else to the nearest. Also return those near no run.

    A commit on a day that has several entries without a time is neither assigned nor returned.
    """
    if not commits:
        return told, []
    named = {sha[:7].lower() for each in told for sha in each.commits}
    told, loose, starts = list(told), [], [each.started for each in told]
    days: dict[date | None, list[int]] = {}
    for index, each in enumerate(told):
        days.setdefault(day_of(each), []).append(index)
    for commit in (commit for commit in commits if commit.sha[:7] not in named):
        after = bisect_right(starts, commit.at)
        near = [
            (distance, index)
            for index in (after - 1, after)
            if 0 <= index < len(told)
            and (distance := _distance(root, told[index], commit.at, latest=index == len(told) - 1)) is not None
        ]
        owners = [min(near)[1]] if near else days.get(date.fromtimestamp(commit.at), [])
        if len(owners) == 1:
            told[owners[0]] = structs.replace(told[owners[0]], commits=(*told[owners[0]].commits, commit.sha))
        elif not owners:
            loose.append(commit)
    return told, loose


def _distance(root: Path, told: PastRun, at: float, *, latest: bool) -> float | None:
    """Return the seconds between the run and `at`, or None if they are too far apart.

    The latest log gets a wider margin, because its agent may still be working without output.
    """
    end = max(told.started, told.ended or 0, (told.log and modified(root / told.log)) or 0)
    distance = max(told.started - at, at - end, 0)
    unsure = end == told.started or (latest and told.log and at > end)
    return distance if distance <= (NEAR if unsure else ROUNDING) else None


def _sittings(commits: list[Commit], starts: Sequence[float]) -> list[PastRun]:
    """Group commits into runs. Commits close in time, with no other run started between them, form one run."""
    groups: list[list[Commit]] = []
    for commit in sorted(commits, key=lambda commit: commit.at):
        last = groups[-1][-1].at if groups else None
        if (
            last is None
            or commit.at - last > ONE_SITTING
            or bisect_right(starts, last) != bisect_right(starts, commit.at)
        ):
            groups.append([])
        groups[-1].append(commit)
    runs = []
    for group in groups:
        summary = one_line(group[-1].subject)
        if len(group) > 1:
            summary += f" (and {counted(len(group) - 1, 'more commit')})"
        shas = tuple(commit.sha for commit in group)
        runs.append(PastRun(source=GIT, started=group[0].at, ended=group[-1].at, summary=summary, commits=shas))
    return runs
