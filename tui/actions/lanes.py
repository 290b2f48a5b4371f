"""Actions on the selected lane, on the marked lanes and on all lanes."""

from collections.abc import Callable

from lanes.views.snapshot import LaneView
from tui.actions.base import ALL_LANES_GROUP, Action, ActionContext, only_on

MULTI_LANE_ACTIONS = (
    "start",
    "resume",
    "run_now",
    "pause",
    "drain",
    "cancel",
    "message",
    "force_sync",
    "freeze_scope",
    "unfreeze_scope",
)


def is_active(lane: LaneView) -> bool:
    """Return whether the lane has a supervisor or an external runner, or has crashed and is not yet recovered."""
    return lane.supervisor_pid is not None or lane.state in ("running", "crashed")


def can_start(lane: LaneView) -> bool:
    return lane.supervisor_pid is None and lane.state in (
        "idle",
        "paused",
        "drained",
        "cancelled",
        "crashed",
        "limited",
    )


def _is_waiting(worker: LaneView) -> bool:
    return worker.supervisor_pid is not None and worker.state in ("waiting", "limited")


def _why_not_resume(lane: LaneView) -> str:
    if lane.resumable:
        return ""
    repo_balance = lane.budget_view.balance("repository")
    return (
        "needs more of the repository's `budget:`, a setting"
        if repo_balance and repo_balance.exhausted_dimension()
        else "is not held"
    )


def _lane_check(
    reason: Callable[[LaneView], str | bool], *, allow_retired: bool = False
) -> Callable[[ActionContext], str]:
    """Turn a check of one lane into an availability check of the selected lane.

    `reason` returns the rest of a sentence that begins with the lane's name, or a false value if there is no objection.
    """

    def check(context: ActionContext) -> str:
        if context.lane is None:
            return "select a lane first"
        why = "is retired" if context.lane.state == "retired" and not allow_retired else reason(context.lane)
        return f"{context.lane.name} {why}" if why else ""

    return check


def _check_startable(context: ActionContext) -> str:
    if not context.lanes:
        return ""
    return _lane_check(
        lambda lane: lane.supervisor_pid is not None and not lane.resume_requirement and "is started already"
    )(context)


def _in_state(*states: str) -> Callable[[ActionContext], bool]:
    return lambda context: context.lane is not None and context.lane.state in states


def _require_any_lane(test: Callable[[LaneView], bool], reason: str) -> Callable[[ActionContext], str]:
    return lambda context: "" if any(map(test, context.lanes)) else reason


def _is_selected_active(context: ActionContext) -> bool:
    return context.lane is not None and is_active(context.lane)


def _should_suggest_start(context: ActionContext) -> bool:
    lane = context.lane
    return lane is None or (
        not (lane.question or lane.resume_requirement) and lane.state not in ("running", "unreadable", "review")
    )


_check_active = _lane_check(
    lambda lane: not is_active(lane) and f"is not running; it is {lane.state}", allow_retired=True
)
_check_has_work = _lane_check(
    lambda lane: not (lane.candidates or lane.unlanded) and "has no unlanded work", allow_retired=True
)
_check_waiting = _lane_check(lambda lane: not any(map(_is_waiting, lane.workers)) and "is not waiting")
_check_resumable = _lane_check(_why_not_resume)
_check_has_question = _lane_check(lambda lane: not lane.question and "has asked nothing; send it a message instead")
_check_finished = _lane_check(lambda lane: lane.state not in ("claimed", "done") and "does not claim to be done")
_check_not_retired = _lane_check(lambda lane: False)
_check_lane_selected = _lane_check(lambda lane: False, allow_retired=True)
_check_has_task = _lane_check(lambda lane: lane.task is None and "has no task")
_check_not_frozen = _lane_check(lambda lane: lane.budget_view.frozen and "is frozen already")
_check_frozen = _lane_check(lambda lane: not lane.budget_view.frozen and "is not frozen")
_check_not_escalated = _lane_check(lambda lane: lane.budget_view.escalated and "is escalated already")
_check_has_target = _lane_check(
    lambda lane: not (lane.budget_view.metrics or lane.budget_view.surfaces) and "has no metric or surface"
)
_check_any_active = _require_any_lane(is_active, "no lane is running")


