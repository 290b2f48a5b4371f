"""Compares the pushed versions of a worker's work with each other, and with what a merge has put on the base.

The forge says only that a pull request is merged. That may have been just before our last push, or into a branch that
had itself been merged already.
"""

from lanes.model.pull_request import PullRequest, PullRequestStatus, PushedWork
from lanes.state.items import LaneItems
from runners.context.worker_context import WorkerContext
from runners.git.merging.rebase import RebaseConflict, Rebaser, SourceCommit


def find_merged_work(context: WorkerContext, ours: PullRequest, head: str, merge: str) -> PushedWork:
    """Return the version of the work that the commit `merge` has. `head` is the pull request's, as the forge tells it.

    The files decide, since a forge may go on following the branch after the merge.
    """
    assert ours.pushed
    heads = [each.head for each in ours.pushes]
    if head not in heads:  # a person has added to it
        return ours.pushed
    possible = ours.pushes[heads.index(head) :]
    return next((each for each in possible if _has_changes(context, merge, each)), possible[0])


def has_landed_with_parent(context: WorkerContext, work: PushedWork, status: PullRequestStatus, tip: str) -> bool:
    """Return whether work that was merged into another pull request has reached the base, which is at `tip`."""
    git, item, items = context.repo.git, context.worker.item, LaneItems(context.worker)
    parents = [items.history_of(each) for each in item.needs] if item else []
    if any(each.last_landing and git.contains(each.last_landing.new, status.merged_as) for each in parents):
        return True
    merges = (each.forge.merged.commit for each in parents if each.forge.merged)
    return any(_has_changes(context, commit, work) for commit in (tip, *merges))


def is_only_rebased(context: WorkerContext, earlier: PushedWork, later: PushedWork) -> bool:
    """Return whether the later version is the earlier one on another base."""
    tree = _tree_with_work(context, later.onto, earlier)
    return tree is not None and tree == context.repo.git("rev-parse", f"{later.head}^{{tree}}")


def _has_changes(context: WorkerContext, commit: str, work: PushedWork) -> bool:
    """Return whether the commit has all of the work's changes, so that applying them again would change nothing."""
    tree = _tree_with_work(context, commit, work)
    return tree is not None and tree == context.repo.git("rev-parse", f"{commit}^{{tree}}")


def _tree_with_work(context: WorkerContext, commit: str, work: PushedWork) -> str | None:
    """Return the commit's tree with the work's changes applied, or None if they conflict or a commit is not here."""
    git = context.repo.git
    if not all(map(git.has_commit, (commit, work.onto, work.head))):
        return None
    rebaser = Rebaser(git, context.spec)
    squashed = SourceCommit(work.head, (work.onto,), rebaser.tree(work.head), author={}, committer="", message="")
    try:
        return rebaser.apply_commit(squashed, rebaser.tree(commit), None)
    except RebaseConflict:
        return None
