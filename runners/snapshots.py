"""Turns the facts about a repository into what the screen and `status` show."""

from functools import partial

from lanes.commits import recent_commits
from lanes.errors import LoopError
from lanes.events import Event
from lanes.history import Ticket
from lanes.lane import Lane
from lanes.model import Commit
from lanes.run import Run
from lanes.state import limit_text, request_of, status_of, unlanded_text
from lanes.survey import Site, Survey
from lanes.text import listed
from lanes.views import ActiveRun, CandidateView, LaneView, LockView, SignalView, Snapshot, Spend
from runners.activity import NOTES, STDOUT, Activity
from runners.logfile import size_of


def take_snapshot(survey: Survey, now: float, *, commits: bool = True) -> Snapshot:
    """Leaving out the `commits` spares the only call to git."""
    site = survey.site()
    lessons, problems = survey.lessons()
    problems[:0] = map(str, site.errors)
    by_lane: dict[str, tuple[Commit, ...]] = {}
    if commits and site.base and site.specs:
        try:
            read = partial(recent_commits, survey.repo.git, site.base)
            by_lane = survey.cache.derive("commits", survey.repo.branch_signature(site.base), read)
        except LoopError as error:
            problems.append(str(error))
    limits = [limit.fact for limit in site.history.limits.values() if limit.fact.until > now]
    return Snapshot(
        path=str(survey.repo.root),
        state_dir=str(survey.repo.state_dir),
        base=site.base,
        lanes=tuple(_view(survey, site, survey.lane(site, spec), by_lane, now) for spec in site.specs.values()),
        lessons=tuple(lessons),
        problems=(*problems, *filter(None, [_red_base(survey, site), site.history.push_error]), *_hook_warnings(site)),
        notices=tuple(f"{limit_text(limit, now)} · {limit.evidence}" for limit in limits),
    )


def _red_base(survey: Survey, site: Site) -> str:
    """One banner for all lanes, for as long as the base stays where it failed."""
    red, repo = site.history.base_red, survey.repo
    if red is None or site.base is None:
        return ""
    tip = survey.cache.derive(
        "tip", repo.branch_signature(site.base), lambda: repo.git.resolve(f"refs/heads/{site.base}")
    )
    return f"{site.base} is red, whatever the lanes do: {red.summary}" if tip == red.commit else ""


def _hook_warnings(site: Site) -> list[str]:
    lanes: dict[str, list[str]] = {}
    for name in site.specs:
        if name in site.histories and (warning := site.histories[name].warning):
            lanes.setdefault(warning, []).append(name)
    return [f"{listed(names)}: {warning}" for warning, names in lanes.items()]


def _view(survey: Survey, site: Site, lane: Lane, commits: dict[str, tuple[Commit, ...]], now: float) -> LaneView:
    history, status = lane.history, status_of(lane, now)
    open_runs = list(history.open_runs.values())
    latest = open_runs[-1] if open_runs else history.last_run
    sizes = [size_of(survey.repo.run_dir(history.latest_run) / name) for name in (STDOUT, NOTES)] if latest else []
    unreadable = next((str(error) for error in site.errors if str(survey.record.path) in str(error)), "")
    return LaneView(
        name=lane.name,
        layout=lane.spec.layout,
        state="unreadable" if unreadable else status.state,
        reason=unreadable or status.reason,
        needs_you=status.needs_you or bool(unreadable),
        since=status.since,
        until=status.until,
        request=request_of(lane),
        count=lane.count,
        spent=_spent(lane),
        runs=history.runs,
        landings=history.landings,
        task=lane.files.task,
        task_path=lane.spec.paths.task,
        question=lane.block.question or lane.block.path if lane.block else "",
        guess=lane.block.guess if lane.block else "",
        resumable=bool(history.hold or request_of(lane) or lane.crashed or lane.block_is_ours),
        owns=lane.spec.owns,
        checks=lane.checks,
        done_when=lane.policy.done_when,
        examined=history.examined,
        warning=history.warning,
        lock=_lock(lane, now),
        workdir=history.workspace.workdir if history.workspace else None,
        branch=f"loop/{lane.name}/{latest.slot}" if latest else None,
        unlanded=unlanded_text(lane),
        candidates=tuple(CandidateView(run, each.commit, each.reason) for run, each in history.candidates.items()),
        supervisor_pid=history.shift.process.pid if history.shift and lane.supervised else None,
        active=tuple(_active(survey, run) for run in open_runs),
        doing=_doing(survey, latest, sizes[0]) if latest and latest.ended is None else None,
        output_at=lane.output_at,
        activity_mark=f"{history.latest_run} {latest.ended} {latest.verdict} {sizes}" if latest else "",
        diff_mark=str([survey.repo.branch_signature(name) for name in (site.base or "", f"loop/{lane.name}/0")]),
        signals=tuple(map(signal_view, history.tickets)),
        commits=commits.get(lane.name, ()),
    )


def signal_view(ticket: Ticket) -> SignalView:
    return SignalView(ticket.id, ticket.signal.name, ticket.sent, ticket.state, ticket.reason, ticket.signal.text)


def _spent(lane: Lane) -> Spend:
    history = lane.history
    in_flight = any(run.ended is None for run in history.open_runs.values())
    by_others = lane.count is not None and lane.count.used > history.runs
    unknown = bool(history.unpriced_runs or in_flight or by_others)
    return Spend(
        usd=None if unknown and not history.priced_runs else history.usd,
        tokens=None if unknown and not history.tokens else history.tokens,
        partial=bool(history.unpriced_runs or by_others),
        subscription=history.subscription,
    )


def _lock(lane: Lane, now: float) -> LockView | None:
    """Our own lock is judged by its process, and any other by its age."""
    shift, lock = lane.history.shift, lane.files.lock
    if shift and (lane.supervised or not lane.foreign_lock(now)):
        return LockView(f"loop-tui pid {shift.process.pid}", shift.since, ours=True, stale=not lane.supervised)
    if lock is None:
        return None
    holder = "loop-tui" if lane.lock_is_ours else "another runner"
    return LockView(holder, lock.at, ours=lane.lock_is_ours, stale=lane.foreign_lock(now) is None)


def _active(survey: Survey, run: Run) -> ActiveRun:
    pid = run.process.pid if run.process and run.ended is None and run.process.is_alive() else None
    return ActiveRun(run.id, run.number, run.started, run.workdir, str(survey.repo.run_dir(run.id) / STDOUT), pid)


def _doing(survey: Survey, run: Run, size: int) -> Event | None:
    return survey.cache.derive(
        ("doing", run.lane), (run.id, size), lambda: Activity(survey.record, run.lane).latest(run)
    )
