"""Decides whether a change may be checked together with others, and prepares it for that.

A change joins a batch only if it would land as soon as its checks passed. Any other is checked alone, so a batch never
holds a change, tests a done claim or gives a verdict against a change.
"""

from collections.abc import Callable
from typing import NoReturn

from msgspec import structs

from lanes.record.facts import CheckedCommit
from lanes.repo.git import Git
from lanes.state.items import LaneItems
from lanes.util.files import FileCache
from runners.context.failure_fingerprint import fingerprint
from runners.git.base_branch import LandingBlocked
from runners.git.merging.rebase import RebaseConflict
from runners.landing.batch.run_variables import may_read_run_variables
from runners.landing.batch.tickets import Link, Passed
from runners.landing.commit_checks import checks_digest_of
from runners.landing.dropped_steps import steps_dropped_by
from runners.landing.items.checklist_items import item_checks
from runners.landing.tests_gate import TESTS_PASSED
from runners.landing.verification import Verifier
from runners.test_reports import TestReport
from runners.weakening import find_weakened_tests
from runners.workspace.base import Workspace


class _NeedsOwnRun(Exception):
    """The tests can be judged only by running earlier ones on the new code."""


def surely_keeps_tests(git: Git, old: str, new: str, before: TestReport, after: TestReport) -> bool:
    """Return whether the source and the two reports show, without any further run, that the tests are no weaker."""

    def refuse(commit: str) -> NoReturn:
        raise _NeedsOwnRun

    try:
        return not find_weakened_tests(git, old, new, after=after, before=before, earlier=None, run_suite=refuse)
    except _NeedsOwnRun:
        return False


class BatchMember:
    """One submission's part in a batch. `would_land` says whether checked work needs no review and no decision."""

    def __init__(
        self, verifier: Verifier, workspace: Workspace, source: str, would_land: Callable[[CheckedCommit], bool]
    ) -> None:
        self.verifier, self.queue, self.context = verifier, verifier.queue, verifier.context
        self._workspace, self._source, self._would_land = workspace, source, would_land
        self.joined: CheckedCommit | None = None  # the change as it is in the latest batch that it joined
        self.passed: Passed | None = None  # how that batch passed, once it has
        self.needs_own_check = False
        self.was_in_hung_batch = False
        self._has_landed = False

    @property
    def batch_key(self) -> str:
        """How this worker runs the checks, and on which base. Only workers with the same key share a batch."""
        settings, variables = self.context.worker.settings, self.context.options.variables
        limits = self.context.sandbox.is_enabled, settings.sandbox, settings.pass_env, settings.check_timeout
        are_detected = settings.checks is None
        return fingerprint(self.queue.base.name, checks_digest_of(self.context.worker)) + repr(
            (limits, variables, are_detected)
        )

    def note_landed(self) -> None:
        self._has_landed = True

    def has_landed(self) -> bool:
        """Return whether the change has landed. Once it has, that stands even if the operator rewrites the base."""
        if self.joined and not self._has_landed:
            self._has_landed = self.queue.git.contains(self.queue.base.tip(), self.joined.new)
        return self._has_landed

    def join(self, base: str, onto: str) -> Link | None:
        """Rebase the change onto the batch and record that it is about to land. Return None if it may not join."""
        run = self.verifier.run
        lines = tuple(each for each in item_checks(self.context, run) if each not in self.context.worker.checks)
        work = self._prepare(base, onto) if self._can_share_checks(onto, lines) else None
        if work is None:
            self.needs_own_check = True
            return None
        self.queue.begin_landing(run, self._source, work)  # so that a crash after the batch has landed loses nothing
        self.joined, self.passed = work, None
        return Link(work.old, work.new, lines)

    def agrees_to_land(self, passed: Passed) -> bool:
        """Judge the change again, since the operator may have cancelled or held it while its batch was checked."""
        self.queue.services.signals.raise_if_cancelled()
        if self.joined and self.queue.foundation().is_base and self._would_land(self.joined):
            self.passed = passed
            return True
        self.needs_own_check = True
        return False

    def _can_share_checks(self, onto: str, item_lines: tuple[str, ...]) -> bool:
        worker = self.context.worker
        lines = *worker.setup, *worker.checks, *item_lines
        if self._may_finish_task() or not self.queue.foundation().is_base:
            return False
        return not may_read_run_variables(self.context.repo, lines, (onto, self._source))

    def _may_finish_task(self) -> bool:
        """Return whether the change may bring a done claim, which is tested on the very commit that has it."""
        context, paths = self.context, self.context.spec.paths
        history, run = context.history(), self.verifier.run
        if run in history.candidates and history.last_run and history.last_run.id != run:
            return True  # the workspace has a later run's files, which say nothing of this one's
        files = context.layout.read_lane_files(self._workspace.path, paths, FileCache())
        if files.claim or files.task is None:
            return True
        if not context.spec.is_item or paths.done or paths.needs_last_run:
            return False
        # In this layout, a plan with every item ticked is the claim. No batch completes it without the last open item.
        items = LaneItems(context.reader.read_worker(context.reader.read_repo(), context.spec))
        return [item.id for item in items.own if not items.is_closed(item.id)][-1:] == [history.item]

    def _prepare(self, base: str, onto: str) -> CheckedCommit | None:
        """Return the change rebased on `onto`, or None if anything but the checks could keep it from landing."""
        queue, verifier = self.queue, self.verifier
        try:
            rebased, lesson_counts = queue.rebase(onto, self._source, verifier.run)
            queue.require_clear(onto, rebased.tip)
        except (RebaseConflict, LandingBlocked):
            return None
        work = CheckedCommit(onto, rebased.tip, None, lesson_counts, verifier.settings_digest(), (), TESTS_PASSED)
        if onto == work.new or queue.adds_uncommitted_lessons() or verifier.find_flaw(self._workspace, work):
            return None
        # No check has run yet. With the base's report as both before and after, only the tests' source is compared.
        report = verifier.checker.report_of(base)
        if not (report and surely_keeps_tests(queue.git, onto, work.new, report, report) and self._would_land(work)):
            return None
        verifier.renumbered = rebased.renumbered
        return structs.replace(work, dropped_steps=steps_dropped_by(queue, verifier.run, work))
