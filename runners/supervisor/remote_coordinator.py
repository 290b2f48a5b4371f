"""Coordinates a supervisor with other machines through a git remote."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lanes.record.facts import RunStarted, StoredFact, WorkspaceSynced
from lanes.record.histories.worker import DECISION_SIGNALS
from lanes.record.run import IMPLEMENT
from lanes.util.errors import LoopError
from runners.context.cancellable_git import run_push
from runners.context.coordinator import BaseMover, Coordinator
from runners.context.machine_lock import WorkerHeldElsewhere
from runners.context.process_runner import ProcessRunner
from runners.context.signal_watcher import Interrupted
from runners.gates import find_secret
from runners.git.base_branch import BaseBranch, LandingBlocked
from runners.git.push_errors import PushError
from runners.remote import refs
from runners.remote.base_sync import follow_remote_base, is_behind, why_not_push
from runners.remote.checkout_files import exchange_checkout_files
from runners.remote.exchange import PushProposal
from runners.remote.refs import GitRemoteError, RefUpdate
from runners.remote.shared_blocks import share_block
from runners.supervisor import remote_work
from runners.supervisor.remote_lock import RemoteMachineLock
from runners.workspace.base import Workspace
from runners.workspace.lane_clone import CloneWorkspace


class RemoteCoordinator(Coordinator):
    """Makes each grant of a lease and each landing depend on a successful push.

    With `land: pr` it leaves the base alone, and shares the loop's files, which are then in no commit.
    """

    def __init__(self, processes: ProcessRunner, lock: RemoteMachineLock) -> None:
        super().__init__(processes.context)
        self.processes, self.recorder, self.signals = processes, processes.recorder, processes.signals
        self.lock, self.remote, self.exchange = lock, lock.remote, lock.exchange

    def catch_up(self, queue: BaseMover) -> str | None:
        context, exchange = self.context, self.exchange
        if self.lock.ref.has_expired and not (context.history().host or exchange.remote_state.error):
            with suppress(GitRemoteError):
                self._push_with_lock(lambda move: refs.push(context.repo.git, self.remote, [move]))
        if context.history().pending_signals(*DECISION_SIGNALS) and not exchange.remote_state.error:
            with suppress(GitRemoteError):  # some decisions commit on the base, so it should be up to date
                exchange.with_short_timeout().pull(skip_if_newer_than=1)
        if context.history().host:
            raise WorkerHeldElsewhere(self.lock.why_lost())
        if not context.worker.settings.workspace_kind.allows_remote:
            raise LoopError("it has work in your checkout; accept or reject that before you set `remote:`")
        share_block(context.reader, context.spec)
        if not context.spec.is_item:
            exchange_checkout_files(context.reader, exchange.remote_state)
        remote_work.fall_back_to_pushed_work(self.recorder)
        remote_work.drop_missing_candidates(self.recorder)
        try:
            if self._is_behind():
                with queue.locked():
                    self.pull_base(queue)
        except LandingBlocked as blocked:
            return f"{queue.base.name} is behind {self.remote}, and moving it waits for {blocked}"
        return (
            self.why_push_refused()
            or exchange.remote_state.error
            or self.lock.why_lost()
            or self._why_base_unpushable()
        )

    def grant_run(self, decide: Callable[[], RunStarted | None]) -> StoredFact | None:
        def propose() -> PushProposal | None:
            started = None if self.lock.why_lost() else decide()
            if started and started.role == IMPLEMENT and self._is_behind():
                return None  # its item may have landed meanwhile
            return PushProposal(self.context.record.draft(self.context.name, started)) if started else None

        try:
            accepted = None if self.exchange.remote_state.error else self.exchange.push(propose)
        except GitRemoteError:
            return None
        return accepted.stored if accepted else None

    def share_facts(self) -> str | None:
        try:
            self.exchange.push()
        except GitRemoteError as error:
            return str(error)
        return self.lock.why_lost()

    def pull_base(self, queue: BaseMover) -> None:
        if self._moves_base:
            follow_remote_base(queue.base, self.remote, self.exchange.remote_state.base, queue.require_clear)

    def advance_base(self, queue: BaseMover, old: str, new: str) -> bool:
        base = queue.base
        if base.tip() != old:
            return False
        if not self._moves_base:
            return super().advance_base(queue, old, new)
        if not self._push_base(base, new):
            self.pull_base(queue)
            return False
        with suppress(LandingBlocked):  # it has landed, and the next `catch_up` says what keeps this clone behind
            base.advance(old, new)
        return True

    def publish_base(self, base: BaseBranch) -> None:
        if not self._moves_base:
            return
        tip, remote_tip = base.tip(), self.exchange.remote_state.base
        if tip != remote_tip and base.repo.git.contains(tip, remote_tip):
            with suppress(LandingBlocked):  # `catch_up` reports it
                self._push_base(base, tip)

    def adopt_work(self, workspace: CloneWorkspace, base: str) -> None:
        if (recorded := self.context.history().workspace) and recorded.is_on_other_host:
            remote_work.adopt_shared_work(self.context, workspace, recorded, base)

    def package_work(self, workspace: CloneWorkspace, synced: WorkspaceSynced) -> WorkspaceSynced:
        if not self._moves_base and (recorded := self.context.history().workspace) and synced.files < recorded.files:
            # They have gone into the checkout, and must reach the remote from there before the packed ones are dropped.
            exchange_checkout_files(self.context.reader, self.exchange.remote_state)
        return remote_work.pack_work(self.context, workspace, synced, self._why_base_unpushable())

    def share_unsettled_work(self, workspace: Workspace) -> None:
        if isinstance(workspace, CloneWorkspace) and (recorded := self.context.history().workspace):
            self.recorder.add(
                self.package_work(workspace, remote_work.current_workspace_state(self.context, workspace, recorded))
            )

    @property
    def _base(self) -> BaseBranch:
        return self.context.base

    @property
    def _moves_base(self) -> bool:
        return not self.context.worker.settings.opens_pull_requests

    def _is_behind(self) -> bool:
        return self._moves_base and is_behind(self._base, self.exchange.remote_state.base)

    def _why_base_unpushable(self) -> str | None:
        """Return why this clone's base must not be pushed, or None if it may be or never is."""
        if not self._moves_base:
            return None
        context, base, remote_state = self.context, self._base, self.exchange.remote_state
        secrets = partial(find_secret, context.repo.git, context.repo_state, context.worker)
        version = base.tip(), remote_state.base, remote_state.removed, context.worker.settings.allow
        return context.reader.cache.get_or_compute(
            "objection", version, lambda: why_not_push(base, self.remote, remote_state, secrets)
        )

    def _push_base(self, base: BaseBranch, new: str) -> bool:
        """Move the remote's base and renew the lock in one atomic push. Return False if that base has moved."""
        git = base.repo.git

        def push(lock: RefUpdate) -> PushError | None:
            self.signals.raise_if_cancelled()
            arguments = refs.push_arguments(self.remote, [RefUpdate(base.ref, new), lock])
            return run_push(self.processes, self.remote, *arguments)

        if reason := self._why_base_unpushable():
            raise LandingBlocked(f"you: {reason}")
        with suppress(GitRemoteError):  # send our facts first, so other machines can see the landing if we die after it
            self.exchange.with_short_timeout().push()
        try:
            error = self._push_with_lock(push)
        except GitRemoteError:
            self.signals.raise_if_cancelled()
            raise LandingBlocked(f"the remote {self.remote}, which cannot be reached") from None
        remote_tip = self.exchange.remote_state.base
        if not error:
            self.exchange.with_short_timeout().note_base_pushed(new)
        if not error or git.contains(remote_tip, new):  # the push may have succeeded and its reply been lost
            return True
        if cause := self.lock.why_lost():
            raise Interrupted(cause)
        self.signals.raise_if_cancelled()
        if remote_tip and not git.contains(new, remote_tip):
            return False
        advice = "; allow that push there, name another branch with `base:`, or reject the work"
        cause = error.text + (advice if error.is_lasting else "")
        self.note_push_refused(f"{self.remote} refuses {base.name}: {cause}")
        raise LandingBlocked(f"{self.remote} to take it: {cause}")

    def _push_with_lock(self, push: Callable[[RefUpdate], PushError | None]) -> PushError | None:
        """Call `push` with a renewal of the lock, and return its error, or None on success.

        After a failure, fetch from the remote. Try again if the lock's ref has moved but no other machine holds it.
        """
        while error := self.lock.ref.renew(push):
            (self.exchange.with_short_timeout() if self.signals.why_interrupted() else self.exchange).pull()
            if not self.lock.ref.reconcile(self.exchange.remote_state) or self.context.history().host:
                break
        return error
