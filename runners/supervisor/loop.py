"""The supervisor, which repeats one worker's cycle until there is a reason to stop.

A lane's supervisor also starts the supervisors of its items.
"""

import os
import traceback
from collections.abc import Callable
from contextlib import suppress

from msgspec import structs

from lanes.layouts.shared import block_file
from lanes.model.types import BlockRequest, LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.budget_balances import worker_histories
from lanes.record.facts import (
    PhaseChanged,
    SlotBid,
    SlotRequested,
    StartOptions,
    SupervisorStarted,
    SupervisorStopped,
)
from lanes.record.histories.worker import MESSAGE_SIGNALS
from lanes.record.run import PLAN
from lanes.repo.git import GitAborted, should_abort
from lanes.settings.schema import SETTINGS_FILES
from lanes.state.planning import is_planner_due, is_planner_requested
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.process_id import ProcessId
from runners.admission.after_run import decide_after_run
from runners.admission.attach import must_stop_for_conversation
from runners.admission.awaited_decision import awaited_decision
from runners.admission.missing_sandbox import MISSING_SANDBOX, is_sandbox_missing
from runners.admission.other_workers import read_other_workers
from runners.admission.rules import (
    QUEUED_FOR_CHECKOUT,
    QUEUED_FOR_SLOT,
    WAITING_FOR_ITEMS,
    AdmissionInput,
    StopDecision,
    admit,
    needs_preflight,
    runs_items,
)
from runners.budget.grant import reclaim_leases, slot_availability
from runners.context.blocks import raise_block
from runners.context.coordinator import Coordinator
from runners.context.machine_lock import MachineLock
from runners.context.process_runner import ProcessRunner
from runners.context.recorder import Recorder
from runners.context.services import WorkerServices
from runners.context.session_lock import SessionLockFile
from runners.context.signal_watcher import Interrupted, SignalWatcher
from runners.context.worker_context import WorkerContext
from runners.decisions.apply import carry_out_decisions, delivery_of
from runners.decisions.close_item import close_item
from runners.decisions.pull_requests.watcher import ForgeWatcher
from runners.git.base_choice import record_base
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.removed_work import record_removed_work
from runners.landing.rewards.metrics import evaluate_triggers
from runners.ledgers.names import ledger_folders
from runners.ledgers.writing import write_ledgers
from runners.maintenance.disk_space import ensure_disk_space
from runners.notify.events import NotificationQueue
from runners.notify.notifier import NotifierLauncher
from runners.planning.planner import make_proposal
from runners.process.clock import Clock
from runners.settlement.factory import settlement_of
from runners.settlement.write_back import write_stop_summary
from runners.signals.from_file import send_filed_signals
from runners.signals.receipts import WorkerActivity
from runners.supervisor.auto_pause import pause_at_checkpoint, pause_if_no_reward, pause_if_work_is_held
from runners.supervisor.base_check import BaseCheck
from runners.supervisor.cycle import Cycle
from runners.supervisor.item_threads import ItemThreads, OpenThread, open_own_reader
from runners.supervisor.recovery import close_open_runs, kill_leftover_processes, remove_half_written_files
from runners.supervisor.remote_coordinator import RemoteCoordinator
from runners.supervisor.remote_lock import RemoteMachineLock

STOP_FILE_POLL_SECONDS = 5.0  # seconds between checks for stop files, while waiting
TRIGGER_POLL_SECONDS = 60.0  # the fewest seconds between evaluations of the triggers, while none fires


