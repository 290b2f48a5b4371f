"""The kinds of fault. Each is a generator: it does the damage, and after its `yield` what an operator would do."""

import os
import shutil
import signal
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.faults.checker import NO_REFILL, NOTHING_LOST, ONE_AGENT, OUTLIVE, SET_ASIDE, TRUTH, hold, watch
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

DAY = 86400
DAMAGES = ("overwritten", "scribbled on", "cut short", "emptied", "deleted")


@contextmanager
def halted(scene, step):
    """The scene's command, halted at a step. At the end it goes on, for as long as its supervisor does."""
    scene.set_trap(step)
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(scene.cli, *scene.command, code=None)
        try:
            assert scene.reach_trap(lambda: not command.done() or scene.supervisor()), f"{step} never came"
            yield
        except BaseException:
            scene.close()
            raise
        if scene.supervisor():
            scene.go()
        command.result()
    scene.wait_unsupervised()


def kill(scene, *victims):
    """All are stopped first, so that none can react to another's death."""
    scene.let_run()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.send_signal(number)
    scene.wait_ended(*victims)


def kill_supervisor(scene, step, chance):
    with halted(scene, step):
        kill(scene, scene.supervisor())
    yield


def kill_keeper(scene, step, chance):
    with halted(scene, step):
        kill(scene, *scene.running("keeper.py"))
    yield


def kill_keeper_and_supervisor(scene, step, chance):
    """Which leaves the command to itself."""
    with halted(scene, step):
        kill(scene, *scene.running("keeper.py"), scene.supervisor())
    yield


def kill_agent(scene, step, chance):
    """Or the check, where that is what runs."""
    with halted(scene, step):
        victims = [child for keeper in scene.running("keeper.py") for child in keeper.children()]
        kill(scene, *(each for each in victims if each.name() != "sleep"))
        scene.clear_traps()
    yield


def reuse_pids(scene, step, chance):
    """Strangers get the very pids of the supervisor, and of its keeper and its command."""
    with halted(scene, step):
        keepers = scene.running("keeper.py")
        victims = [scene.supervisor(), *keepers, *(child for keeper in keepers for child in keeper.children())]
        kill(scene, *victims)
    strangers = []
    try:
        for victim in victims:
            wait_for(lambda: not psutil.pid_exists(victim.pid), "it to be reaped")  # noqa: B023
            Path("/proc/sys/kernel/ns_last_pid").write_text(str(victim.pid - 1))
            strangers.append(subprocess.Popen(["sleep", "600"], cwd="/", env={}, start_new_session=True))
        assert {victim.pid for victim in victims} & {stranger.pid for stranger in strangers}, "no pid was reused"
        yield
        yield
        hold(ONE_AGENT, all(stranger.poll() is None for stranger in strangers), "a stranger was signalled")
    finally:
        for stranger in strangers:
            stranger.kill()
            stranger.wait()


def fill_disk(scene, step, chance):
    """The repository, the record and the worktrees are on it."""
    ballast = scene.folder / "ballast"
    with halted(scene, step), ballast.open("wb") as file:
        spare = chance.choice((0, 0, 1, 2, 3, 4, 6, 12, 30)) * 4096
        with suppress(OSError):  # a git that is at work may take some of it first
            while (free := shutil.disk_usage(scene.folder).free) > spare:
                os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, min(free - spare, 1 << 20))
    yield
    ballast.unlink()


def leave_index_lock(scene, step, chance):
    """As a git that was killed does. One in the checkout may be the operator's, and is theirs to remove."""
    with halted(scene, step):
        place = chance.choice([scene.root / ".git", *sorted(scene.root.glob(".git/worktrees/*"))])
        lock = place / "index.lock"
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:  # a git is at work there, and will take it away again
            is_ours = False
        else:
            is_ours = True
        if chance.randrange(2):
            kill(scene, scene.supervisor())
    yield
    if place.name == ".git":
        hold(NOTHING_LOST, lock.exists() or not is_ours, "the lock in the operator's checkout was removed")
        lock.unlink(missing_ok=True)


def delete_worktree(scene, step, chance):
    """The lane's, the merge queue's or all of them. What git does not have yet goes with it."""
    with halted(scene, step):
        own, queue = scene.worktree("main-0"), scene.worktree("_queue")
        doomed = chance.choice([own or queue, own or queue, queue, queue and queue.parent])
        if own and doomed != queue:
            scene.excused |= set(scene.book("written")) - set(scene.git("log", "--branches", "--name-only").split())
        if doomed:
            shutil.rmtree(doomed)
    yield


def delete_loop_folder(scene, step, chance):
    """The checkout's `.ai/`, with the task, the settings and the lock. The operator then has git bring it back."""
    with halted(scene, step):
        shutil.rmtree(scene.root / ".ai")
    yield
    scene.git("checkout", "HEAD", "--", ".ai")
    if scene.workspace == "in-place":
        scene.count_is_edited = True  # the committed `Run:` line may be an older one
        scene.options = ["--resume"]  # the lane pauses when its settings change under an agent


def move_clock(scene, step, chance, direction):
    """For the product alone. It is put right before the recovery, or after it."""
    scene.set_clock(0)
    with halted(scene, step):
        before = set(scene.book("calls-main")[: 1 - (scene.story == "first")])
        scene.set_clock(direction * chance.choice((90, 3 * 3600, 2 * DAY, 40 * DAY, 400 * DAY)))
        if chance.randrange(2):
            kill(scene, scene.supervisor())
    yield
    if direction < 0:
        scene.paid_in_the_past = set(scene.book("calls-main")) - before
    if chance.randrange(3):
        scene.set_clock(0)


