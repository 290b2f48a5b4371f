"""The entry point of a supervisor's process: detaches, takes the worker's lock, and runs the supervisor's loop."""

import os
import signal
import time
from pathlib import Path

import msgspec

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.budget_balances import worker_histories
from lanes.record.facts import StartOptions
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.admission.awaited_decision import awaited_decision
from runners.context.machine_lock import WorkerHeldElsewhere
from runners.process.clock import Clock
from runners.process.wakeup import wake
from runners.supervisor.loop import Supervisor

LOCK_WAIT_SECONDS = 30.0  # seconds that a new supervisor waits for the lock of one that is starting or has stopped


def supervise(root: str, worker: str, options_json: str) -> int:
    """Daemonise, take the worker's lock and run its supervisor. Return the exit status.

    The supervisor's id is written to stdout, where `DetachedSupervisor.wait_for_id` reads it.
    """
    if os.fork():
        os._exit(0)
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    repo, options = Repo(Path(root)), msgspec.json.decode(options_json, type=StartOptions)
    reader = RepoReader(repo, Record(repo))
    if not _take_worker_lock(reader, worker):
        return 0
    supervisor = Supervisor(reader, reader.read_named_worker(worker).spec, options, Clock())

    def terminate(number: int, _: object) -> None:
        supervisor.signals.terminate(signal.Signals(number).name)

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
    finally:
        if options.attach:  # its lane may start the item again now
            wake(repo, lane_of(worker))


def _take_worker_lock(reader: RepoReader, worker: str) -> bool:
    """Take the worker's lock, and return whether that succeeded. The lock is released when this process ends.

    Give up at once if another supervisor is doing runs. Wait for one that is starting, exiting, only cleaning up, or
    carrying out the decision on which its runs depend.
    """
    lock, deadline = reader.supervisor_lock(worker), time.monotonic() + LOCK_WAIT_SECONDS
    while not lock.try_acquire():
        supervisor = reader.record.history(worker).supervisor
        if supervisor and supervisor.process.is_alive():
            histories = worker_histories(worker, reader.record.histories())
            if supervisor.options.runs != 0 and not awaited_decision(supervisor.options.for_signal, histories):
                return False
            deadline = time.monotonic() + LOCK_WAIT_SECONDS  # it is cleaning up, which can take as long as the checks
        elif time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