class Supervisor:
    """Drives one worker until it stops. The caller must hold the worker's lock."""

    def __init__(
        self,
        reader: RepoReader,
        spec: LaneSpec,
        options: StartOptions,
        clock: Clock,
        open_thread: OpenThread = open_own_reader,
    ) -> None:
        self.context = context = WorkerContext(reader, spec, options, clock)
        # The session lock is the lane's, so no item's worker holds it.
        self._session_lock = SessionLockFile(reader.record, spec.name, "" if spec.is_item else spec.paths.lock)
        self._lock = lock = RemoteMachineLock(context, context.remote) if context.remote else MachineLock(context)
        self.recorder = Recorder(context, lock)
        self._items = ItemThreads(context, Supervisor, open_thread, lambda: delivery_of(self.services))
        self.signals = SignalWatcher(
            context,
            lock,
            on_poll=self._do_background_work,
            on_signals=lambda: self._session_lock.refresh(clock.now()),
            has_items_at_work=lambda: self._items.is_busy,
        )
        processes = ProcessRunner(self.recorder, self.signals, lock, on_agent_start=self._do_background_work)
        coordinator = (
            RemoteCoordinator(processes, lock) if isinstance(lock, RemoteMachineLock) else Coordinator(context)
        )
        self.services: WorkerServices = WorkerServices(context, self.recorder, self.signals, processes, coordinator)
        self._notifications, self._notifier_launcher = NotificationQueue(reader.record), NotifierLauncher(reader.repo)
        self._is_set_up = False
        self._awaited_signal = "" if spec.is_item else options.for_signal
        self._base_check, self._forge = BaseCheck(self.services), ForgeWatcher(self.services)
        self._wait: tuple[float, PhaseChanged] | None = None  # the current wait: its monotonic end time, and its phase
        self._runs = 0
        self._has_planned = False
        self._runs_summarised = 0  # how many of those runs a handoff or checkpoint summary has covered
        self._slot_request: SlotBid | None = None
        self._error_stop: StopDecision | None = None  # after an error of ours, only the lane's items go on
        self._trigger_reason: str | None = None  # which trigger is starting the next run

    def supervise(self, on_started: Callable[[str], None] = lambda _: None) -> SupervisorStopped:
        """Recover from any earlier crash, run until there is a reason to stop, and return the recorded stop.

        `on_started` is called with the supervisor's id once its start is in the record.
        """
        context, outer_abort_check = self.context, should_abort.set(self.signals.why_abort_git)
        try:
            if dead := context.history().local_supervisor:
                self._queue_notifications(supervised=False)  # in case no notifier saw it die
                kill_leftover_processes(self.recorder, dead)
                remove_half_written_files(context)
                self._session_lock.release()
            process = ProcessId.of(os.getpid())
            self._lock.acquire(SupervisorStarted(process, context.options, context.layout.name, context.repo.identity))
            self._ensure_notifier()
            on_started(self._lock.supervisor_id)
            with suppress(LoopError, OSError, Interrupted):  # the base shows whether a last landing succeeded
                self.services.coordinator.catch_up(MergeQueue(self.services))
            close_open_runs(self.services, "its loop-tui process died")
            self._start_pending_actions()  # before a cancel is answered, since crashed items may have left processes
            while True:
                if stopped := self._iterate():
                    return stopped
        finally:
            self._items.close()
            should_abort.reset(outer_abort_check)
            self._lock.release()
            self.signals.close()

    def _iterate(self) -> SupervisorStopped | None:
        """Process signals and take one step. If the supervisor must stop, record and return the stop."""
        context = self.context
        send_filed_signals(context.reader, context.clock.now())
        self._items.collect()
        known_signal_ids = self._signal_ids()
        self.signals.process_signals(WorkerActivity.BETWEEN_RUNS)
        try:
            record_removed_work(context)
            # With the `once` option, a scheduler starts the worker again. Otherwise the operator must see its end.
            reason = self.signals.termination_reason
            stop = (
                StopDecision(reason, refused=not (context.options.once or context.spec.is_item))
                if reason
                else self._error_stop or self._step()
            )
        except Interrupted:
            return None
        except GitAborted as error:
            close_open_runs(self.services, str(error))
            return None
        except (LoopError, OSError) as error:
            close_open_runs(self.services, str(error))
            stop = StopDecision(str(error), failed=True, refused=True)
        except Exception as error:
            # After a crash an item's lane would start it again at once, and pay for the same run over and over.
            traceback.print_exc()
            reason = f"an error in loop-tui ({type(error).__name__}); see {context.repo.supervisor_log}"
            stop = self._error_stop = StopDecision(reason, failed=True, refused=True)
            close_open_runs(self.services, stop.reason)
        self._ensure_notifier()
        if stop is None:
            return None
        if self._items.is_busy:
            self._wait_for_items()
            return None
        stop = self._forge.with_failure(stop)
        self._queue_notifications(supervised=True)  # some states are no longer visible once the supervisor has stopped
        if stop.block_request:
            raise_block(self.recorder, stop.block_request)
        if context.spec.is_item:
            with suppress(LoopError, OSError, Interrupted):  # `clean` removes what is left
                close_item(self.services)
        elif self._runs + self._items.runs > self._runs_summarised:
            with suppress(LoopError, OSError, Interrupted):  # the cause of the stop may also prevent this write
                self._runs_summarised = self._runs + self._items.runs
                write_stop_summary(settlement_of(self.services), stop.reason, None)
        self._session_lock.release()
        with context.record.transaction():
            # A signal that arrived during this iteration may allow the worker to continue.
            if self._signal_ids() - known_signal_ids:
                return None
            runs = self._runs + self._items.runs
            stopped = SupervisorStopped(stop.reason, runs, stop.failed, stop.refused, stop.idle, stop.summary)
            self.recorder.add(stopped)
        write_ledgers(context.reader)
        return stopped

    def _signal_ids(self) -> set[str]:
        """Return the ids of the signals to this worker and, if it is a lane's own, to the lane's items."""
        context = self.context
        has_items = not context.spec.is_item and (
            context.spec.shares_checklist or context.worker.histories.keys() - {context.name}
        )
        histories = worker_histories(context.name, context.record.histories()) if has_items else [context.history()]
        return {sent.id for history in histories for sent in history.sent_signals}

    def _start_pending_actions(self) -> None:
        """Start the lane's items that have something to do other than a run."""
        context = self.context
        if not context.spec.is_item and (context.spec.shares_checklist or len(context.worker.histories) > 1):
            context.reload()
            self._items.start_pending_actions()

    def _wait_for_items(self) -> None:
        """Wait a while for the items that are at work, since a lane stops only after them."""
        if self.signals.terminated_by:
            self._items.terminate(self.signals.terminated_by)
        self.recorder.enter_phase(WAITING_FOR_ITEMS)
        self._sleep(WAITING_FOR_ITEMS)

    def _do_background_work(self) -> None:
        """Do the periodic background work: read signal files, keep the notifier running and export the ledgers.

        Ledgers are exported only while an agent runs or the worker waits, so that they never delay a run.
        """
        context = self.context
        send_filed_signals(context.reader, context.clock.now())
        self._ensure_notifier()
        if ledger_folders(context.repo_state) and any(run.process for run in context.history().active_runs):
            write_ledgers(context.reader)
        if self._has_planned and context.options.runs != 0:
            self._keep_items_going()

    def _keep_items_going(self) -> None:
        """Start items while the planner runs, which occupies the thread that would otherwise start them."""
        if any(run.role == PLAN for run in self.context.history().active_runs):
            self._items.collect()
            self._start_pending_actions()
            may_start = self._check_admission() is None and runs_items(self.context.worker)
            if may_start and (self._base_check.has_passed or not needs_preflight(self.context.worker)):
                self._items.start_ready()

    def _ensure_notifier(self) -> None:
        if command := self.context.repo_state.settings.notify:
            self._notifier_launcher.ensure_running(command)

    def _queue_notifications(self, *, supervised: bool) -> None:
        """Queue notifications for the worker's current state, which may be gone before the notifier next reads it."""
        if self.context.repo_state.settings.notify:
            with suppress(LoopError, OSError):
                self._notifications.queue_new_events([structs.replace(self.context.reload(), is_supervised=supervised)])

    def _step(self) -> StopDecision | None:
        """Carry out decisions, then wait, check the base or perform one run. Return a stop if the worker must stop."""
        context = self.context
        if must_stop_for_conversation(context.history(), context.options, is_item=context.spec.is_item):
            return StopDecision("you opened its conversation")
        if context.options.runs != 0 and is_sandbox_missing(context.worker.settings, context.options):
            return StopDecision(MISSING_SANDBOX, failed=True, refused=True)
        if remote_problem := self._forge.catch_up() or self.services.coordinator.catch_up(MergeQueue(self.services)):
            if context.options.runs == 0:
                return StopDecision(remote_problem, failed=True, refused=True)
        else:
            carry_out_decisions(self.services)
            remote_problem = self.services.coordinator.why_push_refused()  # they may have tried a landing again
        if context.remote and context.history().open_runs:
            close_open_runs(self.services, "the remote allowed the run, but its reply did not come")
        if not remote_problem:
            self._start_pending_actions()
        reclaim_leases(context.reader, context.clock.now(), except_worker=context.name)
        if not context.spec.is_item:
            pause_if_no_reward(self.services)
        if pause_at_checkpoint(self.services):
            self._runs_summarised = self._runs + self._items.runs
        pause_if_work_is_held(self.services)
        admission = self._check_admission()
        undecided = self._stop_if_undecided()
        if undecided and not isinstance(admission, StopDecision):
            admission = self._check_shared_problems(remote_problem) or undecided
        elif admission is None or context.lost_settings_file:  # without its files, a lane may look finished
            admission = self._check_shared_problems(remote_problem)
        self._update_slot_request(admission)
        if isinstance(admission, StopDecision):
            return admission
        if not self._is_set_up:
            self._set_up()
        if not context.worker.external_runner(context.clock.now()):
            self._session_lock.hold(context.clock.now())
        if admission:
            self._base_check.repeat_if_red()
            self.recorder.enter_phase(WAITING_FOR_ITEMS if self._items.is_busy else admission)
            if ledger_folders(context.repo_state):
                write_ledgers(context.reader)
            self._sleep(admission)
            return None
        if is_planner_requested(context.worker):
            return self._plan()
        settings = context.worker.settings
        fixes_base = any(trigger.kind == "gate_failed" for trigger in settings.triggers)
        may_skip_check = self._base_check.has_passed or context.options.allow_red or fixes_base
        if needs_preflight(context.worker) and not may_skip_check:
            return self._base_check.run()
        if is_planner_due(context.worker):
            return self._plan()
        if context.spec.shares_checklist and not context.spec.is_item:
            self._items.start_ready()
            if runs_items(context.worker) or (self._items.is_busy and not context.worker.item):
                self._wait_for_items()
                return None
        if problem := MergeQueue(self.services).foundation().problem:
            return StopDecision(problem, idle=True)
        if (settings.metrics or settings.triggers) and not self._should_run():
            return self._wait_for_trigger()
        return self._run_cycle()

    def _stop_if_undecided(self) -> StopDecision | None:
        """Return a stop if this supervisor was started for a decision that has not taken effect."""
        decision = awaited_decision(self._awaited_signal, self.context.worker.worker_histories)
        if decision is None:
            self._awaited_signal = ""
            return None
        result = "is still to be carried out" if decision.is_pending else "was refused"
        summary = f"`{decision.signal.name}` {result}, so no run was started"
        return StopDecision(f"{summary}; go on with `loop-tui run`", idle=True, summary=summary)

    def _check_shared_problems(self, remote_problem: str | None) -> StopDecision | PhaseChanged | None:
        """Return a stop or a wait for a problem that affects every worker, or None if there is none.

        These are lost settings, trouble with the remote, an unreadable stop signal and a full disk.
        """
        context, now = self.context, self.context.clock.now()
        if context.lost_settings_file:
            return StopDecision(
                f"{context.lost_settings_file} is gone; restore it, and start the lane again", failed=True, refused=True
            )
        if context.repo_state.settings.remote != context.remote:
            return StopDecision("`remote:` has changed; start the lane again", refused=True)
        reason, can_wait = remote_problem or send_filed_signals(context.reader, now).stop_reason, True
        if not reason and (shortage := ensure_disk_space(context.reader, now)):
            reason, can_wait = shortage.reason, not shortage.is_critical
        if reason and (context.options.once or context.options.followed or not can_wait):
            return StopDecision(reason, failed=True, refused=True)
        return PhaseChanged("waiting", reason, needs_you=True) if reason else None

    def _update_slot_request(self, admission: StopDecision | PhaseChanged | None) -> None:
        """Record the worker's request for a slot or the checkout, or withdraw it.

        An admitted worker keeps its place in the queue while it prepares its run.
        """
        bid = self._slot_request if admission in (QUEUED_FOR_SLOT, QUEUED_FOR_CHECKOUT) else None
        if admission is not None and bid != self.context.worker.history.bid:
            self.recorder.add(SlotRequested(bid))
            self.recorder.wake_other_workers()

    def _should_run(self) -> bool:
        """Evaluate the triggers, and return whether one fires or there is another reason to run."""
        worker, history = self.context.worker, self.context.worker.history
        self._trigger_reason = evaluate_triggers(MergeQueue(self.services))
        is_asked_for = history.wake_signal == "run_now" or history.pending_signals(*MESSAGE_SIGNALS)
        is_wanted = is_asked_for or (history.has_unlanded_work and not history.candidates)
        return bool(self._trigger_reason or is_wanted or worker.item or not worker.settings.triggers)

    def _wait_for_trigger(self) -> StopDecision | None:
        """Wait before evaluating the triggers again, or return a stop if this start must not wait."""
        options, reason = self.context.options, "none of its triggers fires"
        if options.once or options.followed:
            return StopDecision(reason, idle=True)
        self.recorder.add(
            self._set_wait(max(self.context.worker.settings.wait_after(landed=False), TRIGGER_POLL_SECONDS), reason)
        )
        return None

    def _check_admission(self) -> StopDecision | PhaseChanged | None:
        """Reload the worker and apply the admission rules. Return a stop, a wait, or None if it may run."""
        worker = self.context.reload()
        return admit(worker, self._admission_input(worker), self.context.clock.now())

    def _admission_input(self, worker: Worker) -> AdmissionInput:
        context, supervisor = self.context, worker.history.supervisor
        if self._wait and context.clock.monotonic() >= self._wait[0]:
            self._wait = None
        availability = slot_availability(context, worker)
        self._slot_request = availability.bid
        return AdmissionInput(
            options=context.options,
            was_admitted=self._is_set_up,
            runs=(supervisor.runs if supervisor else 0) + self._items.rounds,
            has_started_agent=self._has_planned or self._runs + self._items.runs > 0,
            item_stops=() if self._runs else tuple(self._items.stops.values()),
            lane_index=list(context.repo_state.specs).index(context.spec.lane)
            if context.spec.lane in context.repo_state.specs
            else 0,
            slots_free=availability.slot_is_free,
            wait_phase=self._wait[1] if self._wait else None,
            checkout_taken=bool(availability.checkout_taken_by),
            others=read_other_workers(context.reader, context.repo_state, worker, context.clock.now()),
        )

    def _set_up(self) -> None:
        """Do the one-time set-up: validate the settings, record the base branch and have git ignore our files."""
        context = self.context
        context.require_settings()
        base = MergeQueue(self.services).base
        if not context.worker.settings.opens_pull_requests:  # the forge's base may not be fetched yet
            base.tip()
        if context.repo_state.history.base != base.name:
            record_base(context.reader, base.name)
        context.repo.exclude(
            [
                *context.layout.gitignore_patterns,
                f"/{block_file.FOLDER}/",
                SETTINGS_FILES[1],
                *context.repo_state.toolchain.scratch,
            ]
        )
        self._is_set_up = True

    def _sleep(self, phase: PhaseChanged) -> None:
        """Sleep until a signal arrives, the wait ends, or it is time to check for stop files."""
        context = self.context
        until = None if context.options.is_past_until(context.clock.now()) else context.options.until
        ends = [end - context.clock.now() for end in (until, phase.until) if end is not None]
        if self._wait and phase is self._wait[1]:
            ends[-1] = self._wait[0] - context.clock.monotonic()
        if self._items.has_ended_thread:  # its wakeup may have been used up
            return
        wait = context.clock.wait_beside_work if self._items.is_busy else context.clock.wait_readable
        if self._items.is_busy:  # a deadline that has passed need not wake us before an item ends
            ends = [end for end in ends if end > 0]
        wait(self.signals.fileno(), min([STOP_FILE_POLL_SECONDS, self._forge.seconds_left, *ends]))

    def _plan(self) -> StopDecision | None:
        """Have the planner make a proposal. The next step finds whether the lane must wait for its approval."""
        self._has_planned = True
        make_proposal(self.services)
        self._queue_notifications(supervised=True)
        return None

    def _is_still_admitted(self) -> bool:
        return self._check_admission() is None and not is_planner_due(self.context.worker)

    def _run_cycle(self) -> StopDecision | None:
        """Perform one run, then block the lane or set the wait before the next run."""
        context = self.context
        self.services.coordinator.publish_base(MergeQueue(self.services).base)
        if context.pushes and not context.remote and context.record.repo_history().push_error:
            settlement_of(self.services).push_base()
        if self.services.coordinator.why_push_refused():
            return None
        if not Cycle(self.services, self._is_still_admitted, self._trigger_reason).perform():
            return None
        self._runs += 1
        if context.is_displaced:
            return None
        worker = structs.replace(context.worker, history=context.history(), lane_history=context.lane_history())
        assert worker.history.last_run
        next_step = decide_after_run(worker.history.last_run, worker)
        if isinstance(next_step, BlockRequest):
            raise_block(self.recorder, next_step)
        else:
            self._set_wait(next_step.seconds, next_step.reason)
        return None

    def _set_wait(self, seconds: float, reason: str) -> PhaseChanged:
        """Set a wait of `seconds` before the next run, and return its phase."""
        clock = self.context.clock
        self._wait = clock.monotonic() + seconds, PhaseChanged("waiting", reason, clock.now() + seconds)
        return self._wait[1]
