"""Builds the snapshot of a repository that the screen and `status` show."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath

from msgspec import structs

from lanes.budget import amounts_text
from lanes.commits import KEPT_PER_LANE
from lanes.events import Event
from lanes.files import modified, signature
from lanes.git import GitError
from lanes.history import History, Ticket
from lanes.lane import Lane
from lanes.model import Task
from lanes.run import Run, UnverifiedRun
from lanes.site import Site
from lanes.state import limit_text, request_of, status_of, unlanded_text
from lanes.survey import Survey
from lanes.text import listed, one_line
from lanes.views import ActiveRun, Boxes, CandidateView, LaneView, LockView, SignalView, Snapshot, Spend
from runners.activity import NOTES, STDOUT, Activity
from runners.economy_views import economy_of, obstacle_of
from runners.logfile import size_of
from runners.matters import matters_of
from runners.night import night_of
from runners.past_runs import Past, commits_of, ending_of, output_file, past_of
from runners.schedulers.timetable import missed_starts, refused_starts, with_appointments

MOST_ITEMS = 300


def take_snapshot(
    survey: Survey,
    now: float,
    *,
    site: Site | None = None,
    commits: bool = True,
    since: float | None = None,
    hasty: bool = False,
) -> Snapshot:
    """Read the repository into a snapshot, with a timeline of runs if `since` is given.

    Without `commits` it avoids its only call to git, and also leaves out the costs of the latest runs. With
    `index_only`, a large number of lessons is read from their index alone.
    """
    with survey.cache.one_look():
        return _snapshot(survey, site or survey.site(), now, commits=commits, since=since, hasty=hasty)


def with_latest_output(survey: Survey, site: Site, view: LaneView) -> LaneView:
    """Return the view with its agent's latest output. Use it only if nothing else has changed since."""
    history = site.histories.get(view.name)
    run = history and next(reversed(history.open_runs.values()), None)
    if not (history and run and run.ended is None):
        return view
    return structs.replace(
        view,
        doing=_doing(survey, Past(), run),
        output_at=survey.output_at(history),
        activity_mark=f"{_own_mark(survey, history)}|{view.activity_mark.partition('|')[2]}",
    )


def _snapshot(survey: Survey, site: Site, now: float, *, commits: bool, since: float | None, hasty: bool) -> Snapshot:
    lessons, problems = survey.lessons(hasty=hasty)
    problems[:0] = map(str, site.errors)
    if site.settings.notify and site.history.notify_error:
        problems.append(site.history.notify_error)
    problems += _remote_problems(site)
    specs = [spec for name in site.specs for worker in site.crew(name) if (spec := site.spec_of(worker))]
    try:
        lanes = [_view(survey, site, survey.lane(site, spec), now, commits=commits) for spec in specs]
    except GitError as error:
        problems.append(str(error))
        lanes = [_view(survey, site, survey.lane(site, spec), now, commits=False) for spec in specs]
    lanes = with_appointments(survey, site, lanes, now)
    problems += (f"{text}; see `loop-tui doctor`" for text in missed_starts(lanes, now))
    problems += refused_starts(lanes)
    limits = [limit.fact for limit in site.history.limits.values() if limit.fact.until > now]
    return Snapshot(
        path=str(survey.repo.root),
        state_dir=str(survey.repo.state_dir),
        base=site.base,
        lanes=tuple(lanes),
        envelope=site.envelope,
        lessons=tuple(lessons),
        night=None if since is None else night_of(survey, site, since),
        problems=(*problems, *filter(None, [_red_base(survey, site), site.history.push_error]), *_hook_warnings(site)),
        notices=tuple(f"{limit_text(limit, now)} · {limit.evidence}" for limit in limits),
    )


def _red_base(survey: Survey, site: Site) -> str:
    """Return one problem line for all lanes while the base is still at the commit that failed its checks."""
    red = site.history.base_red
    is_red = red is not None and site.base is not None and survey.base_tip(site) == red.commit
    return f"{site.base} is red, whatever the lanes do: {red.summary}" if red and is_red else ""


def _remote_problems(site: Site) -> Iterator[str]:
    if site.heard and site.heard.error:
        yield f"{site.heard.error}; no run starts, and signals wait here"
    for name, history in site.histories.items() if site.heard else ():
        if history.workspace and history.workspace.withheld:
            where = history.host or "this machine"
            yield f"{name}: its latest work stays on {where}: {history.workspace.withheld}"