def _lane_action(
    id: str,
    key: str,
    label: str,
    help: str,
    check: Callable[[ActionContext], str],
    footer: Callable[[ActionContext], bool] | bool,
) -> Action:
    def in_footer(context: ActionContext) -> bool:
        if context.page == "inbox":  # there, the modes hold the actions that resolve the selected row
            return id in context.modes
        return (
            context.page == "lanes"
            and "cursor" not in context.modes
            and (footer(context) if callable(footer) else footer)
        )

    return Action(
        id, (key,), label, help, "The selected lane", _skip_if_marked(id, check), is_mutating=True, footer=in_footer
    )


def _skip_if_marked(id: str, check: Callable[[ActionContext], str]) -> Callable[[ActionContext], str]:
    """Skip the check of the selected lane when the action will apply to the marked lanes instead."""
    return lambda context: "" if context.marked and id in MULTI_LANE_ACTIONS else check(context)


def _palette_action(id: str, label: str, help: str, check: Callable[[ActionContext], str]) -> Action:
    return Action(id, (), label, help, "The selected lane", _skip_if_marked(id, check), is_mutating=True)


def _has_candidate(context: ActionContext) -> bool:
    return context.lane is not None and bool(context.lane.candidates)


def _can_pause(context: ActionContext) -> bool:
    return _is_selected_active(context) and not _in_state("paused", "crashed", "stopping")(context)


ACTIONS = (
    _lane_action("answer", "a", "answer", "Answer its question", _check_has_question, True),
    _lane_action("accept", "A", "accept", "Accept its held work", _check_has_work, _has_candidate),
    _lane_action("reject", "R", "reject", "Reject its held work", _check_has_work, _has_candidate),
    _lane_action("verify", "V", "verify", "Verify its claim or work", _check_lane_selected, _in_state("claimed")),
    _lane_action("reopen", "o", "reopen", "Reopen a finished lane", _check_finished, _in_state("claimed")),
    _lane_action("start", "s", "start", "Start it", _check_startable, _should_suggest_start),
    _lane_action("resume", "r", "resume", "Resume it", _check_resumable, True),
    _lane_action("run_now", "n", "retry now", "Skip the wait", _check_waiting, True),
    _lane_action("pause", "p", "pause", "Pause after this run", _check_not_retired, _can_pause),
    _lane_action("drain", "d", "drain", "Land this run, then stop", _check_not_retired, _can_pause),
    _lane_action("cancel", "x", "cancel", "Cancel now; work is kept", _check_active, True),
    _lane_action("message", "m", "message", "Message its agent", _check_not_retired, True),
    _palette_action("replan", "replan", "Let its next run change only the plan", _check_has_task),
    _palette_action("force_sync", "sync", "Fetch, and rebase it on the base branch", _check_not_retired),
    _palette_action(
        "freeze_scope", "freeze scope", "Hold work that adds items or changes the contract", _check_not_frozen
    ),
    _palette_action("unfreeze_scope", "unfreeze scope", "Let its plan grow again", _check_frozen),
    _palette_action("escalate_to_master", "escalate", "Hold its next candidate for you", _check_not_escalated),
    _palette_action("change_resource_envelope", "set budget", "Give it a new budget", _check_not_retired),
    _palette_action("change_bridge_target", "set target", "Give a metric or a surface a new target", _check_has_target),
    _palette_action("split_loop", "split", "Divide it into new lanes", _check_has_task),
    _palette_action("retire_loop", "retire", "Drain it, and start it no more", _check_not_retired),
    Action(
        "mark",
        ("Space",),
        "mark",
        "Mark it; a signal goes to all marked",
        ALL_LANES_GROUP,
        only_on("lanes"),
        footer=lambda context: bool(context.marked),
    ),
    Action(
        "start_all",
        ("S",),
        "start all",
        "Start all that can start",
        ALL_LANES_GROUP,
        _require_any_lane(can_start, "no lane can start"),
        True,
    ),
    Action("pause_all", ("P",), "pause all", "Pause all that run", ALL_LANES_GROUP, _check_any_active, True),
    Action("drain_all", ("D",), "drain all", "Drain all that run", ALL_LANES_GROUP, _check_any_active, True),
    Action("cancel_all", ("X",), "cancel all", "Cancel all that run", ALL_LANES_GROUP, _check_any_active, True),
)
