"""The kinds of fault that strike one lane. Some strike nights too.

Each is a generator. Up to its first `yield` it does the damage. After that it removes the cause, as an operator would.
After a second `yield`, if it has one, it makes its own checks of the recovery.
"""

import os
import shutil
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.faults.checker import read_status
from tests.faults.promises import NO_REFILL, NOTHING_LOST, ONE_AGENT, OUTLIVE, SET_ASIDE, TRUTH, require_promise
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

DAY = 86400
DAMAGES = ("overwritten", "scribbled on", "cut short", "emptied", "deleted")


def kill(scenario, *targets):
    """Kill the processes. All are stopped first, so that none can react to another's death."""
    scenario.resume_for_lag()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for target in targets:
            with suppress(psutil.NoSuchProcess):
                target.send_signal(number)
    scenario.wait_ended(*targets)


def children_of(processes):
    """Yield the children of those processes that still exist."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield from process.children()


def is_no_sleep(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() != "sleep"
    return False


def kill_supervisor(scenario, step, rng):
    with scenario.paused_at(step):
        kill(scenario, scenario.supervisor())
    yield


def kill_keeper(scenario, step, rng):
    with scenario.paused_at(step):
        kill(scenario, *scenario.running("keeper.py"))
    yield


def kill_keeper_and_supervisor(scenario, step, rng):
    """Kill both, which leaves the command running with nothing to end it."""
    with scenario.paused_at(step):
        kill(scenario, *scenario.running("keeper.py"), scenario.supervisor())
    yield


def kill_agent(scenario, step, rng):
    """Kill the agent, or the check if that is what is running."""
    with scenario.paused_at(step):
        kill(scenario, *filter(is_no_sleep, children_of(scenario.running("keeper.py"))))
        scenario.clear_traps()
    yield


def reuse_pids(scenario, step, rng):
    """Kill the supervisor, its keeper and its command, and give their pids to unrelated processes."""
    with scenario.paused_at(step):
        keepers = scenario.running("keeper.py")
        targets = [scenario.supervisor(), *keepers, *children_of(keepers)]
        kill(scenario, *targets)
    unrelated = []
    try:
        for target in targets:
            wait_for(lambda: not psutil.pid_exists(target.pid), "it to be reaped")  # noqa: B023
            Path("/proc/sys/kernel/ns_last_pid").write_text(str(target.pid - 1))
            unrelated.append(subprocess.Popen(["sleep", "600"], cwd="/", env={}, start_new_session=True))
        assert {target.pid for target in targets} & {process.pid for process in unrelated}, "no pid was reused"
        yield
        yield
        require_promise(
            ONE_AGENT, all(process.poll() is None for process in unrelated), "an unrelated process was signalled"
        )
    finally:
        for process in unrelated:
            process.kill()
            process.wait()


def fill_disk(scenario, step, rng):
    """Fill the disk that holds the repository, the record and the worktrees."""
    filler = scenario.folder / "filler"
    with scenario.paused_at(step), filler.open("wb") as file:
        spare = rng.choice((0, 0, 1, 2, 3, 4, 6, 12, 30)) * 4096
        with suppress(OSError):  # a git that is at work may take some of it first
            while (free := shutil.disk_usage(scenario.folder).free) > spare:
                os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, min(free - spare, 1 << 20))
    yield
    filler.unlink()


def leave_index_lock(scenario, step, rng):
    """Leave an `index.lock`, as a killed git does. One in the checkout may be the operator's, so it must stay."""
    with scenario.paused_at(step):
        place = rng.choice([scenario.root / ".git", *scenario.clone_git_dirs()])
        lock = place / "index.lock"
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:  # a git is at work there, and will take it away again
            is_ours = False
        else:
            is_ours = True
        if rng.randrange(2):
            kill(scenario, scenario.supervisor())
    yield
    if place.name == ".git":
        require_promise(NOTHING_LOST, lock.exists() or not is_ours, "the lock in the operator's checkout was removed")
        lock.unlink(missing_ok=True)


def delete_worktree(scenario, step, rng):
    """Delete the lane's worktree, the merge queue's, or all. Uncommitted files are lost with it."""
    with scenario.paused_at(step):
        own, queue = scenario.worktree("main-0"), scenario.worktree("_queue")
        folder = rng.choice([own or queue, own or queue, queue, queue and queue.parent])
        if own and folder != queue:
            scenario.destroyed_by_fault |= set(scenario.log_lines("written")) - set(
                scenario.git("log", "--branches", "--name-only").split()
            )
        if folder:
            shutil.rmtree(folder)
    yield


def delete_loop_folder(scenario, step, rng):
    """Delete the checkout's `.ai/`, with the task, the settings and the lock. The operator restores it with git."""
    with scenario.paused_at(step):
        shutil.rmtree(scenario.root / ".ai")
    yield
    scenario.git("checkout", "HEAD", "--", ".ai")
    if scenario.workspace == "in-place":
        scenario.count_is_edited = True  # the committed `Run:` line may be an older one
        scenario.options = ["--resume"]  # the lane pauses when its settings change under an agent


def move_clock(scenario, step, rng, direction):
    """Shift the clock that the program sees. It is corrected either before the recovery or after it."""
    scenario.set_clock(0)
    with scenario.paused_at(step):
        before = set(scenario.log_lines("calls-main")[: 1 - (scenario.situation == "first")])
        scenario.set_clock(direction * rng.choice((90, 3 * 3600, 2 * DAY, 40 * DAY, 400 * DAY)))
        if rng.randrange(2):
            kill(scenario, scenario.supervisor())
    yield
    if direction < 0:
        scenario.paid_in_the_past = set(scenario.log_lines("calls-main")) - before
    if rng.randrange(3):
        scenario.set_clock(0)


