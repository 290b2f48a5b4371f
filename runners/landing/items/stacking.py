"""Finds the commit on which an item's work lies: the base, with the held work of its dependencies on top."""

from functools import partial
from typing import NamedTuple

from lanes.state.items import LaneItems
from lanes.state.pull_requests import parent_pull_request
from lanes.util.text import format_names
from runners.context.worker_context import WorkerContext
from runners.git.merging.rebase import RebaseConflict, Rebaser, SourceCommit


class Foundation(NamedTuple):
    """What a worker's own commits lie on."""

    commit: str
    built_on: tuple[str, ...] = ()  # the items whose held work it has
    problem: str | None = None  # why the dependencies cannot be built on now; the work then stays where it is
    branch: str | None = None  # on the forge, if `commit` is the head of the pull request that has all of `built_on`

    @property
    def is_base(self) -> bool:
        return not (self.built_on or self.problem)


def find_foundation(context: WorkerContext, base: str) -> Foundation:
    """Return the foundation as it is now. A dependency may land or be rejected at any time, so this reads afresh."""
    item, work = context.worker.item, context.history().workspace
    if item is None or not item.needs:
        return Foundation(base)
    items = LaneItems(context.reader.read_worker(context.reader.read_repo(), context.spec))
    if item.id not in items.by_id or items.is_closed(item.id):
        return Foundation(base)

    def unchanged(problem: str) -> Foundation:
        is_stacked = work is not None and work.built_on and context.repo.git.has_commit(work.onto)
        return Foundation(work.onto, work.built_on, problem) if work and is_stacked else Foundation(base, (), problem)

    dependencies, tip = items.dependencies_of(item.id), base
    if dependencies.unmet:
        return unchanged(dependencies.reason)
    if (parent := parent_pull_request(items, item.id)) and parent.pushed:
        git, head = context.repo.git, parent.pushed.head
        merges = (items.history_of(each).forge.merged for each in item.needs if items.is_closed(each))
        if git.has_commit(head) and all(git.contains(head, each.commit) for each in merges if each):
            return Foundation(head, dependencies.held, branch=parent.branch)
    rebaser = _RepeatableRebaser(context.repo.git, context.spec)
    for item_id in dependencies.held:
        history = items.history_of(item_id)
        commit = list(history.candidates.values())[-1].commit
        if not context.repo.git.has_commit(commit):
            return unchanged(f"waits for {item_id}, whose work is on another machine")
        try:
            # A run asks for its foundation many times, and the same commits always give the same one.
            rebase = partial(rebaser.rebase, tip, commit, landed=history.landed_commits)
            inputs = tip, commit, tuple(history.landed_commits), context.spec.paths
            tip = context.reader.cache.get_or_compute(("foundation", context.name, item_id), inputs, rebase).tip
        except RebaseConflict as conflict:
            return unchanged(f"waits for you to accept {item_id}, which conflicts in {format_names(conflict.paths)}")
    return Foundation(tip, dependencies.held)


class _RepeatableRebaser(Rebaser):
    """A rebaser that gives the same commits each time, so that work on top of them need not be checked again."""

    def write_commit(self, original: SourceCommit, tree: str, parent: str, message: str) -> str:
        return self.git(
            *("commit-tree", "--no-gpg-sign", "-p", parent, tree),
            stdin=message.encode(errors="surrogateescape"),
            env=self.git.fallback_identity
            | original.author
            | {"GIT_COMMITTER_DATE": original.author["GIT_AUTHOR_DATE"]},
        )
