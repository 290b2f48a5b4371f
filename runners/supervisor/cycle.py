"""Performs one run, from preparing its workspace to recording its verdict."""

from collections.abc import Callable

from msgspec import structs

from lanes.model.types import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, BlockRequest, Task
from lanes.record.facts import EvidenceRecorded, GateDecision, RunSettled, RunStarted
from lanes.record.histories.worker import DECISION_SIGNALS, MESSAGE_SIGNALS, SentSignal
from lanes.repo.git import GitAborted
from lanes.util.files import FileCache
from lanes.util.globs import matches
from lanes.util.masking import knows_secrets
from lanes.util.times import format_duration, format_exact_duration
from runners.agents.base import AgentReport
from runners.budget.charge import charge_run, new_run_id
from runners.context.blocks import raise_block
from runners.context.services import WorkerServices
from runners.context.signal_watcher import Interrupted
from runners.execution.assignment import Assignment, assign_run, write_prompt_file
from runners.execution.lesson_counts import record_fired_lessons
from runners.execution.message_delivery import EARLY_FAILURE_SECONDS, MessageDelivery
from runners.execution.review import has_review_blocker
from runners.execution.run_agent import run_agent
from runners.gates.known_secrets import note_secrets_in_work
from runners.hooks.config import HookConfig, HookLog
from runners.landing.items.checklist_items import record_item_report
from runners.landing.removed_work import record_removed_work
from runners.landing.rewards.evidence import RunEffects
from runners.planning.suggestions import propose_added_items
from runners.process.run_files import HOOKS_DIR
from runners.process.wakeup import wake
from runners.settlement.bookkeeping import land_bookkeeping
from runners.settlement.factory import settlement_of
from runners.settlement.verify_run import perform_verify_run
from runners.settlement.write_back import LayoutWriter, clear_run_markers
from runners.signals.block_file import lift_block
from runners.signals.from_file import send_filed_signals
from runners.signals.receipts import WorkerActivity
from runners.workspace.done_claims import withdraw_claim


