"""Says what is to be done next about a worker's pull request. It is a pure function of the facts."""

from enum import Enum, auto

from lanes.model.pull_request import MAX_CI_REPAIRS, ForgeComment, PullRequest, PullRequestStatus
from lanes.record.history import WorkerHistory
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
    has_open_needs = _has_open_needs(history, items)
    if ours and status and status.state == "merged" and (status.base == base or not ours.is_withdrawn):
        # One that was merged into the pull request below it lands with that one.
        return Step.LAND if status.base == base or (history.candidates and not has_open_needs) else _redone(history)
    if ours and ours.is_withdrawn:
        return Step.CLOSE
    if ours and status and status.state == "closed":
        return Step.REJECT
    if ours and status and ours.pushed and status.head != ours.pushed.head:
        return Step.TAKE_COMMITS
    if (run := run_to_deliver(history)) is None:
        return None
    parent = parent_pull_request(items, history.item) if has_open_needs else None
    may_publish = parent is not None or not has_open_needs
    if not (ours and status and ours.pushed and history.candidates[run].is_delivered):
        return Step.PUBLISH if may_publish else None
    if ours.unanswered:
        return Step.REPLY
    is_misplaced = ours.base != (parent.branch if parent else base)
    is_behind_parent = parent and parent.pushed and parent.pushed.head != ours.pushed.onto
    if may_publish and (is_misplaced or is_behind_parent or status.has_conflict):
        return Step.PUBLISH
    return Step.REVISE if new_comments(ours, status) or is_ci_to_repair(ours, status) else None


def _redone(history: WorkerHistory) -> Step | None:
    """Return the step for a pull request that was merged into another, whose work was then rejected."""
    return None if any(each.is_delivered for each in history.candidates.values()) else Step.CLOSE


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
    return run_to_deliver(history) is not None and not _has_open_needs(history, items)


def _has_open_needs(history: WorkerHistory, items: LaneItems) -> bool:
    return history.item in items.by_id and bool(items.open_needs(history.item))


def parent_pull_request(items: LaneItems, item_id: str) -> PullRequest | None:
    """Return the open pull request on which an item's can be stacked, since it has all that the item needs."""
    if not (held := items.dependencies_of(item_id).held):
        return None
    history = items.history_of(held[-1])
    below = history.workspace.built_on if history.workspace else ()
    has_all = not history.awaits_operator and set(held[:-1]) <= set(below)
    return history.forge.pull_request if has_all else None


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
