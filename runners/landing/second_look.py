"""Works out what a revision has changed since the operator's review, and keeps the commits that show it."""

from lanes.record.facts import CheckedCommit
from runners.context.worker_context import WorkerContext
from runners.git.merging.rebase import RebaseConflict, Rebaser


def keep_first_look(context: WorkerContext, commit: str) -> None:
    """Keep the reviewed commit from being pruned, since the agent may rewrite it."""
    context.repo.git("update-ref", _ref_of(context), commit)


def forget_first_look(context: WorkerContext) -> None:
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


def _ref_of(context: WorkerContext) -> str:
    return f"refs/loop/reviewed/{context.name}"