class Cycle:
    """One run of a worker: prepare the workspace, take a lease, run the agent and settle its work."""

    def __init__(
        self, services: WorkerServices, still_admitted: Callable[[], bool], trigger_reason: str | None
    ) -> None:
        """Choose the run's id. `trigger_reason` says which trigger started the run, if any did."""
        context = services.context
        self.services, self.context, self.recorder = services, context, services.recorder
        self.still_admitted, self.trigger_reason = still_admitted, trigger_reason
        self.settlement = settlement_of(services)
        self.workspace = self.settlement.workspace
        self.run = new_run_id(context.clock.now())
        self.hook_log = HookLog(context.repo.run_dir(self.run) / HOOKS_DIR)
        self._asked_question = False
        self.assignment: Assignment

    def perform(self) -> bool:
        """Perform the run. Return False if a signal, a stop file or another worker prevented it from starting."""
        if last := self.context.history().last_run:  # its supervisor may have died with messages still undelivered
            MessageDelivery(self.recorder, last.id, last.number).close(succeeded=last.outcome == "success")
        messages = self.context.history().pending_signals(*MESSAGE_SIGNALS)
        phase, since = self.context.history().phase, self.context.history().since
        fix_first = self._prepare(messages)
        if not self._take_lease(messages):
            return False
        if phase and phase.state == "limited" and since:
            self.recorder.note(
                self.run, "note", f"waited {format_duration(self.context.clock.now() - since)} for the usage limit"
            )
        try:
            tampering = self._run_and_settle(messages, fix_first)
        finally:
            clear_run_markers(self.settlement)
        if self.context.spec.is_item:  # the items that depend on it need not wait for its workspace to be tidied
            wake(self.context.repo, self.context.spec.lane)
        self.settlement.sync()
        land_bookkeeping(self.settlement)
        if tampering:
            raise_block(self.recorder, tampering, even_if_blocked=True)
        return True

    def _run_and_settle(self, messages: list[SentSignal], fix_first: str) -> BlockRequest | None:
        """Run the agent and settle its work. Return a block request if the run tampered with the base."""
        context, settlement, workspace = self.context, self.settlement, self.workspace
        layout_writer = self.layout_writer
        layout_writer.write_start()
        head, before = workspace.head(), settlement.before_agent(self.run)
        inherited = settlement.queue.own_commits(settlement.queue.starting_commit(), before)
        hook_config = write_prompt_file(
            self.recorder,
            workspace,
            self.assignment,
            self.hook_log,
            fix_first=fix_first,
            trigger_reason=self.trigger_reason or "",
        )
        self.delivery.acknowledge_in_prompt(messages)
        self.recorder.set_phase("running", "no output yet")
        agent = context.worker.settings.agent
        report, seconds = run_agent(
            self.services.processes,
            workspace,
            self.run,
            agent,
            hook_config,
            variables=self.assignment.guidance.variables,
            on_poll=settlement.during_agent,
        )

        succeeded = report.outcome == "success"
        settlement.after_agent()
        if succeeded and self._is_last_run():
            with workspace.edit_files("Say that the whole is tested") as editor:
                context.layout.after_last_run(editor)
        task_before = layout_writer.run_info.files_before.get(context.spec.paths.task, b"")
        has_proposed = propose_added_items(settlement, self.run, task_before)
        files = workspace.changed_since(before)
        if knows_secrets():
            note_secrets_in_work(context.repo, before, workspace.make_work_commit())
        files_after = context.layout.read_lane_files(workspace.path, context.spec.paths, FileCache())
        # Ticking an item may be a run's only result.
        ticked = _count_done_items(files_after.task) > _count_done_items(context.worker.files.task)
        ticked &= not context.spec.shares_checklist
        # A closed item could get no answer, and what it has left behind would never land.
        may_offer = not (files_after.block or settlement.has_nested_work() or (not succeeded and self._has_leftovers()))
        record_item_report(self.recorder, workspace, self.run, task_before, may_offer=may_offer)
        if context.spec.is_item and files_after.claim and files_after.claim.path in context.spec.paths.done:
            withdraw_claim(workspace, settlement.base.tip())  # only the lane's last run may say that all is done
        changed = bool(files) or ticked
        if (
            report.outcome == "success"
            and not (changed or files_after.block or has_proposed)
            and seconds < context.worker.settings.min_run
        ):
            detail = f"it ended after {format_exact_duration(seconds)} (min_run) and changed nothing"
            report = structs.replace(report, outcome="failed", detail=detail)
        self._charge(report, seconds, messages, hook_config)
        self.delivery.close(succeeded=succeeded)
        tampering = settlement.detect_tampering(self.run, inherited)
        took_place = changed or report.outcome not in UNCOUNTED_OUTCOMES
        if took_place:
            layout_writer.write_end(report, files, settlement.commits_of_run(head))
        self._asked_question = settlement.collect_question()
        if changed:
            self.services.coordinator.share_unsettled_work(workspace)
        try:
            settled = (tampering and settlement.verdict_after_tampering(self.run)) or self._settle(report, changed)
        except (Interrupted, GitAborted) as interruption:
            settled = settlement.keep_unchecked(self.run, str(interruption))
        if self._asked_question and settled.verdict == "unchanged":
            settled = structs.replace(settled, reason="asked a question", only_asked=True)
        elif has_proposed and settled.verdict == "unchanged":
            settled = structs.replace(settled, reason="suggested more items")
        did_work = ticked or any(not matches(path, context.spec.paths.notes) for path in files)
        effects = RunEffects(tuple(files), did_work, tampered=tampering is not None)
        settlement.record_verdict(structs.replace(settled, progress=self._is_progress(settled, did_work)), effects)
        if (review_run := context.history().latest_run_id) != self.run:
            tampering = tampering or settlement.detect_tampering(review_run)
        if took_place:
            layout_writer.write_verdict(settled)
        return tampering

    def _has_leftovers(self) -> bool:
        """Return whether work is uncommitted. It is committed for the agent only after a run that ends well."""
        paths = self.context.spec.paths
        return any(not matches(path, (paths.task, *paths.notes)) for path in self.workspace.uncommitted_paths())

    def _is_last_run(self) -> bool:
        """Return whether the run has tested the whole of a lane with `workers`, and has asked no question."""
        spec, started = self.context.spec, self.assignment.started
        if not spec.paths.needs_last_run or spec.is_item or started.item or started.plan_only:
            return False
        return self.context.layout.read_lane_files(self.workspace.path, spec.paths, FileCache()).block is None

    def _is_progress(self, settled: RunSettled, did_work: bool) -> bool:
        landing = self.context.history().pending_landing
        if settled.verdict == "accepted" and landing and (landing.progress or landing.checked.claim):
            return True
        return did_work and settled.verdict in ("accepted", "candidate")

    def _prepare(self, messages: list[SentSignal]) -> str:
        """Prepare the workspace and write the operator's answers into it. Return what the agent must fix first."""
        context = self.context
        self.recorder.set_phase("waiting", "preparing the workspace")
        if context.worker.block_is_ours:  # the worker was admitted, so the block no longer applies
            lift_block(context.record, context.worker)
        fix_first = self.settlement.prepare()
        with self.workspace.edit_files("Record the operator's answer") as editor:
            for sent in messages:
                if sent.signal.name == "answer" and not context.spec.is_item:  # an item's prompts repeat it
                    context.layout.write_answer(editor, sent.signal.question, sent.signal.text, sent.sent_at)
        return "\n\n".join(filter(None, (context.history().failure, fix_first)))

    def _take_lease(self, messages: list[SentSignal]) -> bool:
        """Record the run and its lease. Return False if the worker may no longer run.

        From here on, the worker's settings, checks and ownership are fixed for the run.
        """
        context = self.context
        guidance = context.guidance()
        if send_filed_signals(context.reader, context.clock.now()).stop_reason:
            return False
        self.services.signals.raise_if_cancelled()
        record_removed_work(context)

        def decide() -> RunStarted | None:
            self.services.signals.process_signals(WorkerActivity.BETWEEN_RUNS)
            self.recorder.record_run_count()
            # Check again: set-up may have taken minutes, and until the grant another worker can take the last slot.
            if not self.still_admitted():
                return None
            history = context.worker.history
            if history.pending_signals(*MESSAGE_SIGNALS) != messages or history.pending_signals(*DECISION_SIGNALS):
                return None
            self.assignment = assign_run(context, self.workspace, self.run, guidance, messages)
            return self.assignment.started

        if (granted := self.services.coordinator.grant_run(decide)) is None:
            return False
        self.assignment = self.assignment.with_start_time(granted.at)
        self.layout_writer = LayoutWriter(self.settlement, self.assignment.run_info)
        self.delivery = MessageDelivery(self.recorder, self.run, self.assignment.started.number)
        return True

    def _charge(self, report: AgentReport, seconds: float, messages: list[SentSignal], hook_config: HookConfig) -> None:
        """Charge the run, and record the messages it was given, the lessons that fired and the hooks' denials."""
        context = self.context
        charge_run(self.recorder, self.run, context.worker.settings.agent, report, seconds)
        if report.outcome in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            return  # the agent never read its prompt
        with context.record.transaction():
            cut_short = report.outcome != "success" and seconds < EARLY_FAILURE_SECONDS
            self.delivery.confirm_prompt_delivery(messages, self.assignment.run_info.started, cut_short=cut_short)
            record_fired_lessons(self.recorder, self.run, hook_config.lesson_triggers, self.hook_log)
            if denied := dict.fromkeys((row["gate"], row["reason"]) for row in self.hook_log.rows("denied")):
                self.recorder.add(
                    EvidenceRecorded(self.run, gates=tuple(GateDecision(gate, "denied", why) for gate, why in denied))
                )

    def _settle(self, report: AgentReport, changed: bool) -> RunSettled:
        """Return the verdict on the run's work, landing the work if it passes."""
        settlement, run = self.settlement, self.run
        self.services.signals.raise_if_cancelled()
        history = self.context.history()
        succeeded = report.outcome == "success"
        is_idle = not changed and self._has_nothing_to_judge()
        if succeeded and self.context.worker.settings.verify_run and not self._asked_question:
            settled = self._settle_with_verify_run(is_idle=is_idle)
        elif history.review.is_revising and succeeded and self._asked_question:
            settled = settlement.keep_unchecked(run, "asked a question")  # held work would count as the revision
        elif is_idle or (not succeeded and (history.review.is_revising or not changed)):
            settled = RunSettled(run, "unchanged", "changed nothing")
        elif (
            not changed
            and history.unproductive_runs
            and history.has_unlanded_work
            and has_review_blocker(history.evidence)
        ):
            # Do not review the same work again: sooner or later a reviewer would miss the blocker.
            last = history.unproductive_runs[-1]
            settled = RunSettled(
                run, "failed_checks", last.reason, failure=history.failure, fingerprint=last.fingerprint
            )
        else:
            self.recorder.set_phase("verifying", "looking at the work")
            failed = settlement.handle_uncommitted(run) if succeeded else None
            settled = failed or settlement.submit(run, self.workspace.head())
        if succeeded:
            return settled

        outcome_text = f"{report.outcome.replace('_', ' ')}: {report.detail}".rstrip(": ")
        if settled.verdict != "unchanged":
            return structs.replace(settled, reason=f"{outcome_text}; {settled.reason}")
        if report.outcome not in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            failure = f"The last run did not end well ({outcome_text})."
            earlier = (history.earlier_failure or history.failure) if history.has_unlanded_work else ""
            if earlier:
                failure += f"\n\nBefore that: {earlier}"
            settled = structs.replace(settled, failure=failure, earlier_failure=earlier)
        if changed:
            kept = settlement.keep_unchecked(run, outcome_text)
            return structs.replace(kept, failure=settled.failure, earlier_failure=settled.earlier_failure)
        return structs.replace(settled, reason=outcome_text)

    def _has_nothing_to_judge(self) -> bool:
        """After a run that changed no file, return whether the only unlanded work is held or is the layout's note."""
        history, head = self.context.history(), self.layout_writer.head_at_start
        held_commits = [each.commit for each in history.candidates.values() if not each.unreviewed]
        if self.layout_writer.run_info.commits or (history.item_offered and history.has_unheld_work):
            return False
        if self.workspace.uncommitted_paths():
            return self.workspace.landable_commit() in held_commits
        if head in held_commits:
            return True
        is_on_base = history.workspace is not None and head == history.workspace.onto
        return is_on_base and not (history.has_unlanded_work or history.candidates or history.item_offered)

    def _settle_with_verify_run(self, *, is_idle: bool) -> RunSettled:
        settlement, run = self.settlement, self.run
        if failed := settlement.handle_uncommitted(run):
            return failed
        review = perform_verify_run(settlement, self.layout_writer)
        self._asked_question = settlement.collect_question()
        files = self.context.layout.read_lane_files(self.workspace.path, self.context.spec.paths, FileCache())
        if is_idle and not files.claim:
            settled = RunSettled(run, "unchanged", "changed nothing")
        else:
            settled = settlement.submit(run, self.workspace.head(), review=review)
        if settled.verdict != "unchanged" or not review.blockers:
            return settled
        failure = "\n".join(["The verify run found the work wanting:", *review.findings])
        reason = f"the verify run found: {review.blockers[0]}"
        return RunSettled(run, "failed_checks", reason, failure=failure, fingerprint=review.fingerprint)


def _count_done_items(task: Task | None) -> int:
    return sum(item.done for item in task.items) if task else 0
