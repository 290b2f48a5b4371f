"""A night that runs until the next fault is due, with an operator who starts it, decides on held work and merges."""

import json
import os
import select
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from itertools import takewhile
from pathlib import Path

import psutil

from lanes.repo.paths import Repo
from runners.process.wakeup import wake
from tests.faults.checker import read_lanes
from tests.faults.nights.agent import AGENT
from tests.faults.nights.settings import SETTINGS, connect
from tests.faults.outside import Outside
from tests.faults.promises import CHECKS_DECIDE, RECOVERS, PromiseBroken, require_promise
from tests.faults.repository import COMMITTED, add_operators_files
from tests.faults.traps import TIMEOUT, TrappedProject, install_scripts
from tests.support.programs import kill_all
from tests.support.project import Project

UNWANTED = "Zq8vLm2RtY7wKp4N"  # a made-up password, and the text of each file that must never land
MAX_ROUNDS = 40  # of starts, decisions and skipped waits, between two faults
SKIP_SECONDS = 61
IDLE_LOOKS = 3  # in a row that must find the supervisor asleep


class NightOver(Exception):
    """All the work was done before the step came."""


class _Event(Enum):
    PAUSED = auto()
    IDLE = auto()
    STOPPED = auto()


class Night(TrappedProject):
    """A plan at work. Between two faults its program is paused or has stopped, so no work is done unwatched."""

    def __init__(self, setting):
        super().__init__()
        Project.__init__(self, self.folder)  # makes the repository on the new disk
        install_scripts(self, agent=AGENT)
        self.open_pipes()
        (self.scratch / "skipped").touch()
        self.resources = ExitStack()
        self.machines = self.team = None
        self.env["PROD_DB_PASSWORD"] = UNWANTED
        self._set_up_repository(setting)
        self.outside = Outside(self)
        self.bystander = subprocess.Popen(["sleep", "3600"], cwd="/", env={})  # a process of the operator's
        self.resources.callback(self.bystander.wait)
        self.resources.callback(self.bystander.kill)
        self._pool, self._commands = self.resources.enter_context(ThreadPoolExecutor()), []
        self._may_start = True  # each fault and each decision allows one more `run`
        self.steps_to_run_on = 0  # for how long the current fault's cause stays
        self.struck_at = ""
        self.struck_in_batch = False
        self.taken_off = set()  # the agents' files that the operator rejected or reset, which need not land
        self.moved_by_people = {self.git("rev-parse", "main")}  # commits to which the base may move unchecked

    def _set_up_repository(self, setting):
        self.settings["no_reward"] = {"attempts": 20}  # eight faults may strike one worker, which has 30 runs
        self.workers = SETTINGS[setting](self)
        parts = {f"parts/{name}": "to do\n" for name in self.workers}
        self.write(files := COMMITTED | parts | {".ai/loop.yaml": json.dumps(self.settings)})
        self.git("add", "--force", "--", *files)
        self.git("commit", "--quiet", "-m", "Add the code and the settings")
        self.git("switch", "--quiet", "--create", "wip")
        self.commit({"wip.txt": f"Half of a feature, which is not to be merged yet, with {UNWANTED[::-1]} in it\n"})
        self.git("switch", "--quiet", "main")
        for number in range(3):  # for the operator to rebase and reset
            self.commit({"mine.txt": f"{number}\n"})
        connect(self)
        add_operators_files(self)

    def configure(self, **settings):
        """Ignore the forge's settings. A night's are committed, and it polls only when it skips time."""

    @property
    def base_git_dir(self):
        """The repository whose `main` counts: the remote's or the forge's, if there is one."""
        return self.shared_git_dir or self.root / ".git"

    def files_on_base(self):
        return set(self.git("ls-tree", "-r", "--name-only", "main", cwd=self.base_git_dir).split())

    def written_by(self, worker):
        return {name for name in self.log_lines("written") if name.startswith(f"work/{worker}/")}

    @contextmanager
    def paused_at(self, step):
        """Pause at `KIND` or at `KIND +N`, which is N steps later. On leaving, run on for `steps_to_run_on`."""
        kind, _, later = step.partition(" +")
        self.run_to(kind)
        if later:
            self.run_to("countdown", int(later) - 1)
        self.struck_at = self.log_lines("steps")[-1]
        self.struck_in_batch = any(self.root.glob(".git/loop-tui/queue/*.notice"))
        yield
        self._may_start = True
        self.run_on(self.steps_to_run_on)

    def run_to(self, step, steps_before=0):
        """Let the night go on until it is paused at the step. Raise NightOver if it ends first."""
        (self.scratch / f"trap {step}").write_bytes(bytes(steps_before))
        if not self.run():
            self.clear_traps()
            raise NightOver

    def run_on(self, steps):
        """Let the program take so many steps, unless it stops or has nothing to do. The operator does not help it."""
        if not self.supervisor():
            self._resume_if_paused()
            self._wait_for_event()
        elif steps:
            (trap := self.scratch / "trap countdown").write_bytes(bytes(steps))
            self._resume_if_paused()
            if self._wait_for_event() is not _Event.PAUSED:
                try:
                    trap.unlink()
                except FileNotFoundError:  # it has just been reached
                    self.reach_trap(self.supervisor)

    def run(self):
        """Let the night go on. Return True when it pauses at a trap, and False when every lane is done."""
        self._resume_if_paused()
        for _ in range(MAX_ROUNDS):
            event = self._wait_for_event()
            if event is _Event.PAUSED:
                return True
            lanes = [] if self._commands else read_lanes(self)
            if event is _Event.IDLE:
                self._decide(lanes)
                self.skip_time(SKIP_SECONDS)
            elif lanes and all(lane["state"] == "done" for lane in lanes):
                return False
            elif not self._decide(lanes):
                require_promise(RECOVERS, self._may_start, f"it has stopped: {self._describe()}")
                self._may_start = False
                self.command("run", "--detach")
        raise PromiseBroken(f"{RECOVERS}: it gets nowhere: {self._describe()}")

    def _describe(self):
        workers = [(it["name"], it["state"], it["reason"]) for lane in read_lanes(self) for it in lane["workers"]]
        return f"{workers}; the last commands said {self.log_lines('said')[-6:]}"

    def command(self, *args):
        """Start a command of the operator's. It is not waited for, since it may wait for a paused supervisor."""

        def run():
            done = self.cli(*args, code=None)
            with (self.scratch / "said").open("a") as log:
                log.write(f"$ {' '.join(args)}\n{done.stdout}{done.stderr}")

        self._commands.append(self._pool.submit(run))

    def _resume_if_paused(self):
        """Resume the paused process. If a fault has killed it, leave nothing in the pipe for the next."""
        if pid := self.paused_pid:
            self.paused_pid, go = None, self._pipes[1:]
            self.resume()
            while select.select(go, [], [], 0)[0]:
                if not any(process.pid == pid for process in self.processes()):
                    os.set_blocking(go[0], False)
                    with suppress(BlockingIOError):
                        os.read(go[0], 1)
                time.sleep(0.002)

    def _wait_for_event(self):
        """Wait until a process pauses, the supervisor waits for a time to come, or nothing of the program runs."""
        looks, deadline = [], time.monotonic() + TIMEOUT

        def is_busy():
            for command in [each for each in self._commands if each.done()]:
                self._commands.remove(command)
                command.result()
            supervisors = self.running("_supervise")
            looks.append(bool(supervisors) and all(map(_is_asleep, supervisors)) and len(self.log_lines("steps")))
            is_idle = looks[-1] and looks[-IDLE_LOOKS:] == [looks[-1]] * IDLE_LOOKS
            return not is_idle and (supervisors or self._commands)

        if is_busy() and self.reach_trap(is_busy):
            return _Event.PAUSED
        require_promise(RECOVERS, time.monotonic() < deadline, f"it hangs after {self.log_lines('steps')[-3:]}")
        if select.select(self._pipes[:1], [], [], 0)[0] and self.reach_trap(lambda: False):
            return _Event.PAUSED
        return _Event.IDLE if looks[-1] else _Event.STOPPED

    def skip_time(self, seconds):
        """Move the program's clocks ahead, in place of waiting for its next try or poll."""
        os.truncate(self.scratch / "skipped", (self.scratch / "skipped").stat().st_size + seconds)
        repo = Repo(self.root)
        for folder in repo.state_dir.glob("lanes/*"):
            wake(repo, folder.name)

    def _decide(self, lanes):
        """Reject held work in which an agent erred, or else accept or merge one change. Return whether one was due."""
        held = [
            (
                worker["item"] or lane["name"],
                ["--lane", lane["name"], *["--item", worker["item"]] * bool(worker["item"])],
            )
            for lane in lanes
            for worker in lane["workers"]
            if any(
                not (it["in_pull_request"] or it["reason"].startswith("landing waits")) for it in worker["candidates"]
            )
            and not (worker["active"] or any(it["state"] in ("sent", "acknowledged") for it in worker["signals"]))
        ]
        for name, target in held:
            if (mend := self.scratch / f"mend-{name}").exists():
                mend.unlink()
                self.taken_off |= self.written_by(name)
                self.command("reject", *target)
                break
        else:
            ready = (target for name, target in held if self._has_landed_all_before(name))
            if self.settings.get("land") == "review" and (target := next(ready, None)):
                self.command("accept", *target)
            elif name := next((each["name"] for each in lanes if self._is_paused_by_rejection(each)), None):
                self.command("signal", "resume", "--lane", name, "--strategy", "Leave the tests alone")
            elif not (self.team and self._merge_pull_request()):
                return False
        self._may_start = True
        return True

    def _is_paused_by_rejection(self, lane):
        """Return whether the lane made no progress because all its runs built on work that was then rejected."""
        is_paused = lane["state"] == "paused" and "made no progress" in lane["reason"]
        return is_paused and bool(self.written_by(lane["name"]) & self.taken_off)

    def _has_landed_all_before(self, name):
        earlier = takewhile(name.__ne__, self.workers)
        return all(self.written_by(each) & self.files_on_base() for each in earlier)

    def _merge_pull_request(self):
        pull = next((each for each in self.team.pulls() if (each.state, each.base) == ("open", "main")), None)
        if pull:
            require_promise(CHECKS_DECIDE, pull.head in self.log_lines("passed"), f"{pull} passed no check")
            self.team.merge(pull)
            self.moved_by_people.add(self.git("rev-parse", "main", cwd=self.base_git_dir))
        return bool(pull)

    def end_processes(self):
        kill_all(self.owns)

    def close(self):
        with self.resources:
            super().close()


def _is_asleep(process):
    """Return whether a process has no child, and none of its threads runs."""
    with suppress(OSError, psutil.Error):
        tasks = list(Path(f"/proc/{process.pid}/task").iterdir())
        states = {(task / "stat").read_text().rpartition(")")[2].split()[0] for task in tasks}
        return states == {"S"} and not process.children()
    return False