def _hook_warnings(site: Site) -> list[str]:
    lanes: dict[str, list[str]] = {}
    for name in (*site.specs, *site.workers):
        if name in site.histories and (warning := site.histories[name].warning):
            lanes.setdefault(warning, []).append(name)
    return [f"{listed(names)}: {warning}" for warning, names in lanes.items()]


def _view(survey: Survey, site: Site, lane: Lane, now: float, *, commits: bool) -> LaneView:
    history, status = lane.history, status_of(lane, now)
    open_runs = list(history.open_runs.values())
    latest = open_runs[-1] if open_runs else history.last_run
    unreadable = next((str(error) for error in site.errors if str(survey.record.path) in str(error)), "")
    past = Past() if unreadable or lane.spec.slot else past_of(survey, site, lane.name, commits=commits)
    theirs = _in_flight(survey, lane, past, now)
    ours = latest if latest and latest.ended is None else None
    marks = _own_mark(survey, history), _mark_of(past)
    obstacle = obstacle_of(lane, now)
    host = history.shift.host if history.shift else history.orders_host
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
        spent=_spent(lane, by_others=bool(past.runs or lane.rival(now))),
        runs=history.runs,
        unverified_runs=past.in_files,
        used=_used(lane, past),
        landings=history.landings,
        task=_abridged(lane),
        boxes=_boxes(lane.files.task),
        item=history.item_in_hand,
        task_path=lane.spec.paths.task,
        question=lane.block.question or lane.block.path if lane.block else "",
        guess=lane.block.guess if lane.block else "",
        resumable=bool(history.hold or request_of(lane) or lane.crashed or lane.block_is_ours or obstacle),
        obstacle=obstacle,
        economy=economy_of(survey, site, lane, now, purchases=commits and not unreadable),
        owns=lane.spec.owns,
        checks=lane.checks,
        done_when=lane.policy.done_when,
        examined=history.examined,
        warning=history.warning,
        lock=_lock(lane, now),
        workdir=history.workspace.workdir or None if history.workspace else None,
        branch=site.base if lane.policy.in_place else lane.spec.branch if latest else None,
        in_place=lane.policy.in_place,
        orphan=lane.orphan,
        on_demand=lane.name in site.on_demand,
        persona=next((run.persona for run in (*open_runs, theirs) if run and run.persona), ""),
        log=theirs.told.log or theirs.told.source if theirs else "",
        logs=_logs_folder(lane, past),
        unlanded=unlanded_text(lane),
        candidates=tuple(CandidateView(run, each.commit, each.reason) for run, each in history.candidates.items()),
        matters=() if unreadable else matters_of(survey.record, lane, status, obstacle, now),
        supervisor_pid=history.shift.process.pid if history.shift and lane.supervised and not host else None,
        active=tuple(_active(survey, run) for run in open_runs),
        doing=_doing(survey, past, run) if (run := ours or theirs) else None,
        output_at=modified(output_file(theirs)) if theirs else lane.output_at,
        activity_mark="|".join(marks) if any(marks) else "",
        diff_mark=str([survey.base_signature(site), survey.repo.branch_signature(lane.spec.branch)])
        + (history.workspace.shared if history.workspace else ""),
        signals=tuple(map(signal_view, history.tickets)),
        commits=tuple(commits_of(survey, site, lane.spec)[:KEPT_PER_LANE]) if commits else (),
        host=host,
        known_at=site.heard.at if host and site.heard else None,
        cut_off=bool(host and site.heard and site.heard.fetch_error),
    )


def signal_view(ticket: Ticket) -> SignalView:
    signal = ticket.signal
    given = [f"{key}={value}" for key, value in signal.values.items()]
    if signal.refund:
        given.append(f"refund {amounts_text(signal.refund)}")
    if signal.strategy:
        given.append(f"strategy: {signal.strategy}")
    return SignalView(ticket.id, signal.name, ticket.sent, ticket.state, ticket.reason, signal.text, " · ".join(given))


def _abridged(lane: Lane) -> Task | None:
    """Return the task, with a long checklist cut down to its first open items.

    Dependencies that are done and not shown are dropped.
    """
    task = lane.files.task
    if task is None or (len(task.items) <= MOST_ITEMS and len(task.items) >= len(lane.checklist)):
        return task
    is_long = len(task.items) > MOST_ITEMS
    shown = list(islice((item for item in task.items if not (is_long and item.done)), MOST_ITEMS))
    gone = {item.id for item in lane.checklist if item.done} - {item.id for item in shown}
    items = (structs.replace(item, needs=tuple(each for each in item.needs if each not in gone)) for item in shown)
    return structs.replace(task, items=tuple(items))


