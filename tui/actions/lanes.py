"""Actions on the selected lane, on the marked lanes and on all lanes."""

from collections.abc import Callable

from msgspec import structs

from lanes.record.signals.types import SIGNAL_TYPES, SignalName
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.totals import RUNNING_STATES
from tui.actions.base import Action, ActionContext, Check, only_on

ALL_LANES_GROUP = "All lanes"
_STARTABLE_STATES = ("idle", "paused", "drained", "cancelled", "crashed", "limited")

_Footer = Callable[[ActionContext], bool] | bool


def is_active(lane: LaneView) -> bool:
    """Return whether the lane has a supervisor or an external runner, or has crashed and is not yet recovered."""
    return not lane.is_watched and (lane.supervisor_pid is not None or lane.state in ("running", "crashed"))


def can_start(lane: LaneView) -> bool:
    return lane.supervisor_pid is None and lane.state in _STARTABLE_STATES and not lane.is_watched


def _is_waiting(worker: WorkerView) -> bool:
    return worker.supervisor_pid is not None and worker.state in ("waiting", "limited")


def check_lane_selected(context: ActionContext) -> str | None:
    if context.lane and context.lane.is_watched:
        return f"{context.lane.name} is only watched"
    return None if context.lane else "select a lane first"


def check_not_retired(context: ActionContext) -> str | None:
    lane = context.lane
    return f"{lane.name} is retired" if lane and lane.state == "retired" else check_lane_selected(context)


def _require(test: Callable[[LaneView], object], otherwise: str, *, allow_retired: bool = False) -> Check:
    """Return a check that the selected lane passes the test. `otherwise` follows the lane's name in the refusal."""

    def check(context: ActionContext) -> str | None:
        if reason := check_lane_selected(context) if allow_retired else check_not_retired(context):
            return reason
        assert context.lane
        return None if test(context.lane) else f"{context.lane.name} {otherwise}"

    return check


def _require_of_subject(test: Callable[[WorkerView], object], otherwise: str, *, allow_retired: bool = False) -> Check:
    """Return a check like `_require`, which tests the selected item if there is one, and not its lane."""
    check_lane = _require(test, otherwise, allow_retired=allow_retired)

    def check(context: ActionContext) -> str | None:
        if worker := context.item_worker:
            return None if test(worker) else f"{worker.label} {otherwise}"
        return check_lane(context)

    return check


def _check_takes_message(context: ActionContext) -> str | None:
    item = context.item
    return f"{item.id} is {item.state} already" if item and item.is_closed else check_not_retired(context)


def _require_any_lane(test: Callable[[LaneView], bool], reason: str) -> Check:
    return lambda context: None if any(map(test, context.lanes)) else reason


def _check_active(context: ActionContext) -> str | None:
    if worker := context.item_worker:
        is_at_work = worker.supervisor_pid or worker.active or worker.state in (*RUNNING_STATES, "crashed")
        return None if is_at_work else f"{worker.label} is not running"
    lane = context.lane
    if lane and not (is_active(lane) or lane.is_watched):
        return f"{lane.name} is not running; it is {lane.state}"
    return check_lane_selected(context)


def _check_resumable(context: ActionContext) -> str | None:
    lane = context.lane
    if lane is None or lane.state == "retired" or lane.resumable or lane.is_watched:
        return check_not_retired(context)
    repo_balance = lane.budget_view.balance("repository")
    if repo_balance and repo_balance.exhausted_dimension():
        return f"{lane.name} is out of budget; raise `budget:` in .ai/loop.yaml"
    return f"{lane.name} is not paused"


def _check_startable(context: ActionContext) -> str | None:
    """With no lane of our own, a start begins the first one."""
    return None if all(lane.is_watched for lane in context.lanes) else _check_not_started(context)


_check_not_started = _require(
    lambda lane: lane.workers[0].supervisor_pid is None or lane.resume_requirement, "is started already"
)
_check_has_work = _require_of_subject(
    lambda each: each.candidates or each.unlanded, "has no work to accept or reject", allow_retired=True
)
_check_waiting = _require(lambda lane: any(map(_is_waiting, lane.workers)), "is not waiting")
_check_has_question = _require_of_subject(lambda each: each.question, "has asked nothing; send it a message instead")
_check_finished = _require(lambda lane: lane.state in ("claimed", "done"), "does not claim to be done")
_check_has_task = _require(lambda lane: lane.task is not None, "has no task")
_check_not_frozen = _require(lambda lane: not lane.budget_view.frozen, "is frozen already")
_check_frozen = _require(lambda lane: lane.budget_view.frozen, "is not frozen")
_check_not_escalated = _require(lambda lane: not lane.budget_view.escalated, "is escalated already")
_check_has_target = _require(
    lambda lane: lane.budget_view.metrics or lane.budget_view.surfaces, "has no metric or surface"
)
_check_has_proposal = _require(lambda lane: lane.proposals, "has no proposed plan")
_check_can_drop = _require(lambda lane: lane.proposals or lane.is_planning, "has no proposed plan")
_check_any_active = _require_any_lane(is_active, "no lane is running")
_check_any_startable = _require_any_lane(can_start, "no lane can start")


