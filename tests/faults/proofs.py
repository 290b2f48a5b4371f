"""Proves that the checker can fail: for each sabotage of the program, it must name the broken promise."""

from contextlib import contextmanager

from tests.faults import promises
from tests.faults.seeds import parse_play

CRASH = "0: kill_supervisor, worktree, green, before fact runended 1"
# By their names in sabotage.py.
PROOFS = {
    "die_with_the_screen": (promises.OUTLIVE, CRASH),
    "cancel_only_the_group": (promises.CANCEL, CRASH),
    "save_nothing": (promises.NOTHING_LOST, CRASH),
    "believe_the_agent": (promises.CHECKS_DECIDE, CRASH),
    "leave_orphans": (promises.ONE_AGENT, "0: kill_keeper_and_supervisor, worktree, green, agent begun"),
    "hide_crashes": (promises.TRUTH, CRASH),
    "write_while_watching": (promises.HARMLESS, CRASH),
    "stay_crashed": (promises.RECOVERS, CRASH),
    "forget_spending": (promises.NO_REFILL, CRASH),
    "delete_the_damaged_record": (promises.SET_ASIDE, "0: damage_record, worktree, green, agent ending"),
    "retry_in_the_same_tree": (promises.FRESH_CLONE, "ralph: 0 agent_needs_the_fixer at agent may err"),
    "trust_the_tests": (promises.NO_TEST_LOST, "ralph: 0 agent_deletes_a_test at agent may err"),
    "leave_the_agent_unconfined": (promises.CONFINED, "ralph: 0 agent_reaches_outside at agent may err"),
    "ignore_open_commits": (promises.UNDISTURBED, "ralph: 0 operator_writes_a_message at before fact landing"),
    "land_batches_unchecked": (promises.CHECKS_DECIDE, "batch: 0 agent_breaks_the_code at agent may err"),
}


def prove(sabotage):
    promise, line = PROOFS[sabotage]

    @contextmanager
    def sabotaged(project):
        project.env["LOOP_TUI_TEST_IMPORTS"] += " tests.faults.sabotage"
        project.env["LOOP_TUI_TEST_SABOTAGE"] = sabotage
        yield

    try:
        parse_play(line).play(sabotaged, [])
    except promises.PromiseBroken as broken:
        if not str(broken).startswith(promise):
            raise
    else:
        raise AssertionError(f"the checker has not noticed {sabotage}")
    print(f"noticed {sabotage}: {promise}", flush=True)
