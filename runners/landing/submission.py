"""Takes one piece of work through the merge queue: checks, review, gates, and then a landing or a hold."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import structs

from lanes.formats.plans.checklist import DONE
from lanes.model.review import READY_FOR_REVIEW
from lanes.model.side_effects import WEAKENED_TESTS
from lanes.record.facts import Candidate, CheckedCommit, EvidenceRecorded, RunSettled
from lanes.state.worker import claim_digest
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, read_bytes
from lanes.util.text import format_count
from runners.context.failure_fingerprint import fingerprint
from runners.context.shell import CheckFailure, mark_flaky
from runners.context.signal_watcher import Interrupted
from runners.execution.review import ReviewResult, run_review
from runners.git.base_branch import LandingBlocked
from runners.landing.batch.member import BatchMember
from runners.landing.batch.turn import QueueTurn
from runners.landing.change_summary import summarise_change
from runners.landing.dropped_steps import steps_dropped_by
from runners.landing.hold_reasons import reasons_to_hold
from runners.landing.items.checklist_items import item_checks
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.removed_work import record_removed_work
from runners.landing.second_look import commit_since_review
from runners.landing.tests_gate import gather_proof, judge_tests_without_run
from runners.landing.verification import FalseClaim, Verifier
from runners.workspace.base import Workspace
from runners.workspace.done_claims import withdraw_claim
from runners.workspace.lane_clone import CloneWorkspace

MAX_RESTARTS = 3  # how often the base may move during the checks before the work is held


class _CheckHung(Exception):
    """A check has run past its time limit, and its second try must not hold the merge queue."""

    def __init__(self, failed: CheckFailure | None = None) -> None:
        """`failed` is None if the check was of a whole batch."""
        self.failed = failed


class Submission:
    """One attempt to land the work up to the commit `source`.

    `waived` means that the operator has accepted it. That replaces the review and the gates, but never the checks.
    """

    def __init__(
        self,
        queue: MergeQueue,
        workspace: Workspace,
        run: str,
        source: str,
        *,
        waived: bool,
        review: ReviewResult | None = None,
    ) -> None:
        """Prepare the submission. `review` is the result of the verify run, if there was one."""
        self.queue, self.workspace, self.context = queue, workspace, queue.context
        self.run, self.source, self.waived = run, source, waived
        self.verifier = Verifier(queue, run, self._may_retry)
        self._has_hung = False
        self._is_second_try = False  # of this work's own checks, which hung
        self._false_claim: FalseClaim | None = None
        self._review = review
        self._checked: CheckedCommit | None = None
        self._done_checks: list[str] = []
        self._batch_tip: str | None = None  # the commit that was checked, if the work was in a batch
        self._restarts = 0
        self.verifier.review = review.findings if review else ()

    def settle(self, checked: CheckedCommit | None = None) -> RunSettled:
        """Verify the work, land or hold it, record the evidence, and return the verdict.

        With `checked`, an earlier pass, the checks are skipped as long as neither they nor the base have changed.
        """
        try:
            settled = self._with_false_claim(self._settle_or_retry_hung(checked))
            if settled.verdict in ("accepted", "candidate") and self._checked and self.run:
                self._prove(self._checked)
        finally:
            evidence = self.verifier.evidence()
            if (evidence.checks or evidence.gates) and evidence != self.context.history().evidence:
                self.queue.recorder.add(evidence)
        if settled.verdict in ("failed_checks", "conflict"):
            withdraw_claim(self.workspace, self.queue.base.tip())
        if settled.retry_at and self.waived:  # as a candidate, the commit keeps its approval and follows a rebase
            self.workspace.save_commit(self.source)
            candidate = Candidate(self.source, settled.reason, cleared=True)
            return structs.replace(settled, verdict="candidate", candidate=candidate)
        return settled

    def hold_unchecked(self, reason: str, earlier: EvidenceRecorded | None) -> RunSettled:
        """Make the work a candidate without running the checks, which an `accept` then does.

        The gates do run, because an `accept` waives them, so the operator must first see what they find.
        `earlier` is the evidence on the work before it was edited.
        """
        context, work = self.context, CheckedCommit(self.queue.starting_commit(), self.source)
        fork = self.queue.git.try_run("merge-base", work.old, work.new).text or work.old  # the work is not rebased
        tests_gate = next((each for each in earlier.gates if each.gate == WEAKENED_TESTS), None) if earlier else None
        claim = context.layout.read_lane_files(self.workspace.path, context.spec.paths, FileCache()).claim
        task = read_bytes(self.workspace.path, context.spec.paths.task) or b""
        held = self.verifier.run_gates(
            structs.replace(
                work,
                claim=claim_digest(claim) if claim else None,
                tests_gate=judge_tests_without_run(context, fork, work.new, tests_gate),
                dropped_steps=steps_dropped_by(self.queue, self.run, CheckedCommit(fork, work.new), task),
            ),
            self.source,
            waived=False,
        )
        self.queue.recorder.add(self.verifier.evidence())
        self.workspace.save_commit(self.source)
        reason = f"{held[0].reason}; {reason}" if held else reason
        candidate = Candidate(self.source, reason, since_review=commit_since_review(self.context, work))
        commits = self.queue.own_commits(work.old, self.source)
        return RunSettled(self.run, "candidate", reason, commits, candidate=candidate)

    def _may_retry(self, failed: CheckFailure) -> bool:
        """Return whether to try a failed check again at once. Raise _CheckHung for the first that times out."""
        if failed.timed_out and not self._has_hung:
            self._has_hung = True
            if self.queue.is_in_own_clone:  # it has left the queue already, with a batch that hung
                return True
            raise _CheckHung(failed)
        return not (failed.timed_out or self._is_second_try)

    def _settle_or_retry_hung(self, checked: CheckedCommit | None) -> RunSettled:
        """Return the verdict. After a check has hung, verify the work outside the queue before it waits there again."""
        while True:
            try:
                return self._settle(checked)
            except _CheckHung as hung:
                failed = hung.failed
            if isinstance(verified := self._verify_outside_queue(failed), RunSettled):
                return verified
            checked = verified

    def _verify_outside_queue(self, hung: CheckFailure | None) -> CheckedCommit | RunSettled:
        """Verify the work in the worker's own clone. `hung` is its own check that timed out, or None for a batch's."""
        cause = "" if hung else "a check of its batch timed out; "
        note = f"{cause}trying again outside the merge queue, so that others can land"
        self.queue.recorder.note(self.run, "retry", note)
        self.queue.recorder.set_phase("verifying", "outside the merge queue")
        self._is_second_try = hung is not None
        with self.queue.in_own_clone():
            verified = self._verify()
        self._is_second_try = False
        if hung and isinstance(verified, CheckedCommit):
            for results in (self.verifier.checks, self.verifier.done_checks):
                mark_flaky(self.queue.recorder, self.run, results, hung)
        return verified

    def _settle(self, checked: CheckedCommit | None) -> RunSettled:
        while True:
            with self._turn_in_queue(checked) as landed:
                if landed:
                    return landed
                with suppress(LandingBlocked):  # the landing will report the same problem
                    self.queue.services.coordinator.pull_base(self.queue)
                if problem := self.queue.foundation().problem:
                    return self._kept_for_later(problem)
                verified: CheckedCommit | RunSettled
                if checked and self.verifier.is_still_valid(checked):
                    self.queue.reuse_checks(verified := checked, self.run)
                else:
                    verified = self._verify()
                if isinstance(verified, RunSettled):
                    return verified
                checked = self._checked = verified
                self._done_checks = self.verifier.done_check_lines(checked.old) if checked.claim else []
                self._done_checks += item_checks(self.context, self.run)
                if sent_back := self._send_back_weakened_tests(checked):
                    return sent_back
                if self._review and self._review.blockers:
                    return self._blocker_verdict(self._review, checked)
                if not self._wants_review(checked):
                    if settled := self._land_or_hold(checked):
                        return settled
                    continue
            # Review without the queue's lock, so that other workers need not wait for the reviewer.
            self._review = run_review(self.queue.services, self.run, checked)
            self.verifier.review = self._review.findings
            if self._review.blockers:
                return self._blocker_verdict(self._review, checked)
            if self._commit_review_notes(self._review.notes):
                checked = None

    @contextmanager
    def _turn_in_queue(self, checked: CheckedCommit | None) -> Iterator[RunSettled | None]:
        """Yield the verdict if the work has landed in a batch. Otherwise yield None, holding the queue's lock."""
        needs_checks = self.context.worker.checks and not (checked and self.verifier.is_still_valid(checked))
        if not (needs_checks and self.run and self.queue.lands_batches):
            with self.queue.locked():
                yield None
            return
        member = BatchMember(self.verifier, self.workspace, self.source, self._would_land)
        with QueueTurn(member).taken() as has_landed:
            if not (has_landed and member.joined):
                self.verifier.gates = ()  # drop the decisions made for a batch, since its own checks may yet fail
                if member.was_in_hung_batch:
                    raise _CheckHung
                yield None
                return
            self._checked, self._done_checks = member.joined, item_checks(self.context, self.run)
            if passed := member.passed:
                self._batch_tip, self.verifier.checks = passed.tip, list(passed.checks)
                others = format_count(passed.size - 1, "other change")
                self.queue.recorder.note(self.run, "note", f"the checks pass, together with {others}")
            yield self._landed_verdict(member.joined)

    def _would_land(self, work: CheckedCommit) -> bool:
        """Return whether the work would land without a review or a decision, if it passed the checks."""
        review = self._review
        if self._wants_review(work) or (review and (review.blockers or review.error)):
            return False
        return self._why_held(work) is None

    def _why_held(self, checked: CheckedCommit) -> str | None:
        """Run the gates, and return why the work must wait for the operator, or None if it need not."""
        held = self.verifier.run_gates(checked, self.source, waived=self.waived)
        return held[0].reason if held else None if self.waived else self._why_approval_needed(checked)

    def _kept_for_later(self, problem: str) -> RunSettled:
        """Return the verdict on work whose dependencies were rejected, undone or changed while it was being made."""
        self.workspace.save_commit(self.source)
        failure = "Work that yours builds on has changed since. Yours is kept: check that it still fits, and finish it."
        return RunSettled(self.run, None, f"its work is kept, and it {problem}", failure=failure, excused=True)

    def _verify(self) -> CheckedCommit | RunSettled:
        """Verify the work. If only its done claim fails, remove the claim and verify the rest."""
        if self.context.spec.shares_checklist and not self.context.spec.is_item:  # its claim needs every item landed
            record_removed_work(self.context)
        old = self.queue.starting_commit()
        verified = self.verifier.verify(self.workspace, old, self.source, waived=self.waived)
        if not isinstance(verified, FalseClaim):
            return verified
        first = self._false_claim is None
        self._false_claim = verified
        if not (first and self.source == self.workspace.head()):
            return RunSettled(self.run, "unchanged", "")
        # The rest of the work may be fine, and can land without the claim.
        self.queue.recorder.note(self.run, "bad", verified.summary)
        self.source = withdraw_claim(self.workspace, old)
        return self._verify()

    def _send_back_weakened_tests(self, checked: CheckedCommit) -> RunSettled | None:
        """Return the verdict on work that weakens the tests for the first time. After that, the gate holds it."""
        gate, history = checked.tests_gate, self.context.history()
        if gate is None or gate.decision != "held" or self.waived or history.was_warned_of_weakening or not self.run:
            return None
        if history.forge.pull_request and history.forge.pull_request.has_other_commits:
            return None  # a person may have changed the tests, and the agent must not be told to undo that
        self.verifier.run_gates(checked, self.source, waived=False)
        failure = (
            f"Your work passes the checks, but {gate.reason}.\n\n{gate.detail}\n\n"
            "Restore the tests and make the code pass them. If the task really needs these tests to change, keep the "
            "change and say why in your last message: the operator then decides. If a test contradicts the task, ask."
        )
        commits = self.queue.own_commits(checked.old, self.source)
        digest = fingerprint(gate.reason)
        return RunSettled(
            self.run, "failed_checks", gate.reason, commits, failure, fingerprint=digest, weakened_tests=True
        )

    def _prove(self, checked: CheckedCommit) -> None:
        """Add the proof to the evidence, unless it has one. The verdict stands even if that fails or is cancelled."""
        if self.verifier.evidence().proof is None and self.context.worker.checks:
            with suppress(Interrupted, LoopError, OSError):
                self.verifier.proof = gather_proof(
                    self.queue.services, self.run, checked, self._done_checks, self._batch_tip
                )

    def _with_false_claim(self, settled: RunSettled) -> RunSettled:
        """Return the verdict, amended to report a false done claim if there was one."""
        claim = self._false_claim
        if claim is None:
            return settled
        only_a_claim = settled.verdict == "unchanged"
        return structs.replace(
            settled,
            verdict="failed_checks" if only_a_claim else settled.verdict,
            reason=claim.summary if only_a_claim else f"{settled.reason}; {claim.summary}",
            failure=f"Your claim that the task is done was taken back. {claim.report}\n\n{settled.failure}",
            fingerprint=settled.fingerprint or claim.fingerprint,
            false_claim=True,
        )

    def _wants_review(self, checked: CheckedCommit) -> bool:
        wanted = self.context.worker.settings.reviewer is not None and not self.waived and self._review is None
        return wanted and (checked.claim is not None or self.queue.is_progress(checked.old, checked.new))

    def _blocker_verdict(self, review: ReviewResult, checked: CheckedCommit) -> RunSettled:
        failure = "\n".join(["Your work passed the checks, but the reviewer sent it back:", *review.findings])
        commits = self.queue.own_commits(checked.old, self.source)
        reason = f"the reviewer found a blocker: {review.blockers[0]}"
        return RunSettled(self.run, "failed_checks", reason, commits, failure, fingerprint=review.fingerprint)

    def _commit_review_notes(self, notes: tuple[str, ...]) -> bool:
        """Commit the reviewer's notes to the task file, and return whether that changed the work.

        A task file with uncommitted changes is left alone.
        """
        workspace = self.workspace
        if (
            not (notes and self.source == workspace.head())
            or workspace.spec.paths.task in workspace.uncommitted_paths()
        ):
            return False
        with workspace.edit_files("Record the reviewer's notes") as editor:
            self.context.layout.write_reviewer_notes(editor, [f"(reviewer) {note}" for note in notes])
        before, self.source = self.source, workspace.head()
        return self.source != before or bool(editor.changed_paths and isinstance(workspace, CloneWorkspace))

    def _land_or_hold(self, checked: CheckedCommit) -> RunSettled | None:
        """Land the work or make it a candidate, and return the verdict. Return None if the base has moved."""
        reason, unreviewed = self._why_held(checked), False
        if reason is None and self._review and self._review.error:
            reason, unreviewed = self._review.error, True
        cleared = reason is None
        if reason is None:
            try:
                return self._land(checked)
            except LandingBlocked as blocked:
                reason = f"landing waits for {blocked}"
        self.workspace.save_commit(self.source)
        since_review = commit_since_review(self.context, checked)
        candidate = Candidate(self.source, reason, cleared, checked, unreviewed, since_review)
        commits = self.queue.own_commits(checked.old, self.source)
        return RunSettled(self.run, "candidate", reason, commits, candidate=candidate)

    def _why_approval_needed(self, checked: CheckedCommit) -> str | None:
        """Return why the work needs the operator's approval, or None if it does not."""
        if reason := next(reasons_to_hold(self.queue, self.run, checked), None):
            return reason
        if not self.context.worker.checks:
            return "no checks, so only your word lands it"
        history = self.context.history()
        revision = history.review.revision
        if revision and not history.forge.pull_request:  # there, the second look is on the forge
            return f"revised after your {'comments' if revision.text or revision.comments else 'conversation'}"
        if self.context.worker.settings.land == "review":
            return READY_FOR_REVIEW
        reviewed = self._review is not None
        waiting = history.candidates.values()
        if any(not (each.cleared or each.is_delivered or (each.unreviewed and reviewed)) for each in waiting):
            return "checks pass, but it builds on work that awaits you"
        return None

    def _land(self, checked: CheckedCommit) -> RunSettled | None:
        """Land the work, and return the verdict. Return None if the base has moved, and raise if it keeps moving."""
        if self.queue.land(self.run, self.source, checked):
            if self.context.worker.checks:
                self.verifier.record_base_passed(checked.new)
            return self._landed_verdict(checked)
        base = self.queue.base.name
        self._restarts += 1
        if self._restarts >= MAX_RESTARTS:
            raise LandingBlocked(f"{base} to stay as it is while the checks run; it moved during {MAX_RESTARTS} tries")
        self.queue.recorder.note(self.run, "retry", f"{base} moved during the checks, so they run again")
        return None

    def _landed_verdict(self, checked: CheckedCommit) -> RunSettled:
        settled = accepted_verdict(self.queue, self.run, checked)
        remarks = [f"{old} was taken, so it is now {new}" for old, new in self.verifier.renumbered.items()]
        if (history := self.context.history()).is_offered_with(self.run):
            marks = self.context.layout.item_marks(self.queue.read_task(checked) or b"")
            if marks.get(history.item) != DONE:
                remarks.append(f"{history.item} stays open for lack of evidence")
        if self.verifier.evidence().flaky_checks:
            remarks.append("a check was flaky")
        return structs.replace(settled, reason="; ".join([settled.reason, *remarks]))


def accepted_verdict(queue: MergeQueue, run: str, checked: CheckedCommit) -> RunSettled:
    """Return the `accepted` verdict for checked work that has landed."""
    commits = queue.own_commits(checked.old, checked.new)
    if commits:
        reason = f"landed on {queue.base.name}"
    else:
        reason = (
            "its done claim holds" if checked.claim else "changed only the loop's files, which are in your checkout"
        )
    change = summarise_change(queue.git, commits, queue.context.spec.paths)
    return RunSettled(run, "accepted", reason, commits, change=change)
