"""Settles the work that a worker has done in its own worktree."""

from collections.abc import Collection

from lanes.model.types import BlockRequest
from lanes.record.facts import EvidenceRecorded, LandingStarted, RunsCounted, RunSettled
from lanes.repo.git import Git
from lanes.util.errors import LoopError
from lanes.util.text import format_names
from runners.context.blocks import move_block_to_checkout
from runners.context.services import WorkerServices
from runners.context.shell import WorktreeShell
from runners.execution.bypass_detection import detect_bypass
from runners.landing.merge_queue import MergeQueue
from runners.settlement.base import Settlement
from runners.workspace.done_claims import move_claim_to_lane, withdraw_claim
from runners.workspace.lane_worktree import WorktreeWorkspace


class WorktreeSettlement(Settlement):
    """Settlement in the worker's own worktree, whose branch is kept rebased on the base."""

    workspace: WorktreeWorkspace

    def __init__(self, services: WorkerServices) -> None:
        super().__init__(MergeQueue(services), WorktreeWorkspace(services.context.repo, services.context.spec))

    def prepare(self) -> str:
        context, workspace, paths = self.context, self.workspace, self.context.spec.paths
        conflicts = self.sync()
        for name in paths.blocked:
            (workspace.path / name).unlink(missing_ok=True)
        if not (
            (workspace.path / paths.task).is_file()
            or paths.task not in paths.inputs
            or context.history().has_unlanded_work
        ):
            ignored = self.git.try_run("check-ignore", "--verbose", "--", paths.task).text.partition("\t")[0]
            cause = f"; git ignores it ({ignored})" if ignored else ""
            raise LoopError(f"{paths.task} is not committed on {self.base.name}, so the agent would not see it{cause}")
        problems = [self._rebase_instructions(conflicts)] if conflicts else []
        if failed := WorktreeShell(self.services.processes, workspace).set_up():
            if not (context.history().has_unlanded_work or context.options.allow_red):
                raise LoopError(f"set-up {failed.summary} (whole output: {failed.log})")
            problems.append(f"Setting up your workspace failed. {failed.report}")
        return "\n\n".join(problems)

    def _rebase_instructions(self, conflicts: list[str]) -> str:
        """Return instructions for the agent on rebasing its branch and resolving the conflicts."""
        git, base, head = self.git, self.base.name, self.workspace.head()
        # A plain rebase would bring back commits that have landed, or that the operator has removed.
        landed_commits = self.context.history().landed_commits
        forks = [each for each in landed_commits if git.contains(head, each) and not git.contains(base, each)]
        fork = forks and git("merge-base", "--independent", *forks).split()[0]
        rebase = f"git rebase --onto {base} {fork[:12]}" if fork else f"git rebase {base}"
        return (
            f"Your branch conflicts with {base} in {format_names(conflicts, 20)}. Commit what you have, run "
            f"`{rebase}`, and resolve each conflict so that both sides keep their purpose."
        )

    def before_agent(self, run: str) -> str:
        return self.workspace.make_work_commit()

    def after_agent(self) -> None:
        base = self.base.tip()
        self.workspace.repair(base)
        move_claim_to_lane(self.workspace, base)

    def collect_question(self) -> bool:
        return move_block_to_checkout(self.context, self.workspace)

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        return tuple(self.workspace.git("rev-list", "--reverse", "HEAD", "--not", before, self.base.ref).split())

    def detect_tampering(self, run: str, inherited: Collection[str] = ()) -> BlockRequest | None:
        return detect_bypass(self.context, run, self.base.tip(), inherited)

    def handle_uncommitted(self, run: str) -> RunSettled | None:
        """Commit the files that the agent left uncommitted. A git hook's refusal counts as a failed check."""
        workspace = self.workspace
        if not workspace.uncommitted_paths():
            return None
        workspace.stage()
        if not workspace.git.try_run("diff", "--cached", "--quiet").status:
            return None
        message = f"Commit the work that lane {self.context.name} left uncommitted"
        shell = WorktreeShell(self.services.processes, workspace, run)
        failed = shell.run_once("git commit", "leftovers", Git.command("commit", "--quiet", "-m", message, hooks=True))
        if failed is None:
            return None
        self.recorder.add(EvidenceRecorded(run, tuple(shell.results)))
        withdraw_claim(workspace, self.base.tip())
        failure = f"Your work is still uncommitted. {failed.report}"
        return RunSettled(run, "failed_checks", failed.summary, failure=failure, fingerprint=failed.fingerprint)

    def keep_unchecked(self, run: str, reason: str) -> RunSettled:
        workspace, base = self.workspace, self.base.tip()
        workspace.repair(base)
        snapshot = workspace.make_work_commit()
        if self.git.contains(base, snapshot):
            return RunSettled(run, "unchanged", reason)
        workspace.save_commit(snapshot)
        reason = f"{reason}; its work is kept on {workspace.branch}"
        return RunSettled(run, None, reason, self.git.commits_between(base, workspace.head()))

    def discard(self, above: str | None, why: str) -> str:
        return f"saved as {self.workspace.reset_to(above or self.base.tip())}"

    def sync(self) -> list[str]:
        base, history = self.base.tip(), self.context.history()
        self.workspace.repair(base)
        self.services.coordinator.adopt_work(self.workspace, base)
        synced, conflicts = self.workspace.sync(base, history)
        synced = self.services.coordinator.package_work(self.workspace, synced)
        if synced != history.workspace or history.needs_sync:
            self.recorder.add(synced)
        while self.workspace.saved_refs:
            saved = self.workspace.saved_refs.pop()
            self.recorder.note(
                history.latest_run_id, "retry", f"work that was off the lane's branch is saved as {saved}"
            )
        for old, new in self.workspace.renumbered.items():
            self.recorder.note(history.latest_run_id, "note", f"{old} was taken, so this lane's entry is now {new}")
        return conflicts

    def record_landed_count(self, landing: LandingStarted) -> None:
        """Record the run count that a landing wrote into the task file.

        It may be out of date by now, and must not be mistaken for an edit by the operator.
        """
        context, counted = self.context, self.context.history().runs_counted
        if counted is None:
            return
        commits = (landing.checked.old, landing.checked.new)
        before, after = (
            context.layout.parse_run_count(self.git.read_file(each, context.spec.paths.task) or b"") for each in commits
        )
        if after and after != before:
            self.recorder.add(RunsCounted(counted.count, seen=after))
