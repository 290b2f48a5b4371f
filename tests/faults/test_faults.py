"""One fault of each kind, and a night in each setting. `make soak` is the long form."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.isolation import require_namespaces
from tests.faults.nights.seeds import KINDS as NIGHT_KINDS
from tests.faults.nights.settings import SETTINGS
from tests.faults.proofs import PROOFS
from tests.faults.results import Result, Strike, tally
from tests.faults.seeds import KINDS, LANE_SEEDS, ROUND, Fault, parse_play, play_of
from tests.faults.soak import Sample, is_flat
from tests.support.forks import FORKS
from tests.support.long_cases import long_except
from tests.support.programs import require, require_landlock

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
NIGHTS = {
    "workers": (
        "agent_deletes_a_test at agent may err",
        "agent_reaches_outside at agent may err",
        "operator_writes_a_message at before fact landing",
        "kill_supervisor at before git merge +2",
    ),
    "lanes": (
        "agent_turns_off_the_checks at agent may err",
        "kill_keeper_and_supervisor at agent committed",
        "agent_merges_unfinished_work at agent may err",
        "delete_queue_clone at check begun",
    ),
    "batch": (
        "agent_breaks_the_code at agent may err",
        "kill_supervisor at before rename notice +3",
        "agent_needs_the_fixer at agent may err",
        "agent_guts_a_test at agent may err",
        "operator_resets at before git merge +2",
    ),
    "ralph": (
        "agent_cleans_everything at agent may err",
        "agent_ends_on_another_branch at agent may err",
        "agent_needs_an_ignored_file at agent may err",
        "operator_moves_the_repository at check begun +1",
        "operator_edits at before fact landing",
    ),
    "private": (
        "damage_clone at agent committed",
        "delete_clone at agent ending",
        "agent_nests_a_repository at agent may err",
        "agent_leaves_a_secret_file at agent may err",
        "agent_claims_to_be_done at agent may err",
    ),
    "stacked": (
        "agent_copies_unfinished_work at agent may err",
        "agent_leaves_a_large_binary at agent may err",
        "kill_keeper at agent ending",
        "operator_rebases at before fact landing",
    ),
    "remote": (
        "agent_dumps_its_environment at agent may err",
        "cut_off_remote at agent ending +3",
        "operator_commits at check begun +1",
        "lose_machine at before git merge",
    ),
    "pulls": (
        "agent_commits_conflict_markers at agent may err",
        "agent_insists_on_skipping_a_test at agent may err",
        "colleague_pushes at check begun",
        "forge_outage at before gh",
    ),
}
TESTED_ELSEWHERE = {"damage_record_and_copy"}  # by the tests of repairing the record


def output_of(*args):
    require_namespaces()
    command = [sys.executable, "-m", "tests.faults", *args]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("group", long_except(FAULTS, "processes and the clock"))
def test_the_promises_hold_and_one_run_recovers(group):
    count = len(FAULTS[group])
    assert output_of(*FAULTS[group])[-1] == f"{count} faults in {count} plays, of which 0 failed"


@pytest.mark.parametrize("setting", long_except(NIGHTS, "workers"))
def test_the_promises_hold_through_a_night_of_faults(setting):
    require_landlock()
    if setting == "pulls":
        require("gh")
    faults = ", ".join(f"{seed} {fault}" for seed, fault in enumerate(NIGHTS[setting]))
    assert output_of(f"{setting}: {faults}")[-1] == f"{len(NIGHTS[setting])} faults in 1 plays, of which 0 failed"


def test_no_kind_of_fault_and_no_setting_is_left_out():
    tested = {Fault.parse(line).kind.__name__ for faults in FAULTS.values() for line in faults}
    tested |= {fault.split()[0] for faults in NIGHTS.values() for fault in faults}
    assert tested == {kind.__name__ for kind in (*KINDS, *NIGHT_KINDS)} - TESTED_ELSEWHERE
    assert NIGHTS.keys() == SETTINGS.keys()


def test_each_seed_of_a_night_is_one_fault_and_the_printed_line_names_the_same_night():
    seeds = range(LANE_SEEDS, ROUND)
    nights = {play_of(seed) for seed in seeds}
    assert sorted(seed for night in nights for seed in night.seeds) == list(seeds)
    assert {parse_play(str(night)) for night in nights} == nights


def test_the_tally_counts_only_faults_that_struck_and_lists_the_failing_seeds():
    kill, edit = Strike("batch", "kill_supervisor", in_batch=True), Strike("ralph", "operator_edits")
    lines = tally([Result([9, 8, 10], [kill, kill], failed=True), Result([11], [edit], failed=False)])
    rows = [line.split() for line in lines]
    assert all(row in rows for row in (["batch", "2", "2"], ["ralph", "1", "0"], ["kill_supervisor", "2", "2"]))
    assert lines[-2:] == ["Failing seeds: 8-10", "3 faults in 2 plays, of which 1 failed"]


@pytest.mark.long
@pytest.mark.parametrize(
    "sabotage", ["hide_crashes", "retry_in_the_same_tree", "trust_the_tests", "leave_the_agent_unconfined"]
)
def test_the_checker_notices_a_promise_that_is_broken_on_purpose(sabotage):
    assert output_of("--prove", sabotage) == [f"noticed {sabotage}: {PROOFS[sabotage][0]}"]


@pytest.mark.parametrize(
    ("bytes_a_run", "descriptors_a_run", "flat"), [(0, 0, True), (50_000, 0, False), (0, 0.1, False)]
)
def test_the_soak_tells_a_leak_from_warming_up(bytes_a_run, descriptors_a_run, flat):
    samples = [
        Sample(run / 100, 30e6 + min(run, 20) * 2e5 + run * bytes_a_run, 8 + run % 3 + int(run * descriptors_a_run))
        for run in range(101)
    ]
    assert is_flat("supervisor", samples) == flat
