"""Verifies work against the checks, its done claim against the contract and its diff against the gates."""

from collections.abc import Sequence

from msgspec import Struct, structs

from lanes.record.facts import (
    REPOSITORY,
    BaseFailed,
    BasePassed,
    CheckedCommit,
    CheckResult,
    EvidenceRecorded,
    GateDecision,
    Proof,
    RunSettled,
)
from lanes.state.worker import claim_digest
from lanes.util.text import format_names
from runners.admission.check_retry import next_retry_time
from runners.context.failure_fingerprint import fingerprint
from runners.context.shell import CheckFailure, CloneShell, RetryRule
from runners.gates import evaluate_gates
from runners.git.merging.rebase import RebaseConflict
from runners.landing.commit_checks import CommitChecker
from runners.landing.dropped_steps import steps_dropped_by, steps_dropped_in_task
from runners.landing.items.checklist_items import item_checks
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.tests_gate import judge_tests
from runners.landing.unfinished_work import Unfinished, find_unfinished, find_unpushed_pointer
from runners.landing.unlandable import Flaw, find_flaw
from runners.workspace.base import Workspace


class FalseClaim(Struct, frozen=True):
    """Why a done claim does not hold: a summary for the operator, and a report for the next prompt."""

    summary: str
    report: str
    fingerprint: str

    @classmethod
    def from_failure(cls, failed: CheckFailure) -> "FalseClaim":
        """Return the false claim that a failed check proves."""
        return cls(f"claimed done, check fails: {failed.summary}", failed.report, failed.fingerprint)

    @classmethod
    def from_unfinished(cls, unfinished: Unfinished) -> "FalseClaim":
        """Return the false claim that open items, or work that is left behind, prove."""
        return cls(f"claimed done, with {unfinished.summary}", unfinished.report, fingerprint(unfinished.report))


CLAIM_WITHOUT_CHANGE = FalseClaim(
    "claimed done, but the task has landed no change",
    "It is not done: the task has landed no change beyond the loop's own notes.",
    fingerprint("no change"),
)


