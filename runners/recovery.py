"""Clears up after a supervisor that died, or after an error in our own."""

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Phase, Settled
from lanes.history import Shift
from runners.agent_process import Metering
from runners.blocks import mirror_block
from runners.cycle import book_ending, kept
from runners.duty import Duty
from runners.settlement import Settlement
from runners.sweep import sweep


def end_leftovers(duty: Duty, dead: Shift) -> None:
    """Must come before our own shift is recorded: a second crash would otherwise forget these processes."""
    grace, job = duty.lane.policy.kill_grace, dead.job
    known = [job.keeper, job.child] if job else []
    duty.enter(Phase("stopping", "ending what a dead supervisor left", duty.clock.now() + grace))
    sweep(dead.id, known, grace, job.child if job else None)
    duty.session_lock.release()


def close_open_runs(duty: Duty, cause: str) -> None:
    """Book the runs that were in flight and keep their work. Their processes must be gone."""
    history = duty.history()
    for run in history.open_runs.values():
        if run.ended is None:
            report = Metering(duty.repo, run.id, run.dialect).report(None, duty.clock.now())
            book_ending(duty, run.id, structs.replace(report, outcome="lost", detail=cause))
    if not (history.open_runs or history.landing):
        return
    try:
        settlement = Settlement(duty)
        base = settlement.base.tip()
        settlement.workspace.gather(base)
        if history.open_runs:
            mirror_block(duty, settlement.workspace)
        if (landing := history.landing) and duty.repo.git.contains(base, landing.checked.new):
            settlement.book(settlement.landed(landing.run, landing.checked))
        for name in duty.history().open_runs:
            settlement.book(kept(settlement, name, f"lost: {cause}"))
        settlement.sync()
    except (LoopError, OSError) as error:
        # The workspace is left as it is, and the next run looks it over again.
        for name in duty.history().open_runs:
            duty.add(Settled(name, None, f"lost: {cause}; {error}"))
