"""Frees disk space by trimming old logs and removing unused clones, and stops runs when the disk is too full."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from lanes.formats.yaml_tree import YamlNode
from lanes.model.events import Event
from lanes.model.spending.budget import DAY
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import NestedRunEnded, NestedRunStarted, RunEnded, RunStarted
from lanes.record.histories.worker import WorkerHistory
from lanes.repo.paths import Repo
from lanes.settings import values as read
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import list_names, read_tail, write_text
from lanes.util.text import one_line
from runners.logs.activity import add_note
from runners.process.logfile import file_size, keep_tail
from runners.process.run_files import STDERR, STDOUT, TRIMMED
from runners.workspace.unused import describe_unlanded_work, existing_clones, remove_unused

GB, MB = 10**9, 10**6
SWEEP_EVERY, SWEEP_EVERY_WHEN_SHORT = 3600, 60
RECENT_RUNS = 20  # between sweeps, only this many of the latest runs' logs are checked


class DiskLimits(NamedTuple):
    """The limits on disk use. Each is set by the environment variable of the same name in capitals."""

    min_free_gb: float = 1
    danger_free_gb: float = 0.5
    max_log_mb: float = 20
    max_keepalive_mb: float = 5
    log_retention_days: float = 14
    workspace_ttl_hours: float = 48
    max_cron_root_gb: float | None = None  # off by default, as measuring it walks every workspace


class DiskShortage(NamedTuple):
    """Why there is too little disk space for a run."""

    reason: str
    is_critical: bool = False  # there is too little even to wait

    def __str__(self) -> str:
        return self.reason


def read_disk_limits(environment: Mapping[str, str]) -> DiskLimits:
    """Return the limits that the environment sets. Raise UsageError for an invalid value."""
    given = {}
    for name in DiskLimits._fields:
        if value := environment.get(name.upper()):
            try:
                given[name] = read.non_negative(YamlNode(0, value))
            except read.InvalidValue as refusal:
                raise UsageError(f"{name.upper()}={one_line(value, 40)}: {refusal.cause}") from None
    if "min_free_gb" in given:
        given.setdefault("danger_free_gb", given["min_free_gb"] / 2)
    return DiskLimits(**given)


def ensure_disk_space(reader: RepoReader, now: float) -> DiskShortage | None:
    """Free space if a sweep is due, and return why no run may start, or None if there is room.

    Do not call this inside a record transaction.
    """
    repo, limits = reader.repo, read_disk_limits(os.environ)
    shortage = _shortage(repo, limits)
    runs = list_names(repo.run_dir(""))
    if not _claim_sweep(repo, limits, now, SWEEP_EVERY_WHEN_SHORT if shortage else SWEEP_EVERY):
        if oversized := [run for run in runs[-RECENT_RUNS:] if _oversized_logs(repo.run_dir(run), limits)]:
            _trim_logs(reader, oversized, limits, now)
        return shortage
    _trim_logs(reader, runs, limits, now)
    with suppress(OSError):
        keep_tail(repo.supervisor_log, int(limits.max_keepalive_mb * MB))
    # A shortage shortens the life of clones but not of logs, because only a clone can be recreated.
    _remove_unused_clones(reader, now if shortage else now - limits.workspace_ttl_hours * 3600)
    return shortage and _shortage(repo, limits)


def space_report(reader: RepoReader) -> list[tuple[Literal["ok", "warn", "fail"], str]]:
    """Return the level and text of `doctor`'s finding on disk space."""
    try:
        limits = read_disk_limits(os.environ)
    except UsageError as error:
        return [("fail", str(error))]
    if shortage := _shortage(reader.repo, limits):
        return [("fail", shortage.reason)]
    free, folder = _least_free(reader.repo)
    text = f"{free:.1f} GB free in {folder}; no run starts below {limits.min_free_gb:g} GB (MIN_FREE_GB)"
    return [("warn" if free < 2 * limits.min_free_gb else "ok", text)]


def _shortage(repo: Repo, limits: DiskLimits) -> DiskShortage | None:
    """Return why there is too little space for a run, or None if there is enough.

    The text has no measured figure, so that a waiting lane does not record a new phase at every check.
    """
    free, folder = _least_free(repo)
    if free < limits.danger_free_gb:
        reason = f"blocked_disk_space: less than {limits.danger_free_gb:g} GB is free in {folder} (DANGER_FREE_GB)"
        return DiskShortage(reason, is_critical=True)
    if free < limits.min_free_gb:
        reason = f"the disk is short of space: less than {limits.min_free_gb:g} GB is free in {folder} (MIN_FREE_GB)"
        return DiskShortage(reason)
    max_gb = limits.max_cron_root_gb
    if max_gb is not None and sum(_sizes_below(repo.state_dir, repo.workspaces_dir)) > max_gb * GB:
        reason = f"the record, the logs and the workspaces take more than {max_gb:g} GB of disk (MAX_CRON_ROOT_GB)"
        return DiskShortage(reason)
    return None


