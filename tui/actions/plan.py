"""Actions on one item of a plan. Answer, accept, reject, cancel and message are defined with the lane actions."""

from collections.abc import Callable

from lanes.record.signals.types import SIGNAL_TYPES, SignalName
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.work.items import ItemView
from tui.actions.base import Action, ActionContext, Check, on_page, only_on
from tui.actions.lanes import can_start, check_not_retired

GROUP = "The selected item"


def suited_actions(lane: LaneView, item: ItemView | None, worker: WorkerView) -> frozenset[str]:
    """Return the ids of the actions that the footer offers for a row of the Plan screen."""
    own = lane.workers[0]
    is_stopped = own.supervisor_pid is None and (can_start(lane) or any(each.state == "ready" for each in lane.plan))
    for_lane = ["resume"] if own.resumable else ["start"] if is_stopped else []
    for_lane += ["approve_plan"] if lane.proposals else []
    if item is None:
        return frozenset([*for_lane, "answer", "add_item", *(["accept", "reject"] if lane.candidates else [])])
    if item.state == "review":
        for_item = ["accept", "reject", "show_diff"]
    elif item.state == "blocked":
        for_item = ["answer" if worker.question else "retry_item", "skip_item", "edit_item", "use_model"]
    elif item.is_at_work:
        for_item = ["message", "cancel", "show_log", "skip_item"]
    elif item.is_closed:
        for_item = ["retry_item", "show_log", "show_diff"]
    else:
        for_item = ["move_up", "edit_item", "skip_item", "use_model", *(["retry_item"] if item.until else [])]
    return frozenset([*for_lane, *for_item, "add_item"])


def _require(why_not: Callable[[ItemView], str | None]) -> Check:
    """Return a check that an item is selected, that it has not landed, and that `why_not` returns None for it."""

    def check(context: ActionContext) -> str | None:
        if (item := context.item) is None:
            return "select an item first"
        reason = "has landed" if item.state == "landed" else why_not(item)
        return f"{item.id} {reason}" if reason else check_not_retired(context)

    return check


def _why_not_retry(item: ItemView) -> str | None:
    return None if item.state in ("blocked", "skipped") or item.until else "is not blocked or skipped"


def _why_not_move_up(item: ItemView) -> str | None:
    return None if item.state in ("ready", "waiting", "blocked") else "is not waiting to start"


_check_open = _require(lambda item: None)
_check_can_retry = _require(_why_not_retry)
_check_not_skipped = _require(lambda item: "is skipped already" if item.state == "skipped" else None)


def _check_can_add(context: ActionContext) -> str | None:
    lane = context.lane
    if lane and not (lane.agents or lane.is_watched):
        return f"{lane.name} has no items of its own; it needs the `workers` setting for that"
    return check_not_retired(context)


def _claims_retry_key(context: ActionContext) -> bool:
    """Return whether `r` is for the selected item. After a crash or a hold of its lane, it resumes the lane."""
    is_lane_held = context.lane is not None and context.lane.workers[0].resumable
    return "retry_item" in context.modes if context.page == "inbox" else not (is_lane_held or _check_can_retry(context))


def _item_action(
    id: str, key: str, label: str, help: str, check: Check, claims_key: Callable[[ActionContext], bool] | None = None
) -> Action:
    def in_footer(context: ActionContext) -> bool:
        return id in context.modes and (claims_key is None or claims_key(context))

    return Action(id, (key,), label, help, GROUP, check, is_mutating=True, footer=in_footer, claims_key=claims_key)


def _signal_action(
    name: SignalName, key: str, check: Check, claims_key: Callable[[ActionContext], bool] | None = None
) -> Action:
    return _item_action(name, key, SIGNAL_TYPES[name].label, SIGNAL_TYPES[name].help, check, claims_key)


def _view_action(id: str, key: str, label: str, help: str) -> Action:
    return Action(id, (key,), label, help, GROUP, only_on("plan"), footer=lambda context: id in context.modes)


ACTIONS = (
    _signal_action("retry_item", "r", _check_can_retry, _claims_retry_key),
    _signal_action("move_up", "K", _require(_why_not_move_up)),
    _view_action("show_log", "l", "log", "Open its log"),
    _view_action("show_diff", "c", "diff", "Open its diff"),
    _item_action(
        "edit_item",
        "e",
        "edit item",
        "Edit the item",
        _check_open,
        lambda context: context.page == "plan" and context.item is not None,
    ),
    _signal_action("skip_item", "-", _check_not_skipped),
    _item_action("add_item", "+", "add item", "Add an item to the plan", _check_can_add, on_page("plan")),
    _signal_action("use_model", "M", _check_open, on_page("plan")),
)
