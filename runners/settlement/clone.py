"""Settles the work that a worker has done in its own clone."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from msgspec import structs

from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.types import BlockRequest
from lanes.record.facts import EvidenceRecorded, LandingStarted, RunsCounted, RunSettled, WorkspaceSynced
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.repo.commit_style import messages_to_try
from lanes.repo.git import Git
from lanes.util.errors import LoopError
from lanes.util.globs import matches
from lanes.util.masking import knows_secrets
from lanes.util.text import format_names
from runners.context.blocks import move_block_to_checkout
from runners.context.failure_fingerprint import fingerprint
from runners.context.services import WorkerServices
from runners.context.shell import CheckFailure, CloneShell
from runners.execution.bypass_detection import detect_bypass
from runners.gates.known_secrets import find_added_known_secret
from runners.git.commits import describe_commits
from runners.git.hooked_commit import commit_with_retries
from runners.landing.change_summary import leftovers_subject
from runners.landing.items.backlog_ticks import is_ticked_in, mark_source_in_checkout
from runners.landing.items.stacking import Foundation
from runners.landing.queues.clone_queue import CloneQueue
from runners.landing.queues.pull_request_queue import PullRequestQueue
from runners.landing.revert import revert_commits
from runners.landing.rewards.evidence import RunEffects
from runners.settlement.base import DiscardedWork, ReopenTask, Settlement
from runners.settlement.task_edits import apply_through_base
from runners.signals.task_drafts import TaskEdit
from runners.workspace.clones.nested_repositories import NestedWork, find_nested_work
from runners.workspace.done_claims import move_claim_to_lane, withdraw_claim
from runners.workspace.lane_clone import CloneWorkspace


class CloneSettlement(Settlement):
    """Settlement in the worker's own clone, whose branch is kept rebased on the base."""

    workspace: CloneWorkspace

    def __init__(self, services: WorkerServices) -> None:
        context = services.context
        workspace = CloneWorkspace(context.record, context.spec, context.base, context.sandbox)
        queue = PullRequestQueue if context.worker.settings.opens_pull_requests else CloneQueue
        super().__init__(queue(services, workspace.carried), workspace)
        self._nested_work: list[NestedWork] = []  # as the agent left it

    def prepare(self) -> str | None:
        context, workspace, paths = self.context, self.workspace, self.context.spec.paths
        conflicts = self.sync()
        for name in paths.blocked:
            (workspace.path / name).unlink(missing_ok=True)
        is_missing = (context.repo.root / paths.task).is_file() and not (workspace.path / paths.task).is_file()
        if is_missing and paths.task in paths.inputs and not context.history().has_unlanded_work:
            raise LoopError(
                f"{paths.task} is committed on your branch but not on {self.base.name}, where the lane works"
            )
        problems = [self._rebase_instructions(conflicts)] if conflicts else []
        if failed := CloneShell(self.services.processes, workspace).set_up():
            if not (context.history().has_unlanded_work or context.options.allow_red):
                raise LoopError(f"set-up {failed.summary} (whole output: {failed.log})")
            problems.append(f"Setting up your workspace failed. {failed.report}")
        left = (f"{each}. {each.remedy}" for each in find_nested_work(workspace, self.base.tip()))
        problems += [text for text in left if text not in context.history().failure]
        return "\n\n".join(problems) or None

    def _rebase_instructions(self, conflicts: list[str]) -> str:
        """Return instructions for the agent on rebasing its branch and resolving the conflicts."""
        foundation, git, head = self.queue.foundation(), self.git, self.workspace.head()
        base = foundation.commit[:12] if foundation.built_on else self.base.name
        # A plain rebase would bring back commits that have landed, or that the operator has removed.
        landed_commits = self.context.history().landed_commits
        forks = [
            each for each in landed_commits if git.contains(head, each) and not git.contains(foundation.commit, each)
        ]
        fork = forks and git("merge-base", "--independent", *forks).split()[0]
        rebase = f"git rebase --onto {base} {fork[:12]}" if fork else f"git rebase {base}"
        return (
            f"Your branch conflicts with {base} in {format_names(conflicts, 20)}. Commit what you have, run "
            f"`{rebase}`, and resolve each conflict so that both sides keep their purpose."
        )

    def before_agent(self, run: str) -> str:
        return self.workspace.begin_run()

    def after_agent(self) -> None:
        workspace, base, history = self.workspace, self.queue.starting_commit(), self.context.history()
        workspace.repair(base)
        move_claim_to_lane(workspace, base)
        run = history.latest_run_id
        workspace.save_other_branches()
        if workspace.foreign_tips:
            names = format_names([tip[:8] for tip in workspace.foreign_tips])
            self.recorder.note(run, "retry", f"it took in commits from elsewhere, up to {names}; they do not land")
        for path, flaw in workspace.unfit_files.items():
            self.recorder.note(run, "retry", f"{path} is not committed ({flaw}); it stays in the workspace")
        self._nested_work = find_nested_work(workspace, base)
        for each in self._nested_work:
            self.recorder.note(run, "retry", f"{each}; that work stays in {workspace.path / each.path}")

    def has_nested_work(self) -> bool:
        return bool(self._nested_work)

    def record_verdict(self, settled: RunSettled, effects: RunEffects | None = None) -> None:
        if effects and (unfit := list(self.workspace.unfit_files)):
            settled = structs.replace(settled, reason=f"{settled.reason}; left out of git: {format_names(unfit)}")
        if effects and (nested := list(dict.fromkeys(each.path for each in self._nested_work))):
            left = f"not landed, in a nested repository: {format_names(nested)}"
            settled = structs.replace(settled, reason=f"{settled.reason}; {left}")
        super().record_verdict(settled, effects)

    def collect_question(self) -> bool:
        return move_block_to_checkout(self.recorder, self.workspace)

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        earlier = self.git.commits_between(self.base.tip(), before)
        return tuple(
            commit for commit in self.queue.own_commits(self.base.tip(), self.workspace.head()) if commit not in earlier
        )

    def detect_tampering(self, run: str, inherited: Collection[str] = ()) -> BlockRequest | None:
        if self.context.history().forge.pull_request:  # a merge puts these on the base, as it should
            inherited = ()
        return detect_bypass(self.context, run, self.base.tip(), inherited)

    def handle_uncommitted(self, run: str) -> RunSettled | None:
        """Commit the files that the agent left uncommitted. A secret or a hook's refusal counts as a failed check."""
        workspace = self.workspace
        if not workspace.uncommitted_paths():
            return None
        if secret := self._find_uncommitted_secret():
            withdraw_claim(workspace, self.base.tip())
            failure = f"Your work is still uncommitted, because {secret}. Take it out, and read it at run time instead."
            reason = f"left uncommitted: {secret}"
            return RunSettled(run, "failed_checks", reason, failure=failure, fingerprint=fingerprint(secret))
        workspace.stage()
        shell = CloneShell(self.services.processes, workspace, run)
        failed = self._commit_staged(shell)
        if failed is None:
            return None
        self.recorder.add(EvidenceRecorded(run, tuple(shell.results[-1:])))
        withdraw_claim(workspace, self.base.tip())
        failure = (
            f"Your work is still uncommitted. {failed.report}\n\nCommit it yourself, in a way that the hooks accept."
        )
        return RunSettled(run, "failed_checks", failed.summary, failure=failure, fingerprint=failed.fingerprint)

    def _commit_staged(self, shell: CloneShell) -> CheckFailure | None:
        """Commit what is staged, with whatever the hooks fix in it. Return their refusal, if that stands."""
        workspace = self.workspace

        def commit(*flags: str) -> CheckFailure | None:
            if not workspace.git.try_run("diff", "--cached", "--quiet").status:
                return None
            return shell.run_once("git commit", "leftovers", Git.command("commit", "--quiet", *flags, hooks=True))

        def take_files() -> str:
            workspace.stage(tracked_only=True)
            return workspace.git("write-tree")

        head = workspace.git.resolve("HEAD")
        task, subject = self.context.worker.files.task, leftovers_subject(self.context.name)
        messages = messages_to_try(self.git, subject, goal=task.goal if task else "", tip=workspace.head())
        failed = commit_with_retries(workspace.git, messages, lambda message: commit(*message.flags), take_files)
        if workspace.git.resolve("HEAD") != head:  # a hook may also fix files and pass, without staging them
            workspace.stage(tracked_only=True)
            commit("--amend", "--no-edit")
        return failed

    def _find_uncommitted_secret(self) -> str | None:
        """Say which known secret the uncommitted edits add, or return None if they add none or `allow` permits it."""
        if not knows_secrets() or "secret_exposure" in self.context.worker.settings.allow:
            return None
        return find_added_known_secret(self.git, self.workspace.head(), self.workspace.make_work_commit())

    def keep_unchecked(self, run: str, reason: str) -> RunSettled:
        workspace, base = self.workspace, self.queue.starting_commit()
        workspace.repair(base)
        snapshot = workspace.make_work_commit()
        has_commits = bool(describe_commits(self.git, self.git.commits_between(base, snapshot)))
        if not (has_commits or workspace.carried.changed_paths()):
            return RunSettled(run, "unchanged", reason)
        workspace.save_commit(snapshot)
        commits = self.git.commits_between(base, workspace.head())
        return RunSettled(run, None, f"{reason}; its work is kept on {workspace.branch}", commits, cause=reason)

    def discard(self, last_kept: str | None, why: str) -> DiscardedWork:
        tip = self.context.history().candidates[last_kept].commit if last_kept else self.base.tip()
        saved, kept = self.workspace.discard(tip, last_kept)
        return DiscardedWork(saved, [*map(str, kept)])

    def apply_task_edit(self, edit: TaskEdit) -> str:
        return apply_through_base(self, self.workspace, edit)

    def revert_landed(
        self, commits: Sequence[str], operator_files: Mapping[str, str], why: str, reopen_task: ReopenTask
    ) -> str:
        amend = partial(reopen_task, lambda path: not self._is_uncommitted(path))
        commit = revert_commits(self.queue, commits, operator_files, why, decision="undo", amend=amend)
        reopen_task(self._is_uncommitted, self.context.repo.root)
        return commit

    def _is_uncommitted(self, path: str) -> bool:
        """Return whether one of the lane's files is to be changed in the checkout, and not by a reverting commit."""
        if path in self.workspace.carried.paths:
            return True
        # A task that its run removed is no longer carried, so only its history says whether it belongs in git.
        return path == self.workspace.spec.paths.task and not self.git("rev-list", "-1", self.base.tip(), "--", path)

    def commits_have_task_of(self, run: Run) -> bool:
        return run.workdir != str(self.context.repo.root)  # the lane may have worked in place at the time

    def has_undecided_work(self, history: WorkerHistory) -> bool:
        return bool(history.candidates)

    def after_layout_wrote_end(self, run_info: RunInfo, files_at_end: Mapping[str, bytes]) -> None:
        """Commit the journals that the agent has left uncommitted, as bookkeeping and not as its work."""
        workspace, paths = self.workspace, self.workspace.spec.paths
        if paths.journals:
            journals = [
                path for path in workspace.uncommitted_paths() if matches(path, paths.journals) and path != paths.task
            ]
            workspace.persist_edits(journals, f"Note run {run_info.number} in the journal")

    def after_layout_wrote_verdict(self, settled: RunSettled) -> None:
        """Pass the carried files on to the checkout, if all their changes are the layout's own."""
        history, carried = self.context.history(), self.workspace.carried
        if settled.verdict == "unchanged" and not (history.has_unlanded_work or history.candidates):
            spec = self.context.spec  # an item's edits of the task file count as no change, since they never land
            carried.write_through({*carried.changed_paths()} - ({spec.paths.task} if spec.is_item else set()))

    def sync(self) -> list[str]:
        foundation = self.queue.foundation()
        base = foundation.commit
        with self.workspace.git.keeping_status():
            self.workspace.repair(base)
            history = self.context.history()
            self.services.coordinator.adopt_work(self.workspace, base)
            synced, conflicts = self.workspace.sync(base, history)
        synced = _with_foundation(synced, foundation, history.workspace if conflicts else None)
        synced = self.services.coordinator.package_work(self.workspace, synced)
        if synced != history.workspace or history.needs_sync:
            self.recorder.add(synced)
        while self.workspace.saved_refs:
            saved = self.workspace.saved_refs.pop()
            self.recorder.note(
                history.latest_run_id, "retry", f"work that was off the lane's branch is saved as {saved}"
            )
        while self.workspace.displaced:
            text = f"{self.base.name} now has files in the place of {self.workspace.displaced.pop()}"
            self.recorder.note(history.latest_run_id, "retry", text)
        while self.workspace.carried.notices:
            self.recorder.note(history.latest_run_id, "retry", self.workspace.carried.notices.pop())
        while self.workspace.carried.kept:
            kept = self.workspace.carried.kept.pop()
            text = f"your edit of {format_names(kept.paths)} replaced one of the lane's, which is kept in {kept.folder}"
            self.recorder.note(history.latest_run_id, "retry", text)
        for old, new in (self.workspace.renumbered | self.workspace.carried.take_renumbered()).items():
            self.recorder.note(history.latest_run_id, "note", f"{old} was taken, so this lane's entry is now {new}")
        return conflicts

    def finish_landing(self, landing: LandingStarted) -> None:
        """Write the carried files back, and record the run count that the landing wrote into the task file.

        That count may be out of date by now, and must not be mistaken for an edit by the operator.
        """
        before = self.queue.read_task_before(landing.checked.old)
        self.workspace.carried.finish_landing()
        after = self.queue.read_task_before(landing.checked.new)
        if is_ticked_in(self.context, after):
            mark_source_in_checkout(self.context, done=True)
        counted, parse_count = self.context.history().runs_counted, self.context.layout.parse_run_count
        if counted and (count := parse_count(after or b"")) and count != parse_count(before or b""):
            self.recorder.add(RunsCounted(counted.count, seen=count))


def _with_foundation(synced: WorkspaceSynced, foundation: Foundation, stays: WorkspaceSynced | None) -> WorkspaceSynced:
    """Add what the work is built on. `stays` is the earlier state, if a conflict keeps the work where it was."""
    if stays is None:
        return structs.replace(synced, built_on=foundation.built_on)
    # The agent is told to rebase on the foundation, whose commits must not then count as its own.
    foreign = (*synced.foreign, foundation.commit) if foundation.built_on else synced.foreign
    return structs.replace(synced, built_on=stays.built_on, foreign=tuple(dict.fromkeys(foreign)))