class Verifier:
    """Runs the checks and gates on one piece of work, and collects the evidence.

    Every method that runs a command needs the merge queue's lock, or `MergeQueue.in_own_clone`.
    """

    def __init__(self, queue: MergeQueue, run: str, may_retry: RetryRule = lambda _: True) -> None:
        self.queue, self.run, self._may_retry = queue, run, may_retry
        self.context, self.git, self.base = queue.context, queue.git, queue.base.name
        self.proof: Proof | None = None
        self.checks: list[CheckResult] = []
        self.done_checks: list[CheckResult] = []  # kept when the work is checked again without its claim
        self.gates: tuple[GateDecision, ...] = ()
        self.review: tuple[str, ...] = ()
        self.renumbered: dict[str, str] = {}

    @property
    def checker(self) -> CommitChecker:
        return self.queue.checker(self.run)

    def evidence(self) -> EvidenceRecorded:
        """Return the evidence so far. Parts that were not repeated are taken from the run's earlier evidence."""
        run = self.context.record.run(self.run)
        earlier = run.evidence if run and run.evidence else EvidenceRecorded(self.run)
        checks = (*self.checks, *self.done_checks) or earlier.checks
        denied = [gate for gate in earlier.gates if gate.decision == "denied"]
        gates = (*self.gates, *denied) if self.gates else earlier.gates
        return EvidenceRecorded(
            self.run, checks, gates, self.review or earlier.review, proof=self.proof or earlier.proof
        )

    def check_base(self) -> CheckFailure | None:
        """Check the base before a worker's first run, and return any failure.

        A pass is recorded, and lanes with the same set-up and checks reuse it.
        """
        tip = self.queue.base.tip()
        if self._has_passed(tip):
            return None
        # The operator may have moved the base to held work, which has passed too.
        is_known = self.checker.report_of(tip) and not self.context.record.repo_history().base_failure
        if (failed := None if is_known else self.check(tip, "base check")) is None:
            self.record_base_passed(tip)
        return failed

    def recheck_base(self, tip: str) -> CheckFailure | None:
        """Check the base at `tip` even if it has passed before, record its status, and return any failure."""
        failed = self.check(tip)
        self._record_base_status(tip, failed, self.context.worker.checks)
        return failed

    def record_base_passed(self, tip: str) -> None:
        self.context.record.add(REPOSITORY, BasePassed(fingerprint(tip, self.checker.checks_digest), tip))

    def _has_passed(self, tip: str) -> bool:
        """Return whether the base has passed these checks at `tip`, and has not failed since."""
        return fingerprint(tip, self.checker.checks_digest) in self.context.record.repo_history().base_passes

    def _is_expected_to_pass(self, tip: str) -> bool:
        """Return whether a failure of the base at `tip` counts as a clash.

        It does after a pass of these checks, at `tip` or before a lane with other checks moved the base there.
        """
        passes = self.context.record.repo_history().base_passes
        return self._has_passed(tip) or (tip in passes.values() and any(map(self._has_passed, passes.values())))

    def is_still_valid(self, checked: CheckedCommit) -> bool:
        """Return whether an earlier pass is still valid: the base and the check settings have not changed."""
        return (checked.old, checked.recipe) == (self.queue.starting_commit(), self.settings_digest())

    def settings_digest(self) -> str:
        """Return a digest of all that verifies a change: the set-up as detected, the checks and `done_when`."""
        worker, settings = self.context.worker, self.context.worker.settings
        commands = worker.setup, worker.checks, settings.done_when
        return fingerprint(repr((*commands, settings.env, settings.copy, *settings.test_reports)))

    def check(self, commit: str, purpose: str = "check") -> CheckFailure | None:
        """Run the set-up and then the lane's checks on a commit, and return the first failure."""
        shell = self.checker.shell_at(commit)
        self.checks = shell.results
        return self.checker.check(shell, commit, purpose)

    def verify(
        self, workspace: Workspace, old: str, source: str, *, waived: bool = False
    ) -> CheckedCommit | FalseClaim | RunSettled:
        """Rebase `source` onto `old`, run the checks, test any done claim and, unless `waived`, judge the tests.

        Return `CheckedCommit` if the checks pass, `FalseClaim` if only the claim fails, and otherwise the verdict.
        """
        try:
            rebased, lesson_counts = self.queue.rebase(old, source, self.run)
        except RebaseConflict as conflict:
            reason = f"conflicts with {self.base} in {format_names(conflict.paths)}"
            failure, commits = f"Your branch {reason}.", self.queue.own_commits(old, source)
            # A conflict with a newer version of the file is a new failure: another worker has landed in between.
            versions = (f"{path} {self.git.resolve(f'{old}:{path}')}" for path in conflict.paths)
            return RunSettled(self.run, "conflict", reason, commits, failure, fingerprint=fingerprint(*versions))
        if self.queue.is_empty(old, rebased.tip):
            return RunSettled(self.run, "unchanged", "changed nothing")
        self.renumbered, work = rebased.renumbered, CheckedCommit(old, rebased.tip)
        if flaw := self.find_flaw(workspace, work):
            commits, failure = self.queue.own_commits(old, source), f"{flaw.summary}. {flaw.remedy}"
            return RunSettled(
                self.run, "failed_checks", flaw.summary, commits, failure, fingerprint=fingerprint(flaw.summary)
            )
        steps = steps_dropped_by(self.queue, self.run, work)
        if old == rebased.tip and self._can_reuse_base_pass(old):  # the work changes only carried files
            earlier = f"passed before, on this commit of {self.base}"
            self.checks = [CheckResult(line, "check", "passed", earlier) for line in self.context.worker.checks]
            return CheckedCommit(old, old, None, lesson_counts, self.settings_digest(), dropped_steps=steps)
        shell, worker = self.checker.shell_at(rebased.tip), self.context.worker
        self.checks = shell.results
        checks_after = shell.detect_toolchain().checks if worker.settings.checks is None else worker.checks
        dropped = tuple(line for line in worker.checks if line not in checks_after)
        if failed := self.checker.check(shell, rebased.tip, may_retry=self._may_retry):
            return self._failed_verdict(failed, old, source, waived=waived)
        if failed := self._check_item(rebased.tip):
            failure = f"The item is not finished, because its own check fails. {failed.report}"
            commits, reason = self.queue.own_commits(old, source), f"the item's check fails: {failed.summary}"
            return RunSettled(self.run, "failed_checks", reason, commits, failure, fingerprint=failed.fingerprint)
        claim = self.queue.claim_in(old, rebased.tip)
        if claim and claim_digest(claim) == self.context.history().verified_claim and not self.run:
            claim = None  # the claim has landed already, and this is only the engine's bookkeeping
        if claim and (unfinished := find_unfinished(self.queue, workspace, work, source)):
            return FalseClaim.from_unfinished(unfinished)
        has_progress = self.context.history().has_progress or any(each.has_progress for each in worker.worker_histories)
        if claim and not (has_progress or self.queue.is_progress(old, rebased.tip)):
            return CLAIM_WITHOUT_CHANGE
        if claim and (failed := self.check_contract(old, rebased.tip)):
            return FalseClaim.from_failure(failed)
        tests_gate = None
        if worker.checks and old != rebased.tip and not waived:
            tests_gate = judge_tests(self.context, self.checker, old, rebased.tip, shell.report)
        digest = claim_digest(claim) if claim else None
        return CheckedCommit(
            old, rebased.tip, digest, lesson_counts, self.settings_digest(), dropped, tests_gate, steps
        )

    def _can_reuse_base_pass(self, tip: str) -> bool:
        """Return whether the base has passed at `tip`, and no done check needs what the checks build."""
        if not self._has_passed(tip) or item_checks(self.context, self.run):
            return False
        self.checker.shell_at(tip)
        return self.queue.claim_in(tip, tip) is None

    def find_flaw(self, workspace: Workspace, work: CheckedCommit) -> Flaw | None:
        """Return what keeps the work from landing whatever the checks say, or None if nothing does."""
        flaws = (find_flaw(self.git, *each) for each in self.queue.own_ranges(work.old, work.new))
        return next(filter(None, flaws), None) or find_unpushed_pointer(self.queue, workspace, work)

    def done_check_lines(self, base: str) -> list[str]:
        """Return the commands that must pass for the task to be done, other than the checks.

        The contract is read as it was before the work, so the run cannot have weakened it.
        """
        worker = self.context.worker
        lines = dict.fromkeys((*worker.settings.done_when, *self._contract_commands(base)))
        return [line for line in lines if line not in worker.checks]

    def _contract_commands(self, base: str) -> Sequence[str]:
        return self.context.layout.contract_commands(self.queue.read_task_before(base) or b"")

    def check_contract(self, base: str, commit: str) -> CheckFailure | None:
        """Run the done checks on `commit`, which has just passed the checks, and return the first failure."""
        task, contract = self.context.worker.files.task, self._contract_commands(base)
        failed = self._run_done_checks(self.done_check_lines(base), commit)
        prose = [clause for clause in (task.done_when if task else ()) if not any(line in clause for line in contract)]
        self.done_checks += (CheckResult(clause, "done check", "not_checked") for clause in prose)
        return failed

    def _check_item(self, commit: str) -> CheckFailure | None:
        """Run the offered item's own checks on `commit`, which has just passed the lane's."""
        lines = [line for line in item_checks(self.context, self.run) if line not in self.context.worker.checks]
        return self._run_done_checks(lines, commit) if lines else None

    def _run_done_checks(self, lines: list[str], commit: str) -> CheckFailure | None:
        shell = CloneShell(self.queue.services.processes, self.queue.clone, self.run)

        def start_over() -> CheckFailure | None:
            again = self.checker.shell_at(commit)
            failed = again.set_up() or again.run_all(self.context.worker.checks, "check")  # they may build something
            self.queue.add_loop_files_to_clone()
            return failed

        failed = shell.run_checks(lines, "done check", start_over, self._may_retry)
        self.done_checks = list(shell.results)
        return failed

    def run_gates(self, checked: CheckedCommit, source: str, *, waived: bool) -> list[GateDecision]:
        """Run the gates on the work, and return the decisions that hold it. If `waived`, none does."""
        context = self.context
        ranges = self.queue.own_ranges(checked.old, checked.new)
        decisions = evaluate_gates(
            self.git,
            context.repo_state,
            context.worker,
            ranges,
            agent_tip=source,
            dropped_checks=checked.dropped,
            dropped_steps=steps_dropped_in_task(self.queue, checked) if checked.claim else (),
            operator_commit=self.queue.checkout_before_work(),
        )
        decisions += (checked.tests_gate,) if checked.tests_gate else ()
        self.gates = tuple(
            structs.replace(each, decision="waived") if waived and each.decision == "held" else each
            for each in decisions
        )
        return [each for each in self.gates if each.decision == "held"]

    def _failed_verdict(self, failed: CheckFailure, old: str, source: str, *, waived: bool) -> RunSettled:
        """Return the verdict on work that failed a check. It is put off or excused if the base fails too."""
        commits = self.queue.own_commits(old, source)
        failure = self.queue.describe_failure(failed)
        on_base = self._check_line_on_base(failed, old)
        history, now = self.context.history(), self.context.clock.now()
        if on_base and self.run and self._is_expected_to_pass(old) and (retry_at := next_retry_time(history, now)):
            self.checks[-1] = structs.replace(self.checks[-1], state="fails_on_base")
            reason = f"{self.base} passed before and fails now, so the work is checked again later: {on_base.summary}"
            return RunSettled(self.run, None, reason, commits, excused=True, retry_at=retry_at)
        self._record_base_status(old, on_base, [failed.line])
        if not _is_same_failure(failed, on_base):
            return RunSettled(
                self.run,
                "failed_checks",
                f"check fails: {failed.summary}",
                commits,
                failure,
                fingerprint=failed.fingerprint,
            )
        self.checks[-1] = structs.replace(self.checks[-1], state="fails_on_base")
        # A run would add nothing to finished work, and would take the operator's approval from it.
        is_finished = waived or (history.item_offered and not self.context.options.allow_red)
        if self.run and is_finished and (retry_at := next_retry_time(history, now, is_approved=waived)):
            reason = f"waits for {self.base} to be fixed, which fails this check too: {failed.summary}"
            return RunSettled(self.run, None, reason, commits, excused=True, retry_at=retry_at)
        failure += f"\n\n{self.base} fails in the same way without your work. Mend it if it is yours to mend."
        reason = f"{self.base} fails this check too: {failed.summary}"
        return RunSettled(self.run, "failed_checks", reason, commits, failure, excused=True)

    def fails_on_base_too(self, failed: CheckFailure, old: str) -> bool:
        """Return whether the base at `old` fails in the same way.

        The result is never cached, because the cause may be outside the repository.
        """
        on_base = self._check_line_on_base(failed, old)
        self._record_base_status(old, on_base, [failed.line])
        return _is_same_failure(failed, on_base)

    def _check_line_on_base(self, failed: CheckFailure, old: str) -> CheckFailure | None:
        """Run the set-up and the check that failed on the base at `old`, and return any failure."""
        shell = self.checker.shell_at(old)
        on_base = shell.set_up()
        if on_base is None and failed.line in self.context.worker.checks:
            checks = self.context.worker.checks
            for earlier in checks[: checks.index(failed.line)]:  # it may need what they build
                shell.run_once(earlier, f"on {self.base}")
            on_base = shell.run_once(failed.line, f"on {self.base}")
        return on_base

    def _record_base_status(self, tip: str, failed: CheckFailure | None, tried: Sequence[str]) -> None:
        """Record that the base fails, or that it passes again.

        A recorded failure is cleared only when the command that caused it has passed.
        """
        record = self.context.record
        # An item's `tip` may have held work on top of the base. Outside the queue, the base may have moved on.
        if (self.context.spec.is_item or self.queue.is_in_own_clone) and tip != self.queue.base.tip():
            return
        if failed:
            record.add(REPOSITORY, BaseFailed(tip, failed.summary, failed.line))
        elif (recorded := record.repo_history().base_failure) and recorded.line in (
            *self.context.worker.setup,
            *tried,
        ):
            record.add(REPOSITORY, BasePassed(""))


def _is_same_failure(failed: CheckFailure, on_base: CheckFailure | None) -> bool:
    return (
        on_base is not None
        and (on_base.line, on_base.exit_reason) == (failed.line, failed.exit_reason)
        and failed.error_lines <= on_base.error_lines
    )
