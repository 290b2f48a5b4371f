"""Says what is to be done next about a worker's pull request. It is a pure function of the facts."""

from enum import Enum, auto

from lanes.model.pull_request import MAX_CI_REPAIRS, ForgeComment, PullRequest, PullRequestStatus
from lanes.record.histories.worker import WorkerHistory
from lanes.state.items import LaneItems

REPLY_MARK = "<!-- loop-tui replies to {} -->"  # ends each of our comments


class Step(Enum):
    """One thing to do about a pull request."""

    LAND = auto()  # it has been merged
    CLOSE = auto()  # the operator has rejected or skipped its work
    REJECT = auto()  # somebody has closed it
    TAKE_COMMITS = auto()  # somebody has pushed to its branch
    PUBLISH = auto()  # check the work where it now belongs, push it, and open or update the pull request
    REPLY = auto()
    REVISE = auto()  # send failed CI and new comments to the agent


def next_step(history: WorkerHistory, items: LaneItems, base: str) -> Step | None:
    """Return the next step, or None if the pull request only waits for people or for the worker's agent."""
    ours, status = history.forge.pull_request, history.forge.status
    if ours and status and status.state == "merged" and status.base == base:
        return Step.LAND
    if ours and ours.is_withdrawn:
        return Step.CLOSE
    if ours and status and status.state == "merged":
        return _step_after_merge_into_parent(history, items)
    if ours and status and status.state == "closed":
        return Step.REJECT
    if ours and status and ours.pushed and status.head != ours.pushed.head:
        return Step.TAKE_COMMITS
    if (run := run_to_deliver(history)) is None:
        return None
    open_needs = _open_needs(history, items)
    parent = parent_pull_request(items, history.item) if open_needs else None
    may_publish = parent is not None or not open_needs
    if not (ours and status and ours.pushed and history.candidates[run].is_delivered):
        return Step.PUBLISH if may_publish else None
    if ours.pushed.run != run:  # later work was pushed, and has since been sent back or rejected
        is_replaced_soon = history.has_unheld_work or history.awaits_operator
        return None if is_replaced_soon else Step.PUBLISH
    if ours.unanswered:
        return Step.REPLY
    is_misplaced = ours.base != (parent.branch if parent else base)
    is_behind_parent = parent and parent.pushed and parent.pushed.head != ours.pushed.onto
    if may_publish and (is_misplaced or is_behind_parent or status.has_conflict):
        return Step.PUBLISH
    is_own_failure = is_ci_to_repair(ours, status) and not any(map(_may_break_ci, map(items.history_of, open_needs)))
    return Step.REVISE if is_own_failure or new_comments(ours, status) else None


def _step_after_merge_into_parent(history: WorkerHistory, items: LaneItems) -> Step | None:
    """Return the step for a pull request that was merged into the one below it. It lands when that one does.

    If its work has been sent back meanwhile, it is given up, and the next version gets a new one.
    """
    if history.candidates and not _open_needs(history, items):
        return Step.LAND
    return None if any(each.is_delivered for each in history.candidates.values()) else Step.CLOSE


def _may_break_ci(dependency: WorkerHistory) -> bool:
    """Return whether CI fails on an item's work, or that is being changed. Items on top of it then wait for it."""
    status = dependency.forge.status
    return not dependency.has_finished_item or (status is not None and status.ci == "failed")


def run_to_deliver(history: WorkerHistory) -> str | None:
    """Return the latest run whose work may go to the forge: nothing holds it, and its item is finished."""
    if history.item and not history.has_finished_item:
        return None
    runs = [run for run, each in history.candidates.items() if each.cleared or each.is_delivered]
    if not runs or history.review.is_revising or (history.item and runs[-1] != next(reversed(history.candidates))):
        return None
    return runs[-1]


def is_waiting_to_open(history: WorkerHistory, items: LaneItems) -> bool:
    """Return whether the worker has work for a pull request that waits for no other item, but only for the forge."""
    return run_to_deliver(history) is not None and not _open_needs(history, items)


def is_sent_back(history: WorkerHistory) -> bool:
    """Return whether the work in the worker's pull request needs another run, as after a comment or a conflict."""
    ours = history.forge.pull_request
    return bool(ours and ours.pushed and ours.pushed.run not in history.candidates and history.has_unheld_work)


def _open_needs(history: WorkerHistory, items: LaneItems) -> list[str]:
    return items.open_needs(history.item) if history.item in items.by_id else []


def parent_pull_request(items: LaneItems, item_id: str) -> PullRequest | None:
    """Return the open pull request that has the work of all the item's open dependencies, if there is one."""
    if not (held := items.dependencies_of(item_id).held):
        return None
    history = items.history_of(held[-1])
    below = history.workspace.built_on if history.workspace else ()
    has_all = not history.awaits_operator and set(held[:-1]) <= set(below)
    is_open = history.forge.status is None or history.forge.status.state == "open"
    return history.forge.pull_request if has_all and is_open else None


def new_comments(ours: PullRequest, status: PullRequestStatus) -> list[ForgeComment]:
    """Return the comments that the agent is to act on, and has not had yet."""
    return [
        each
        for each in status.comments
        if each.may_write and not (each.asks_nothing or is_our_reply(each) or each.id in ours.taken_comments)
    ]


def is_our_reply(comment: ForgeComment) -> bool:
    """Return whether we wrote the comment. Its author does not tell, since the operator may share our login."""
    return comment.text.rstrip().rpartition("\n")[2].startswith(REPLY_MARK.partition("{")[0])


def is_ci_to_repair(ours: PullRequest, status: PullRequestStatus) -> bool:
    """Return whether CI fails on a head that the agent has not been told of, and it has tries left."""
    return status.ci == "failed" and status.head != ours.repaired_head and ours.ci_repairs < MAX_CI_REPAIRS
