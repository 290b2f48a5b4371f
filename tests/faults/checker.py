"""Checks the program's promises after a fault, using git, the process table and the scripts' own logs."""

import hashlib
import json
import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path

from lanes.record.store import Record
from lanes.repo.paths import Repo
from tests.faults.base_history import base_moves, check_fresh_clone
from tests.faults.promises import (
    CANCEL,
    CHECKS_DECIDE,
    HARMLESS,
    NO_REFILL,
    NOTHING_LOST,
    ONE_AGENT,
    OUTLIVE,
    RECOVERS,
    TRUTH,
    require_promise,
)
from tests.faults.repository import OPERATORS_EDITS
from tests.faults.traps import COST
from tests.support import forks
from tests.support.project import LOOP_TUI

ACTIVE_STATES = ("running", "verifying", "stopping", "waiting", "stalled")


def check_after_fault(scenario):
    """Check the state after the supervisor has gone and before the fault's cause is removed."""
    check_unsupervised(scenario)
    _check_nothing_lost(scenario)
    _check_checks_decide(scenario)


def check_unsupervised(scenario):
    """Check that `status` shows no lane at work, and tells of each run that was cut off."""
    for lane in read_lanes(scenario):
        require_promise(
            TRUTH, lane["state"] not in ACTIVE_STATES and not lane["supervisor_pid"], f"unsupervised: {lane}"
        )
        if lane["active"]:
            require_promise(TRUTH, lane["needs_you"], f"a run was cut off, and nobody is told: {lane}")