def _unless_marked(check: Check) -> Check:
    """Return the check for an action that applies to the marked lanes, if there are any, and not the selected one."""
    return lambda context: None if context.marked else check(context)


def _is_claimed(context: ActionContext) -> bool:
    return context.lane is not None and context.lane.state == "claimed"


def _has_candidate(context: ActionContext) -> bool:
    """Return whether the selected row itself has held work. That of a lane's items is offered on their rows."""
    worker = context.item_worker or (context.lane.workers[0] if context.lane else None)
    return worker is not None and bool(worker.candidates)


def _is_about_proposal(context: ActionContext) -> bool:
    """Return whether the key for an answer should open a proposal instead."""
    if context.page == "inbox":
        return "approve_plan" in context.modes
    return bool(context.lane and context.lane.proposals and not (context.subject and context.subject.question))


def _waits_for_more_than_items(context: ActionContext) -> bool:
    lane = context.lane
    return not (lane and lane.plan and lane.active) or any(each.until for each in lane.workers)


def _can_pause(context: ActionContext) -> bool:
    lane = context.lane
    return lane is not None and is_active(lane) and lane.state not in ("paused", "crashed", "stopping")


def _should_suggest_start(context: ActionContext) -> bool:
    lane = context.lane
    return lane is None or (
        not (lane.question or lane.resume_requirement) and lane.state not in ("running", "unreadable", "review")
    )


def _lane_action(id: str, key: str | None, label: str, help: str, check: Check, footer: _Footer) -> Action:
    """Build an action on the selected lane. Without a key, it appears only in the palette."""

    def in_footer(context: ActionContext) -> bool:
        if context.page in ("inbox", "plan"):  # there, the modes hold the actions that suit the selected row
            return id in context.modes
        return (
            context.page == "lanes"
            and "cursor" not in context.modes
            and (footer(context) if callable(footer) else footer)
        )

    keys = (key,) if key else ()
    return Action(id, keys, label, help, "The selected lane", check, is_mutating=True, footer=bool(keys) and in_footer)


def _signal_action(
    name: SignalName, key: str | None, check: Check, footer: _Footer = True, *, id: str | None = None
) -> Action:
    """Build the action that sends a signal, in the signal's declared words. Its id defaults to the signal's name."""
    declared = SIGNAL_TYPES[name]
    return _lane_action(id or name, key, declared.label, declared.help, check, footer)


def _all_lanes_action(id: str, key: str, label: str, help: str, check: Check) -> Action:
    return Action(id, (key,), label, help, ALL_LANES_GROUP, check, is_mutating=True, is_for_all_lanes=True)


ACTIONS = (
    _signal_action("answer", "a", _check_has_question),
    structs.replace(
        _signal_action("approve_plan", "a", _check_has_proposal, _is_about_proposal), claims_key=_is_about_proposal
    ),
    _signal_action("accept", "A", _check_has_work, _has_candidate),
    _signal_action("reject", "R", _check_has_work, _has_candidate),
    _signal_action("verify", "V", check_lane_selected, _is_claimed),
    _signal_action("reopen", "o", _check_finished, _is_claimed),
    _lane_action("start", "s", "start", "Start it", _unless_marked(_check_startable), _should_suggest_start),
    _signal_action("resume", "r", _unless_marked(_check_resumable)),
    _signal_action("run_now", "n", _unless_marked(_check_waiting), _waits_for_more_than_items),
    _signal_action("pause_after_current", "p", _unless_marked(check_not_retired), _can_pause, id="pause"),
    structs.replace(
        _signal_action("drain", "d", _unless_marked(check_not_retired), _can_pause), footer_label="stop after run"
    ),
    _signal_action("cancel", "x", _unless_marked(_check_active)),
    _signal_action("steer", "m", _unless_marked(_check_takes_message), id="message"),
    _signal_action("replan", None, _check_has_task),
    _signal_action("drop_plan", None, _check_can_drop),
    _signal_action("force_sync", None, _unless_marked(check_not_retired)),
    _signal_action("freeze_scope", None, _unless_marked(_check_not_frozen)),
    _signal_action("unfreeze_scope", None, _unless_marked(_check_frozen)),
    _signal_action("escalate_to_master", None, _check_not_escalated),
    _signal_action("change_resource_envelope", None, check_not_retired),
    _signal_action("change_bridge_target", None, _check_has_target),
    _signal_action("split_loop", None, _check_has_task),
    _signal_action("retire_loop", None, check_not_retired),
    Action(
        "mark",
        ("Space",),
        "mark",
        "Mark it, to act on several",
        ALL_LANES_GROUP,
        only_on("lanes"),
        footer=lambda context: bool(context.marked),
    ),
    _all_lanes_action("start_all", "S", "start all", "Start all stopped lanes", _check_any_startable),
    _all_lanes_action("pause_all", "P", "pause all", "Pause all running lanes", _check_any_active),
    _all_lanes_action("drain_all", "D", "drain all", "Drain all running lanes", _check_any_active),
    _all_lanes_action("cancel_all", "X", "cancel all", "Cancel all running lanes", _check_any_active),
)