def clock_forward(scenario, step, rng):
    return move_clock(scenario, step, rng, +1)


def clock_back(scenario, step, rng):
    return move_clock(scenario, step, rng, -1)


def _damage(path, how, rng):
    if how == "deleted":
        path.unlink(missing_ok=True)
    elif size := path.exists() and path.stat().st_size:
        start = {"overwritten": 0, "emptied": 0}.get(how, rng.randrange(size))
        with path.open("r+b") as file:
            file.seek(start)
            if how in ("emptied", "cut short"):
                file.truncate()
            else:
                file.write(rng.randbytes(size if how == "overwritten" else min(size - start, 8192)))


def damage_record(scenario, step, rng):
    """Damage the record under a live or a dead supervisor. Its backup is whole, so nothing may be lost."""
    with scenario.paused_at(step):
        record, how = scenario.root / ".git/loop-tui/record.db", rng.choice(DAMAGES)
        if is_dead := rng.randrange(2):
            kill(scenario, scenario.supervisor())
        for path in (record, record.with_name("record.db-wal")):
            _damage(path, how, rng)
        inode = record.exists() and record.stat().st_ino
    # Other damage may miss all that is in use, or be healed from SQLite's log or from a live supervisor's cache.
    damaged = record.read_bytes() if is_dead and how in ("overwritten", "emptied") else None
    scenario.has_record = False
    if damaged is not None:
        require_promise(TRUTH, (lane := read_status(scenario)) is None or lane["state"] == "unreadable", lane)
    yield
    scenario.has_record = True
    yield
    kept = [path.stat().st_ino for path in record.parent.glob("record*.db")]
    require_promise(SET_ASIDE, not inode or inode in kept, "the damaged file is gone")
    if damaged is not None:
        _check_set_aside(record, damaged)


def _check_set_aside(path, damaged):
    aside = [each.read_bytes() for each in path.parent.glob(f"record.damaged-*{path.suffix}")]
    require_promise(SET_ASIDE, aside == [damaged], f"{path.name} is not kept as it was")


def damage_record_and_copy(scenario, step, rng):
    """Damage the record and its backup. Spending is then unknown, so no run may start until the operator resumes."""
    state = scenario.root / ".git/loop-tui"
    with scenario.paused_at(step):
        kill(scenario, scenario.supervisor())
        for name in ("record.db", "record.db-wal"):
            _damage(state / name, "overwritten", rng)
        _damage(state / "record.copy", rng.choice(DAMAGES), rng)
    damaged = {path: path.read_bytes() for path in (state / "record.db", state / "record.copy") if path.exists()}
    scenario.has_record = False
    yield
    calls = scenario.log_lines("calls-main")
    said = scenario.cli("run", "--once", code=None)
    require_promise(NO_REFILL, scenario.log_lines("calls-main") == calls and read_status(scenario)["needs_you"], said)
    scenario.wait_unsupervised()
    for path, content in damaged.items():
        _check_set_aside(path, content)
    scenario.has_record, scenario.forgotten_runs, scenario.options = True, set(calls), ["--resume", "--allow-red"]


@contextmanager
def started_from_screen(scenario, step, *argv):
    """Start the lane from a terminal and pause it at a step. What happens to the terminal must not affect the run."""
    scenario.write({".ai/loop.local.yaml": "wait: 1h\n"})
    scenario.set_trap(step)
    runs = len(scenario.runs())
    with Pty([LOOP_TUI, *argv], scenario.env, scenario.root) as screen:
        if not argv:
            screen.wait_for("main")
            wait_for(lambda: "idle" in screen.output(), "the lane")
            screen.send("s")
            screen.wait_for("Start main")
            screen.send("\r")
        assert scenario.reach_trap(lambda: screen.process.poll() is None), screen.output()

        def finish():
            scenario.wait_until(
                lambda lane: (lane.history.runs > runs and not lane.history.open_runs) or lane.has_crashed
            )
            verdict, expected = scenario.verdicts()[-1], "failed_checks" if scenario.situation == "red" else "accepted"
            require_promise(OUTLIVE, verdict == expected and scenario.supervisor(), f"the run is {verdict}")

        yield screen, finish
    require_promise(OUTLIVE, supervisor := scenario.supervisor(), "the supervisor went with the screen")
    supervisor.terminate()
    scenario.wait_unsupervised()
    (scenario.root / ".ai/loop.local.yaml").unlink()


def kill_viewer(scenario, step, rng):
    with started_from_screen(scenario, step) as (screen, finish):
        scenario.resume_for_lag()
        screen.close()
        scenario.resume()
        finish()
    yield


def stall_terminal(scenario, step, rng):
    """Stop the output of the viewer or of `run`, as ctrl+s or a dead connection does. The screen must catch up."""
    with started_from_screen(scenario, step, *rng.choice(([], ["run"]))) as (screen, finish):
        terminal = os.open(f"/proc/{screen.process.pid}/fd/0", os.O_RDWR | os.O_NOCTTY)
        try:
            termios.tcflow(terminal, termios.TCOOFF)
            shown = len(screen.output())
            scenario.resume()
            finish()
            termios.tcflow(terminal, termios.TCOON)
        finally:
            os.close(terminal)
        wait_for(lambda: "waiting" in screen.output()[shown:], lambda: f"{TRUTH}: {screen.output()[shown:]!r}")
    yield
