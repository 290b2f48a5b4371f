"""Settles the work that a worker has done in its own worktree."""

from collections.abc import Collection

from lanes.errors import LoopError
from lanes.facts import Examined, Settled
from lanes.git import Git
from lanes.model import Halt
from lanes.text import listed
from runners.blocks import mirror_block
from runners.claims import confine_claim, take_back_claim
from runners.duty import Duty
from runners.merge_queue import MergeQueue
from runners.settlement import Settlement
from runners.shell import Shell
from runners.trespass import trespass
from runners.workspace import Workspace


class WorktreeSettlement(Settlement):
    """Settlement in the worker's own worktree, whose branch is kept rebased on the base."""

    workspace: Workspace

    def __init__(self, duty: Duty) -> None:
        super().__init__(MergeQueue(duty), Workspace(duty.repo, duty.spec))

    def prepare(self) -> str:
        duty, workspace, paths = self.duty, self.workspace, self.duty.spec.paths
        conflicts = self.sync()
        for name in paths.blocked:
            (workspace.path / name).unlink(missing_ok=True)
        if not (
            (workspace.path / paths.task).is_file()
            or paths.task not in paths.inputs
            or duty.history().has_unlanded_work
        ):
            ignored = self.git.attempt("check-ignore", "--verbose", "--", paths.task).text.partition("\t")[0]
            cause = f"; git ignores it ({ignored})" if ignored else ""
            raise LoopError(f"{paths.task} is not committed on {self.base.name}, so the agent would not see it{cause}")
        trouble = [self._how_to_rebase(conflicts)] if conflicts else []
        if red := Shell(duty, workspace).set_up():
            if not (duty.history().has_unlanded_work or duty.orders.allow_red):
                raise LoopError(f"set-up {red.summary} (whole output: {red.log})")
            trouble.append(f"Setting up your workspace failed. {red.report}")
        return "\n\n".join(trouble)

    def _how_to_rebase(self, conflicts: list[str]) -> str:
        """Return instructions for the agent on rebasing its branch and resolving the conflicts."""
        git, base, head = self.git, self.base.name, self.workspace.head()
        # A plain rebase would bring back commits that have landed, or that the operator has removed.
        stood_on = self.duty.history().landed_commits
        forks = [each for each in stood_on if git.contains(head, each) and not git.contains(base, each)]
        fork = forks and git("merge-base", "--independent", *forks).split()[0]
        rebase = f"git rebase --onto {base} {fork[:12]}" if fork else f"git rebase {base}"
        return (
            f"Your branch conflicts with {base} in {listed(conflicts, 20)}. Commit what you have, run "
            f"`{rebase}`, and resolve each conflict so that both sides keep their purpose."
        )

    def enter(self, run: str) -> str:
        return self.workspace.snapshot()

    def leave(self) -> None:
        base = self.base.tip()
        self.workspace.gather(base)
        confine_claim(self.workspace, base)

    def take_question(self) -> bool:
        return mirror_block(self.duty, self.workspace)

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        return tuple(self.workspace.git("rev-list", "--reverse", "HEAD", "--not", before, self.base.ref).split())

    def intrusion(self, run: str, inherited: Collection[str] = ()) -> Halt | None:
        return trespass(self.duty, run, self.base.tip(), inherited)

    def commit_leftovers(self, run: str) -> Settled | None:
        """Commit the files that the agent left uncommitted. A git hook's refusal counts as a failed check."""
        workspace = self.workspace
        if not workspace.uncommitted():
            return None
        workspace.stage()
        if not workspace.git.attempt("diff", "--cached", "--quiet").status:
            return None
        message = f"Commit the work that lane {self.duty.name} left uncommitted"
        shell = Shell(self.duty, workspace, run)
        red = shell.once("git commit", "leftovers", Git.command("commit", "--quiet", "-m", message, hooks=True))
        if red is None:
            return None
        self.duty.add(Examined(run, tuple(shell.results)))
        take_back_claim(workspace, self.base.tip())
        failure = f"Your work is still uncommitted. {red.report}"
        return Settled(run, "failed_checks", red.summary, failure=failure, fingerprint=red.fingerprint)

    def kept(self, run: str, reason: str) -> Settled:
        workspace, base = self.workspace, self.base.tip()
        workspace.gather(base)
        snapshot = workspace.snapshot()
        if self.git.contains(base, snapshot):
            return Settled(run, "unchanged", reason)
        workspace.pin(snapshot)
        reason = f"{reason}; its work is kept on {workspace.branch}"
        return Settled(run, None, reason, self.git.commits(base, workspace.head()))

    def discard(self, above: str | None, why: str) -> str:
        return f"saved as {self.workspace.reset_to(above or self.base.tip())}"

    def sync(self) -> list[str]:
        base, history = self.base.tip(), self.duty.history()
        self.workspace.gather(base)
        self.duty.tenure.take_over(self.workspace, base)
        synced, conflicts = self.workspace.sync(base, history)
        synced = self.duty.tenure.hand_on(self.workspace, synced)
        if synced != history.workspace or history.unsynced:
            self.duty.add(synced)
        while self.workspace.set_aside:
            saved = self.workspace.set_aside.pop()
            self.duty.note(history.latest_run, "retry", f"work that was off the lane's branch is saved as {saved}")
        for old, new in self.workspace.renumbered.items():
            self.duty.note(history.latest_run, "note", f"{old} was taken, so this lane's entry is now {new}")
        return conflicts
