"""Settles the work that a worker has done in the operator's checkout."""

import os
from collections.abc import Collection, Mapping, Sequence

from msgspec import structs

from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.types import BlockRequest
from lanes.record.facts import CheckoutEntered, EnginePaused, HookWarning, RunsCounted, RunSettled, WorkspaceSynced
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, read_bytes, write_bytes
from lanes.util.globs import matches
from lanes.util.text import format_count, format_names
from runners.context.blocks import mask_block_files
from runners.context.failure_fingerprint import fingerprint
from runners.context.services import WorkerServices
from runners.git.base_branch import LandingBlocked
from runners.landing.queues.in_place_queue import InPlaceQueue
from runners.landing.revert import revert_commits
from runners.landing.rewards.evidence import RunEffects
from runners.settlement.base import DiscardedWork, ReopenTask, Settlement
from runners.settlement.task_edits import apply_in_checkout
from runners.settlement.uncommitted_watch import UncommittedWatch
from runners.settlement.write_back import files_at_start
from runners.signals.task_drafts import TaskEdit
from runners.workspace.checkout import InPlaceWorkspace
from runners.workspace.done_claims import withdraw_claim

MAX_NAMED_FILES = 30
_REVERTED_EDITS_DIR = "replaced"  # in a run's folder


class InPlaceSettlement(Settlement):
    """Settlement in the operator's checkout, where the worker's commits and files are mixed with the operator's."""

    workspace: InPlaceWorkspace
    queue: InPlaceQueue

    def __init__(self, services: WorkerServices) -> None:
        context, queue = services.context, InPlaceQueue(services)
        super().__init__(queue, InPlaceWorkspace(context.record, context.spec, queue.base.name))
        self._watch: UncommittedWatch | None = None

    def prepare(self) -> str | None:
        context, tip = self.context, self.base.tip()
        if context.repo.current_branch() != self.base.name:
            remedy = "check it out, or name this branch with `base:` in .ai/loop.yaml"
            raise LoopError(f"the lane works in your checkout, which is not on {self.base.name}; {remedy}")
        try:
            self.base.require_clear(tip, tip)
        except LandingBlocked as blocked:
            raise LoopError(f"the lane works in your checkout, so it needs {blocked} first") from None
        self.sync()
        work = context.history().workspace
        advice = "Commit or remove what the lane made. The operator may have edited some, so leave all others alone."
        return (
            f"These changed during an earlier run, and are not committed: {format_names(work.loose, 20)}. {advice}"
            if work and work.loose
            else None
        )

    def before_agent(self, run: str) -> str:
        workspace, work = self.workspace, self.context.history().workspace
        leftovers = work.loose if work else ()
        workspace.list_and_copy_operator_files(leftovers)
        head, snapshot, tracked = workspace.head(), workspace.make_work_commit(), workspace.make_tracked_commit()
        entered = CheckoutEntered(run, snapshot, head, self._settings_digest(), leftovers, tracked)
        saved = workspace.save_commit(tracked) if tracked != head else ""
        if workspace.operator_paths(entered):
            self.recorder.note(run, "note", f"your uncommitted edits are saved as {saved}")
        self.recorder.add(entered)
        self._watch = UncommittedWatch(self.recorder, workspace, entered)
        return snapshot

    def during_agent(self) -> float:
        return self._watch.poll() if self._watch else super().during_agent()

    def after_agent(self) -> None:
        entered = self.context.history().checkout_entered
        if self._watch:
            self._watch.save_discarded_edits()
        self.sync()
        self._write_count()
        if entered is None:
            return
        if entered.settings != self._settings_digest():
            # Settings are read from the checkout, so the agent could have weakened its own checks.
            self.recorder.add(
                EnginePaused("settings", "the settings changed during a run in your checkout; resume if that was you")
            )
        if warning := "; ".join(filter(None, (self._keep_lost_files(entered.run), self._checkout_warning(entered)))):
            self.recorder.add(HookWarning(entered.run, warning))
            self.recorder.note(entered.run, "bad", warning)

    def _keep_lost_files(self, run: str) -> str | None:
        """Keep the copies of untracked files that the run removed or changed. Warn if one of the operator's is gone."""
        workspace, listed = self.workspace, self.workspace.operator_files()
        before, during = workspace.copies_before_run, workspace.copies_during_run
        theirs = {*listed.untracked, *listed.loop_files}

        def is_gone(path: str) -> bool:
            return not os.path.lexists(workspace.path / path)

        lost = [path for path in before.paths() if is_gone(path) or (path in theirs and not before.is_current(path))]
        kept = before.keep(lost)
        if kept:
            self.recorder.note(run, "note", f"removed or changed during the run: {kept}")
        if made := during.keep(list(filter(is_gone, during.paths()))):
            self.recorder.note(run, "note", f"written and then removed during the run: {made}")
        if kept and (gone := [path for path in lost if path in theirs and is_gone(path)]):
            return f"your untracked {format_names(gone)} went during a run; a copy is in {kept.folder}"
        return None

    def _checkout_warning(self, entered: CheckoutEntered) -> str | None:
        """Return a warning if the operator's edits vanished or a file that directs the lane changed, else None.

        The operator may have done either, so neither stops the worker.
        """
        work, paths = self.context.history().workspace, self.context.spec.paths
        assert work
        if operator_files := self.workspace.operator_paths(entered):
            still_there = {*self.workspace.uncommitted_paths(), *self.git.changed_paths(entered.head, self.base.tip())}
            if gone := sorted(operator_files - still_there):
                saved = self.workspace.save_commit(entered.saved)
                return f"your uncommitted edits to {format_names(gone)} went during a run; they are saved as {saved}"
        if instruction_files := [
            path for path in self.queue.uncommitted_paths() if matches(path, paths.blueprints) and path != paths.stop
        ]:
            names = format_names(instruction_files)
            return f"{names} changed during a run, and directs the next; if that was not you, undo it"
        return None

    def collect_question(self) -> bool:
        context = self.context
        mask_block_files(context)
        return context.layout.read_lane_files(context.repo.root, context.spec.paths, FileCache()).block is not None

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        return self.queue.own_commits(before, self.base.tip())

    def detect_tampering(self, run: str, inherited: Collection[str] = ()) -> BlockRequest | None:
        """Return a block request if the checkout left the base branch, or the base lost commits, during the run."""
        context, history = self.context, self.context.history()
        entered, work = history.checkout_entered, history.workspace
        if entered is None or entered.run != run or work is None:
            return None
        if (branch := context.repo.current_branch()) != self.base.name:
            return BlockRequest(
                f"The checkout was left on {branch or 'no branch'}, where nothing is checked. What now?\n"
                f"Merge what is wanted, check out {self.base.name}, and resume.",
                "",
                f"During run {run} the checkout left {self.base.name}.",
            )
        tip = self.base.tip()
        if lost := [commit[:8] for commit in self.git.commits_between(tip, entered.head) if commit not in inherited]:
            saved = self.workspace.save_commit(entered.saved)
            count = format_count(len(lost), "commit")
            return BlockRequest(
                f"{self.base.name} lost {count} during a run: {format_names(lost)}. Keep it so?\n"
                f"All that was there is saved as {saved}. Restore what you need, and resume.",
                "",
                f"During run {run} the history of {self.base.name} was rewritten.",
            )
        return None

    def verdict_after_tampering(self, run: str) -> RunSettled | None:
        return self.keep_unchecked(run, "the checkout needs you")

    def handle_uncommitted(self, run: str) -> RunSettled | None:
        """Fail a run that left files uncommitted when the worker has no commits to check.

        In place, the engine commits nothing on the agent's behalf.
        """
        uncommitted, tip = self.queue.uncommitted_paths(), self.base.tip()
        if not uncommitted or self.queue.own_commits(self.queue.starting_commit(), tip):
            return None
        withdraw_claim(self.workspace, tip)
        reason = f"it committed nothing, and left {format_names(uncommitted)} uncommitted"
        failure = "Your work is not committed, so it could not be checked. If a git hook refused it, mend the cause."
        return RunSettled(run, "failed_checks", reason, failure=failure, fingerprint=fingerprint(*uncommitted))

    def keep_unchecked(self, run: str, reason: str) -> RunSettled:
        self.sync()
        withdraw_claim(self.workspace, self.base.tip())  # the claim has not been checked
        commits = self.queue.own_commits(self.queue.starting_commit(), self.base.tip())
        if not self.context.history().has_unlanded_work:
            return RunSettled(run, "unchanged", reason)
        self.workspace.save_work()
        work, copies = self.context.history().workspace, self.workspace.copies_during_run
        untracked = set(self.workspace.untracked_paths()).intersection(work.loose if work else ())
        copies.copy(untracked)
        if kept := copies.keep(sorted(untracked.intersection(copies.paths()))):
            self.recorder.note(run, "note", f"a copy of {kept}")
        return RunSettled(run, None, f"{reason}; its work is in your checkout, unchecked", commits, cause=reason)

    def record_verdict(self, settled: RunSettled, effects: RunEffects | None = None) -> None:
        work = self.context.history().workspace
        # A failing commit keeps its item ticked, as the next run must fix it. Uncommitted work may simply vanish.
        if settled.verdict == "rejected" or (
            settled.verdict in (None, "failed_checks") and self.queue.uncommitted_paths()
        ):
            self._reopen_items(settled.run)
        if settled.verdict == "accepted" and work and work.borrowed:
            settled = structs.replace(
                settled, reason=f"{settled.reason}, with your uncommitted {format_names(list(work.borrowed))}"
            )
        # If a gate holds the work, its reason would hide that the operator's own files are in the commits.
        untracked = self.queue.describe_untracked_files(settled.commits)
        if settled.candidate and untracked and untracked != settled.reason:
            reason = f"{untracked}; {settled.reason}"
            settled = structs.replace(
                settled, reason=reason, candidate=structs.replace(settled.candidate, reason=reason)
            )
        if work and work.pending and work.pending[-1] in settled.commits and settled.verdict not in (None, "rejected"):
            red = settled.reason if settled.verdict == "failed_checks" else ""
            if red != work.red:
                self.recorder.add(structs.replace(work, red=red, moved={}))
        super().record_verdict(settled, effects)

    def push_base(self) -> None:
        self.sync()
        super().push_base()

    def _reopen_items(self, run: str) -> None:
        """Untick the items that were ticked since `run` began, so that later runs do not skip them."""
        task = self.context.spec.paths.task
        if earlier := files_at_start(self.context, run).get(task):
            with self.workspace.edit_files("Reopen the items of work that is not accepted") as editor:
                editor.write_bytes(
                    task, self.context.layout.with_items_reopened(read_bytes(editor.root, task) or earlier, earlier)
                )

    def disown_uncommitted(self) -> None:
        if work := self.context.history().workspace:
            self.recorder.add(structs.replace(work, files=0, loose=()))

    def discard(self, last_kept: str | None, why: str) -> DiscardedWork:
        above = self.context.history().candidates[last_kept].commit if last_kept else None
        work = self.context.history().workspace
        assert work
        kept = tuple(commit for commit in work.pending if above and self.git.contains(above, commit))
        saved = self.workspace.save_work()
        remarks = []
        rejected = work.pending[len(kept) :]
        if commits := [commit for commit in rejected if commit not in work.unproven]:
            remarks.append(self._revert(work, commits, why))
        if unpushable := self._commits_to_keep_private(rejected):
            names = format_names([commit[:8] for commit in unpushable])
            remarks.append(f"{self.base.name} is not pushed while its history has {names}, with private content")
        if unproven := [commit[:8] for commit in rejected if commit in work.unproven]:
            remarks.append(f"not reverted, as you may have made it: {format_names(unproven, 10)}")
        if work.loose:
            remarks.append(f"{format_names(work.loose)} is left in your checkout, uncommitted")
        if above is None:
            self._reopen_items(work.first_run)
        withdraw_claim(self.workspace, self.base.tip())
        work = structs.replace(work, red="", unpushable=(*work.unpushable, *unpushable))
        self.recorder.add(self.workspace.with_pending_work(work, self.base.tip(), kept, ()))
        return DiscardedWork(saved, remarks, reverted=bool(commits))

    def _revert(self, work: WorkspaceSynced, commits: Sequence[str], why: str) -> str:
        """Revert the commits, and name each file that this changes: a run may have committed the operator's edits."""
        changes = list(dict.fromkeys(old for commit in commits for old in work.originals.get(commit, (commit,))))
        tip = self.base.tip()
        revert = revert_commits(self.queue, changes, work.borrowed, why)
        paths = self.git.changed_paths(f"{revert}^", revert) if revert != tip else []
        stay = [path for path in paths if work.borrowed.get(path) == ""]
        taken = format_names([path for path in paths if path not in stay], MAX_NAMED_FILES)
        remark = f"reverted by {revert[:8]}" + (f", which takes back the changes to {taken}" if taken else "")
        return remark + (f"; your {format_names(stay, MAX_NAMED_FILES)} stays, untracked again" if stay else "")

    def _commits_to_keep_private(self, rejected: Sequence[str]) -> list[str]:
        """Return the commits that have an untracked file of the operator's, or that a gate held for a secret.

        A revert leaves them in the history, which a later push would publish.
        """
        runs = filter(None, map(self.context.record.run, self.context.history().candidates))
        secret_tips = [
            self.context.history().candidates[run.id].commit
            for run in runs
            if run.evidence
            and any((gate.gate, gate.decision) == ("secret_exposure", "held") for gate in run.evidence.gates)
        ]
        return [
            commit
            for commit in rejected
            if self.queue.describe_untracked_files([commit])
            or any(self.git.contains(tip, commit) for tip in secret_tips)
        ]

    def apply_task_edit(self, edit: TaskEdit) -> str:
        return apply_in_checkout(self, edit)

    def revert_landed(
        self, commits: Sequence[str], operator_files: Mapping[str, str], why: str, reopen_task: ReopenTask
    ) -> str:
        commit = revert_commits(self.queue, commits, operator_files, why, decision="undo")
        reopen_task(lambda path: True, self.context.repo.root)
        return commit

    def commits_have_task_of(self, run: Run) -> bool:
        return False  # the agent may leave the task uncommitted

    def has_undecided_work(self, history: WorkerHistory) -> bool:
        return bool(history.candidates) or history.has_unlanded_work

    def after_layout_wrote_end(self, run_info: RunInfo, files_at_end: Mapping[str, bytes]) -> None:
        """Keep a copy of any edit that the layout has reverted, as it may have been the operator's."""
        for name, data in files_at_end.items():
            is_kept = (read_bytes(self.workspace.path, name) or b"").startswith(data)
            if data != run_info.files_before.get(name) and not is_kept:
                write_bytes(copy := self.context.repo.run_dir(run_info.run) / _REVERTED_EDITS_DIR / name, data)
                self.recorder.note(run_info.run, "retry", f"an edit to {name} was put back; it is saved as {copy}")

    def sync(self) -> list[str]:
        context, tip = self.context, self.base.tip()
        history = context.history()
        if (synced := self.workspace.scan_work(history, tip)) != history.workspace or history.needs_sync:
            self.recorder.add(synced)
        for run, candidate in history.candidates.items():
            if not self.git.contains(tip, synced.moved.get(run, candidate.commit)):
                self.recorder.add(RunSettled(run, "rejected", f"its commits were taken off {self.base.name}"))
        return []

    def _write_count(self) -> None:
        """Write the recorded run count into the task file, replacing whatever the agent wrote there."""
        context, task = self.context, self.context.spec.paths.task
        counted, data = context.history().runs_counted, read_bytes(context.repo.root, task)
        if counted and data and context.worker.files.task and context.worker.files.task.count:
            with self.workspace.edit_files("Count the run") as editor:
                editor.write_bytes(task, context.layout.with_run_count(data, counted.count))
            self.recorder.add(RunsCounted(counted.count, counted.count))

    def _settings_digest(self) -> str:
        return fingerprint(repr([read_bytes(self.context.repo.root, name) for name in SETTINGS_FILES]))
