"""The supervisor: one process for each started worker, which repeats the cycle until there is a reason to stop."""

import os
from collections.abc import Callable
from contextlib import suppress

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import REPOSITORY, BaseChosen, Bid, Orders, Phase, Queued, Stopped
from lanes.history import MESSAGES
from lanes.lane import Lane
from lanes.layouts import block_file
from lanes.model import Halt, LaneSpec
from lanes.process import Process
from lanes.settings import SETTINGS_FILES
from lanes.survey import Survey
from runners.blocks import raise_block
from runners.broker import reclaim, standing_of
from runners.chronicle import write_recap
from runners.clock import Clock
from runners.cycle import Cycle
from runners.decisions import carry_out_decisions
from runners.duty import Duty, Interrupted
from runners.examination import Examination
from runners.filed_signals import take_filed_signals
from runners.ledgers.names import ledger_folders
from runners.ledgers.writing import write_ledgers
from runners.merge_queue import MergeQueue
from runners.notices import Notices
from runners.notifier import Summons
from runners.others import others_of
from runners.pauses import pause_if_barren, pause_if_due
from runners.recovery import close_open_runs, end_leftovers
from runners.rules import QUEUED_FOR_CHECKOUT, QUEUED_FOR_SLOT, Situation, Stop, admit, decide, needs_preflight
from runners.sensing import why_due
from runners.settlements import settlement_of
from runners.signals import Moment
from runners.space import BLOCKED, guard_space

LOOK_EVERY = 5.0  # seconds between checks for stop files, while waiting
SENSE_EVERY = 60.0  # the fewest seconds between evaluations of the triggers, while none fires


