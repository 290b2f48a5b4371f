"""One fault of each kind, at steps that repeat exactly. `make soak` is the long form."""

import pytest

from tests.faults import kinds
from tests.faults.isolation import run_isolated
from tests.faults.seeds import KINDS, Fault
from tests.faults.soak import Sample, is_flat
from tests.support.forks import FORKS
from tests.support.long_cases import long_except

pytestmark = pytest.mark.skipif(not FORKS, reason="faults are driven through forks")

# The faults of one test share a workspace and a situation, so their repository is built once.
FAULTS = {
    "processes and the clock": (
        "0: kill_supervisor, worktree, green, before fact examined 1",  # the base has moved, and the record lags
        "0: reuse_pids, worktree, green, check begun",
        "0: clock_forward, worktree, green, agent ending",
        "0: clock_back, worktree, green, agent ending",
    ),
    "in place and on a screen": (
        "0: kill_agent, in-place, first, agent committed",
        "0: kill_viewer, in-place, first, agent committed",
        "0: stall_terminal, in-place, first, agent begun",
        "0: delete_loop_folder, in-place, first, agent ending",
        "0: damage_record, in-place, first, agent ending",
    ),
    "files": (
        "2: fill_disk, worktree, green, before git merge 1",
        "0: leave_index_lock, worktree, green, agent ending",
        "1: delete_worktree, worktree, green, agent committed",
    ),
}
# The tests of crash recovery and of repairing the record cover these.
TESTED_ELSEWHERE = {kinds.kill_keeper, kinds.kill_keeper_and_supervisor, kinds.damage_record_and_copy}


def output_of(*args):
    done = run_isolated(*args, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("group", long_except(FAULTS, "processes and the clock"))
def test_the_promises_hold_and_one_run_recovers(group):
    faults = FAULTS[group]
    assert output_of(*faults)[:-1] == [f"ok {fault}" for fault in faults]


def test_no_kind_of_fault_is_left_out():
    assert {Fault.parse(line).kind for faults in FAULTS.values() for line in faults} == set(KINDS) - TESTED_ELSEWHERE


@pytest.mark.long
def test_the_checker_notices_a_promise_that_is_broken_on_purpose():
    assert output_of("--prove", "hide_crashes") == ["noticed hide_crashes: the screen tells the truth"]


@pytest.mark.parametrize(
    ("bytes_a_run", "descriptors_a_run", "flat"), [(0, 0, True), (50_000, 0, False), (0, 0.1, False)]
)
def test_the_soak_tells_a_leak_from_warming_up(bytes_a_run, descriptors_a_run, flat):
    samples = [
        Sample(run / 100, 30e6 + min(run, 20) * 2e5 + run * bytes_a_run, 8 + run % 3 + int(run * descriptors_a_run))
        for run in range(101)
    ]
    assert is_flat("supervisor", samples) == flat
