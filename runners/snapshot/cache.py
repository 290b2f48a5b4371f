"""Caches a full snapshot, and refreshes it with a few calls to `stat` while only agents' output changes."""

from collections.abc import Hashable, Iterable
from pathlib import Path

from msgspec import structs

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.files import file_signature
from lanes.util.process_id import ProcessId
from lanes.views.snapshot import Snapshot, WorkerView
from runners.snapshot.worker_views import with_latest_output


class SnapshotCache:
    """The last full snapshot, with the files and processes whose changes make it invalid."""

    def __init__(
        self, reader: RepoReader, repo_state: RepoState, snapshot: Snapshot, folders: Iterable[Path], token: Hashable
    ) -> None:
        """`token` is the previous cache's change token, taken just before `snapshot` so that no change is missed."""
        self._reader, self.repo_state, self._snapshot, self._token = reader, repo_state, snapshot, token
        workers, root = snapshot.workers, reader.repo.root
        files = (root / name for worker in workers for name in (worker.task_path, worker.external_log) if name)
        self._paths = list(map(str, (*folders, *files, reader.record.changed_path)))
        own_pids = (pid for worker in workers for pid in (worker.supervisor_pid, worker.orphan_pid) if pid)
        self._pids = [*own_pids, *(runner.pid for runner in repo_state.external_runners.values())]

    def change_token(self) -> Hashable:
        """Return a value that changes with the record and most loop files, and when a listed process ends."""
        return *map(file_signature, self._paths), *map(ProcessId.of, self._pids)

    def is_current(self, token: Hashable) -> bool:
        return token == self._token

    def refreshed(self, token: Hashable, now: float) -> Snapshot | None:
        """Return the cached snapshot with the agents' latest output, or None if a full read is needed."""
        if not self.is_current(token):
            return None
        workers = tuple(with_latest_output(self._reader, self.repo_state, worker) for worker in self._snapshot.workers)
        return (
            None
            if any(self._may_stall(worker, now) for worker in workers)
            else structs.replace(self._snapshot, workers=workers)
        )

    def _may_stall(self, worker: WorkerView, now: float) -> bool:
        """Return whether the worker is stalled or has just become so. Its state then depends on time and output."""
        is_silent = (
            worker.output_at is not None and now - worker.output_at > self.repo_state.settings_of(worker.name).stall
        )
        return worker.state == "stalled" or (worker.state == "running" and is_silent)
