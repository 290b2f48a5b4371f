"""Starts a supervisor process that is detached from the terminal and its parent, and holds its entry point."""

import os
import signal
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from lanes.facts import Orders
from lanes.process import MARK
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.login_scope import outside_login

ENTRY = "_supervise"
HANDOVER = 30.0  # seconds that a new supervisor waits for the lock of one that is starting or has stopped


def own_command(*words: str) -> list[str]:
    """Return a command line that runs this installation of loop-tui.

    Nothing in the environment or the working directory can shadow its modules.
    """
    return [sys.executable, "-E", "-P", str(Path(__file__).parents[1] / "loop_tui.py"), *words]


class Spawn:
    """A detached supervisor process for one worker. Creating the object starts the process."""

    def __init__(self, repo: Repo, lane: str, orders: Orders) -> None:
        repo.make_state_dir()
        self.log = repo.lane_file(lane, "supervisor.log")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        spelled = msgspec.json.encode(orders).decode().replace("$", r"\u0024")  # systemd-run expands variables
        with self.log.open("ab") as log:
            self._process = Popen(
                [*outside_login(), *own_command(ENTRY, str(repo.root), lane, spelled)],
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != MARK},
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=log,
                start_new_session=True,
            )

    def shift(self) -> str | None:
        """Wait for the supervisor's id and return it. Return None if the supervisor did not get the worker's lock."""
        return self._process.communicate()[0].decode().strip() or None

    def leave(self) -> None:
        """Let the supervisor continue on its own, without waiting for it to get the worker's lock."""
        assert self._process.stdout
        self._process.stdout.close()
        self._process.wait()  # for the parent of the fork, which exits at once


def supervise(root: str, lane: str, orders_json: str) -> int:
    """Daemonise, take the worker's lock and run its supervisor. Return the exit status.

    The supervisor's id is written to stdout, where `DetachedSupervisor.wait_for_id` reads it.
    """
    if os.fork():
        os._exit(0)
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from runners.bell import ring
    from runners.clock import Clock
    from runners.supervisor import Supervisor
    from runners.tenure import NotOurs

    repo, orders = Repo(Path(root)), msgspec.json.decode(orders_json, type=Orders)
    survey = Survey(repo, Record(repo))
    if not _take_lane(survey, lane):
        return 0
    supervisor = Supervisor(survey, survey.named(lane).spec, orders, Clock())

    def terminate(number: int, _: object) -> None:
        supervisor.duty.terminated = signal.Signals(number).name
        ring(repo, lane)

    def on_duty(shift: str) -> None:
        try:
            os.write(1, f"{shift}\n".encode())
        except BrokenPipeError:
            pass  # the process that started us is no longer reading
        finally:
            os.dup2(2, 1)

    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGINT, terminate)
    try:
        return int(supervisor.supervise(on_duty).failed)
    except NotOurs:
        return 0  # the process that started us finds the reason in the record


def _take_lane(survey: Survey, lane: str) -> bool:
    """Take the worker's lock, and return whether that succeeded. The lock is released when this process ends.

    Give up at once if another supervisor is doing runs. Wait for one that is starting, exiting or only cleaning up.
    """
    lock, deadline = survey.lock(lane), time.monotonic() + HANDOVER
    while not lock.take():
        shift = survey.record.history(lane).shift
        if shift and shift.process.is_alive():
            if shift.orders.runs != 0:
                return False
            deadline = time.monotonic() + HANDOVER  # it is cleaning up, which can take as long as the checks
        elif time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
