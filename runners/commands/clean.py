"""Removes the loop's workspaces, branches, logs and ledger files, once nothing is running, pending or unaccepted."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from lanes.model.worker_names import branch_of, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.histories.worker import WorkerHistory
from lanes.repo.paths import Repo
from lanes.state.items import LaneItems
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import list_names
from lanes.util.text import first_line, format_count, format_names
from runners.commands.tick import tick_lock
from runners.ledgers.writing import own_ledger_files
from runners.signals.from_file import pending_filed_signals
from runners.workspace.clones.clone import QUEUE_CLONE
from runners.workspace.clones.kept_files import KEPT_FOLDER
from runners.workspace.unused import describe_unlanded_work, existing_clones, open_clone, remove_unused


class Leftover(NamedTuple):
    """The description of something to remove, and the function that removes it."""

    what: str
    remove: Callable[[], object]


class CleanResult(Struct):
    """The result of `clean`, with the fields of its JSON output."""

    causes: list[str] = []  # why nothing was removed
    removed: list[str] = []
    kept: list[str] = []  # what could not or must not be removed


def clean_up(reader: RepoReader, now: float, *, dry_run: bool) -> CleanResult:
    """Remove all leftovers, or none if anything prevents it. With `dry_run`, only report what would be removed."""
    repo, repo_state = reader.repo, reader.read_repo()
    repo_state.raise_if_errors()
    with ExitStack() as locks:
        result = CleanResult(list(_reasons_not_to_clean(reader, repo_state, now)))
        if not (result.causes or dry_run):
            result.causes = take_locks(reader, repo_state, locks)
            repo_state = reader.read_repo()
            result.causes = result.causes or list(_reasons_not_to_clean(reader, repo_state, now))
        if result.causes:
            return result
        remove_all(_leftovers(reader, repo_state), result, dry_run=dry_run)
    result.kept += [f"{folder}: {why}" for folder, why in folders_with_kept_work(repo.workspaces_dir)]
    return result


def take_locks(reader: RepoReader, repo_state: RepoState, locks: ExitStack) -> list[str]:
    """Keep anything from starting until `locks` is closed, and return a cause for each thing that is starting now."""
    if not reader.repo.state_dir.is_dir():
        return []
    wanted = {each: reader.supervisor_lock(each) for each in worker_names(repo_state)}
    causes = []
    for name, lock in {"a tick": tick_lock(reader.repo), **wanted}.items():
        locks.callback(lock.release)
        causes += [] if lock.try_acquire() else [f"{name} is starting"]
    return causes


def remove_all(leftovers: Iterable[Leftover], result: CleanResult, *, dry_run: bool) -> bool:
    """Remove each leftover and note it in the result. Return whether all have gone."""
    failures = []
    for what, remove in leftovers:
        try:
            if not dry_run:
                remove()
            result.removed.append(what)
        except (LoopError, OSError) as error:
            failures.append(f"{what}: {error}")
    result.kept += failures
    return not failures


def folders_with_kept_work(home: Path) -> Iterator[tuple[Path, str]]:
    """Yield each folder beside the workspaces in `home` that has files which git does not hold, with what it has."""
    for name in list_names(home):
        if ".aside-" in name:
            yield home / name, "it was in a workspace's way, and may hold work"
    for folder in sorted((home / KEPT_FOLDER).glob("*")):
        yield folder, f"it has {format_names(list_names(folder))}, from a workspace that is gone"


def worker_branches(repo: Repo, repo_state: RepoState) -> list[str]:
    """Return the workers' branches that exist. If the record has no workspace for a worker, its branch is not ours."""
    branches = (branch_of(name) for name, history in repo_state.histories.items() if history.workspace)
    return [each for each in branches if each != repo_state.base and repo.git.resolve(f"refs/heads/{each}")]


def ledger_leftovers(repo: Repo) -> list[Leftover]:
    return [Leftover(f"ledger {name}", (repo.root / name).unlink) for name in own_ledger_files(repo)]


