"""Frees disk space by trimming old logs and removing unused worktrees, and stops runs when the disk is too full."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from lanes import setting_values as read
from lanes.budget import DAY
from lanes.errors import LoopError, UsageError
from lanes.facts import REPOSITORY, NestedEnded, NestedStarted, RunEnded, RunStarted
from lanes.files import names_in, read_tail, write_text
from lanes.history import History
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import one_line
from lanes.yaml_tree import Node
from runners.activity import STDERR, STDOUT, TRIMMED
from runners.dead_workspaces import unlanded_work, worktrees_of
from runners.logfile import keep_tail, size_of

BLOCKED = "blocked_disk_space"  # begins the reason when there is too little room even to wait
GB, MB = 10**9, 10**6
SWEEP_EVERY, SWEEP_EVERY_WHEN_SHORT = 3600, 60
LATEST = 20  # between sweeps, only this many of the latest runs' logs are checked


class Limits(NamedTuple):
    """The limits on disk use. Each is set by the environment variable of the same name in capitals."""

    min_free_gb: float = 1
    danger_free_gb: float = 0.5
    max_log_mb: float = 20
    max_keepalive_mb: float = 5
    log_retention_days: float = 14
    workspace_ttl_hours: float = 48
    max_cron_root_gb: float | None = None  # off by default, as measuring it walks every worktree


def limits_in(environment: Mapping[str, str]) -> Limits:
    """Return the limits that the environment sets. Raise UsageError for an invalid value."""
    given = {}
    for name in Limits._fields:
        if value := environment.get(name.upper()):
            try:
                given[name] = read.amount(Node(0, value))
            except read.Refusal as refusal:
                raise UsageError(f"{name.upper()}={one_line(value, 40)}: {refusal.cause}") from None
    if "min_free_gb" in given:
        given.setdefault("danger_free_gb", given["min_free_gb"] / 2)
    return Limits(**given)


def guard_space(survey: Survey, now: float) -> str:
    """Free space if a sweep is due, and return why no run may start, or "" if there is room.

    Do not call this inside a record transaction.
    """
    repo, limits = survey.repo, limits_in(os.environ)
    shortage = _shortage(repo, limits)
    runs = names_in(repo.run_dir(""))
    if not _sweep_is_due(repo, limits, now, SWEEP_EVERY_WHEN_SHORT if shortage else SWEEP_EVERY):
        if oversized := [run for run in runs[-LATEST:] if _oversized(repo.run_dir(run), limits)]:
            _trim_logs(survey, oversized, limits, now)
        return shortage
    _trim_logs(survey, runs, limits, now)
    for log in repo.state_dir.glob("lanes/*/supervisor.log"):
        with suppress(OSError):
            keep_tail(log, int(limits.max_keepalive_mb * MB))
    # A shortage shortens the life of worktrees but not of logs, because only a worktree can be recreated.
    _remove_dead_workspaces(survey, now if shortage else now - limits.workspace_ttl_hours * 3600)
    return shortage and _shortage(repo, limits)


def space_report(survey: Survey) -> list[tuple[Literal["ok", "warn", "fail"], str]]:
    """Return the level and text of `doctor`'s finding on disk space."""
    try:
        limits = limits_in(os.environ)
    except UsageError as error:
        return [("fail", str(error))]
    if shortage := _shortage(survey.repo, limits):
        return [("fail", shortage)]
    free, folder = _least_free(survey.repo)
    text = f"{free:.1f} GB free in {folder}; no run starts below {limits.min_free_gb:g} GB (MIN_FREE_GB)"
    return [("warn" if free < 2 * limits.min_free_gb else "ok", text)]


