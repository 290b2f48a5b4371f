"""Verifies work against the checks, its done claim against the contract and its diff against the gates."""

import os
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
    RunSettled,
)
from lanes.state.worker import claim_digest
from lanes.util.text import format_names
from runners.context.failure_fingerprint import fingerprint
from runners.context.shell import CheckFailure, CloneShell
from runners.gates import evaluate_gates
from runners.git.rebase import RebaseConflict
from runners.landing.merge_queue import MergeQueue


class FalseClaim(Struct, frozen=True):
    """Why a done claim does not hold: a summary for the operator, and a report for the next prompt."""

    summary: str
    report: str
    fingerprint: str

    @classmethod
    def from_failure(cls, failed: CheckFailure) -> "FalseClaim":
        """Return the false claim that a failed check proves."""
        return cls(f"claimed done, check fails: {failed.summary}", failed.report, failed.fingerprint)


CLAIM_WITHOUT_CHANGE = FalseClaim(
    "claimed done, but the task has landed no change",
    "It is not done: the task has landed no change beyond the loop's own notes.",
    fingerprint("no change"),
)


class Verifier:
    """Runs the checks and gates on one piece of work, and collects the evidence.

    Every method except `evidence` needs the merge queue's lock.
    """

    def __init__(self, queue: MergeQueue, run: str) -> None:
        self.queue, self.run = queue, run
        self.context, self.git, self.base = queue.context, queue.git, queue.base.name
        self.checks: list[CheckResult] = []
        self.done_checks: list[CheckResult] = []  # kept when the work is checked again without its claim
        self.gates: tuple[GateDecision, ...] = ()
        self.review: tuple[str, ...] = ()
        self.renumbered: dict[str, str] = {}

    def evidence(self) -> EvidenceRecorded:
        """Return the evidence so far. Parts that were not repeated are taken from the run's earlier evidence."""
        run = self.context.record.run(self.run)
        earlier = run.evidence if run and run.evidence else EvidenceRecorded(self.run)
        checks = (*self.checks, *self.done_checks) or earlier.checks
        denied = [gate for gate in earlier.gates if gate.decision == "denied"]
        gates = (*self.gates, *denied) if self.gates else earlier.gates
        return EvidenceRecorded(self.run, checks, gates, self.review or earlier.review)

    def check_base(self) -> CheckFailure | None:
        """Check the base before a worker's first run, and return any failure.

        A pass is recorded, and lanes with the same set-up and checks reuse it.
        """
        context, tip = self.context, self.queue.base.tip()
        worker = context.worker
        digest = fingerprint(repr((tip, worker.setup, worker.checks, worker.settings.env, worker.settings.copy)))
        if context.record.repo_history().base_passed_digest == digest:
            return None
        failed = self.run_checks(self.queue.shell_at(tip, self.run), "base check")
        if failed is None:
            context.record.add(REPOSITORY, BasePassed(digest))
        return failed

    def recheck_base(self, tip: str) -> CheckFailure | None:
        """Check the base at `tip` even if it has passed before, record its status, and return any failure."""
        failed = self.run_checks(self.queue.shell_at(tip, self.run))
        self._record_base_status(tip, failed, self.context.worker.checks)
        return failed

    def is_still_valid(self, checked: CheckedCommit) -> bool:
        """Return whether an earlier pass is still valid: the base and the check settings have not changed."""
        return (checked.old, checked.recipe) == (self.queue.starting_commit(), self._settings_digest())

    def _settings_digest(self) -> str:
        """Return a digest of the settings that determine what the checks do."""
        worker, settings = self.context.worker, self.context.worker.settings
        return fingerprint(repr((worker.setup, worker.checks, settings.done_when, settings.env, settings.copy)))

    def run_checks(self, shell: CloneShell, purpose: str = "check") -> CheckFailure | None:
        """Run the set-up and then the lane's checks in `shell`, and return the first failure."""
        self.checks = shell.results
        return shell.set_up() or shell.run_checks(self.context.worker.checks, purpose)

    def verify(self, old: str, source: str) -> CheckedCommit | FalseClaim | RunSettled:
        """Rebase `source` onto `old`, run the checks, and test any done claim.

        Return `Checked` if all pass, `FalseClaim` if only the claim fails, and otherwise the final verdict on the work.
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
        self.renumbered = rebased.renumbered
        if nested := [
            path for each in self.queue.own_ranges(old, rebased.tip) for path in self._nested_repositories(*each)
        ]:
            reason = f"{format_names(nested)} is a nested repository, so its files would not land"
            failure = f"{reason}. Remove its .git folder and `git rm --cached` it, then add the files themselves."
            return RunSettled(
                self.run,
                "failed_checks",
                reason,
                self.queue.own_commits(old, source),
                failure,
                fingerprint=fingerprint(*nested),
            )
        shell, worker = self.queue.shell_at(rebased.tip, self.run), self.context.worker
        checks_after = shell.detect_toolchain().checks if worker.settings.checks is None else worker.checks
        dropped = tuple(line for line in worker.checks if line not in checks_after)
        if failed := self.run_checks(shell):
            return self._failed_verdict(failed, old, source)
        claim = self.queue.claim_in(old, rebased.tip)
        if claim and claim_digest(claim) == self.context.history().verified_claim and not self.run:
            claim = None  # the claim has landed already, and this is only the engine's bookkeeping
        if claim and (uncommitted := self.queue.uncommitted_paths()):
            report = f"It is not done while these are uncommitted: {format_names(uncommitted, 20)}"
            return FalseClaim(
                f"claimed done, with {format_names(uncommitted)} uncommitted", report, fingerprint(*uncommitted)
            )
        if claim and not (self.context.history().has_progress or self.queue.is_progress(old, rebased.tip)):
            return CLAIM_WITHOUT_CHANGE
        if claim and (failed := self.check_contract(old)):
            return FalseClaim.from_failure(failed)
        return CheckedCommit(
            old, rebased.tip, claim_digest(claim) if claim else None, lesson_counts, self._settings_digest(), dropped
        )

    def check_contract(self, base: str) -> CheckFailure | None:
        """Run the done checks on the commit that was checked last, and return the first failure.

        The contract is read as it was before the work, so the run cannot have weakened it.
        """
        context, task = self.context, self.context.worker.files.task
        contract = context.layout.contract_commands(self.queue.read_task_before(base) or b"")
        lines = [
            line
            for line in dict.fromkeys((*context.worker.settings.done_when, *contract))
            if line not in context.worker.checks
        ]
        shell = CloneShell(self.queue.services.processes, self.queue.clone, self.run)
        failed = shell.run_checks(lines, "done check")
        prose = [clause for clause in (task.done_when if task else ()) if not any(line in clause for line in contract)]
        self.done_checks = [*shell.results, *(CheckResult(clause, "done check", "not_checked") for clause in prose)]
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
            operator_commit=self.queue.checkout_before_work(),
        )
        self.gates = tuple(
            structs.replace(each, decision="waived") if waived and each.decision == "held" else each
            for each in decisions
        )
        return [each for each in self.gates if each.decision == "held"]

    def _failed_verdict(self, failed: CheckFailure, old: str, source: str) -> RunSettled:
        """Return the verdict on work that failed a check. It is excused if the base fails in the same way."""
        commits = self.queue.own_commits(old, source)
        failure = self.queue.describe_failure(failed)
        if not self.fails_on_base_too(failed, old):
            return RunSettled(
                self.run,
                "failed_checks",
                f"check fails: {failed.summary}",
                commits,
                failure,
                fingerprint=failed.fingerprint,
            )
        self.checks[-1] = structs.replace(self.checks[-1], state="fails_on_base")
        failure += f"\n\n{self.base} fails in the same way without your work. Mend it if it is yours to mend."
        return RunSettled(
            self.run, "failed_checks", f"{self.base} is red too: {failed.summary}", commits, failure, excused=True
        )

    def fails_on_base_too(self, failed: CheckFailure, old: str) -> bool:
        """Return whether the base at `old` fails in the same way.

        The result is never cached, because the cause may be outside the repository.
        """
        shell = self.queue.shell_at(old, self.run)
        on_base = shell.set_up()
        if on_base is None and failed.line in self.context.worker.checks:
            on_base = shell.run_once(failed.line, f"on {self.base}")
        self._record_base_status(old, on_base, [failed.line])
        return (
            on_base is not None
            and (on_base.line, on_base.exit_reason) == (failed.line, failed.exit_reason)
            and failed.error_lines <= on_base.error_lines
        )

    def _record_base_status(self, tip: str, failed: CheckFailure | None, tried: Sequence[str]) -> None:
        """Record that the base fails, or that it passes again.

        A recorded failure is cleared only when the command that caused it has passed.
        """
        record = self.context.record
        if failed:
            record.add(REPOSITORY, BaseFailed(tip, failed.summary, failed.line))
        elif (recorded := record.repo_history().base_failure) and recorded.line in (
            *self.context.worker.setup,
            *tried,
        ):
            record.add(REPOSITORY, BasePassed(""))

    def _nested_repositories(self, old: str, new: str) -> list[str]:
        """Return the added paths that are git repositories but not submodules.

        git commits such a folder as a bare commit id, without its files.
        """
        rows = self.git.list_paths("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AT", old, new)
        pointers = [path for details, path in zip(rows[::2], rows[1::2], strict=True) if details.split()[1] == "160000"]
        modules = (self.git.read_file(new, ".gitmodules") or b"") if pointers else b""
        return [path for path in pointers if os.fsencode(path) not in modules]