def unlanded_work(reader: RepoReader, repo_state: RepoState, name: str) -> Iterator[str]:
    """Describe the worker's work that has not landed, unless it has a supervisor."""
    spec, history = repo_state.spec_of(name), repo_state.histories.get(name) or WorkerHistory()
    for run, held in history.candidates.items():
        state = "in an open pull request" if held.is_delivered else "ready for review"
        yield f"the work of run {run} is {state}; `accept` or `reject` it"
    if not (history.supervisor or history.candidates):
        control_files = (spec.paths.lock, *spec.paths.blocked) if spec else ()
        yield from filter(None, [describe_unlanded_work(reader.repo, repo_state, name, history, control_files)])


def worker_names(repo_state: RepoState) -> list[str]:
    """Return the names of all workers, including those that exist only in the record."""
    return list({**repo_state.specs, **repo_state.workers, **repo_state.histories})


def _reasons_not_to_clean(reader: RepoReader, repo_state: RepoState, now: float) -> Iterator[str]:
    """Yield each reason why nothing may be removed."""
    for name in worker_names(repo_state):
        spec, history = repo_state.spec_of(name), repo_state.histories.get(name) or WorkerHistory()
        reasons = [
            *work_in_flight(reader, name, history),
            *_reasons_in_record(history),
            *unlanded_work(reader, repo_state, name),
        ]
        if spec and not spec.is_item:
            reasons += _reasons_in_files(reader.read_worker(repo_state, spec), now)
        yield from (f"{worker_label(name)}: {reason}" for reason in reasons)
    file_signals = pending_filed_signals(reader)
    yield from (f"{signal} is pending" for signal in file_signals.descriptions)
    yield from (f"{problem}; it may be a pending signal" for problem in file_signals.problems)


def work_in_flight(reader: RepoReader, name: str, history: WorkerHistory) -> Iterator[str]:
    """Describe the worker's supervisor and its runs that are not over, if it has any."""
    if (supervisor := history.supervisor) and supervisor.host:
        yield f"it is running on {supervisor.host}"
    elif supervisor:
        is_alive = not reader.has_died(name, supervisor)
        yield (f"it is running (pid {supervisor.process.pid})" if is_alive else "it has crashed; cancel or run it")
    for run in history.open_runs.values():
        yield f"run {run.id} " + ("is in flight" if run.ended is None else "has not been checked yet")
    yield from (f"nested run {run} is not finished" for run in history.nested_runs)


def _reasons_in_record(history: WorkerHistory) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's signals and hold give."""
    yield from (f"the signal {sent.signal.name} is pending" for sent in history.pending_signals())
    if history.hold and history.hold.cause == "no_reward":
        yield "it is paused because it made no progress; resume or retire it"


def _reasons_in_files(worker: Worker, now: float) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's loop files or an external runner give."""
    if worker.files.problem:
        yield worker.files.problem
    if external_runner := worker.external_runner(now):
        yield external_runner.reason
    if worker.block:
        yield f"it waits for an answer: {first_line(worker.block.question, 80)}"
    planned, task = LaneItems(worker), worker.files.task
    items = [item for item in task.items if not planned.is_closed(item.id)] if task and worker.checklist else []
    for mark, is_offered in (("[ ]", False), ("[_]", True)) if worker.spec.shares_checklist else ():
        if names := [item.id for item in items if item.candidate == is_offered]:
            yield f"{worker.spec.paths.task} has {format_count(len(names), 'item')} at {mark}: {format_names(names, 6)}"


def _leftovers(reader: RepoReader, repo_state: RepoState) -> Iterator[Leftover]:
    """Yield each thing to remove."""
    repo, workers = reader.repo, worker_names(repo_state)
    clones = [(name, clone) for name in workers for clone in existing_clones(repo, repo_state, name)]
    for name, clone in (*clones, ("", open_clone(repo, repo_state, "", QUEUE_CLONE))):
        if clone:
            yield Leftover(f"worktree {clone.path}", partial(remove_unused, clone, name))
    for branch in worker_branches(repo, repo_state):
        yield Leftover(f"branch {branch}", partial(repo.git, "branch", "--quiet", "-D", branch))
    if runs := list_names(repo.run_dir("")):
        yield Leftover(f"the logs of {format_count(len(runs), 'run')}", partial(shutil.rmtree, repo.run_dir("")))
    for log in sorted([*repo.state_dir.glob("lanes/*/*.log"), *repo.state_dir.glob(repo.supervisor_log.name)]):
        yield Leftover(f"log {log}", log.unlink)
    yield from ledger_leftovers(repo)