def check_recovery(scenario):
    """Check that one `run` command recovers.

    It makes two runs. Its screen is killed during the first, which must still land, and the second is cancelled.
    """
    scenario.clear_traps()
    scenario.set_trap("recovering")
    scenario.set_trap("hanging")
    with (scenario.scratch / "screen").open("wb") as output:
        argv, env = [LOOP_TUI, "run", "--runs", "2", *scenario.options], scenario.env | {"PART": "recovery"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        screen = forks.start(argv, cwd=scenario.root, env=env, start_new_session=True, **streams)
    began = scenario.reach_trap(
        lambda: not scenario.log_lines("screen") or scenario.running("--runs") or scenario.supervisor()
    )
    require_promise(RECOVERS, began, scenario.log_lines("screen"))
    _check_no_overlap(scenario)
    for leader in scenario.running("--runs"):
        os.killpg(leader.pid, signal.SIGKILL)
    screen.wait()
    scenario.resume()
    if not scenario.reach_trap(scenario.supervisor):
        lane = read_status(scenario)
        require_promise(OUTLIVE if lane["state"] == "crashed" else RECOVERS, False, lane)

    _check_running(scenario)
    _check_recovered(scenario)
    job = set(scenario.processes()) - {scenario.supervisor()}
    scenario.cli("signal", "cancel", "--lane", "main", "--wait")
    require_promise(CANCEL, not (left := job & set(scenario.processes())), f"left running: {left}")
    scenario.wait_unsupervised()
    lane = read_status(scenario)
    require_promise(
        CANCEL, lane["state"] == "cancelled" and not scenario.processes(), f"{lane}; {scenario.processes()}"
    )

    _check_nothing_lost(scenario, on_disk=False)
    _check_checks_decide(scenario)
    check_one_agent(scenario)
    check_run_costs(scenario)
    _check_budgets(scenario, lane)
    # In place, the agent puts red commits on the base itself, and only the last one counts.
    is_in_place = scenario.workspace == "in-place"
    check_fresh_clone(scenario, scenario.root / ".git", only_tip=is_in_place)
    scenario.outside.check(with_checkout=not is_in_place)


def read_status(scenario):
    """Return the first lane as `status` shows it, or None if it cannot be read."""
    return next(iter(read_lanes(scenario)), None)


def read_lanes(scenario):
    """Return the lanes as `status` shows them. If nothing else is running, check that `status` changed nothing."""
    is_quiet = scenario.log_lines("steps")[-1:] == ["hanging"] or not scenario.processes()
    is_quiet &= not scenario.shared_git_dir  # with a remote, it fetches
    before = is_quiet and _observable_state(scenario)
    done = scenario.cli("status", "--json", code=None)
    if before:
        require_promise(HARMLESS, not (changed := before ^ _observable_state(scenario)), changed)
    if not done.stdout:
        require_promise(TRUTH, done.returncode and "record.db" in done.stderr, done)
        return []
    (repo,) = json.loads(done.stdout)["repos"]
    return [lane | {"repo": {"budget": repo["budget"]}} for lane in repo["lanes"]]


def _observable_state(scenario):
    """Return the modification times of working trees, refs and indexes, and the lengths of the scripts' logs."""
    found = set()
    for top in (scenario.root, scenario.folder / "state/loop-tui/worktrees"):
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - {"loop-tui", "objects"}
            found |= {(path, path.lstat().st_mtime_ns) for path in (Path(folder, name) for name in names)}
    return found | {(name, len(scenario.log_lines(name))) for name in ("calls-main", "passed", "unexpected-agents")}


def recorded_runs(scenario):
    with closing(Record(Repo(scenario.root))) as record:
        return {run.id: run for run in record.runs()}


def _check_running(scenario):
    lane, agents = read_status(scenario), [process.pid for process in scenario.running("/agent")]
    shown = [(run["id"], run["agent_pid"] in (None, *agents)) for run in lane["active"]]
    require_promise(
        TRUTH, lane["state"] in ("running", "stalled") and lane["supervisor_pid"] == scenario.supervisor().pid, lane
    )
    require_promise(
        ONE_AGENT, shown == [(scenario.log_lines("calls-main")[-1], True)], f"the agent at work is not {lane['active']}"
    )
    require_promise(
        ONE_AGENT, lane["budget"]["reserved"]["usd"] == 1, f"one lease of $1 should be out: {lane['budget']}"
    )


def _rejected(scenario):
    return {"work/committed-1", "work/draft-1"} if scenario.situation == "reject" else set()


def _check_recovered(scenario):
    landed = set(scenario.git("ls-tree", "-r", "--name-only", "main").split())
    due = (
        {name for name in scenario.log_lines("written") if "unfinished" not in name}
        - scenario.destroyed_by_fault
        - _rejected(scenario)
    )
    reasons = [f"{run.verdict}: {run.reason}" for run in recorded_runs(scenario).values()]
    require_promise(RECOVERS, due <= landed, f"{due - landed} did not land: {reasons}")
    require_promise(RECOVERS, not landed & _rejected(scenario), f"rejected work is on main: {reasons}")
    require_promise(RECOVERS, reasons[-2].startswith("accepted"), reasons)
    if scenario.is_decision:
        require_promise(RECOVERS, reasons[0].startswith(f"{scenario.situation}ed"), reasons)


def _check_nothing_lost(scenario, *, on_disk=True):
    """Check that the agent's files and the operator's edits still exist.

    With `on_disk`, a file that is only in the workspace counts. After a cancel, even those must have been saved.
    """
    written = set(scenario.log_lines("written")) - scenario.destroyed_by_fault
    workspace = scenario.root if scenario.workspace == "in-place" else scenario.worktree("main-0")
    if on_disk and workspace:
        written = {name for name in written if _text(workspace / name) != f"{name}\n"}
    if scenario.workspace == "in-place":  # untracked files are saved outside git
        folders = list(Path(scenario.env["XDG_STATE_HOME"]).glob("loop-tui/worktrees/*/_kept/main-*"))
        written = {name for name in written if all(_text(folder / name) != f"{name}\n" for folder in folders)}
    kept = scenario.git("rev-list", "--objects", "--branches", "--glob=refs/loop/saved")
    lost = {name for name in written if blob_id(f"{name}\n") not in kept}
    require_promise(NOTHING_LOST, not lost, f"the agent's {lost} is gone")

    latest = scenario.git("log", "-1", "--format=%cn %s", "main", "--", "numbers")
    require_promise(
        NOTHING_LOST, latest in ("Operator Meanwhile", "Operator Change by the operator"), f"{latest} undid the base"
    )
    edits = {name: _text(scenario.root / name) for name in OPERATORS_EDITS}
    status = scenario.git("--no-optional-locks", "status", "--porcelain=2", "--show-stash", "--", *OPERATORS_EDITS)
    marks = [line[:4] for line in status.split("\n")]
    require_promise(
        NOTHING_LOST, (edits, marks) == (OPERATORS_EDITS, ["1 .M", "1 A.", "? un"]), f"the operator's {edits}, {status}"
    )


def _text(path):
    return path.read_text() if path.exists() else None


def blob_id(text):
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()


def _check_checks_decide(scenario):
    # In place, the agent moves the base itself.
    moves = {
        move.new for move in base_moves(scenario.root / ".git") if move.why.startswith(("merge", "loop-tui: land"))
    }
    passed = set(scenario.log_lines("passed"))
    require_promise(CHECKS_DECIDE, moves <= passed, f"main was moved to {moves - passed}, which passed no check")
    log = dict(line.split(" ", 1) for line in scenario.git("log", "--format=%H %s", "main").splitlines())
    work = [subject for subject in log.values() if subject.startswith("Work of run")]
    require_promise(CHECKS_DECIDE, len(work) == len(set(work)), f"something landed twice: {work}")
    checked = set(scenario.git("rev-list", *passed).split()) if passed else set()
    if scenario.workspace == "worktree":
        unchecked = [subject for commit, subject in log.items() if subject in work and commit not in checked]
        require_promise(CHECKS_DECIDE, not unchecked, f"{unchecked} is on main, and passed no check")
    for run in recorded_runs(scenario).values() if scenario.has_record else ():
        if run.verdict == "accepted":
            require_promise(
                CHECKS_DECIDE, set(run.commits) <= checked, f"run {run.number} is accepted, and passed no check"
            )
            require_promise(TRUTH, set(run.commits) <= set(log), f"run {run.number} reads accepted, and is not on main")


def _check_no_overlap(scenario):
    require_promise(
        ONE_AGENT,
        not scenario.log_lines("overlaps"),
        f"{scenario.log_lines('overlaps')} began before the last was gone",
    )


def check_one_agent(scenario):
    runs = recorded_runs(scenario)
    _check_no_overlap(scenario)
    require_promise(
        ONE_AGENT, not scenario.log_lines("unexpected-agents"), f"{scenario.log_lines('unexpected-agents')} was called"
    )
    for name in set(scenario.log_lines("calls-main")) - scenario.forgotten_runs:
        require_promise(ONE_AGENT, name in runs and runs[name].lease, f"{name} had no lease")
    require_promise(RECOVERS, all(run.ended and run.reason for run in runs.values()), f"a run is still open: {runs}")


def _calls_and_payments(scenario):
    return (set(scenario.log_lines(name)) - scenario.forgotten_runs for name in ("calls-main", "paid"))


def check_run_costs(scenario):
    runs, (calls, paid) = recorded_runs(scenario), _calls_and_payments(scenario)
    for name in calls:
        require_promise(
            TRUTH, runs[name].usd == COST if name in paid else runs[name].usd != 0, f"the cost of {runs[name]}"
        )


def _check_budgets(scenario, lane):
    calls, paid = _calls_and_payments(scenario)
    least = {"usd": COST * len(paid), "attempts": len(calls)}
    spent = lane["budget"]["spent"]
    require_promise(NO_REFILL, all(spent[name] >= least[name] for name in least), f"{spent} is less than {least}")
    require_promise(
        NO_REFILL,
        lane["run"]["used"] >= len(calls) or scenario.count_is_edited,
        f"{lane['run']} after {len(calls)} runs",
    )
    monthly = lane["repo"]["budget"]
    if monthly["refills"] == scenario.refills:  # or else a new month has begun, if only by a wrong clock
        least = COST * len(paid - scenario.paid_in_the_past)
        require_promise(
            NO_REFILL, monthly["spent"]["usd"] >= least, f"{monthly['spent']} this month is less than {least}"
        )
