"""Cleans up after a supervisor that died, or after an error in the current one."""

from lanes.errors import LoopError
from lanes.facts import Phase, Settled
from lanes.history import Shift
from lanes.run import Run
from runners.agents.base import Report
from runners.blocks import raise_block
from runners.broker import book_lost
from runners.chronicle import Chronicle, tidy
from runners.duty import Duty
from runners.settlement import Settlement
from runners.settlements import settlement_of
from runners.submission import landed
from runners.sweep import sweep


def end_leftovers(duty: Duty, dead: Shift) -> None:
    """Kill the processes that a dead supervisor left behind, and release its session lock.

    Call it before the new supervisor's start is recorded, or a second crash would lose track of these processes.
    """
    grace, job = duty.lane.policy.kill_grace, dead.job
    known = [job.keeper, job.child] if job else []
    duty.enter(Phase("stopping", "ending what a dead supervisor left", duty.clock.now() + grace))
    sweep(dead.id, known, grace, job.child if job else None)
    duty.session_lock.release()


def close_open_runs(duty: Duty, cause: str) -> None:
    """Charge and settle the runs that were in flight, keeping their work. Their processes must have ended."""
    if duty.is_displaced:  # the runs now belong to the machine that took the worker
        return
    history = duty.history()
    for run in history.leases:
        book_lost(duty.survey, run, _cause_for(run, cause), duty.clock.now())
    if not (history.open_runs or history.landing):
        return
    try:
        settlement = settlement_of(duty)
        base = settlement.base.tip()
        settlement.workspace.gather(base)
        if history.open_runs:
            settlement.leave()
        if (landing := history.landing) and duty.repo.git.contains(base, landing.checked.new):
            settlement.book(landed(settlement.queue, landing.run, landing.checked))
        if history.workspace and history.workspace.is_elsewhere:
            settlement.sync()  # this fetches the work from the other machine
        for run in reversed(duty.history().open_runs.values()):
            _close(settlement, run, f"lost: {_cause_for(run, cause)}")
        if history.open_runs:
            tidy(settlement)
        settlement.sync()
    except (LoopError, OSError) as error:
        # Leave the workspace as it is. The next run inspects it again.
        for name in duty.history().open_runs:
            duty.add(Settled(name, None, f"lost: {cause}; {error}"))


def _cause_for(run: Run, cause: str) -> str:
    return cause if run.workdir else f"{run.host} fell silent"


def _close(settlement: Settlement, run: Run, reason: str) -> None:
    """Record the verdict on a lost run, and write it back to the lane's files if it ran in place."""
    duty, history = settlement.duty, settlement.duty.history()
    chronicle = Chronicle.of_lost(settlement, run)
    if chronicle and history.entered:
        files = settlement.workspace.changed_since(history.entered.snapshot)
        chronicle.end(Report("lost"), files, settlement.commits_of_run(history.entered.head))
    settlement.take_question()
    if intrusion := settlement.intrusion(run.id, history.workspace.pending if history.workspace else ()):
        raise_block(duty, intrusion, even_if_blocked=True)
    settled = Settled(run.id, None, reason) if run.parent else settlement.kept(run.id, reason)
    if settled.verdict == "unchanged" and not run.workdir:
        settled = Settled(run.id, None, f"{reason}; any work that it did stays there, under refs/loop/saved")
    settlement.book(settled)
    if chronicle:
        chronicle.verdict(settled)
