"""Prepares the operator's next look at work: what has changed since their review, and the comments not sent yet."""

from collections.abc import Collection

from lanes.model.review import Review
from lanes.record.facts import CheckedCommit
from runners.context.worker_context import WorkerContext
from runners.git.merging.rebase import RebaseConflict, Rebaser
from runners.signals.review_drafts import add_to_draft, read_draft, runs_with_drafts, save_draft


def keep_reviewed_commit(context: WorkerContext, commit: str) -> None:
    """Keep the reviewed commit from being pruned, since the agent may rewrite it."""
    context.repo.git("update-ref", _ref_of(context), commit)


def forget_reviewed_commit(context: WorkerContext) -> None:
    context.repo.git("update-ref", "-d", _ref_of(context))


def commit_since_review(context: WorkerContext, work: CheckedCommit) -> str:
    """Return a commit whose own diff leads from the reviewed work to `work`, or "" if there can be none.

    The reviewed work is rebased first, so that what has landed meanwhile does not show as a change.
    """
    git, revision = context.repo.git, context.history().review.revision
    if revision is None or not git.has_commit(revision.commit):
        return ""
    try:
        reviewed = Rebaser(git, context.spec).rebase(work.old, revision.commit, landed=[revision.onto]).tip
    except RebaseConflict:
        return ""
    options = ("--no-gpg-sign", "-m", "Changes since the review", "-p", reviewed)
    commit = git("commit-tree", *options, f"{work.new}^{{tree}}", env=git.fallback_identity)
    git("update-ref", _ref_of(context), commit)
    return commit


def carry_over_drafts(context: WorkerContext, run_id: str, landed_with_it: Collection[str]) -> None:
    """Move unsent comments to the run that is now held or has landed, from the runs whose work it includes.

    Those runs have left the Inbox, so their drafts would never be shown again.
    """
    repo = context.repo
    others = runs_with_drafts(repo) - {run_id}
    for run in context.record.runs_by_id(others) if others else ():
        is_included = run.verdict is None or (run.verdict == "candidate" and context.spec.is_item)
        if run.lane == context.name and (is_included or run.id in landed_with_it):
            add_to_draft(repo, run_id, read_draft(repo, run.id))
            save_draft(repo, run.id, Review())


def _ref_of(context: WorkerContext) -> str:
    return f"refs/loop/reviewed/{context.name}"