def _least_free(repo: Repo) -> tuple[float, Path]:
    folders = (
        next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
        for folder in (repo.state_dir, repo.workspaces_dir)
    )
    return min(
        ((shutil.disk_usage(existing).free / GB, existing) for existing in folders), key=lambda each: round(each[0], 2)
    )


def _sizes_below(*folders: Path) -> Iterator[int]:
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    yield Path(parent, name).lstat().st_size


def _claim_sweep(repo: Repo, limits: DiskLimits, now: float, interval: float) -> bool:
    """Return whether a sweep is due, and if so mark it as done."""
    stamp, mark = repo.state_dir / "swept", f"{now // interval:.0f} {tuple(limits)}"
    if not repo.state_dir.is_dir() or read_tail(stamp, 1000) == mark:
        return False
    with suppress(OSError):  # a full disk must not keep the sweep from making room
        write_text(stamp, mark)
    return True


def _oversized_logs(folder: Path, limits: DiskLimits) -> list[Path]:
    logs = (folder / name for name in list_names(folder) if name in (STDOUT, STDERR) or name.endswith(".log"))
    return [log for log in logs if file_size(log) > int(limits.max_log_mb * MB)]


def _trim_logs(reader: RepoReader, runs: list[str], limits: DiskLimits, now: float) -> None:
    ended = _trimmable_runs(reader) if runs else {}
    for run in filter(ended.__contains__, runs):
        folder = reader.repo.run_dir(run)
        if now - ended[run] > limits.log_retention_days * DAY:
            shutil.rmtree(folder, ignore_errors=True)
            continue
        for log in _oversized_logs(folder, limits):
            with suppress(OSError):
                keep_tail(log, int(limits.max_log_mb * MB))
                (folder / TRIMMED).touch()


def _trimmable_runs(reader: RepoReader) -> dict[str, float]:
    """Return the end time of each run whose logs are no longer needed.

    The logs of a review or a nested run are needed for as long as its parent's are.
    """
    # Read first: a run that ends in between is then still missing here.
    stored_facts = reader.record.facts_of_kind(RunStarted, RunEnded, NestedRunStarted, NestedRunEnded)
    needed = {run for history in reader.record.histories().values() for run in _runs_still_needed(history)}
    ended = {}
    for stored in stored_facts:
        match fact := stored.fact:
            case RunStarted() | NestedRunStarted() if fact.parent in needed:
                needed.add(fact.run)
            case RunEnded() | NestedRunEnded() if fact.run not in needed:
                ended[fact.run] = stored.at
    return ended


def _runs_still_needed(history: WorkerHistory) -> list[str]:
    """Return the runs whose logs must stay. The next prompt points to those of a run whose work is unfinished."""
    unfinished = [history.last_run.id] if history.last_run and history.has_unlanded_work else []
    return [*history.open_runs, *history.candidates, *history.nested_runs, *unfinished]


def _remove_unused_clones(reader: RepoReader, idle_since: float) -> None:
    repo, repo_state = reader.repo, reader.read_repo()
    for worker, known in reader.record.histories().items():
        if not (_is_idle(known, idle_since) and existing_clones(repo, repo_state, worker)):
            continue
        lock = reader.supervisor_lock(worker)  # so that no supervisor starts in it meanwhile
        if lock.try_acquire():
            try:
                with suppress(LoopError, OSError):  # keep a clone that cannot be inspected
                    history = reader.record.history(worker)
                    if _is_idle(history, idle_since) and not describe_unlanded_work(repo, repo_state, worker, history):
                        for clone in existing_clones(repo, repo_state, worker):
                            if (kept := remove_unused(clone, worker)) and history.latest_run_id:
                                text = f"its idle workspace was removed; {kept}"
                                add_note(repo, history.latest_run_id, Event("note", text, reader.record.now()))
            finally:
                lock.release()


def _is_idle(history: WorkerHistory, since: float) -> bool:
    is_busy = history.supervisor or history.open_runs or history.candidates or history.pending_landing
    return not is_busy and history.since is not None and history.since <= since
