"""The entry point of the supervisors' process: it detaches, and runs one thread for each lane of its start."""

import os
import resource
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.budget_balances import worker_histories
from lanes.record.facts import StartOptions
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.files import never_recreate
from lanes.util.locks import Lock
from runners.admission.awaited_decision import awaited_decision
from runners.context.machine_lock import WorkerHeldElsewhere
from runners.context.signal_watcher import RECHECK_SECONDS
from runners.process.clock import Clock
from runners.process.wakeup import wake
from runners.supervisor.error_log import log_error
from runners.supervisor.loop import Supervisor

LOCK_WAIT_SECONDS = 30.0  # seconds that a new supervisor waits for the lock of one that is starting or has stopped
OPEN_FILES = 8192  # each worker keeps about a dozen open, and the usual limit is 1,024


class _WorkerThread(threading.Thread):
    """Supervises one worker of the start: a lane or, for a conversation, an item."""

    def __init__(self, root: Path, worker: str, options: StartOptions) -> None:
        super().__init__(name=worker)
        self._repo, self._options = Repo(root), options
        self._supervisor: Supervisor | None = None
        self._terminated_by: str | None = None
        self.has_started = threading.Event()  # or has given up
        self.ids: dict[str, str | None] = {}  # its entry in the answer to `DetachedSupervisor.wait_for_ids`

    def terminate(self, signal_name: str) -> None:
        self._terminated_by = signal_name
        if self._supervisor:
            self._supervisor.signals.terminate(signal_name)

    def run(self) -> None:
        try:
            with closing(Record(self._repo)) as record:
                self._supervise(RepoReader(self._repo, record))
        except WorkerHeldElsewhere:
            self._note_start(None)  # the process that started us finds the reason in the record
        except Exception as error:  # the other lanes go on, and this one shows as crashed
            log_error(self.name, error)
        finally:
            self.has_started.set()
            if self._options.attach:  # its lane may start the item again now
                wake(self._repo, lane_of(self.name))

    def _supervise(self, reader: RepoReader) -> None:
        lock = reader.supervisor_lock(self.name)
        if not self._take_lock(reader, lock):
            return self._note_start(None)
        try:
            self._supervisor = Supervisor(reader, reader.read_named_worker(self.name).spec, self._options, Clock())
            if self._terminated_by:
                self.terminate(self._terminated_by)
            self._supervisor.supervise(self._note_start)
        finally:
            self._supervisor = None  # frees its memory, since the other lanes may run for much longer
            lock.release()

    def _note_start(self, supervisor_id: str | None) -> None:
        self.ids = {self.name: supervisor_id}
        self.has_started.set()

    def _take_lock(self, reader: RepoReader, lock: Lock) -> bool:
        """Take the worker's lock, and return whether that succeeded.

        Give up at once if another supervisor is doing runs. Wait for one that is starting, exiting, only cleaning up,
        or carrying out the decision on which its runs depend.
        """
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not (self._terminated_by or lock.try_acquire()):
            supervisor = reader.record.history(self.name).supervisor
            if supervisor and supervisor.process.is_alive():
                histories = worker_histories(self.name, reader.record.histories())
                if supervisor.options.runs != 0 and not awaited_decision(supervisor.options.for_signal, histories):
                    return False
                deadline = time.monotonic() + LOCK_WAIT_SECONDS  # its clean-up can take as long as the checks
            elif time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return lock.is_ours


def supervise(root: str, *workers_and_options: str) -> int:
    """Daemonise, and supervise the workers until all have stopped. Each name is followed by its options, as JSON."""
    if os.fork():
        os._exit(0)
    os.setsid()
    _allow_open_files()
    never_recreate(Path(root))  # the operator may move the repository, and must then find nothing at its old path
    threads = [
        _WorkerThread(Path(root), worker, msgspec.json.decode(options, type=StartOptions))
        for worker, options in zip(workers_and_options[::2], workers_and_options[1::2], strict=True)
    ]

    def terminate(number: int, _: object) -> None:
        for thread in threads:
            thread.terminate(signal.Signals(number).name)

    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGINT, terminate)
    for thread in threads:
        thread.start()
    _report_ids(threads)
    for thread in threads:
        while thread.is_alive():
            # A signal may reach any thread, and Python runs its handler only once this one wakes.
            thread.join(RECHECK_SECONDS)
    return 0


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _report_ids(threads: Sequence[_WorkerThread]) -> None:
    """Write the supervisors' ids to stdout once all are known, and close it."""
    ids: dict[str, str | None] = {}
    for thread in threads:
        thread.has_started.wait()
        ids |= thread.ids
    with suppress(BrokenPipeError), os.fdopen(1, "wb", closefd=False) as stdout:  # our starter may not be reading
        stdout.write(msgspec.json.encode(ids))
    os.dup2(2, 1)
