"""Verifies work against the checks, its done claim against the contract and its diff against the gates."""

import os
from collections.abc import Sequence

from msgspec import Struct, structs

from lanes.facts import REPOSITORY, BasePassed, BaseRed, Checked, CheckResult, Examined, GateDecision, Settled
from lanes.lane import claim_digest
from lanes.text import listed
from runners.failures import fingerprint
from runners.gates import judge_ranges
from runners.merge_queue import MergeQueue
from runners.replay import Conflict
from runners.shell import Red, Shell


class FalseClaim(Struct, frozen=True):
    """Why a done claim does not hold: a summary for the operator, and a report for the next prompt."""

    summary: str
    report: str
    fingerprint: str

    @classmethod
    def of(cls, red: Red) -> "FalseClaim":
        """Return the false claim that a failed check proves."""
        return cls(f"claimed done, check fails: {red.summary}", red.report, red.fingerprint)


NO_CHANGE = FalseClaim(
    "claimed done, but the task has landed no change",
    "It is not done: the task has landed no change beyond the loop's own notes.",
    fingerprint("no change"),
)


class Examination:
    """Runs the checks and gates on one piece of work, and collects the evidence.

    Every method except `evidence` needs the merge queue's lock.
    """

    def __init__(self, queue: MergeQueue, run: str) -> None:
        self.queue, self.run = queue, run
        self.duty, self.git, self.base = queue.duty, queue.git, queue.base.name
        self.checks: list[CheckResult] = []
        self.done_checks: list[CheckResult] = []  # kept when the work is checked again without its claim
        self.gates: tuple[GateDecision, ...] = ()
        self.review: tuple[str, ...] = ()
        self.renumbered: dict[str, str] = {}

    def evidence(self) -> Examined:
        """Return the evidence so far. Parts that were not repeated are taken from the run's earlier evidence."""
        run = self.duty.record.run(self.run)
        earlier = run.examined if run and run.examined else Examined(self.run)
        checks = (*self.checks, *self.done_checks) or earlier.checks
        denied = [gate for gate in earlier.gates if gate.decision == "denied"]
        gates = (*self.gates, *denied) if self.gates else earlier.gates
        return Examined(self.run, checks, gates, self.review or earlier.review)

    def check_base(self) -> Red | None:
        """Check the base before a worker's first run, and return any failure.

        A pass is recorded, and lanes with the same set-up and checks reuse it.
        """
        duty, tip = self.duty, self.queue.base.tip()
        lane = duty.lane
        digest = fingerprint(repr((tip, lane.setup, lane.checks, lane.policy.env, lane.policy.copy)))
        if duty.record.history(REPOSITORY).base_passed == digest:
            return None
        red = self.check(self.queue.shell_at(tip, self.run), "base check")
        if red is None:
            duty.record.add(REPOSITORY, BasePassed(digest))
        return red

    def recheck_base(self, tip: str) -> Red | None:
        """Check the base at `tip` even if it has passed before, record its status, and return any failure."""
        red = self.check(self.queue.shell_at(tip, self.run))
        self._tell_of_base(tip, red, self.duty.lane.checks)
        return red

    def still_stands(self, checked: Checked) -> bool:
        """Return whether an earlier pass is still valid: the base and the check settings have not changed."""
        return (checked.old, checked.recipe) == (self.queue.start(), self._recipe())

    def _recipe(self) -> str:
        """Return a digest of the settings that determine what the checks do."""
        lane, policy = self.duty.lane, self.duty.lane.policy
        return fingerprint(repr((lane.setup, lane.checks, policy.done_when, policy.env, policy.copy)))

    def check(self, shell: Shell, purpose: str = "check") -> Red | None:
        """Run the set-up and then the lane's checks in `shell`, and return the first failure."""
        self.checks = shell.results
        return shell.set_up() or shell.check(self.duty.lane.checks, purpose)

    def verify(self, old: str, source: str) -> Checked | FalseClaim | Settled:
        """Rebase `source` onto `old`, run the checks, and test any done claim.

        Return `Checked` if all pass, `FalseClaim` if only the claim fails, and otherwise the final verdict on the work.
        """
        try:
            rebased, tallies = self.queue.rebase(old, source, self.run)
        except Conflict as conflict:
            reason = f"conflicts with {self.base} in {listed(conflict.paths)}"
            failure, commits = f"Your branch {reason}.", self.queue.commits(old, source)
            # A conflict with a newer version of the file is a new failure: another worker has landed in between.
            versions = (f"{path} {self.git.resolve(f'{old}:{path}')}" for path in conflict.paths)
            return Settled(self.run, "conflict", reason, commits, failure, fingerprint=fingerprint(*versions))
        if self.queue.is_empty(old, rebased.tip):
            return Settled(self.run, "unchanged", "changed nothing")
        self.renumbered = rebased.renumbered
        if nested := [
            path for each in self.queue.stretches(old, rebased.tip) for path in self._nested_repositories(*each)
        ]:
            reason = f"{listed(nested)} is a nested repository, so its files would not land"
            failure = f"{reason}. Remove its .git folder and `git rm --cached` it, then add the files themselves."
            return Settled(
                self.run,
                "failed_checks",
                reason,
                self.queue.commits(old, source),
                failure,
                fingerprint=fingerprint(*nested),
            )
        shell, lane = self.queue.shell_at(rebased.tip, self.run), self.duty.lane
        afterwards = shell.detected().checks if lane.policy.checks is None else lane.checks
        dropped = tuple(line for line in lane.checks if line not in afterwards)
        if red := self.check(shell):
            return self._red(red, old, source)
        claim = self.queue.claim_in(old, rebased.tip)
        if claim and claim_digest(claim) == self.duty.history().verified_claim and not self.run:
            claim = None  # the claim has landed already, and this is only the engine's bookkeeping
        if claim and (loose := self.queue.loose()):
            report = f"It is not done while these are uncommitted: {listed(loose, 20)}"
            return FalseClaim(f"claimed done, with {listed(loose)} uncommitted", report, fingerprint(*loose))
        if claim and not (self.duty.history().progressed or self.queue.is_progress(old, rebased.tip)):
            return NO_CHANGE
        if claim and (red := self.check_contract(old)):
            return FalseClaim.of(red)
        return Checked(old, rebased.tip, claim_digest(claim) if claim else None, tallies, self._recipe(), dropped)

    def check_contract(self, base: str) -> Red | None:
        """Run the done checks on the commit that was checked last, and return the first failure.

        The contract is read as it was before the work, so the run cannot have weakened it.
        """
        duty, task = self.duty, self.duty.lane.files.task
        contract = duty.layout.commands_in(self.git.file(self.queue.found() or base, duty.spec.paths.task) or b"")
        lines = [
            line for line in dict.fromkeys((*duty.lane.policy.done_when, *contract)) if line not in duty.lane.checks
        ]
        shell = Shell(duty, self.queue.worktree, self.run)
        red = shell.check(lines, "done check")
        prose = [clause for clause in (task.done_when if task else ()) if not any(line in clause for line in contract)]
        self.done_checks = [*shell.results, *(CheckResult(clause, "done check", "not_checked") for clause in prose)]
        return red

    def held_by_gates(self, checked: Checked, source: str, *, waived: bool) -> list[GateDecision]:
        """Run the gates on the work, and return the decisions that hold it. If `waived`, none does."""
        duty = self.duty
        stretches = self.queue.stretches(checked.old, checked.new)
        decisions = judge_ranges(
            self.git, duty.site, duty.lane, stretches, source=source, dropped=checked.dropped, found=self.queue.found()
        )
        self.gates = tuple(
            structs.replace(each, decision="waived") if waived and each.decision == "held" else each
            for each in decisions
        )
        return [each for each in self.gates if each.decision == "held"]

    def _red(self, red: Red, old: str, source: str) -> Settled:
        """Return the verdict on work that failed a check. It is excused if the base fails in the same way."""
        commits = self.queue.commits(old, source)
        failure = f"Your work is on your branch, but did not land. On top of {self.base}, {red.report}"
        if self.duty.lane.policy.in_place:
            failure = f"Your commits are not accepted. In a clean copy of them, {red.report}"
        if not self.base_shares(red, old):
            return Settled(
                self.run, "failed_checks", f"check fails: {red.summary}", commits, failure, fingerprint=red.fingerprint
            )
        self.checks[-1] = structs.replace(self.checks[-1], state="fails_on_base")
        failure += f"\n\n{self.base} fails in the same way without your work. Mend it if it is yours to mend."
        return Settled(
            self.run, "failed_checks", f"{self.base} is red too: {red.summary}", commits, failure, excused=True
        )

    def base_shares(self, red: Red, old: str) -> bool:
        """Return whether the base at `old` fails in the same way.

        The result is never cached, because the cause may be outside the repository.
        """
        shell = self.queue.shell_at(old, self.run)
        on_base = shell.set_up()
        if on_base is None and red.line in self.duty.lane.checks:
            on_base = shell.once(red.line, f"on {self.base}")
        self._tell_of_base(old, on_base, [red.line])
        return (
            on_base is not None
            and (on_base.line, on_base.how) == (red.line, red.how)
            and red.symptoms <= on_base.symptoms
        )

    def _tell_of_base(self, tip: str, red: Red | None, tried: Sequence[str]) -> None:
        """Record that the base fails, or that it passes again.

        A recorded failure is cleared only when the command that caused it has passed.
        """
        record = self.duty.record
        if red:
            record.add(REPOSITORY, BaseRed(tip, red.summary, red.line))
        elif (known := record.history(REPOSITORY).base_red) and known.line in (*self.duty.lane.setup, *tried):
            record.add(REPOSITORY, BasePassed(""))

    def _nested_repositories(self, old: str, new: str) -> list[str]:
        """Return the added paths that are git repositories but not submodules.

        git commits such a folder as a bare commit id, without its files.
        """
        rows = self.git.names("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AT", old, new)
        pointers = [path for details, path in zip(rows[::2], rows[1::2], strict=True) if details.split()[1] == "160000"]
        modules = (self.git.file(new, ".gitmodules") or b"") if pointers else b""
        return [path for path in pointers if os.fsencode(path) not in modules]
