"""Cleans up after a supervisor that died, or after an error in the current one."""

from lanes.record.facts import PhaseChanged, RunSettled
from lanes.record.histories.worker import SupervisorInfo
from lanes.record.run import PLAN, Run
from lanes.util.errors import LoopError
from lanes.util.files import remove_unfinished_writes
from runners.agents.base import AgentReport
from runners.budget.grant import record_lost_run
from runners.context.blocks import raise_block
from runners.context.recorder import Recorder
from runners.context.services import WorkerServices
from runners.context.worker_context import WorkerContext
from runners.git.rewrites import has_all_changes
from runners.landing.batch.tickets import move_lock
from runners.landing.submission import accepted_verdict
from runners.process.kill_orphans import kill_orphans
from runners.process.log_masker import LogMasker
from runners.process.run_files import STDERR, STDOUT
from runners.settlement.base import Settlement
from runners.settlement.bookkeeping import land_bookkeeping
from runners.settlement.factory import settlement_of
from runners.settlement.write_back import LayoutWriter, clear_run_markers


def kill_leftover_processes(recorder: Recorder, dead: SupervisorInfo) -> None:
    """Kill the processes that a dead supervisor left behind.

    Call it before the new supervisor's start is recorded, or a second crash would lose track of these processes.
    """
    context = recorder.context
    # Release 0.1 stored no identity. We hold the worker's lock, so a process of it that lives is another copy's.
    if dead.is_of_another_copy(context.repo.identity) or (not dead.repo_identity and dead.process.is_alive()):
        return
    grace, spawned = context.worker.settings.kill_grace, dead.last_spawned
    processes = [spawned.keeper, spawned.child] if spawned else []
    recorder.enter_phase(PhaseChanged("stopping", "cleaning up after a crash", context.clock.now() + grace))
    kill_orphans(dead.id, processes, grace, spawned.child if spawned else None)


def remove_half_written_files(context: WorkerContext) -> None:
    """Remove what a supervisor that was killed while it wrote one of the lane's files has left in the checkout."""
    paths = context.spec.paths
    for name in (
        paths.task,
        paths.lock,
        *paths.own_files,
        *paths.done,
        *paths.blocked,
        *paths.journals,
        *paths.run_state,
    ):
        if name:
            remove_unfinished_writes(context.repo.root / name)


def close_open_runs(services: WorkerServices, cause: str) -> None:
    """Charge and settle the runs that were in flight, keeping their work. Their processes must have ended."""
    context = services.context
    if context.is_displaced:  # the runs now belong to the machine that took the worker
        return
    history = context.history()
    for folder in map(
        context.repo.run_dir, (*history.open_runs, *history.nested_runs)
    ):  # nobody has masked their last output
        LogMasker([folder / STDOUT, folder / STDERR, *folder.glob("*.log")]).finish()
    for run in history.active_runs:
        record_lost_run(context.reader, run, _cause_for(run, cause), context.clock.now())
    for run in [each for each in history.open_runs.values() if each.role == PLAN]:  # it leaves no work
        services.recorder.add(RunSettled(run.id, None, f"lost: {_cause_for(run, cause)}"))
        history = context.history()
    if not (history.open_runs or history.pending_landing):
        return
    try:
        settlement = settlement_of(services)
        with move_lock(context.repo).acquired():  # a batch with its change may be landing at this moment
            base = settlement.base.tip()
        settlement.workspace.repair(base)
        if history.open_runs:
            settlement.after_agent()
        landing = None if history.forge.pull_request else history.pending_landing  # its delivery records a merge
        if landing and has_all_changes(context.repo.git, base, landing.checked.old, landing.checked.new):
            settlement.record_verdict(accepted_verdict(settlement.queue, landing.run, landing.checked))
        if history.workspace and history.workspace.is_on_other_host:
            settlement.sync()  # this fetches the work from the other machine
        for run in reversed(context.history().open_runs.values()):
            _settle_lost_run(settlement, run, f"lost: {_cause_for(run, cause)}")
        if history.open_runs:
            clear_run_markers(settlement)
        settlement.sync()
        land_bookkeeping(settlement)
    except (LoopError, OSError) as error:
        # Leave the workspace as it is. The next run inspects it again.
        for name in context.history().open_runs:
            services.recorder.add(RunSettled(name, None, f"lost: {cause}; {error}"))


def _cause_for(run: Run, cause: str) -> str:
    return cause if run.workdir else f"{run.host} stopped answering"


def _settle_lost_run(settlement: Settlement, run: Run, reason: str) -> None:
    """Record the verdict on a lost run, and write it back to the lane's files."""
    history = settlement.context.history()
    layout_writer = LayoutWriter.for_lost_run(settlement, run)
    if layout_writer and history.checkout_entered:
        files = settlement.workspace.changed_since(history.checkout_entered.snapshot)
        layout_writer.write_end(AgentReport("lost"), files, settlement.commits_of_run(history.checkout_entered.head))
    elif layout_writer and (head := layout_writer.head_at_start) and settlement.git.has_commit(head):
        files = settlement.workspace.changed_since(head)
        layout_writer.write_end(AgentReport("lost"), files, settlement.commits_of_run(head))
    settlement.collect_question()
    if tampering := settlement.detect_tampering(run.id, history.workspace.pending if history.workspace else ()):
        raise_block(settlement.recorder, tampering, even_if_blocked=True)
    settled = RunSettled(run.id, None, reason) if run.parent else settlement.keep_unchecked(run.id, reason)
    if settled.verdict == "unchanged" and not run.workdir:
        settled = RunSettled(run.id, None, f"{reason}; any work that it did stays there, under refs/loop/saved")
    settlement.record_verdict(settled)
    if layout_writer:
        layout_writer.write_verdict(settled)
