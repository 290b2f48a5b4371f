"""Holds the product to its promises after a fault. It goes by git, the processes and the scripts' own books."""

import hashlib
import json
import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path

from lanes.record.store import Record
from lanes.repo.paths import Repo
from tests.faults.scenario import COST, OPERATORS_EDITS
from tests.support import forks
from tests.support.project import LOOP_TUI

OUTLIVE = "runs outlive the screen"
CANCEL = "cancel ends everything"
NOTHING_LOST = "no work is lost"
CHECKS_DECIDE = "checks decide"
ONE_AGENT = "one agent per workspace, and no run without a lease"
TRUTH = "the screen tells the truth"
HARMLESS = "watching is harmless"
RECOVERS = "one run recovers"
SET_ASIDE = "a damaged record is set aside, never overwritten"
NO_REFILL = "no budget refills"

MOVING = ("running", "verifying", "stopping", "waiting", "stalled")


class Broken(Exception):
    """Its text begins with the promise."""


def hold(promise, condition, evidence):
    __tracebackhide__ = True
    if not condition:
        raise Broken(f"{promise}: {evidence}")


def check_aftermath(scene):
    """While the cause of the fault is still there, and the supervisor no longer is."""
    lane = watch(scene)
    hold(TRUTH, lane is None or (lane["state"] not in MOVING and not lane["supervisor_pid"]), f"unsupervised: {lane}")
    if lane and lane["active"]:
        hold(TRUTH, lane["needs_you"], f"a run was cut off, and nobody is told: {lane}")
    _check_nothing_lost(scene)
    _check_checks_decide(scene)


