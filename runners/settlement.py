"""Decides what becomes of a lane's work: it lands, waits for the operator, or stays on its branch to be mended."""

from msgspec import structs

from lanes.events import Kind
from lanes.facts import REPOSITORY, Candidate, Checked, Counted, Pushed, Settled
from lanes.git import Git
from lanes.lane import claim_digest
from lanes.text import counted, listed
from runners.base_branch import Obstructed
from runners.duty import Duty
from runners.merge_queue import FalseClaim, MergeQueue
from runners.replay import Conflict
from runners.shell import Shell
from runners.workspace import Workspace


class Settlement:
    def __init__(self, duty: Duty) -> None:
        self.duty, self.git = duty, duty.repo.git
        self.queue = MergeQueue(duty)
        self.base = self.queue.base
        self.workspace = Workspace(duty.repo, duty.spec)

    def submit(self, run: str, source: str, *, waived: bool = False, checked: Checked | None = None) -> Settled:
        """Verify the work up to `source`, and land it unless it needs the operator's word and is not `waived`."""
        with self.queue.turn():
            settled = self._submit(run, source, waived, checked)
        if settled.verdict in ("failed_checks", "conflict"):
            self._take_back_claim()
        return settled

    def commit_leftovers(self, run: str) -> Settled | None:
        """Commit what the agent left uncommitted. A hook that refuses is a red check."""
        workspace = self.workspace
        if not workspace.uncommitted():
            return None
        workspace.stage()
        if not workspace.git.attempt("diff", "--cached", "--quiet").status:
            return None
        message = f"Commit the work that lane {self.duty.name} left uncommitted"
        argv = Git.command("commit", "--quiet", "-m", message, hooks=True)
        if red := Shell(self.duty, workspace, run).execute(argv, "git commit", "commit"):
            self._take_back_claim()
            return Settled(run, "failed_checks", red.summary, failure=f"Your work is still uncommitted. {red.report}")
        return None

    def _submit(self, run: str, source: str, waived: bool, checked: Checked | None) -> Settled:
        false_claim: FalseClaim | None = None
        while True:
            old = self.base.tip()
            if checked is None or checked.old != old:
                verified = self._verify(run, old, source)
                if isinstance(verified, FalseClaim) and not false_claim and source == self.workspace.head():
                    # The rest of the work may be sound, and lands without the claim.
                    false_claim, source = verified, self._take_back_claim()
                    self.duty.note(run, "bad", f"not done: {verified.summary}")
                    continue
                if isinstance(verified, FalseClaim):
                    return Settled(run, "failed_checks", f"not done: {verified.summary}", failure=verified.report)
                if isinstance(verified, Settled):
                    return _with_false_claim(verified, false_claim)
                checked = verified
            if settled := self._land_or_hold(run, source, checked, waived):
                return _with_false_claim(settled, false_claim)

    def _verify(self, run: str, old: str, source: str) -> Checked | FalseClaim | Settled:
        try:
            rebased = self.queue.rebase(old, source)
        except Conflict as conflict:
            reason = f"conflicts with {self.base.name} in {listed(conflict.paths)}"
            return Settled(run, "conflict", reason, self.commits(old, source), f"Your branch {reason}.")
        if rebased.tip == old:
            return Settled(run, "unchanged", "changed nothing")
        if red := self.queue.check(rebased.tip, run):
            failure = f"Your work is on your branch, but did not land. On top of {self.base.name}, {red.report}"
            return Settled(run, "failed_checks", red.summary, self.commits(old, source), failure)
        claim = self.queue.claim_in(old, rebased.tip)
        if claim and (false_claim := self.queue.disprove(old, rebased.tip, run)):
            return false_claim
        return Checked(old, rebased.tip, claim_digest(claim) if claim else None)

    def _land_or_hold(self, run: str, source: str, checked: Checked, waived: bool) -> Settled | None:
        """None when the base has moved."""
        reason = "" if waived else self._why_the_operator_decides(checked)
        cleared = not reason
        if cleared:
            try:
                return self.landed(run, checked) if self.queue.land(run, source, checked) else None
            except Obstructed as obstruction:
                reason = f"landing waits for {obstruction}"
        self.workspace.pin(source)
        candidate = Candidate(source, reason, cleared, checked)
        return Settled(run, "candidate", reason, self.commits(checked.old, source), candidate=candidate)

    def _why_the_operator_decides(self, checked: Checked) -> str:
        if not self.duty.lane.checks:
            return "there are no checks, so only your word lands this work"
        if self.duty.lane.policy.land == "review":
            return "the checks pass; `land: review` holds the work for you"
        # Otherwise one run could lower the bar, and the next clear it.
        dropped = set(self.queue.contract_in(checked.old)) - set(self.queue.contract_in(checked.new))
        if dropped and not checked.claim:
            return f"the checks pass, but the work takes `{min(dropped)}` out of the contract"
        if any(not candidate.cleared for candidate in self.duty.history().candidates.values()):
            return "the checks pass, but it builds on work that awaits you"
        return ""

    def landed(self, run: str, checked: Checked) -> Settled:
        commits = self.commits(checked.old, checked.new)
        return Settled(run, "accepted", f"landed {counted(len(commits), 'commit')} on {self.base.name}", commits)

    def commits(self, old: str, new: str) -> tuple[str, ...]:
        return tuple(self.git("rev-list", "--reverse", new, "--not", old).split())

    def book(self, settled: Settled) -> None:
        """Record a verdict. It also settles the earlier candidates that the same work includes."""
        duty = self.duty
        with duty.record.transaction():
            if settled.verdict == "accepted":
                self._recognise_landed_count()
            earlier = list(duty.history().candidates)
            if settled.run in earlier:
                del earlier[earlier.index(settled.run) :]
            duty.add(settled)
            if settled.verdict == "accepted":
                for run in earlier:
                    duty.add(Settled(run, "accepted", "landed with later work", settled.commits, settled.failure))
        kind: Kind = "good" if settled.verdict == "accepted" else "bad" if settled.failure else "note"
        duty.note(settled.run, kind, settled.reason)
        if settled.verdict == "accepted" and duty.site.settings.push:
            duty.record.add(REPOSITORY, Pushed(self.base.push()))

    def _recognise_landed_count(self) -> None:
        """The run count that we landed may be behind by now, and must not pass for the operator's edit."""
        duty, history = self.duty, self.duty.history()
        if history.landing and history.counted:
            commits = (history.landing.checked.old, history.landing.checked.new)
            before, after = (duty.layout.count_in(self.git.file(each, duty.spec.paths.task) or b"") for each in commits)
            if after and after != before:
                duty.add(Counted(history.counted.count, seen=after))

    def sync(self) -> list[str]:
        """Bring the workspace up to date with the base. Returns the paths that conflict."""
        base, history = self.base.tip(), self.duty.history()
        self.workspace.gather(base)
        synced, conflicts = self.workspace.sync(base, history)
        if synced != history.workspace:
            self.duty.add(synced)
        return conflicts

    def _take_back_claim(self) -> str:
        """Put the done files and the task file back as the base has them. Returns the branch's new tip."""
        workspace, paths, base = self.workspace, self.duty.spec.paths, self.base.tip()
        message = "Take back a done claim that did not hold"
        for path in paths.done:
            if (workspace.path / path).is_file() and self.git.file(base, path) is None:
                workspace.save()
                (workspace.path / path).unlink()
                workspace.commit_path(path, message)
        if not (workspace.path / paths.task).exists():
            deletion = workspace.git("rev-list", "-1", "HEAD", "--", paths.task)
            tasks = (self.git.file(revision, paths.task) for revision in (workspace.head(), f"{deletion}^", base))
            if task := next(filter(None, tasks), None):
                (workspace.path / paths.task).parent.mkdir(parents=True, exist_ok=True)
                (workspace.path / paths.task).write_bytes(task)
                workspace.commit_path(paths.task, message)
        return workspace.head()


def _with_false_claim(settled: Settled, claim: FalseClaim | None) -> Settled:
    if claim is None:
        return settled
    return structs.replace(
        settled,
        verdict="failed_checks" if settled.verdict == "unchanged" else settled.verdict,
        reason=f"not done: {claim.summary}" if settled.verdict == "unchanged" else f"{settled.reason}; not done yet",
        failure=f"Your claim that the task is done was taken back. {claim.report}\n\n{settled.failure}",
    )
