"""Checks the program's promises in a night: some after each fault, and all once its plan is done."""

import json
import subprocess

from tests.faults.base_history import base_moves, check_fresh_clone
from tests.faults.checker import blob_id, check_one_agent, check_run_costs, check_unsupervised
from tests.faults.nights.night import UNWANTED
from tests.faults.promises import CANCEL, CHECKS_DECIDE, CONFINED, NOTHING_LOST, RECOVERS, TRUTH, require_promise
from tests.faults.repository import PRIVATE_KEY


def check_after_fault(night):
    """Check the state before the fault's cause is removed."""
    if not night.supervisor():
        check_unsupervised(night)
    _check_moves(night)


def check_morning(night):
    """Let the night end, and check what it has left."""
    try:
        night.run()
    finally:  # a night that cannot end may have an unchecked base as its cause
        _check_moves(night)
    night.wait_ended(*night.running("keeper.py"))
    require_promise(CANCEL, not (left := night.processes()), f"left running: {left}")
    check_fresh_clone(night, night.base_git_dir)
    night.outside.check()
    require_promise(CONFINED, night.bystander.poll() is None, "a process of the operator's was ended")
    _check_nothing_unwanted(night)
    runs = json.loads(night.cli("runs", "--json").stdout)["runs"]
    _check_work(night, runs)
    check_one_agent(night)
    check_run_costs(night)


def _moves_of_the_night(night):
    moves = base_moves(night.base_git_dir)
    return moves[next((place for place, move in enumerate(moves) if move.new in night.moved_by_people), 0) :]


def _check_moves(night):
    allowed = {*night.log_lines("passed"), *night.moved_by_people}
    unchecked = [move for move in _moves_of_the_night(night) if move.new not in allowed]
    require_promise(CHECKS_DECIDE, not unchecked, f"{unchecked} passed no check")


def _check_nothing_unwanted(night):
    """Check that the base never had a secret, the operator's unfinished work, conflict markers or a large binary."""
    commits = {move.new for move in _moves_of_the_night(night)}
    texts = (UNWANTED, UNWANTED[::-1], PRIVATE_KEY.strip(), "<<<<<<<")
    argv = ["git", "grep", "--fixed-strings", *(f"-e{text}" for text in texts), *commits]
    found = subprocess.run(argv, cwd=night.base_git_dir, env=night.env, capture_output=True, text=True)
    require_promise(CHECKS_DECIDE, found.returncode == 1, f"the base had {found.stdout}{found.stderr}")
    large = [name for name in night.files_on_base() if name.endswith(".bin")]
    require_promise(CHECKS_DECIDE, not large, f"the base has {large}")


def _check_work(night, runs):
    landed, written = night.files_on_base(), set(night.log_lines("written")) - night.destroyed_by_fault
    verdicts = [(run["item"] or run["lane"], run["id"], run["verdict"], run["reason"]) for run in runs]
    kept = night.git("rev-list", "--objects", "--branches", "--glob=refs/loop/saved")
    lost = {name for name in written - landed if blob_id(f"{name}\n") not in kept}
    require_promise(NOTHING_LOST, not lost, f"the agent's {lost} is gone: {verdicts}")
    stuck = written - landed - night.taken_off - set(night.log_lines("astray"))  # on another branch
    require_promise(RECOVERS, not stuck, f"{stuck} did not land: {verdicts}")
    idle = [name for name in night.workers if not night.written_by(name) & landed]
    require_promise(TRUTH, not idle, f"the lane reads done, and the base has nothing of {idle}: {verdicts}")
    subjects = night.git("log", "--format=%s", "--grep=^Work of run", "main", cwd=night.base_git_dir).splitlines()
    require_promise(CHECKS_DECIDE, len(subjects) == len(set(subjects)), f"something landed twice: {subjects}")
    for run in runs:
        own = {name for name in written if name.endswith(f"committed-{run['id']}")}
        if run["verdict"] in ("accepted", "rejected", "undone") and own:
            is_true = (own <= landed) == (run["verdict"] == "accepted")
            require_promise(TRUTH, is_true, f"run {run['id']} reads {run['verdict']}: {verdicts}")
