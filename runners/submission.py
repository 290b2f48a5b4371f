"""Takes one piece of work through the merge queue: checks, review, gates, and then a landing or a hold."""

from contextlib import suppress

from msgspec import structs

from lanes.checklist import DONE, marks_in
from lanes.facts import Candidate, Checked, Settled
from lanes.text import counted
from runners.base_branch import Obstructed
from runners.claims import take_back_claim
from runners.examination import Examination, FalseClaim
from runners.holds import reasons_to_hold
from runners.merge_queue import MergeQueue
from runners.review import Review, review
from runners.workplace import Workplace


class Submission:
    """One attempt to land the work up to the commit `source`.

    `waived` means that the operator has accepted it. That replaces the review and the gates, but never the checks.
    """

    def __init__(
        self,
        queue: MergeQueue,
        workspace: Workplace,
        run: str,
        source: str,
        *,
        waived: bool,
        review: Review | None = None,
    ) -> None:
        """Prepare the submission. `review` is the result of the verify run, if there was one."""
        self.queue, self.workspace, self.duty = queue, workspace, queue.duty
        self.run, self.source, self.waived = run, source, waived
        self.examination = Examination(queue, run)
        self._false_claim: FalseClaim | None = None
        self._review = review
        self.examination.review = review.findings if review else ()

    def settle(self, checked: Checked | None = None) -> Settled:
        """Verify the work, land or hold it, record the evidence, and return the verdict.

        With `checked`, an earlier pass, the checks are skipped as long as neither they nor the base have changed.
        """
        try:
            settled = self._with_false_claim(self._settle(checked))
        finally:
            evidence = self.examination.evidence()
            if (evidence.checks or evidence.gates) and evidence != self.duty.history().examined:
                self.duty.add(evidence)
        if settled.verdict in ("failed_checks", "conflict"):
            take_back_claim(self.workspace, self.queue.base.tip())
        return settled

    def _settle(self, checked: Checked | None) -> Settled:
        while True:
            with self.queue.turn():
                with suppress(Obstructed):  # the landing will report the same problem
                    self.duty.tenure.follow_base(self.queue)
                verified = checked if checked and self.examination.still_stands(checked) else self._verify()
                if isinstance(verified, Settled):
                    return verified
                checked = verified
                if self._review and self._review.blockers:
                    return self._sent_back(self._review, checked)
                if not self._wants_review(checked):
                    if settled := self._land_or_hold(checked):
                        return settled
                    continue
            # Review without the queue's lock, so that other workers need not wait for the reviewer.
            self._review = review(self.duty, self.run, checked)
            self.examination.review = self._review.findings
            if self._review.blockers:
                return self._sent_back(self._review, checked)
            if self._write_guesses(self._review.notes):
                checked = None

    def _verify(self) -> Checked | Settled:
        """Verify the work. If only its done claim fails, remove the claim and verify the rest."""
        old = self.queue.start()
        verified = self.examination.verify(old, self.source)
        if not isinstance(verified, FalseClaim):
            return verified
        first = self._false_claim is None
        self._false_claim = verified
        if not (first and self.source == self.workspace.head()):
            return Settled(self.run, "unchanged", "")
        # The rest of the work may be fine, and can land without the claim.
        self.duty.note(self.run, "bad", verified.summary)
        self.source = take_back_claim(self.workspace, old)
        return self._verify()

    def _with_false_claim(self, settled: Settled) -> Settled:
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

    def _wants_review(self, checked: Checked) -> bool:
        wanted = self.duty.lane.policy.reviewer is not None and not self.waived and self._review is None
        return wanted and (checked.claim is not None or self.queue.is_progress(checked.old, checked.new))

    def _sent_back(self, found: Review, checked: Checked) -> Settled:
        failure = "\n".join(["Your work passed the checks, but the reviewer sent it back:", *found.findings])
        commits = self.queue.commits(checked.old, self.source)
        reason = f"the reviewer found a blocker: {found.blockers[0]}"
        return Settled(self.run, "failed_checks", reason, commits, failure, fingerprint=found.fingerprint)

    def _write_guesses(self, notes: tuple[str, ...]) -> bool:
        """Commit the reviewer's notes to the task file, and return whether that changed the work.

        A task file with uncommitted changes is left alone.
        """
        workspace = self.workspace
        if not (notes and self.source == workspace.head()) or workspace.git.dirty_paths(workspace.spec.paths.task):
            return False
        with workspace.desk("Record the reviewer's notes") as desk:
            self.duty.layout.note_guesses(desk, [f"(reviewer) {note}" for note in notes])
        before, self.source = self.source, workspace.head()
        return self.source != before

    def _land_or_hold(self, checked: Checked) -> Settled | None:
        """Land the work or make it a candidate, and return the verdict. Return None if the base has moved."""
        held = self.examination.held_by_gates(checked, self.source, waived=self.waived)
        reason = held[0].reason if held else "" if self.waived else self._why_the_operator_decides(checked)
        unreviewed = not reason and self._review is not None and bool(self._review.trouble)
        if unreviewed and self._review:
            reason = self._review.trouble
        cleared = not reason
        if cleared:
            try:
                return self._landed(checked) if self.queue.land(self.run, self.source, checked) else None
            except Obstructed as obstruction:
                reason = f"landing waits for {obstruction}"
        self.workspace.pin(self.source)
        candidate = Candidate(self.source, reason, cleared, checked, unreviewed)
        commits = self.queue.commits(checked.old, self.source)
        return Settled(self.run, "candidate", reason, commits, candidate=candidate)

    def _why_the_operator_decides(self, checked: Checked) -> str:
        """Return why the work needs the operator's approval, or "" if it does not."""
        if reason := next(reasons_to_hold(self.queue, self.run, checked), ""):
            return reason
        if not self.duty.lane.checks:
            return "no checks, so only your word lands it"
        if self.duty.lane.policy.land == "review":
            return "checks pass; held for review"
        reviewed = self._review is not None
        waiting = self.duty.history().candidates.values()
        if any(not (each.cleared or (each.unreviewed and reviewed)) for each in waiting):
            return "checks pass, but it builds on work that awaits you"
        return ""

    def _landed(self, checked: Checked) -> Settled:
        settled = landed(self.queue, self.run, checked)
        remarks = [f"{old} was taken, so it is now {new}" for old, new in self.examination.renumbered.items()]
        if (history := self.duty.history()).item_offered:
            is_ticked = (
                marks_in(self.queue.git.file(checked.new, self.duty.spec.paths.task) or b"").get(history.item) == DONE
            )
            remarks.append(
                f"accepted {history.item}" if is_ticked else f"{history.item} stays open for lack of evidence"
            )
        if any(check.state == "flaky" for check in self.examination.evidence().checks):
            remarks.append("a check was flaky")
        return structs.replace(settled, reason="; ".join([settled.reason, *remarks]))


def landed(queue: MergeQueue, run: str, checked: Checked) -> Settled:
    """Return the `accepted` verdict for checked work that has landed."""
    commits = queue.commits(checked.old, checked.new)
    reason = f"landed {counted(len(commits), 'commit')} on {queue.base.name}" if commits else "its done claim holds"
    return Settled(run, "accepted", reason, commits)
