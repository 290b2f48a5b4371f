"""Performs one run, from preparing its workspace to recording its verdict."""

from collections.abc import Callable

from msgspec import structs

from lanes.facts import Examined, GateDecision, RunStarted, Settled
from lanes.files import FileCache
from lanes.globs import matches
from lanes.history import DECISIONS, MESSAGES, Ticket
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, Halt, Task
from lanes.times import exact_span, span
from runners.agent_process import run_agent
from runners.agents.base import Report
from runners.assignment import Assignment, assign, instruct
from runners.blocks import lift_block, raise_block
from runners.briefing import HOOKS
from runners.chronicle import Chronicle, tidy
from runners.courier import SOON, Courier
from runners.duty import Duty, Interrupted
from runners.evidence import Conduct
from runners.filed_signals import take_filed_signals
from runners.hooks.brief import Brief, Ledger
from runners.items import take_offer
from runners.learning import book_fired
from runners.leases import charge, new_run_id
from runners.review import was_sent_back
from runners.settlements import settlement_of
from runners.signals import Moment
from runners.verify_run import verify_run

_EARLIER = "\n\nBefore that: "


class Cycle:
    """One run of a worker: prepare the workspace, take a lease, run the agent and settle its work."""

    def __init__(self, duty: Duty, still_admitted: Callable[[], bool], due: str) -> None:
        """Choose the run's id. `trigger_reason` says which trigger started the run, if any did."""
        self.duty, self.still_admitted, self.due = duty, still_admitted, due
        self.settlement = settlement_of(duty)
        self.workspace = self.settlement.workspace
        self.run = new_run_id(duty.clock.now())
        self.ledger = Ledger(duty.repo.run_dir(self.run) / HOOKS)
        self._asked = False
        self.assignment: Assignment

    def perform(self) -> bool:
        """Perform the run. Return False if a signal, a stop file or another worker prevented it from starting."""
        if last := self.duty.history().last_run:  # its supervisor may have died with messages still undelivered
            Courier(self.duty, last.id, last.number).close(ended_well=last.outcome == "success")
        messages = self.duty.history().pending(*MESSAGES)
        phase, since = self.duty.history().phase, self.duty.history().since
        trouble = self._prepare(messages)
        if not self._lease(messages):
            return False
        if phase and phase.state == "limited" and since:
            self.duty.note(self.run, "note", f"waited {span(self.duty.clock.now() - since)} for the usage limit")
        try:
            intrusion = self._work(messages, trouble)
        finally:
            tidy(self.settlement)
        self.settlement.sync()
        if self.duty.history().item:
            self.duty.ring_others()  # the item may be free again
        if intrusion:
            raise_block(self.duty, intrusion, even_if_blocked=True)
        return True

    def _work(self, messages: list[Ticket], trouble: str) -> Halt | None:
        """Run the agent and settle its work. Return a block request if the run tampered with the base."""
        duty, settlement, workspace, chronicle = self.duty, self.settlement, self.workspace, self.chronicle
        chronicle.start()
        head, before = workspace.head(), settlement.enter(self.run)
        inherited = settlement.queue.commits(settlement.queue.start(), before)
        brief = instruct(duty, workspace, self.assignment, self.ledger, trouble=trouble, due=self.due)
        self.courier.put_in_prompt(messages)
        duty.announce("running", "no output yet")
        agent = duty.lane.policy.agent
        report, seconds = run_agent(
            duty, workspace, self.run, agent, brief, variables=self.assignment.guidance.variables
        )

        ended_well = report.outcome == "success"
        settlement.leave()
        files, left = workspace.changed_since(before), duty.layout.read(workspace.path, duty.spec.paths, FileCache())
        ticked = _done_items(left.task) > _done_items(duty.lane.files.task)  # may be a run's only result
        ticked &= not duty.spec.shares_checklist
        take_offer(duty, workspace, self.run)
        changed = bool(files) or ticked
        if report.outcome == "success" and not (changed or left.block) and seconds < duty.lane.policy.min_run:
            detail = f"it ended after {exact_span(seconds)} (min_run) and changed nothing"
            report = structs.replace(report, outcome="failed", detail=detail)
        self._charge(report, seconds, messages, brief)
        self.courier.close(ended_well=ended_well)
        intrusion = settlement.intrusion(self.run, inherited)
        took_place = changed or report.outcome not in UNCOUNTED_OUTCOMES
        if took_place:
            chronicle.end(report, files, settlement.commits_of_run(head))
        self._asked = settlement.take_question()
        if changed:
            duty.tenure.secure(workspace)
        try:
            settled = (
                settlement.kept(self.run, "the checkout needs you")
                if intrusion and duty.lane.policy.in_place
                else self._settle(report, changed)
            )
        except Interrupted as interruption:
            settled = settlement.kept(self.run, str(interruption))
        if self._asked and settled.verdict == "unchanged":
            settled = structs.replace(settled, reason="asked a question")
        worked = ticked or any(not matches(path, duty.spec.paths.notes) for path in files)
        conduct = Conduct(tuple(files), worked, trespassed=intrusion is not None)
        settlement.book(structs.replace(settled, progress=self._is_progress(settled, worked)), conduct)
        if (reviewer := duty.history().latest_run) != self.run:
            intrusion = intrusion or settlement.intrusion(reviewer)
        if took_place:
            chronicle.verdict(settled)
        return intrusion

    def _is_progress(self, settled: Settled, worked: bool) -> bool:
        landing = self.duty.history().landing
        if settled.verdict == "accepted" and landing and (landing.progress or landing.checked.claim):
            return True
        return worked and settled.verdict in ("accepted", "candidate")

    def _prepare(self, messages: list[Ticket]) -> str:
        """Prepare the workspace and write the operator's answers into it. Return what the agent must fix first."""
        duty = self.duty
        duty.announce("waiting", "preparing the workspace")
        if duty.lane.block_is_ours:  # the worker was admitted, so the block no longer applies
            lift_block(duty.record, duty.lane)
        trouble = self.settlement.prepare()
        with self.workspace.desk("Record the operator's answer") as desk:
            for ticket in messages:
                if ticket.signal.name == "answer":
                    duty.layout.note_answer(desk, ticket.signal.question, ticket.signal.text, ticket.sent)
        return "\n\n".join(filter(None, (duty.history().failure, trouble)))

    def _lease(self, messages: list[Ticket]) -> bool:
        """Record the run and its lease. Return False if the worker may no longer run.

        From here on, the worker's settings, checks and ownership are fixed for the run.
        """
        duty = self.duty
        guidance = duty.guidance()
        if take_filed_signals(duty.survey, duty.clock.now()).bar:
            return False
        duty.go_on()

        def decide() -> RunStarted | None:
            duty.attend(Moment.BETWEEN_RUNS)
            duty.keep_count()
            # Check again: set-up may have taken minutes, and until the grant another worker can take the last slot.
            if not self.still_admitted():
                return None
            history = duty.lane.history
            if history.pending(*MESSAGES) != messages or history.pending(*DECISIONS):
                return None
            self.assignment = assign(duty, self.workspace, self.run, guidance, messages)
            return self.assignment.started

        if (granted := duty.tenure.grant(decide)) is None:
            return False
        self.assignment = self.assignment.begun_at(granted.at)
        self.chronicle = Chronicle(self.settlement, self.assignment.turn)
        self.courier = Courier(duty, self.run, self.assignment.started.number)
        return True

    def _charge(self, report: Report, seconds: float, messages: list[Ticket], brief: Brief) -> None:
        """Charge the run, and record the messages it was given, the lessons that fired and the hooks' denials."""
        duty = self.duty
        charge(duty, self.run, duty.lane.policy.agent, report, seconds)
        if report.outcome in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            return  # the agent never read its prompt
        with duty.record.transaction():
            cut_short = report.outcome != "success" and seconds < SOON
            self.courier.book_prompt(messages, self.assignment.turn.started, cut_short=cut_short)
            book_fired(duty, self.run, brief.cues, self.ledger)
            if denied := dict.fromkeys((row["gate"], row["reason"]) for row in self.ledger.all("denied")):
                duty.add(Examined(self.run, gates=tuple(GateDecision(gate, "denied", why) for gate, why in denied)))

    def _settle(self, report: Report, changed: bool) -> Settled:
        """Return the verdict on the run's work, landing the work if it passes."""
        settlement, run = self.settlement, self.run
        self.duty.go_on()
        history = self.duty.history()
        ended_well = report.outcome == "success"
        held = [each.commit for each in history.candidates.values() if not each.unreviewed]
        if ended_well and self.duty.lane.policy.verify_run and not self._asked:
            settled = self._settle_with_verify_run()
        elif not changed and (not ended_well or self.workspace.offer() in held):
            settled = Settled(run, "unchanged", "changed nothing")
        elif not changed and history.attempts and history.has_unlanded_work and was_sent_back(history.examined):
            # Do not review the same work again: sooner or later a reviewer would miss the blocker.
            last = history.attempts[-1]
            settled = Settled(run, "failed_checks", last.reason, failure=history.failure, fingerprint=last.fingerprint)
        else:
            self.duty.announce("verifying", "looking at the work")
            red = settlement.commit_leftovers(run) if ended_well else None
            settled = red or settlement.submit(run, self.workspace.head())
        if ended_well:
            return settled

        ending = f"{report.outcome.replace('_', ' ')}: {report.detail}".rstrip(": ")
        if settled.verdict != "unchanged":
            return structs.replace(settled, reason=f"{ending}; {settled.reason}")
        if report.outcome not in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            earlier = history.failure.rpartition(_EARLIER)[2] if history.has_unlanded_work else ""
            failure = f"The last run did not end well ({ending})." + (_EARLIER + earlier if earlier else "")
            settled = structs.replace(settled, failure=failure)
        if changed:
            return structs.replace(settlement.kept(run, ending), failure=settled.failure)
        return structs.replace(settled, reason=ending)

    def _settle_with_verify_run(self) -> Settled:
        settlement, run = self.settlement, self.run
        if red := settlement.commit_leftovers(run):
            return red
        found = verify_run(settlement, self.chronicle)
        self._asked = settlement.take_question()
        settled = settlement.submit(run, self.workspace.head(), review=found)
        if settled.verdict != "unchanged" or not found.blockers:
            return settled
        failure = "\n".join(["The verify run found the work wanting:", *found.findings])
        reason = f"the verify run found: {found.blockers[0]}"
        return Settled(run, "failed_checks", reason, failure=failure, fingerprint=found.fingerprint)


def _done_items(task: Task | None) -> int:
    return sum(item.done for item in task.items) if task else 0
