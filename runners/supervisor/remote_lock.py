"""Holds a worker's lock on a git remote, and renews it in the background."""

import time
from contextlib import suppress

from lanes.record.facts import StoredFact, SupervisorStarted
from lanes.util.errors import LoopError
from runners.context.machine_lock import MachineLock, WorkerHeldElsewhere
from runners.context.worker_context import WorkerContext
from runners.remote import refs
from runners.remote.checkout_files import exchange_checkout_files
from runners.remote.exchange import PushProposal, RemoteSync
from runners.remote.heartbeat import RemoteHeartbeat
from runners.remote.refs import GitRemoteError
from runners.remote.shared_blocks import share_block
from runners.remote.worker_lock import RENEWALS_PER_EXPIRY, RemoteWorkerLock

FINAL_PUSH_TRIES = 3  # tries of the final push, since a throwaway machine cannot send its facts later


class RemoteMachineLock(MachineLock):
    """The worker's lock as a ref on the remote. Each renewal also exchanges facts with the other machines."""

    def __init__(self, context: WorkerContext, remote: str) -> None:
        super().__init__(context)
        settings = context.repo_state.settings
        self.remote, self.exchange = remote, RemoteSync(context.reader, remote)
        self.ref = RemoteWorkerLock(context.repo.git, context.name, context.clock, settings.lock_expiry)
        interval = min(settings.sync_every, settings.lock_expiry / RENEWALS_PER_EXPIRY)
        self._heartbeat = RemoteHeartbeat(context.repo, remote, self.ref, context.clock, interval)

    def _record_start(self, started: SupervisorStarted) -> StoredFact:
        context, exchange = self.context, self.exchange
        stored = context.record.draft(context.name, started)

        def claim() -> PushProposal | None:
            supervisor, remote_state = context.history().supervisor, exchange.remote_state
            if (
                supervisor
                and supervisor.host
                and remote_state.is_alive(context.name, supervisor, context.repo_state.settings.lock_expiry)
            ):
                return None
            return PushProposal(stored, [self.ref.claim_update(stored.id, remote_state)])

        try:
            exchange.pull()
            accepted = exchange.push(claim)
        except GitRemoteError as error:
            raise WorkerHeldElsewhere from error
        if accepted is None:
            raise WorkerHeldElsewhere
        self.ref.confirm(accepted.ref_updates[0])
        self._heartbeat.start()
        if (recorded := context.history().workspace) and recorded.shared != exchange.remote_state.work.get(
            context.name, ""
        ):
            with suppress(GitRemoteError):  # a fetch during a push may see only some of its refs
                exchange.pull()
        return stored

    def release(self) -> None:
        if not self._heartbeat.is_alive():
            return
        self._heartbeat.stop()
        with suppress(LoopError, OSError):
            share_block(self.context.reader, self.context.spec)
        deadline = time.monotonic() + refs.SHORT_TIMEOUT
        for attempt in range(FINAL_PUSH_TRIES):
            if attempt and time.monotonic() > deadline:
                return
            time.sleep(attempt / 2)
            with suppress(LoopError, OSError):
                self.exchange.push(self._propose_release)
                return

    def _propose_release(self) -> PushProposal:
        """Return the last push, having merged the loop's files with what the remote has now so that they go with it."""
        remote_state = self.exchange.remote_state
        with suppress(LoopError, OSError):
            exchange_checkout_files(self.context.reader, remote_state)
        return PushProposal(None, self.ref.release_updates(remote_state))

    def request_push(self) -> None:
        self._heartbeat.request_sync()

    def why_lost(self) -> str | None:
        if host := self.context.history().host:
            return f"{host} has taken the lane"
        return f"its lock expired while {self.remote} could not be reached" if self.ref.has_expired else None

    @property
    def seconds_left(self) -> float:
        return self.ref.seconds_left
