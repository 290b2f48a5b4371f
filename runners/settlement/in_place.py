"""Settles the work that a worker has done in the operator's checkout."""

from collections.abc import Collection

from msgspec import structs

from lanes.model.types import BlockRequest
from lanes.record.facts import CheckoutEntered, EnginePaused, HookWarning, RunsCounted, RunSettled
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, read_bytes
from lanes.util.globs import matches
from lanes.util.text import format_count, format_names
from runners.context.failure_fingerprint import fingerprint
from runners.context.services import WorkerServices
from runners.git.base_branch import LandingBlocked
from runners.landing.evidence import RunEffects
from runners.landing.in_place_queue import InPlaceQueue
from runners.landing.revert import revert_commits
from runners.settlement.base import Settlement
from runners.settlement.write_back import files_at_start
from runners.workspace.checkout import InPlaceWorkspace
from runners.workspace.done_claims import withdraw_claim


class InPlaceSettlement(Settlement):
    """Settlement in the operator's checkout, where the worker's commits and files are mixed with the operator's."""

    workspace: InPlaceWorkspace

    def __init__(self, services: WorkerServices) -> None:
        context, queue = services.context, InPlaceQueue(services)
        super().__init__(queue, InPlaceWorkspace(context.record, context.spec, queue.base.name))

    def prepare(self) -> str:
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
            else ""
        )

    def before_agent(self, run: str) -> str:
        _context, work = self.context, self.context.history().workspace
        head, snapshot = self.workspace.head(), self.workspace.make_work_commit()
        entered = CheckoutEntered(run, snapshot, head, self._settings_digest(), work.loose if work else ())
        saved = self.workspace.save_commit(snapshot) if snapshot != head else ""
        if self.workspace.operator_paths(entered):
            self.recorder.note(run, "note", f"your uncommitted files are saved as {saved}")
        self.recorder.add(entered)
        return snapshot

    def after_agent(self) -> None:
        _context, entered = self.context, self.context.history().checkout_entered
        self.sync()
        self._write_count()
        if entered is None:
            return
        if entered.settings != self._settings_digest():
            # Settings are read from the checkout, so the agent could have weakened its own checks.
            self.recorder.add(
                EnginePaused("settings", "the settings changed during a run in your checkout; resume if that was you")
            )
        if warning := self._checkout_warning(entered):
            self.recorder.add(HookWarning(entered.run, warning))
            self.recorder.note(entered.run, "bad", warning)

    def _checkout_warning(self, entered: CheckoutEntered) -> str | None:
        """Return a warning if the operator's edits vanished or a file that directs the lane changed, else None.

        The operator may have done either, so neither stops the worker.
        """
        work, paths = self.context.history().workspace, self.context.spec.paths
        assert work
        if operator_files := self.workspace.operator_paths(entered):
            still_there = {*self.workspace.uncommitted_paths(), *self.git.changed_paths(entered.head, self.base.tip())}
            if gone := sorted(operator_files - still_there):
                saved = self.workspace.save_commit(entered.snapshot)
                return f"your uncommitted edits to {format_names(gone)} went during a run; they are saved as {saved}"
        if instruction_files := [
            path for path in self.queue.uncommitted_paths() if matches(path, paths.blueprints) and path != paths.stop
        ]:
            names = format_names(instruction_files)
            return f"{names} changed during a run, and directs the next; if that was not you, undo it"
        return None

    def collect_question(self) -> bool:
        context = self.context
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
                f"The checkout was left on {branch or 'no branch'}, where nothing is checked. What now?",
                f"Merge what is wanted, check out {self.base.name}, and resume.",
                f"During run {run} the checkout left {self.base.name}.",
            )
        tip = self.base.tip()
        if lost := [commit[:8] for commit in self.git.commits_between(tip, entered.head) if commit not in inherited]:
            saved = self.workspace.save_commit(entered.snapshot)
            count = format_count(len(lost), "commit")
            return BlockRequest(
                f"{self.base.name} lost {count} during a run: {format_names(lost)}. Keep it so?",
                f"All that was there is saved as {saved}. Restore what you need, and resume.",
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
        return RunSettled(run, None, f"{reason}; its work is in your checkout, unchecked", commits)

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

    def discard(self, last_kept: str | None, why: str) -> str:
        above = self.context.history().candidates[last_kept].commit if last_kept else None
        work = self.context.history().workspace
        assert work
        kept = tuple(commit for commit in work.pending if above and self.git.contains(above, commit))
        saved = self.workspace.save_work()
        remarks = [f"saved as {saved}"]
        rejected = work.pending[len(kept) :]
        if commits := [commit for commit in rejected if commit not in work.unproven]:
            remarks.append(f"reverted by {revert_commits(self.queue, commits, work.borrowed, why)[:8]}")
        if unproven := [commit[:8] for commit in rejected if commit in work.unproven]:
            remarks.append(f"not reverted, as you may have made it: {format_names(unproven, 10)}")
        if work.loose:
            remarks.append(f"{format_names(work.loose)} is left in your checkout, uncommitted")
        if above is None:
            self._reopen_items(work.first_run)
        withdraw_claim(self.workspace, self.base.tip())
        self.recorder.add(self.workspace.with_pending_work(work, self.base.tip(), kept, ()))
        return "; ".join(remarks)

    def sync(self) -> list[str]:
        context, tip = self.context, self.base.tip()
        history = context.history()
        if (synced := self.workspace.scan_work(history, tip)) != history.workspace or history.needs_sync:
            self.recorder.add(synced)
        for run, candidate in history.candidates.items():
            if not self.git.contains(tip, candidate.commit):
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