def clock_forward(scene, step, chance):
    return move_clock(scene, step, chance, +1)


def clock_back(scene, step, chance):
    return move_clock(scene, step, chance, -1)


def _damage(path, how, chance):
    if how == "deleted":
        path.unlink(missing_ok=True)
    elif size := path.exists() and path.stat().st_size:
        start = {"overwritten": 0, "emptied": 0}.get(how, chance.randrange(size))
        with path.open("r+b") as file:
            file.seek(start)
            if how in ("emptied", "cut short"):
                file.truncate()
            else:
                file.write(chance.randbytes(size if how == "overwritten" else min(size - start, 8192)))


def damage_record(scene, step, chance):
    """Under a live supervisor or a dead one. The record's copy is whole, so nothing may be forgotten."""
    record, how = scene.root / ".git/loop-tui/record.db", chance.choice(DAMAGES)
    with halted(scene, step):
        if is_dead := chance.randrange(2):
            kill(scene, scene.supervisor())
        for path in (record, record.with_name("record.db-wal")):
            _damage(path, how, chance)
        inode = record.exists() and record.stat().st_ino
    # Other damage may miss all that is in use, or be healed from SQLite's log or from a live supervisor's cache.
    damaged = record.read_bytes() if is_dead and how in ("overwritten", "emptied") else None
    scene.has_record = False
    if damaged is not None:
        hold(TRUTH, (lane := watch(scene)) is None or lane["state"] == "unreadable", lane)
    yield
    scene.has_record = True
    yield
    kept = [path.stat().st_ino for path in record.parent.glob("record*.db")]
    hold(SET_ASIDE, not inode or inode in kept, "the damaged file is gone")
    if damaged is not None:
        _check_set_aside(record, damaged)


def _check_set_aside(path, damaged):
    aside = [each.read_bytes() for each in path.parent.glob(f"record.damaged-*{path.suffix}")]
    hold(SET_ASIDE, aside == [damaged], f"{path.name} is not kept as it was")


def damage_record_and_copy(scene, step, chance):
    """What was spent is then unknown, so no run may start until the operator says so."""
    state = scene.root / ".git/loop-tui"
    with halted(scene, step):
        kill(scene, scene.supervisor())
        for name in ("record.db", "record.db-wal"):
            _damage(state / name, "overwritten", chance)
        _damage(state / "record.copy", chance.choice(DAMAGES), chance)
    damaged = {path: path.read_bytes() for path in (state / "record.db", state / "record.copy") if path.exists()}
    scene.has_record = False
    yield
    calls = scene.book("calls-main")
    said = scene.cli("run", "--once", code=None)
    hold(NO_REFILL, scene.book("calls-main") == calls and watch(scene)["needs_you"], said)
    scene.wait_unsupervised()
    for path, content in damaged.items():
        _check_set_aside(path, content)
    scene.has_record, scene.forgotten, scene.options = True, set(calls), ["--resume", "--allow-red"]


@contextmanager
def on_a_screen(scene, step, *argv):
    """A lane that a screen has started, halted at a step. Nothing that befalls the screen may change the run."""
    scene.write({".ai/loop.local.yaml": "wait: 1h\n"})
    scene.set_trap(step)
    runs = len(scene.runs())
    with Pty([LOOP_TUI, *argv], scene.env, scene.root) as screen:
        if not argv:
            screen.wait_for("main")
            wait_for(lambda: "idle" in screen.output(), "the lane")
            screen.send("s")
            screen.wait_for("Start main")
            screen.send("\r")
        assert scene.reach_trap(lambda: screen.process.poll() is None), screen.output()

        def finish():
            scene.wait_until(lambda lane: (lane.history.runs > runs and not lane.history.open_runs) or lane.has_crashed)
            verdict, expected = scene.verdicts()[-1], "failed_checks" if scene.story == "red" else "accepted"
            hold(OUTLIVE, verdict == expected and scene.supervisor(), f"the run is {verdict}")

        yield screen, finish
    hold(OUTLIVE, supervisor := scene.supervisor(), "the supervisor went with the screen")
    supervisor.terminate()
    scene.wait_unsupervised()
    (scene.root / ".ai/loop.local.yaml").unlink()


def kill_viewer(scene, step, chance):
    with on_a_screen(scene, step) as (screen, finish):
        scene.let_run()
        screen.close()
        scene.go()
        finish()
    yield


def stall_terminal(scene, step, chance):
    """As ctrl+s or a dead link does, under the viewer or under `run`. Afterwards the screen catches up."""
    with on_a_screen(scene, step, *chance.choice(([], ["run"]))) as (screen, finish):
        terminal = os.open(f"/proc/{screen.process.pid}/fd/0", os.O_RDWR | os.O_NOCTTY)
        try:
            termios.tcflow(terminal, termios.TCOOFF)
            shown = len(screen.output())
            scene.go()
            finish()
            termios.tcflow(terminal, termios.TCOON)
        finally:
            os.close(terminal)
        wait_for(lambda: "waiting" in screen.output()[shown:], lambda: f"{TRUTH}: {screen.output()[shown:]!r}")
    yield