def check_recovery(scene):
    """One `run` makes two runs. Its screen is killed in the first, which must land, and the second is cancelled."""
    scene.clear_traps()
    scene.set_trap("recovering")
    scene.set_trap("hanging")
    with (scene.scratch / "screen").open("wb") as output:
        argv, env = [LOOP_TUI, "run", "--runs", "2", *scene.options], scene.env | {"PART": "recovery"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        screen = forks.start(argv, cwd=scene.root, env=env, start_new_session=True, **streams)
    began = scene.reach_trap(lambda: not scene.book("screen") or scene.running("--runs") or scene.supervisor())
    hold(RECOVERS, began, scene.book("screen"))
    _check_no_overlap(scene)
    for leader in scene.running("--runs"):
        os.killpg(leader.pid, signal.SIGKILL)
    screen.wait()
    scene.go()
    if not scene.reach_trap(scene.supervisor):
        lane = watch(scene)
        hold(OUTLIVE if lane["state"] == "crashed" else RECOVERS, False, lane)

    _check_running(scene)
    _check_recovered(scene)
    job = set(scene.processes()) - {scene.supervisor()}
    scene.cli("signal", "cancel", "--lane", "main", "--wait")
    hold(CANCEL, not (left := job & set(scene.processes())), f"left running: {left}")
    scene.wait_unsupervised()
    lane = watch(scene)
    hold(CANCEL, lane["state"] == "cancelled" and not scene.processes(), f"{lane}; {scene.processes()}")

    _check_nothing_lost(scene, on_disk=False)
    _check_checks_decide(scene)
    _check_one_agent(scene)
    _check_costs(scene, lane)


def watch(scene):
    """The lane, as `status` shows it. What looking changes can be told only while nothing else moves."""
    is_still = scene.book("steps")[-1:] == ["hanging"] or not scene.processes()
    before = is_still and _traces(scene)
    done = scene.cli("status", "--json", code=None)
    if before:
        hold(HARMLESS, not (changed := before ^ _traces(scene)), changed)
    if not done.stdout:
        hold(TRUTH, done.returncode and "record.db" in done.stderr, done)
        return None
    (repo,) = json.loads(done.stdout)["repos"]
    return next((lane | {"repo": {"budget": repo["budget"]}} for lane in repo["lanes"]), None)


def _traces(scene):
    """Of all that lies in a working tree, of the refs and the indexes, and of any script having run."""
    found = set()
    for top in (scene.root, scene.folder / "state/loop-tui/worktrees"):
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - {"loop-tui", "objects"}
            found |= {(path, path.lstat().st_mtime_ns) for path in (Path(folder, name) for name in names)}
    return found | {(name, len(scene.book(name))) for name in ("calls-main", "passed", "strangers")}


def _runs(scene):
    with closing(Record(Repo(scene.root))) as record:
        return {run.id: run for run in record.runs()}


def _check_running(scene):
    lane, agents = watch(scene), [process.pid for process in scene.running("/agent")]
    shown = [(run["id"], run["agent_pid"] in (None, *agents)) for run in lane["active"]]
    hold(TRUTH, lane["state"] in ("running", "stalled") and lane["supervisor_pid"] == scene.supervisor().pid, lane)
    hold(ONE_AGENT, shown == [(scene.book("calls-main")[-1], True)], f"the agent at work is not {lane['active']}")
    hold(ONE_AGENT, lane["budget"]["reserved"]["usd"] == 1, f"one lease of $1 should be out: {lane['budget']}")


def _rejected(scene):
    return {"work/committed-1", "work/draft-1"} if scene.story == "reject" else set()


def _check_recovered(scene):
    landed = set(scene.git("ls-tree", "-r", "--name-only", "main").split())
    due = {name for name in scene.book("written") if "unfinished" not in name} - scene.excused - _rejected(scene)
    reasons = [f"{run.verdict}: {run.reason}" for run in _runs(scene).values()]
    hold(RECOVERS, due <= landed, f"{due - landed} did not land: {reasons}")
    hold(RECOVERS, not landed & _rejected(scene), f"rejected work is on main: {reasons}")
    hold(RECOVERS, reasons[-2].startswith("accepted"), reasons)
    if scene.is_decision:
        hold(RECOVERS, reasons[0].startswith(f"{scene.story}ed"), reasons)


def _check_nothing_lost(scene, *, on_disk=True):
    """`on_disk` lets a file count that is only in the workspace. A cancel must have saved even those."""
    written = set(scene.book("written")) - scene.excused
    workspace = scene.root if scene.workspace == "in-place" else scene.worktree("main-0")
    if on_disk and workspace:
        written = {name for name in written if _text(workspace / name) != f"{name}\n"}
    kept = scene.git("rev-list", "--objects", "--branches", "--glob=refs/loop/saved")
    lost = {name for name in written if _blob(f"{name}\n") not in kept}
    hold(NOTHING_LOST, not lost, f"the agent's {lost} is gone")

    latest = scene.git("log", "-1", "--format=%cn %s", "main", "--", "numbers")
    hold(NOTHING_LOST, latest in ("Operator Meanwhile", "Operator Change by the operator"), f"{latest} undid the base")
    edits = {name: _text(scene.root / name) for name in OPERATORS_EDITS}
    status = scene.git("--no-optional-locks", "status", "--porcelain=2", "--show-stash", "--", *OPERATORS_EDITS)
    marks = [line[:4] for line in status.split("\n")]
    hold(
        NOTHING_LOST, (edits, marks) == (OPERATORS_EDITS, ["1 .M", "1 A.", "? un"]), f"the operator's {edits}, {status}"
    )


def _text(path):
    return path.read_text() if path.exists() else None


def _blob(text):
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()


def _check_checks_decide(scene):
    reflog = (line.partition("\t") for line in scene.read(".git/logs/refs/heads/main").splitlines())
    # In place, the agent moves the base itself.
    moves = {head.split()[1] for head, _, why in reflog if why.startswith(("merge", "loop-tui: land"))}
    passed = set(scene.book("passed"))
    hold(CHECKS_DECIDE, moves <= passed, f"main was moved to {moves - passed}, which passed no check")
    log = dict(line.split(" ", 1) for line in scene.git("log", "--format=%H %s", "main").splitlines())
    work = [subject for subject in log.values() if subject.startswith("Work of run")]
    hold(CHECKS_DECIDE, len(work) == len(set(work)), f"something landed twice: {work}")
    checked = set(scene.git("rev-list", *passed).split()) if passed else set()
    if scene.workspace == "worktree":
        unchecked = [subject for commit, subject in log.items() if subject in work and commit not in checked]
        hold(CHECKS_DECIDE, not unchecked, f"{unchecked} is on main, and passed no check")
    for run in _runs(scene).values() if scene.has_record else ():
        if run.verdict == "accepted":
            hold(CHECKS_DECIDE, set(run.commits) <= checked, f"run {run.number} is accepted, and passed no check")
            hold(TRUTH, set(run.commits) <= set(log), f"run {run.number} reads accepted, and is not on main")


def _check_no_overlap(scene):
    hold(ONE_AGENT, not scene.book("overlaps"), f"{scene.book('overlaps')} began before the last was gone")


def _check_one_agent(scene):
    runs = _runs(scene)
    _check_no_overlap(scene)
    hold(ONE_AGENT, not scene.book("strangers"), f"{scene.book('strangers')} was called")
    for name in set(scene.book("calls-main")) - scene.forgotten:
        hold(ONE_AGENT, name in runs and runs[name].lease, f"{name} had no lease")
    hold(RECOVERS, all(run.ended and run.reason for run in runs.values()), f"a run is still open: {runs}")


def _check_costs(scene, lane):
    runs, (calls, paid) = _runs(scene), (set(scene.book(name)) - scene.forgotten for name in ("calls-main", "paid"))
    for name in calls:
        hold(TRUTH, runs[name].usd == COST if name in paid else runs[name].usd != 0, f"the cost of {runs[name]}")
    least = {"usd": COST * len(paid), "attempts": len(calls)}
    spent = lane["budget"]["spent"]
    hold(NO_REFILL, all(spent[name] >= least[name] for name in least), f"{spent} is less than {least}")
    hold(
        NO_REFILL, lane["run"]["used"] >= len(calls) or scene.count_is_edited, f"{lane['run']} after {len(calls)} runs"
    )
    monthly = lane["repo"]["budget"]
    if monthly["refills"] == scene.refills:  # or else a new month has begun, if only by a wrong clock
        least = COST * len(paid - scene.paid_in_the_past)
        hold(NO_REFILL, monthly["spent"]["usd"] >= least, f"{monthly['spent']} this month is less than {least}")
