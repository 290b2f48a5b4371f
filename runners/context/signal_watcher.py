"""Watches for the operator's signals while a worker is busy, and says when its work must end."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from lanes.record.histories.worker import HOLD_SIGNALS, SentSignal, WorkerHistory
from lanes.record.run import IMPLEMENT, PLAN
from lanes.util.files import make_folder
from runners.context.machine_lock import MachineLock
from runners.context.worker_context import WorkerContext
from runners.process.run_files import HEARTBEAT
from runners.process.wakeup import WakeupPipe, wait_readable, wake
from runners.signals.receipts import WorkerActivity, acknowledge_signals

POLL_SECONDS = 5.0  # between looks at the record, in case a wakeup was missed
RECHECK_SECONDS = 1.0  # between tests of an awaited condition, since a process that dies wakes nobody
MIN_GIT_GRACE_SECONDS = 3.0
CANCELLED = "cancelled by the operator"
ATTACHED = "ended so that you could talk with its agent"


class Interrupted(Exception):
    """The operator cancelled, the system told the supervisor to end, or the worker's lock is lost."""


class SignalWatcher:
    """One worker's cancellation token. Other threads and signal handlers may call only `wake` and `terminate`.

    `on_poll` is called now and then while the worker is busy, outside any transaction. `on_signals` is called each time
    that signals have been processed. `has_items_at_work` says whether a hold must wait for the lane's items.
    """

    def __init__(
        self,
        context: WorkerContext,
        lock: MachineLock,
        *,
        on_poll: Callable[[], None],
        on_signals: Callable[[], None],
        has_items_at_work: Callable[[], bool],
    ) -> None:
        self._context, self._lock, self._on_poll, self._on_signals = context, lock, on_poll, on_signals
        self._has_items_at_work = has_items_at_work
        self._wakeup = WakeupPipe(context.repo, context.name)
        self.terminated_by: str | None = None  # the name of the Unix signal
        self._is_cancelled = self._is_attach_waiting = False
        self._sent_signals: list[SentSignal] = []
        self._next_poll = 0.0

    def fileno(self) -> int:
        """Return a descriptor that becomes readable when there may be a new signal."""
        return self._wakeup.fileno()

    def close(self) -> None:
        self._wakeup.close()

    def terminate(self, signal_name: str) -> None:
        """End the work in flight and then the supervisor, because it has received this Unix signal."""
        self.terminated_by = signal_name
        self.wake()

    def wake(self) -> None:
        """End the worker's current wait."""
        wake(self._context.repo, self._context.name)

    @property
    def seconds_until_poll(self) -> float:
        """How long a busy worker may wait before it calls `why_interrupted`, unless it is woken."""
        until_poll = self._next_poll - self._context.clock.monotonic()
        return min(until_poll, self._lock.seconds_left)

    @property
    def termination_reason(self) -> str | None:
        """Why the supervisor must stop, once `terminate` has been called."""
        return self.terminated_by and f"loop-tui got {self.terminated_by}"

    def process_signals(self, activity: WorkerActivity) -> None:
        """Acknowledge new signals, note whether one is a cancel, and renew the heartbeat of the active runs."""
        context = self._context
        self._wakeup.consume_wakeup()
        self._next_poll = context.clock.monotonic() + POLL_SECONDS
        if context.is_displaced:
            return
        if activity is WorkerActivity.BETWEEN_RUNS and self._must_hold_external_runner():
            activity = WorkerActivity.EXTERNAL
        if activity is WorkerActivity.BETWEEN_RUNS and self._has_items_at_work():
            activity = WorkerActivity.ITEMS_BUSY
        history = acknowledge_signals(context.record, context.name, activity)
        self._is_cancelled = self._shows_cancel(history)
        has_agents_run = any(run.role == IMPLEMENT and not run.attach for run in history.open_runs.values())
        self._is_attach_waiting = has_agents_run and history.live_attach is not None
        for run in history.active_runs:
            _write_heartbeat(context.repo.run_dir(run.id))
        if history.sent_signals != self._sent_signals:
            self._sent_signals = history.sent_signals
            self._lock.request_push()
        self._on_signals()

    def _shows_cancel(self, history: WorkerHistory) -> bool:
        """Return whether the worker or its whole lane is being cancelled, or its run is no longer wanted."""
        context = self._context
        histories = [history, context.record.history(context.spec.lane)] if context.spec.is_item else [history]
        if conversation := next((run for run in history.open_runs.values() if run.attach), None):
            # An earlier cancel holds only the agent. A later one of the lane may have been answered without us.
            cancels = (sent for each in histories for sent in each.sent_signals if sent.signal.name == "cancel")
            return any(sent.sent_at >= conversation.started and sent.state != "refused" for sent in cancels)
        # Another machine may have answered a cancel before it knew of this run.
        is_held = history.active_runs and any(each.hold and each.hold.state == "cancelled" for each in histories)
        is_skipped = history.open_runs and history.item_history.is_skipped
        is_dropped = history.lane_history.planning.was_dropped and any(run.role == PLAN for run in history.active_runs)
        return bool(is_held or is_skipped or is_dropped or any(each.pending_signals("cancel") for each in histories))

    def _must_hold_external_runner(self) -> bool:
        """Return whether a hold is pending for a lane that an external runner has taken. Our stopping is not enough."""
        context = self._context
        holds = {sent.signal.name for sent in context.history().pending_signals(*HOLD_SIGNALS)}
        return (
            bool(holds) and "cancel" not in holds and context.spec.lane in context.reader.read_repo().external_runners
        )

    def why_interrupted(self) -> str | None:
        """Return why the work in flight must end now, or None if it may go on."""
        if self._wakeup.consume_wakeup() or self._context.clock.monotonic() >= self._next_poll:
            self._on_poll()
            self.process_signals(WorkerActivity.BUSY)
        if self._is_cancelled:
            return CANCELLED
        if self._is_attach_waiting:
            return ATTACHED
        return self.termination_reason or self._lock.why_lost()

    def why_abort_git(self, seconds: float) -> str | None:
        """Return why a git command that has run for `seconds` must be ended, or None if it may go on.

        It gets `kill_grace` seconds even after a cancel, because saving the work takes git too. This only reads the
        record, so it is safe inside a transaction.
        """
        if seconds < max(MIN_GIT_GRACE_SECONDS, self._context.worker.settings.kill_grace):
            return None
        is_cancelled = self._is_cancelled or self._shows_cancel(self._context.history())
        return CANCELLED if is_cancelled else self.termination_reason

    def raise_if_cancelled(self) -> None:
        """Raise Interrupted after a cancel, a termination signal or the loss of the worker's lock."""
        if reason := self.why_interrupted():
            raise Interrupted(reason)

    def wait_for(self, condition: Callable[[], bool], recheck: float = RECHECK_SECONDS) -> None:
        """Wait until `condition` holds. Raise Interrupted if the work must end first.

        It is tested after each wakeup, and every `recheck` seconds.
        """
        is_met = condition()
        while not is_met:
            self.raise_if_cancelled()  # this uses up the wakeups, so the condition is tested after it
            if not (is_met := condition()):
                wait_readable([self.fileno()], recheck)


def _write_heartbeat(folder: Path) -> None:
    """Write the time into a run's heartbeat file.

    The file is overwritten in place, which causes one file event for viewers. That is safe because the number never
    gets shorter.
    """
    make_folder(folder)
    with os.fdopen(os.open(folder / HEARTBEAT, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        file.write(b"%d" % time.monotonic())
