"""Builds the snapshot of a repository that the screen and `status` show."""

from collections.abc import Iterator

from lanes.model.worker_names import lane_of, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.repo.git import GitError
from lanes.state.status import limit_text
from lanes.util.text import format_names
from lanes.views.snapshot import (
    Snapshot,
)
from runners.git.base_choice import BaseDeleted, require_base
from runners.git.fast_forward import unrestored_paths
from runners.schedulers.next_starts import missed_start_messages, refused_start_messages, with_next_starts
from runners.snapshot.worker_views import history_totals, watched_view, worker_views


def take_snapshot(
    reader: RepoReader,
    now: float,
    *,
    repo_state: RepoState | None = None,
    commits: bool = True,
    since: float | None = None,
    index_only: bool = False,
) -> Snapshot:
    """Read the repository into a snapshot, with a timeline of runs if `since` is given.

    Without `commits` it leaves out the lanes' commits, which take git, and the costs of the latest runs. With
    `index_only`, a large number of lessons is read from their index alone.
    """
    with reader.cache.single_pass():
        return _build_snapshot(
            reader, repo_state or reader.read_repo(), now, commits=commits, since=since, index_only=index_only
        )


def _build_snapshot(
    reader: RepoReader, repo_state: RepoState, now: float, *, commits: bool, since: float | None, index_only: bool
) -> Snapshot:
    lessons, problems = reader.read_lessons(quick=index_only)
    problems[:0] = map(str, repo_state.errors)
    if repo_state.settings.notify and repo_state.history.notify_error:
        problems.append(repo_state.history.notify_error)
    problems += _remote_problems(repo_state)
    try:
        if not (repo_state.on_base or repo_state.errors):
            require_base(reader)
    except BaseDeleted as error:
        problems.append(str(error))
    if unrestored := unrestored_paths(reader.repo):
        problems.append(
            f"a landing stopped half-way, and may have left {format_names(unrestored)} changed in your checkout; "
            "the next `loop-tui run` tries again to put that back"
        )
    specs = (repo_state.spec_of(worker) for name in repo_state.specs for worker in repo_state.worker_names(name))
    workers = [reader.read_worker(repo_state, spec) for spec in specs if spec]
    try:
        views = list(worker_views(reader, repo_state, workers, now, commits=commits))
    except GitError as error:
        problems.append(str(error))
        views = list(worker_views(reader, repo_state, workers, now, commits=False))
    views = with_next_starts(reader, repo_state, views, now)
    views += [watched_view(name, lane) for name, lane in reader.read_watched_lanes(repo_state).items()]
    problems += (f"{text}; see `loop-tui doctor`" for text in missed_start_messages(views, now))
    problems += refused_start_messages(views)
    limits = [limit.fact for limit in repo_state.history.usage_limits.values() if limit.fact.until > now]
    timeline, landed = None, None
    if since is not None:  # `status` starts sooner without these
        from runners.snapshot.landed import find_landed_changes
        from runners.snapshot.timeline import build_timeline

        timeline = build_timeline(reader, repo_state, since)
        landed = find_landed_changes(reader, repo_state, timeline)
    return Snapshot(
        path=str(reader.repo.root),
        state_dir=str(reader.repo.state_dir),
        base=repo_state.base,
        workers=tuple(views),
        former_workers=tuple(
            history_totals(history)
            for name, history in repo_state.histories.items()
            if history.runs and lane_of(name) not in repo_state.specs
        ),
        balance=repo_state.balance,
        lessons=tuple(lessons),
        timeline=timeline,
        landed=landed or (),
        problems=(
            *problems,
            *filter(
                None, [_red_base_problem(reader, repo_state), repo_state.history.push_error, _forge_problem(repo_state)]
            ),
            *_hook_warnings(repo_state),
        ),
        has_unreadable_files=bool(repo_state.errors),
        notices=tuple(f"{limit_text(limit, now)} · {limit.evidence}" for limit in limits),
    )


def _red_base_problem(reader: RepoReader, repo_state: RepoState) -> str | None:
    """Return one problem line for all lanes while the base is still at the commit that failed its checks."""
    red = repo_state.history.base_failure
    is_red = red and repo_state.base and any(reader.tip_of(ref) == red.commit for ref in repo_state.base_refs)
    return f"{repo_state.base} itself fails its checks: {red.summary}" if red and is_red else None


def _forge_problem(repo_state: RepoState) -> str | None:
    """Return why the latest call to the forge failed, unless no lane would call it again."""
    failure = repo_state.history.forge_failure
    if not (failure and any(each.opens_pull_requests for each in repo_state.lane_settings.values())):
        return None
    return f"pull requests are not opened or followed for now: {failure.error}"


def _remote_problems(repo_state: RepoState) -> Iterator[str]:
    if repo_state.remote_state and repo_state.remote_state.error:
        yield f"{repo_state.remote_state.error}; no run starts, and signals wait here"
    for name, history in repo_state.histories.items() if repo_state.remote_state else ():
        if history.workspace and history.workspace.withheld:
            where = history.host or "this machine"
            yield f"{worker_label(name)}: its latest work stays on {where}: {history.workspace.withheld}"


def _hook_warnings(repo_state: RepoState) -> list[str]:
    workers_by_warning: dict[str, list[str]] = {}
    for name in (*repo_state.specs, *repo_state.workers):
        if name in repo_state.histories and (warning := repo_state.histories[name].hook_warning):
            workers_by_warning.setdefault(warning, []).append(worker_label(name))
    return [f"{format_names(names)}: {warning}" for warning, names in workers_by_warning.items()]
