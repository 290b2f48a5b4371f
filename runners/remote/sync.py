"""Syncs with the git remote for commands and the screen. Without the `remote:` setting it does nothing."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Thread
from typing import TYPE_CHECKING

from lanes.reader.repo_reader import RepoReader
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.settings.schema import RepoSettings
from lanes.util.errors import LoopError

if TYPE_CHECKING:
    from runners.remote.exchange import RemoteSync

NOTIFIER_WAIT = 60.0


class BackgroundSync:
    """Syncs with the remote in a thread, so that the screen never waits for the network."""

    def __init__(self, repo: Repo, now: Callable[[], float], *, may_push: bool) -> None:
        self._repo, self._now, self._may_push = repo, now, may_push
        self._next_sync = 0.0  # on the monotonic clock

    def sync_if_due(self, settings: RepoSettings) -> None:
        """Start a sync if one is due and none is running."""
        if settings.remote and time.monotonic() >= self._next_sync:
            self._next_sync = math.inf
            Thread(target=self._sync, args=(settings.sync_every,), daemon=True).start()

    def _sync(self, interval: float) -> None:
        try:
            with suppress(OSError), closing(Record(Repo(self._repo.root), self._now)) as record:
                reader = RepoReader(record.repo, record)
                if not fetch_remote(reader, skip_if_newer_than=interval / 2) and self._may_push:
                    push_remote(reader)  # send signals that could not be pushed earlier
        finally:
            self._next_sync = time.monotonic() + interval


def fetch_remote(reader: RepoReader, *, short_timeout: bool = False, skip_if_newer_than: float = 0) -> str | None:
    """Fetch other machines' facts without touching the working tree. Return the error, or None on success."""
    if remote_sync := _remote_sync(reader):
        if short_timeout and remote_sync.remote_state.at:  # the first fetch may be large
            remote_sync = remote_sync.with_short_timeout()
        try:
            remote_sync.pull(skip_if_newer_than=skip_if_newer_than)
        except LoopError as error:
            return str(error)
    return None


def push_remote(reader: RepoReader) -> str | None:
    """Push the facts that the other machines lack. Return the error, or None on success."""
    try:
        if remote_sync := _remote_sync(reader):
            remote_sync.push()
    except LoopError as error:
        return str(error)
    return None


def sync_before_start(reader: RepoReader) -> str | None:
    """Exchange facts and loop files before lanes start. Return the error, or None.

    Also fast-forward the base if possible, unless all lanes open pull requests. Raises LoopError if the machines
    might not agree on whether work is reviewed.
    """
    if (remote_sync := _remote_sync(reader)) is None:
        return None
    from runners.git.base_branch import BaseBranch, LandingBlocked
    from runners.remote.base_sync import follow_remote_base
    from runners.remote.checkout_files import exchange_checkout_files
    from runners.remote.shared_blocks import share_block
    from runners.remote.shared_delivery import require_shared_delivery

    if error := fetch_remote(reader):
        require_shared_delivery(reader, reader.read_repo())  # the lanes start all the same, and wait for the remote
        return error
    repo_state = reader.read_repo()
    base = BaseBranch(reader.repo, repo_state.base)
    lock, lanes = base.landing_lock(), repo_state.lane_settings.values() or [repo_state.settings.lane_defaults]
    if not all(each.opens_pull_requests for each in lanes) and lock.try_acquire():
        try:
            with suppress(LandingBlocked):  # the supervisor reports it
                follow_remote_base(base, remote_sync.remote, remote_sync.remote_state.base, base.require_clear)
        finally:
            lock.release()
    exchange_checkout_files(reader, remote_sync.remote_state)
    require_shared_delivery(reader, repo_state := reader.read_repo())
    for spec in repo_state.specs.values():
        share_block(reader, spec)
    return push_remote(reader)


def flush_remote(reader: RepoReader) -> str | None:
    """Wait for the notifier to finish, then push. Return the error, or None on success.

    A temporary machine, such as a CI runner, ends with the command, so everything must be sent before then.
    """
    if _remote_sync(reader) is None:
        return None
    from runners.notify.notifier import notifier_lock

    deadline, workers = time.monotonic() + NOTIFIER_WAIT, reader.record.histories()
    while notifier_lock(reader.repo).is_held() and time.monotonic() < deadline:
        if any(reader.supervisor_lock(worker).is_held() for worker in workers):
            break  # another lane keeps the notifier and this machine running
        time.sleep(0.1)
    return push_remote(reader)


def _remote_sync(reader: RepoReader) -> "RemoteSync | None":
    if remote := reader.settings().remote:
        from runners.remote.exchange import RemoteSync

        return RemoteSync(reader, remote)
    return None
