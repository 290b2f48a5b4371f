"""The viewer's only interface to a local repository. All arguments and results are serialisable."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Lock

from lanes.layouts import LAYOUTS, WATCHED_FOLDERS
from lanes.model.events import EventPage, LogCursor
from lanes.model.worker_names import is_item_worker
from lanes.reader.repo_reader import RepoReader
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.masking import mask_fields
from lanes.views.snapshot import BaseOffer, Reply, Snapshot
from runners.api.base import Answer, Query, Request
from runners.git.base_choice import BaseDeleted
from runners.logs.activity import ActivityReader
from runners.logs.external_runs import read_external_runs
from runners.remote.sync import BackgroundSync
from runners.snapshot.build import take_snapshot
from runners.snapshot.cache import SnapshotCache


class LocalControl:
    """Reads and acts on a repository on this machine. Safe to call from several threads.

    Known secrets are masked in all that it returns, so they never reach a screen or an SSH connection.
    """

    def __init__(self, repo: Repo, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.repo, self.read_only, self.now = repo, read_only, now
        self.name, self.identity = repo.root.name, str(repo.common_dir)
        self._reader = RepoReader(repo, Record(repo, now))
        self._read_lock = Lock()
        self._cache: SnapshotCache | None = None
        self._knows_secrets = False  # reading the repository finds them
        self._background_sync = BackgroundSync(repo, now, may_push=not read_only)

    def snapshot(self, *, commits: bool = True, since: float | None = None, output_only: bool = False) -> Snapshot:
        """Return a snapshot of the repository, with a timeline of runs if `since` is given.

        Pass `output_only` when file events show no change but agents' output: the cached snapshot is then refreshed if
        it is still valid. Without `commits` the snapshot is a quicker, partial one for the first frame.
        """
        reader = self._reader
        with self._read_lock:
            if commits:  # the first frame does not wait for a sync to start
                self._background_sync.sync_if_due(reader.settings())
            cache, self._cache = self._cache, None
            token = cache and cache.change_token()
            if output_only and cache and (refreshed := cache.refreshed(token, self.now())):
                self._cache = cache
                return mask_fields(refreshed)
            repo_state, self._knows_secrets = reader.read_repo(), True
            snapshot = take_snapshot(
                reader, self.now(), repo_state=repo_state, commits=commits, since=since, index_only=not commits
            )
            if commits:
                self._cache = SnapshotCache(
                    reader, repo_state, snapshot, self.watched_folders(snapshot, outputs=False), token
                )
            return mask_fields(snapshot)

    def read_before(self, worker: str, cursor: LogCursor | None, count: int, *, raw: bool = False) -> EventPage:
        """Return a page of about `count` events of the worker's activity, ending at the cursor or the end."""
        with self._read_lock:
            return self._open_activity(worker, raw).page_before(cursor, count)

    def read_after(self, worker: str, cursor: LogCursor | None, *, raw: bool = False) -> EventPage:
        """Return the page of the worker's activity that follows the cursor."""
        with self._read_lock:
            return self._open_activity(worker, raw).page_after(cursor)

    def query(self, query: Query[Answer]) -> Answer:
        """Answer a read-only query."""
        if query.shares_reader and self._knows_secrets:
            with self._read_lock:
                return mask_fields(query.answer(self._reader, self.now()))
        # A query may be slow, so it gets its own connection to the record and does not block snapshots.
        with closing(Record(self.repo, self.now)) as record:
            reader = RepoReader(self.repo, record)
            if not self._knows_secrets:
                reader.read_repo()
            return mask_fields(query.answer(reader, self.now()))

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        """Map each folder whose changes may alter the snapshot to whether to watch it recursively.

        `outputs` adds the folders in which our active runs write their output.
        """
        repo = self.repo
        folders = {repo.root: False, repo.git_dir: False, repo.common_dir / "refs/heads": True, repo.state_dir: False}
        folders |= {repo.root / folder: True for layout in LAYOUTS.values() for folder in layout.watched_folders}
        folders = {repo.root / folder: False for folder in WATCHED_FOLDERS} | folders
        logs = {
            repo.root / worker.external_log_folder: False for worker in snapshot.workers if worker.external_log_folder
        }
        runs = {repo.run_dir(run.id): False for worker in snapshot.workers for run in worker.active if outputs}
        return logs | folders | runs

    def execute(self, request: Request) -> list[Reply]:
        """Execute a request. A refusal or an expected error comes back as a reply that is not `ok`."""
        if self.read_only:
            return [Reply("this screen is read-only", ok=False)]
        # A request may wait for a process, so it gets its own connection to the record and does not block reads.
        with closing(Record(self.repo)) as record:
            reader = RepoReader(self.repo, record)
            try:
                replies = request.execute(reader, self.now())
            except BaseDeleted as error:
                offer = BaseOffer(request.lane, error.base, error.offer) if error.offer else None
                replies = [Reply(str(error), ok=False, base_offer=offer)]
            except (LoopError, OSError) as error:
                replies = [Reply(str(error), ok=False)]
        return mask_fields(replies)

    def _open_activity(self, worker: str, raw: bool) -> ActivityReader:
        reader, cache = self._reader, self._cache
        if is_item_worker(worker) and self._knows_secrets:  # no other runner works on an item
            return ActivityReader(reader.record, worker, raw=raw)
        repo_state = cache.repo_state if cache and cache.is_current(cache.change_token()) else reader.read_repo()
        return ActivityReader(reader.record, worker, read_external_runs(reader, repo_state, worker), raw=raw)
