"""Removes the loop's worktrees, branches, logs and ledger files, once nothing is running, pending or unaccepted."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from msgspec import Struct

from lanes.model.worker_names import branch_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.history import WorkerHistory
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
        if not (result.causes or dry_run) and repo.state_dir.is_dir():
            # Hold the locks to the end, so that nothing starts in a worktree that is being removed.
            for name, lock in {
                "a tick": tick_lock(repo),
                **{each: reader.supervisor_lock(each) for each in _worker_names(repo_state)},
            }.items():
                locks.callback(lock.release)
                result.causes += [] if lock.try_acquire() else [f"{name} is starting"]
            repo_state = reader.read_repo()
            result.causes = result.causes or list(_reasons_not_to_clean(reader, repo_state, now))
        if result.causes:
            return result
        for what, remove in _leftovers(reader, repo_state):
            try:
                if not dry_run:
                    remove()
                result.removed.append(what)
            except (LoopError, OSError) as error:
                result.kept.append(f"{what}: {error}")
    moved_aside = (repo.worktrees_dir / name for name in list_names(repo.worktrees_dir) if ".aside-" in name)
    result.kept += [f"{folder}: it was in a worktree's way, and may hold work" for folder in moved_aside]
    for folder in sorted((repo.worktrees_dir / KEPT_FOLDER).glob("*")):
        result.kept.append(f"{folder}: it has {format_names(list_names(folder))}, from a workspace that is gone")
    return result


def _worker_names(repo_state: RepoState) -> list[str]:
    """Return the names of all workers, including those that exist only in the record."""
    return list({**repo_state.specs, **repo_state.workers, **repo_state.histories})


def _reasons_not_to_clean(reader: RepoReader, repo_state: RepoState, now: float) -> Iterator[str]:
    """Yield each reason why nothing may be removed."""
    for name in _worker_names(repo_state):
        spec, history = repo_state.spec_of(name), repo_state.histories.get(name) or WorkerHistory()
        reasons = list(_reasons_in_record(history))
        if not (history.supervisor or history.candidates):
            control_files = (spec.paths.lock, *spec.paths.blocked) if spec else ()
            reasons += filter(None, [describe_unlanded_work(reader.repo, repo_state, name, history, control_files)])
        if spec and not spec.is_item:
            reasons += _reasons_in_files(reader.read_worker(repo_state, spec), now)
        yield from (f"{name}: {reason}" for reason in reasons)
    file_signals = pending_filed_signals(reader)
    yield from (f"{signal} is pending" for signal in file_signals.descriptions)
    yield from (f"{problem}; it may be a pending signal" for problem in file_signals.problems)


def _reasons_in_record(history: WorkerHistory) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's history shows."""
    if (supervisor := history.supervisor) and supervisor.host:
        yield f"it has a supervisor on {supervisor.host}"
    elif supervisor:
        is_alive = supervisor.process.is_alive()
        yield (
            f"its supervisor is alive (pid {supervisor.process.pid})"
            if is_alive
            else "it has crashed; cancel or run it"
        )
    for run in history.open_runs.values():
        yield f"run {run.id} " + ("holds a lease" if run.ended is None else "is not settled")
    yield from (f"nested run {run} is not finished" for run in history.nested_runs)
    yield from (f"the signal {sent.signal.name} is pending" for sent in history.pending_signals())
    yield from (f"the work of run {run} awaits `accept` or `reject`" for run in history.candidates)
    if history.hold and history.hold.cause == "no_reward":
        yield "it is paused for want of reward; resume or retire it"


def _reasons_in_files(worker: Worker, now: float) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's loop files or an external runner give."""
    if worker.files.problem:
        yield worker.files.problem
    if external_runner := worker.external_runner(now):
        yield external_runner.reason
    if worker.block:
        yield f"it waits for an answer: {first_line(worker.block.question, 80)}"
    items = [item for item in worker.files.task.items if not item.done] if worker.files.task else []
    for mark, is_offered in (("[ ]", False), ("[_]", True)) if worker.spec.shares_checklist else ():
        if names := [item.id for item in items if item.candidate == is_offered]:
            yield f"{worker.spec.paths.task} has {format_count(len(names), 'item')} at {mark}: {format_names(names, 6)}"


def _leftovers(reader: RepoReader, repo_state: RepoState) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield a description of each thing to remove, with the function that removes it."""
    repo, workers = reader.repo, _worker_names(repo_state)
    clones = [(name, clone) for name in workers for clone in existing_clones(repo, repo_state, name)]
    for name, clone in (*clones, ("", open_clone(repo, repo_state, "", QUEUE_CLONE))):
        if clone:
            yield f"worktree {clone.path}", partial(remove_unused, clone, name)
    for name in workers:
        # If the record has no workspace for this worker, a branch of that name is not ours.
        workspace_state, branch = (repo_state.histories.get(name) or WorkerHistory()).workspace, branch_of(name)
        if workspace_state and branch != repo_state.base and repo.git.resolve(f"refs/heads/{branch}"):
            yield f"branch {branch}", partial(repo.git, "branch", "--quiet", "-D", branch)
    if runs := list_names(repo.run_dir("")):
        yield f"the logs of {format_count(len(runs), 'run')}", partial(shutil.rmtree, repo.run_dir(""))
    for log in sorted(repo.state_dir.glob("lanes/*/*.log")):
        yield f"log {log}", log.unlink
    for name in own_ledger_files(repo):
        yield f"ledger {name}", (repo.root / name).unlink
