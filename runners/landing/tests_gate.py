"""The `weakened_tests` gate, and the proof that new tests fail without the change."""

from collections.abc import Collection
from functools import partial

from msgspec import structs

from lanes.model.side_effects import WEAKENED_TESTS
from lanes.model.worker_names import review_clone_name_of
from lanes.record.facts import CheckedCommit, GateDecision, Proof
from lanes.util.text import clip
from runners.context.services import WorkerServices
from runners.context.shell import PROOF
from runners.context.worker_context import WorkerContext
from runners.landing.commit_checks import CommitChecker
from runners.test_reports import TestReport
from runners.weakening import Weakening, find_proof, find_weakened_in_source, find_weakened_tests
from runners.workspace.clones.clone import Clone

MAX_DETAIL_CHARS = 12_000
TESTS_PASSED = GateDecision(WEAKENED_TESTS, "passed", "the tests are no weaker")
_TESTS_ALLOWED = GateDecision(WEAKENED_TESTS, "allowed", f"not judged; allowed by `allow: [{WEAKENED_TESTS}]`")


def judge_tests(context: WorkerContext, checker: CommitChecker, old: str, new: str, after: TestReport) -> GateDecision:
    """Return the gate's decision on a commit that has passed the checks with the report `after`."""
    if WEAKENED_TESTS in context.worker.settings.allow:
        return _TESTS_ALLOWED
    before = checker.report_of(old)
    findings = find_weakened_tests(
        context.repo.git,
        old,
        new,
        after=after,
        before=before,
        earlier=None if before else checker.latest_report_before(old),
        run_suite=partial(checker.run_suite, purpose="earlier tests"),
        may_change=_tests_that_may_change(context),
    )
    return _held("it weakens the tests", findings) if findings else TESTS_PASSED


def judge_tests_without_run(
    context: WorkerContext, old: str, new: str, earlier: GateDecision | None
) -> GateDecision | None:
    """Return the gate's decision on unchecked work, or None if it has no objection.

    `earlier` is its decision before the work was edited. A finding there stands, since only a run could clear it.
    """
    if WEAKENED_TESTS in context.worker.settings.allow:
        return _TESTS_ALLOWED
    findings = find_weakened_in_source(context.repo.git, old, new, _tests_that_may_change(context))
    found = _held("it may weaken the tests", findings) if findings else None
    if earlier is None or earlier.decision != "held":
        return found
    if found is None or found.detail in earlier.detail:
        return earlier
    detail = f"{found.detail}\n\nBefore the edits: {earlier.detail}"
    return structs.replace(earlier, detail=clip(detail, MAX_DETAIL_CHARS))


def _tests_that_may_change(context: WorkerContext) -> Collection[str]:
    return context.worker.item.listed("changes tests") if context.worker.item else []


def _held(heading: str, findings: list[Weakening]) -> GateDecision:
    more = f" (and {len(findings) - 1} more)" if findings[1:] else ""
    detail = clip("\n\n".join(f"{each.summary}\n{each.detail}".strip() for each in findings), MAX_DETAIL_CHARS)
    return GateDecision(WEAKENED_TESTS, "held", f"{heading}: {findings[0].summary}{more}", detail)


def gather_proof(
    services: WorkerServices, run: str, checked: CheckedCommit, done_checks: list[str], batch_tip: str | None
) -> Proof:
    """Run the work's new tests on the code before it, and any done checks on the code before the task.

    This uses the worker's own review clone, so the merge queue does not wait for it. `batch_tip` is the commit
    at which the checks ran, if the work was checked together with other changes.
    """
    context = services.context
    clone = Clone(context.repo, review_clone_name_of(context.name), context.sandbox)
    checker, proof = CommitChecker(services.processes, clone, run), Proof()
    if (after := checker.report_of(batch_tip or checked.new)) and checked.old != checked.new:
        # The report of a batch has the others' new tests too, so this work's are found from the source.
        before = None if batch_tip else checker.report_of(checked.old) or checker.latest_report_before(checked.old)
        found = find_proof(
            context.repo.git,
            checked.old,
            checked.new,
            before=before,
            after=after,
            run_suite=partial(checker.run_suite, purpose=PROOF),
        )
        proof = Proof(found.new_tests, found.failing_without, tuple(found.names), found.tests_before, found.tests_after)
    if done_checks and not proof.holds:
        shell = checker.shell_at(_commit_before_task(context) or checked.old)
        if shell.set_up() is None:
            shell.run_all(context.worker.checks, PROOF, keep_going=True)  # they may build what a done check needs
            if (failed := shell.run_all(done_checks, PROOF)) and shell.run_once(failed.line, PROOF):
                proof = structs.replace(proof, was_red_before=failed.line)
    return proof


def _commit_before_task(context: WorkerContext) -> str | None:
    """Return the base as it was before the first landing of the worker's item, or else of the lane's whole task."""
    if context.spec.is_item or not context.spec.shares_checklist:
        return context.history().task_start_commit
    starts = {each.task_start_commit for each in context.worker.worker_histories if each.task_start_commit}
    return context.repo.git.try_run("merge-base", "--octopus", *starts).text or None if starts else None