class Supervisor:
    """Drives one worker until it stops. The caller must hold the worker's lock."""

    def __init__(self, survey: Survey, spec: LaneSpec, orders: Orders, clock: Clock) -> None:
        self.duty = Duty(survey, spec, orders, clock)
        self.duty.errand = self._run_errands
        self._notices, self._summons = Notices(survey.record), Summons(survey.repo)
        self._begun = False
        self._base_checked = False
        self._rest: tuple[float, Phase] | None = None  # the current wait: its monotonic end time, and its phase
        self._runs = 0
        self._recapped = 0  # how many of those runs a handoff or checkpoint summary has covered
        self._queued_as: Bid | None = None
        self._due = ""  # which trigger is starting the next run

    def supervise(self, on_duty: Callable[[str], None] = lambda shift: None) -> Stopped:
        """Recover from any earlier crash, run until there is a reason to stop, and return the recorded stop.

        `on_started` is called with the supervisor's id once its start is in the record.
        """
        duty = self.duty
        try:
            if dead := duty.history().own_shift:
                self._notice(supervised=False)  # in case no notifier saw it die
                end_leftovers(duty, dead)
            duty.begin(Process.of(os.getpid()))
            self._keep_notifier()
            on_duty(duty.shift_id)
            with suppress(LoopError, OSError, Interrupted):  # the base shows whether a last landing succeeded
                duty.tenure.catch_up()
            close_open_runs(duty, "its supervisor died")
            while True:
                if stopped := self._turn():
                    return stopped
        finally:
            duty.tenure.end()
            duty.bell.close()

    def _turn(self) -> Stopped | None:
        """Process signals and take one step. If the supervisor must stop, record and return the stop."""
        duty = self.duty
        take_filed_signals(duty.survey, duty.clock.now())
        signals = {ticket.id for ticket in duty.history().tickets}
        duty.attend(Moment.BETWEEN_RUNS)
        try:
            stop = self._terminated() if duty.terminated else self._step()
        except Interrupted:
            return None
        except (LoopError, OSError) as error:
            close_open_runs(duty, str(error))
            stop = Stop(str(error), failed=True, refused=True)
        self._keep_notifier()
        if stop is None:
            return None
        self._notice(supervised=True)  # a spent cap is no longer visible once the supervisor has stopped
        if stop.halt:
            raise_block(duty, stop.halt)
        if self._runs > self._recapped:
            with suppress(LoopError, OSError, Interrupted):  # the cause of the stop may also prevent this write
                self._recapped = self._runs
                write_recap(settlement_of(duty), stop.reason, None)
        duty.session_lock.release()
        with duty.record.transaction():
            # A signal that arrived during this iteration may allow the worker to continue.
            if any(ticket.id not in signals for ticket in duty.history().tickets):
                return None
            stopped = Stopped(stop.reason, self._runs, stop.failed, stop.refused, stop.idle)
            duty.add(stopped)
        write_ledgers(duty.survey)
        return stopped

    def _run_errands(self) -> None:
        """Do the periodic background work: read signal files, keep the notifier running and export the ledgers.

        Ledgers are exported only while an agent runs or the worker waits, so that they never delay a run.
        """
        duty = self.duty
        take_filed_signals(duty.survey, duty.clock.now())
        self._keep_notifier()
        if ledger_folders(duty.site) and any(run.process for run in duty.history().leases):
            write_ledgers(duty.survey)

    def _keep_notifier(self) -> None:
        if command := self.duty.site.settings.notify:
            self._summons.send(command)

    def _notice(self, *, supervised: bool) -> None:
        """Queue notifications for the worker's current state, which may be gone before the notifier next reads it."""
        if self.duty.site.settings.notify:
            with suppress(LoopError, OSError):
                self._notices.take([structs.replace(self.duty.look(), supervised=supervised)])

    def _terminated(self) -> Stop:
        """Return the stop for a termination signal.

        With the `once` option, a scheduler will start the worker again. Otherwise it has ended early, which the
        operator must see.
        """
        return Stop(f"the supervisor got {self.duty.terminated}", refused=not self.duty.orders.once)

    def _step(self) -> Stop | None:
        """Carry out decisions, then wait, check the base or perform one run. Return a stop if the worker must stop."""
        duty = self.duty
        if trouble := duty.tenure.catch_up():
            if duty.orders.runs == 0:
                return Stop(trouble, failed=True, refused=True)
        else:
            carry_out_decisions(duty)
        if duty.tenure.remote and duty.history().open_runs:
            close_open_runs(duty, "the remote granted its lease, but the reply did not come")
        reclaim(duty.survey, duty.clock.now(), sparing=duty.name)
        pause_if_barren(duty)
        if pause_if_due(duty):
            self._recapped = self._runs
        ruling = self._ruling() or self._obstacle(trouble)
        self._queue(ruling)
        if isinstance(ruling, Stop):
            return ruling
        if not self._begun:
            self._settle_in()
        if not duty.lane.rival(duty.clock.now()):
            duty.session_lock.hold(duty.clock.now())
        if ruling:
            duty.enter(ruling)
            write_ledgers(duty.survey)
            self._idle(ruling)
            return None
        policy = duty.lane.policy
        mends_base = any(trigger.kind == "gate_failed" for trigger in policy.triggers)
        if needs_preflight(duty.lane.history) and not (self._base_checked or duty.orders.allow_red or mends_base):
            return self._check_base()
        if (policy.metrics or policy.triggers) and not self._is_due():
            return self._lie_dormant()
        return self._run()

    def _obstacle(self, trouble: str) -> Stop | Phase | None:
        """Return a stop or a wait for a problem that affects every worker, or None if there is none.

        These are lost settings, trouble with the remote, an unreadable stop signal and a full disk.
        """
        duty, now = self.duty, self.duty.clock.now()
        if duty.lost_settings:
            return Stop(duty.lost_settings, failed=True, refused=True)
        if duty.site.settings.remote != duty.tenure.remote:
            return Stop("`remote:` has changed; start the lane again", refused=True)
        reason = trouble or take_filed_signals(duty.survey, now).bar or guard_space(duty.survey, now)
        if reason and (duty.orders.once or duty.orders.followed or reason.startswith(BLOCKED)):
            return Stop(reason, failed=True, refused=True)
        return Phase("waiting", reason, needs_you=True) if reason else None

    def _queue(self, ruling: Stop | Phase | None) -> None:
        """Record the worker's request for a slot or the checkout, or withdraw it.

        An admitted worker keeps its place in the queue while it prepares its run.
        """
        bid = self._queued_as if ruling in (QUEUED_FOR_SLOT, QUEUED_FOR_CHECKOUT) else None
        if ruling is not None and bid != self.duty.lane.history.bid:
            self.duty.add(Queued(bid))
            self.duty.ring_others()

    def _is_due(self) -> bool:
        """Evaluate the triggers, and return whether one fires or there is another reason to run."""
        lane, history = self.duty.lane, self.duty.lane.history
        self._due = why_due(MergeQueue(self.duty))
        is_asked_for = history.hurry == "run_now" or history.pending(*MESSAGES)
        is_wanted = is_asked_for or (history.has_unlanded_work and not history.candidates)
        return bool(self._due or is_wanted or lane.next_item or not lane.policy.triggers)

    def _lie_dormant(self) -> Stop | None:
        """Wait before evaluating the triggers again, or return a stop if this start must not wait."""
        orders, reason = self.duty.orders, "none of its triggers fires"
        if orders.once or orders.followed:
            return Stop(reason, idle=True)
        self.duty.add(self._rest_for(max(self.duty.lane.policy.wait, SENSE_EVERY), reason))
        return None

    def _ruling(self) -> Stop | Phase | None:
        """Reload the worker and apply the admission rules. Return a stop, a wait, or None if it may run."""
        lane = self.duty.look()
        return admit(lane, self._situation(lane), self.duty.clock.now())

    def _situation(self, lane: Lane) -> Situation:
        duty, shift = self.duty, lane.history.shift
        if self._rest and duty.clock.monotonic() >= self._rest[0]:
            self._rest = None
        standing = standing_of(duty, lane)
        self._queued_as = standing.bid
        return Situation(
            orders=duty.orders,
            begun=self._begun,
            runs=shift.runs if shift else 0,
            tried=self._runs > 0,
            place=list(duty.site.specs).index(duty.spec.lane) if duty.spec.lane in duty.site.specs else 0,
            slots_free=standing.slot_is_free,
            rest=self._rest[1] if self._rest else None,
            checkout_taken=bool(standing.checkout_taken),
            others=others_of(duty.survey, duty.site, lane, duty.clock.now()),
        )

    def _settle_in(self) -> None:
        """Do the one-time set-up: validate the settings, record the base branch and have git ignore our files."""
        duty = self.duty
        duty.require_settings()
        base = MergeQueue(duty).base
        base.tip()
        if duty.site.history.base is None:
            duty.record.add(REPOSITORY, BaseChosen(base.name))
        duty.repo.exclude(
            [*duty.layout.ignored, f"/{block_file.FOLDER}/", SETTINGS_FILES[1], *duty.site.toolchain.scratch]
        )
        self._begun = True

    def _idle(self, phase: Phase) -> None:
        """Sleep until a signal arrives, the wait ends, or it is time to check for stop files."""
        duty = self.duty
        ends = [end - duty.clock.now() for end in (duty.orders.until, phase.until) if end is not None]
        if self._rest and phase is self._rest[1]:
            ends[-1] = self._rest[0] - duty.clock.monotonic()
        duty.clock.idle(duty.bell.fileno(), min([LOOK_EVERY, *ends]))

    def _check_base(self) -> Stop | None:
        """Run the checks on the base, and return a stop if they fail."""
        queue = MergeQueue(self.duty)
        with queue.turn():
            red = Examination(queue, "").check_base()
        self._base_checked = red is None
        if red is None:
            return None
        reason = f"{queue.base.name} is red before any run: {red.summary}; mend it, or go on with --allow-red"
        if self.duty.lane.policy.in_place:
            reason += ". The checks run in a clean copy, to which `copy:` and `setup:` bring what git ignores"
        return Stop(f"{reason} (whole output: {red.log})", failed=True, refused=True)

    def _run(self) -> Stop | None:
        """Perform one run, then block the lane or set the wait before the next run."""
        duty = self.duty
        duty.tenure.share_base(MergeQueue(duty).base)
        if not Cycle(duty, lambda: self._ruling() is None, self._due).perform():
            return None
        self._runs += 1
        if duty.is_displaced:
            return None
        lane = structs.replace(duty.lane, history=duty.history(), account=duty.account())
        assert lane.history.last_run
        following = decide(lane.history.last_run, lane)
        if isinstance(following, Halt):
            raise_block(duty, following)
        else:
            self._rest_for(following.seconds, following.reason)
        return None

    def _rest_for(self, seconds: float, reason: str) -> Phase:
        """Set a wait of `seconds` before the next run, and return its phase."""
        clock = self.duty.clock
        self._rest = clock.monotonic() + seconds, Phase("waiting", reason, clock.now() + seconds)
        return self._rest[1]