def _shortage(repo: Repo, limits: Limits) -> str:
    """Return why there is too little space for a run, or "" if there is enough.

    The text has no measured figure, so that a waiting lane does not record a new phase at every check.
    """
    free, folder = _least_free(repo)
    if free < limits.danger_free_gb:
        return f"{BLOCKED}: less than {limits.danger_free_gb:g} GB is free in {folder} (DANGER_FREE_GB)"
    if free < limits.min_free_gb:
        return f"the disk is short of space: less than {limits.min_free_gb:g} GB is free in {folder} (MIN_FREE_GB)"
    most = limits.max_cron_root_gb
    if most is not None and sum(_sizes_below(repo.state_dir, repo.worktrees_dir)) > most * GB:
        return f"the record, the logs and the worktrees take more than {most:g} GB of disk (MAX_CRON_ROOT_GB)"
    return ""


def _least_free(repo: Repo) -> tuple[float, Path]:
    places = (
        next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
        for folder in (repo.state_dir, repo.worktrees_dir)
    )
    return min(((shutil.disk_usage(place).free / GB, place) for place in places), key=lambda each: round(each[0], 2))


def _sizes_below(*folders: Path) -> Iterator[int]:
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    yield Path(parent, name).lstat().st_size


def _sweep_is_due(repo: Repo, limits: Limits, now: float, every: float) -> bool:
    """Return whether a sweep is due, and if so mark it as done."""
    stamp, mark = repo.state_dir / "swept", f"{now // every:.0f} {tuple(limits)}"
    if not repo.state_dir.is_dir() or read_tail(stamp, 1000) == mark:
        return False
    with suppress(OSError):  # a full disk must not keep the sweep from making room
        write_text(stamp, mark)
    return True


def _oversized(folder: Path, limits: Limits) -> list[Path]:
    logs = (folder / name for name in names_in(folder) if name in (STDOUT, STDERR) or name.endswith(".log"))
    return [log for log in logs if size_of(log) > int(limits.max_log_mb * MB)]


def _trim_logs(survey: Survey, runs: list[str], limits: Limits, now: float) -> None:
    ended = _finished_with(survey) if runs else {}
    for run in filter(ended.__contains__, runs):
        folder = survey.repo.run_dir(run)
        if now - ended[run] > limits.log_retention_days * DAY:
            shutil.rmtree(folder, ignore_errors=True)
            continue
        for log in _oversized(folder, limits):
            with suppress(OSError):
                keep_tail(log, int(limits.max_log_mb * MB))
                (folder / TRIMMED).touch()


def _finished_with(survey: Survey) -> dict[str, float]:
    """Return the end time of each run whose logs are no longer needed.

    The logs of a review or a nested run are needed for as long as its parent's are.
    """
    # Read first: a run that ends in between is then still missing here.
    entries = survey.record.entries_of(RunStarted, RunEnded, NestedStarted, NestedEnded)
    needed = {run for history in survey.record.histories().values() for run in _needed_by(history)}
    ended = {}
    for entry in entries:
        match fact := entry.fact:
            case RunStarted() | NestedStarted() if fact.parent in needed:
                needed.add(fact.run)
            case RunEnded() | NestedEnded() if fact.run not in needed:
                ended[fact.run] = entry.at
    return ended


def _needed_by(history: History) -> list[str]:
    """Return the runs whose logs must stay. The next prompt points to those of a run whose work is unfinished."""
    unfinished = [history.last_run.id] if history.last_run and history.has_unlanded_work else []
    return [*history.open_runs, *history.candidates, *history.nested, *unfinished]


def _remove_dead_workspaces(survey: Survey, idle_since: float) -> None:
    repo = survey.repo
    for worker, known in survey.record.histories().items():
        if worker == REPOSITORY or not (_is_idle(known, idle_since) and worktrees_of(repo, worker)):
            continue
        lock = survey.lock(worker)  # so that no supervisor starts in it meanwhile
        if lock.take():
            try:
                with suppress(LoopError, OSError):  # keep a worktree that cannot be inspected
                    history = survey.record.history(worker)
                    if _is_idle(history, idle_since) and not unlanded_work(repo, survey.site().base, worker, history):
                        for worktree in worktrees_of(repo, worker):
                            worktree.remove()
            finally:
                lock.release()


def _is_idle(history: History, since: float) -> bool:
    is_busy = history.shift or history.open_runs or history.candidates or history.landing
    return not is_busy and history.since is not None and history.since <= since
