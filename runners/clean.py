"""Removes the loop's worktrees, branches, logs and ledger files, once nothing is running, pending or unaccepted."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from msgspec import Struct

from lanes.crew import branch_of
from lanes.errors import LoopError
from lanes.facts import REPOSITORY
from lanes.files import names_in
from lanes.history import History
from lanes.lane import Lane
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import counted, first_line, listed
from runners.dead_workspaces import unlanded_work, worktrees_of
from runners.filed_signals import unobeyed
from runners.ledgers.writing import files_of_ours
from runners.tick import tick_lock
from runners.worktree import QUEUE, Worktree


class Cleaning(Struct):
    """The result of `clean`, with the fields of its JSON output."""

    causes: list[str] = []  # why nothing was removed
    removed: list[str] = []
    kept: list[str] = []  # what could not or must not be removed


def clean_up(survey: Survey, now: float, *, dry_run: bool) -> Cleaning:
    """Remove all leftovers, or none if anything prevents it. With `dry_run`, only report what would be removed."""
    repo, site = survey.repo, survey.site()
    site.require_sound()
    with ExitStack() as locks:
        cleaning = Cleaning(list(_causes(survey, site, now)))
        if not (cleaning.causes or dry_run) and repo.state_dir.is_dir():
            # Hold the locks to the end, so that nothing starts in a worktree that is being removed.
            for name, lock in {
                "a tick": tick_lock(repo),
                **{each: survey.lock(each) for each in _workers(site)},
            }.items():
                locks.callback(lock.release)
                cleaning.causes += [] if lock.take() else [f"{name} is starting"]
            site = survey.site()
            cleaning.causes = cleaning.causes or list(_causes(survey, site, now))
        if cleaning.causes:
            return cleaning
        for what, remove in _leftovers(survey, site):
            try:
                if not dry_run:
                    remove()
                cleaning.removed.append(what)
            except (LoopError, OSError) as error:
                cleaning.kept.append(f"{what}: {error}")
    aside = (repo.worktrees_dir / name for name in names_in(repo.worktrees_dir) if ".aside-" in name)
    cleaning.kept += [f"{folder}: it was in a worktree's way, and may hold work" for folder in aside]
    return cleaning


def _workers(site: Site) -> list[str]:
    """Return the names of all workers, including those that exist only in the record."""
    return [name for name in {**site.specs, **site.workers, **site.histories} if name != REPOSITORY]


def _causes(survey: Survey, site: Site, now: float) -> Iterator[str]:
    """Yield each reason why nothing may be removed."""
    for name in _workers(site):
        spec, history = site.spec_of(name), site.histories.get(name) or History()
        causes = list(_in_record(history))
        if not (history.shift or history.candidates):
            no_work = (spec.paths.lock, *spec.paths.blocked) if spec else ()
            causes += filter(None, [unlanded_work(survey.repo, site.base, name, history, no_work)])
        if spec and not spec.slot:
            causes += _in_files(survey.lane(site, spec), now)
        yield from (f"{name}: {cause}" for cause in causes)
    filed = unobeyed(survey)
    yield from (f"{signal} is pending" for signal in filed.taken)
    yield from (f"{problem}; it may be a pending signal" for problem in filed.problems)


def _in_record(history: History) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's history shows."""
    if (shift := history.shift) and shift.host:
        yield f"it has a supervisor on {shift.host}"
    elif shift:
        is_alive = shift.process.is_alive()
        yield f"its supervisor is alive (pid {shift.process.pid})" if is_alive else "it has crashed; cancel or run it"
    for run in history.open_runs.values():
        yield f"run {run.id} " + ("holds a lease" if run.ended is None else "is not settled")
    yield from (f"nested run {run} is not finished" for run in history.nested)
    yield from (f"the signal {ticket.signal.name} is pending" for ticket in history.pending())
    yield from (f"the work of run {run} awaits `accept` or `reject`" for run in history.candidates)
    if history.hold and history.hold.cause == "no_reward":
        yield "it is paused for want of reward; resume or retire it"


def _in_files(lane: Lane, now: float) -> Iterator[str]:
    """Yield the reasons not to clean that a worker's loop files or an external runner give."""
    if lane.files.problem:
        yield lane.files.problem
    if rival := lane.rival(now):
        yield rival.reason
    if lane.block:
        yield f"it waits for an answer: {first_line(lane.block.question, 80)}"
    items = [item for item in lane.files.task.items if not item.done] if lane.files.task else []
    for mark, is_offered in (("[ ]", False), ("[_]", True)) if lane.spec.shares_checklist else ():
        if names := [item.id for item in items if item.candidate == is_offered]:
            yield f"{lane.spec.paths.task} has {counted(len(names), 'item')} at {mark}: {listed(names, 6)}"


def _leftovers(survey: Survey, site: Site) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield a description of each thing to remove, with the function that removes it."""
    repo, workers = survey.repo, _workers(site)
    for worktree in (*(each for name in workers for each in worktrees_of(repo, name)), Worktree(repo, QUEUE)):
        if worktree.exists():
            yield f"worktree {worktree.path}", worktree.remove
    for name in workers:
        # If the record has no workspace for this worker, a branch of that name is not ours.
        work, branch = (site.histories.get(name) or History()).workspace, branch_of(name)
        if work and branch != site.base and repo.git.resolve(f"refs/heads/{branch}"):
            yield f"branch {branch}", partial(repo.git, "branch", "--quiet", "-D", branch)
    if runs := names_in(repo.run_dir("")):
        yield f"the logs of {counted(len(runs), 'run')}", partial(shutil.rmtree, repo.run_dir(""))
    for log in sorted(repo.state_dir.glob("lanes/*/*.log")):
        yield f"log {log}", log.unlink
    for name in files_of_ours(repo):
        yield f"ledger {name}", (repo.root / name).unlink
