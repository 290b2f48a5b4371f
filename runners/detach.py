"""Starts a supervisor process that is detached from the terminal and its parent, and holds its entry point."""

import os
import signal
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from lanes.facts import StartOptions
from lanes.process import SUPERVISOR_ID_VARIABLE
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import RepoReader
from runners.login_scope import survive_logout_prefix

SUPERVISE_COMMAND = "_supervise"
LOCK_WAIT_SECONDS = 30.0  # seconds that a new supervisor waits for the lock of one that is starting or has stopped


def loop_tui_command(*words: str) -> list[str]:
    """Return a command line that runs this installation of loop-tui.

    Nothing in the environment or the working directory can shadow its modules.
    """
    return [sys.executable, "-E", "-P", str(Path(__file__).parents[1] / "loop_tui.py"), *words]


class DetachedSupervisor:
    """A detached supervisor process for one worker. Creating the object starts the process."""

    def __init__(self, repo: Repo, lane: str, options: StartOptions) -> None:
        repo.make_state_dir()
        self.log_path = repo.lane_file(lane, "supervisor.log")
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        options_json = msgspec.json.encode(options).decode().replace("$", r"\u0024")  # systemd-run expands variables
        with self.log_path.open("ab") as log:
            self._process = Popen(
                [*survive_logout_prefix(), *loop_tui_command(SUPERVISE_COMMAND, str(repo.root), lane, options_json)],
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != SUPERVISOR_ID_VARIABLE},
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=log,
                start_new_session=True,
            )

    def wait_for_id(self) -> str | None:
        """Wait for the supervisor's id and return it. Return None if the supervisor did not get the worker's lock."""
        return self._process.communicate()[0].decode().strip() or None

    def stop_waiting(self) -> None:
        """Let the supervisor continue on its own, without waiting for it to get the worker's lock."""
        assert self._process.stdout
        self._process.stdout.close()
        self._process.wait()  # for the parent of the fork, which exits at once


def supervise(root: str, lane: str, options_json: str) -> int:
    """Daemonise, take the worker's lock and run its supervisor. Return the exit status.

    The supervisor's id is written to stdout, where `DetachedSupervisor.wait_for_id` reads it.
    """
    if os.fork():
        os._exit(0)
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from runners.bell import wake
    from runners.clock import Clock
    from runners.supervisor import Supervisor
    from runners.tenure import WorkerHeldElsewhere

    repo, options = Repo(Path(root)), msgspec.json.decode(options_json, type=StartOptions)
    reader = RepoReader(repo, Record(repo))
    if not _take_worker_lock(reader, lane):
        return 0
    supervisor = Supervisor(reader, reader.read_named_worker(lane).spec, options, Clock())

    def terminate(number: int, _: object) -> None:
        supervisor.context.terminated = signal.Signals(number).name
        wake(repo, lane)

    def report_started(supervisor_id: str) -> None:
        try:
            os.write(1, f"{supervisor_id}\n".encode())
        except BrokenPipeError:
            pass  # the process that started us is no longer reading
        finally:
            os.dup2(2, 1)

    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGINT, terminate)
    try:
        return int(supervisor.supervise(report_started).failed)
    except WorkerHeldElsewhere:
        return 0  # the process that started us finds the reason in the record


def _take_worker_lock(reader: RepoReader, lane: str) -> bool:
    """Take the worker's lock, and return whether that succeeded. The lock is released when this process ends.

    Give up at once if another supervisor is doing runs. Wait for one that is starting, exiting or only cleaning up.
    """
    lock, deadline = reader.supervisor_lock(lane), time.monotonic() + LOCK_WAIT_SECONDS
    while not lock.try_acquire():
        supervisor = reader.record.history(lane).supervisor
        if supervisor and supervisor.process.is_alive():
            if supervisor.options.runs != 0:
                return False
            deadline = time.monotonic() + LOCK_WAIT_SECONDS  # it is cleaning up, which can take as long as the checks
        elif time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
