"""Proves that the checker can fail: for each sabotage of the program, it must name the broken promise."""

from tests.faults import checker
from tests.faults.seeds import Fault, run_fault

CRASH = "0: kill_supervisor, worktree, green, before fact runended 1"
# By their names in sabotage.py.
PROOFS = {
    "die_with_the_screen": (checker.OUTLIVE, CRASH),
    "cancel_only_the_group": (checker.CANCEL, CRASH),
    "save_nothing": (checker.NOTHING_LOST, CRASH),
    "believe_the_agent": (checker.CHECKS_DECIDE, CRASH),
    "leave_orphans": (checker.ONE_AGENT, "0: kill_keeper_and_supervisor, worktree, green, agent begun"),
    "hide_crashes": (checker.TRUTH, CRASH),
    "write_while_watching": (checker.HARMLESS, CRASH),
    "stay_crashed": (checker.RECOVERS, CRASH),
    "forget_spending": (checker.NO_REFILL, CRASH),
    "delete_the_damaged_record": (checker.SET_ASIDE, "0: damage_record, worktree, green, agent ending"),
}


def prove(sabotage):
    promise, line = PROOFS[sabotage]
    fault = Fault.parse(line)
    with fault.scenario() as scenario:
        scenario.env["LOOP_TUI_TEST_IMPORTS"] += " tests.faults.sabotage"
        scenario.env["LOOP_TUI_TEST_SABOTAGE"] = sabotage
        try:
            run_fault(fault, scenario)
        except checker.PromiseBroken as broken:
            if not str(broken).startswith(promise):
                raise
        else:
            raise AssertionError(f"the checker has not noticed {sabotage}")
    print(f"noticed {sabotage}: {promise}", flush=True)