def _boxes(task: Task | None) -> Boxes | None:
    if not (task and task.items):
        return None
    unticked = [item for item in task.items if not item.done]
    return Boxes(len(task.items) - len(unticked), sum(item.candidate for item in unticked), len(task.items))


def _in_flight(survey: Survey, lane: Lane, past: Past, now: float) -> UnverifiedRun | None:
    """Return the run that an external runner is making, if any.

    A runner that is sleeping, or has not opened a log yet, is making none.
    """
    rival, run = lane.rival(now), past.speaking
    if rival is None or run is None or lane.history.open_runs or ending_of(survey, run):
        return None
    is_over = not run.told.log and run.ended is not None and past.is_whole(run)
    return None if is_over or (modified(output_file(run)) or 0) < (rival.since or 0) - 1 else run


def _own_mark(survey: Survey, history: History) -> str:
    latest = next(reversed(history.open_runs.values()), history.last_run)
    if latest is None:
        return ""
    folder = survey.repo.run_dir(history.latest_run)
    return f"{history.latest_run} {latest.ended} {latest.verdict} {size_of(folder / STDOUT)} {size_of(folder / NOTES)}"


def _mark_of(past: Past) -> str:
    if not past.runs:
        return ""
    last, speaking = next(reversed(past.runs.values())), past.speaking
    growth = speaking and (signature(output_file(speaking)), past.is_whole(speaking))
    return f"{len(past.runs)} {last.id} {len(last.commits)} {growth}"


def _logs_folder(lane: Lane, past: Past) -> str:
    if past.speaking:
        return str(output_file(past.speaking).parent)
    logs = PurePath(lane.spec.paths.logs)
    return str(logs.parent) if logs.suffix else lane.spec.paths.logs


def _used(lane: Lane, past: Past) -> int | None:
    task, history = lane.files.task, lane.history
    if lane.count:
        return lane.count.used
    if task and task.iteration is not None and not lane.spec.slot:
        return task.iteration
    return history.runs - history.turned_away + past.in_files or None


def _spent(lane: Lane, *, by_others: bool) -> Spend:
    history = lane.history
    in_flight = any(run.ended is None for run in history.open_runs.values())
    by_others |= (_used(lane, Past()) or 0) > sum(each.runs for each in lane.crew)
    by_others &= not lane.spec.slot  # only the lane's first worker reports external runs
    unknown = bool(history.unpriced_runs or in_flight or by_others)
    return Spend(
        usd=None if unknown and not history.priced_runs else history.usd,
        tokens=None if unknown and not history.tokens else history.tokens,
        partial=bool(history.unpriced_runs or by_others),
        subscription=history.subscription,
        estimated=history.estimated,
    )


def _lock(lane: Lane, now: float) -> LockView | None:
    """Describe the lane's lock. Whether it is stale depends on its process if it is ours, and otherwise on its age."""
    shift, lock, rival = lane.history.shift, lane.files.lock, lane.rival(now)
    if shift and (lane.supervised or not rival):
        holder = f"loop-tui on {shift.host}" if shift.host else f"loop-tui pid {shift.process.pid}"
        return LockView(holder, shift.since, ours=not shift.host, stale=not lane.supervised)
    if rival:
        holder = f"{one_line(lane.harness.program, 24)} pid {lane.harness.pid}" if lane.harness else "another runner"
        return LockView(holder, rival.since or now, ours=False, stale=False)
    if lock is None:
        return None
    holder = "loop-tui" if lane.lock_is_ours else "another runner"
    return LockView(holder, lock.at, ours=lane.lock_is_ours, stale=True)


def _active(survey: Survey, run: Run) -> ActiveRun:
    pid = run.process.pid if run.process and run.ended is None and run.process.is_alive() else None
    log, lease = str(survey.repo.run_dir(run.id) / STDOUT), run.lease if run.ended is None else None
    return ActiveRun(run.id, run.number, run.started, run.workdir, log, pid, run.slot, run.role, run.item, lease)


def _doing(survey: Survey, past: Past, run: Run) -> Event | None:
    output = output_file(run) if isinstance(run, UnverifiedRun) else survey.repo.run_dir(run.id) / STDOUT
    activity = Activity(survey.record, run.lane, past)
    return survey.cache.derive(("doing", run.lane), (run.id, size_of(output)), lambda: activity.latest(run))
