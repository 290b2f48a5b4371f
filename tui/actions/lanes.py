"""Actions on the selected lane, on the marked lanes and on all lanes."""

from collections.abc import Callable

from lanes.views import LaneView
from tui.actions.base import ALL_LANES, Action, Context, only_on

FOR_MARKED = (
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


def is_going(lane: LaneView) -> bool:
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
    shared = lane.economy.envelope("repository")
    return "needs more of the repository's `budget:`, a setting" if shared and shared.used_up() else "is not held"


def _of_lane(reason: Callable[[LaneView], str | bool], *, if_retired: bool = False) -> Callable[[Context], str]:
    """Turn a check of one lane into an availability check of the selected lane.

    `reason` returns the rest of a sentence that begins with the lane's name, or a false value if there is no objection.
    """

    def unless(context: Context) -> str:
        if context.lane is None:
            return "select a lane first"
        why = "is retired" if context.lane.state == "retired" and not if_retired else reason(context.lane)
        return f"{context.lane.name} {why}" if why else ""

    return unless


def _start(context: Context) -> str:
    if not context.lanes:
        return ""
    return _of_lane(lambda lane: lane.supervisor_pid is not None and not lane.obstacle and "is started already")(
        context
    )


def _in_state(*states: str) -> Callable[[Context], bool]:
    return lambda context: context.lane is not None and context.lane.state in states


def _if_any(test: Callable[[LaneView], bool], reason: str) -> Callable[[Context], str]:
    return lambda context: "" if any(map(test, context.lanes)) else reason


def _going(context: Context) -> bool:
    return context.lane is not None and is_going(context.lane)


def _worth_starting(context: Context) -> bool:
    lane = context.lane
    return lane is None or (
        not (lane.question or lane.obstacle) and lane.state not in ("running", "unreadable", "review")
    )


_not_going = _of_lane(lambda lane: not is_going(lane) and f"is not running; it is {lane.state}", if_retired=True)
_no_work = _of_lane(lambda lane: not (lane.candidates or lane.unlanded) and "has no unlanded work", if_retired=True)
_not_waiting = _of_lane(lambda lane: not any(map(_is_waiting, lane.workers)) and "is not waiting")
_not_held = _of_lane(_why_not_resume)
_no_question = _of_lane(lambda lane: not lane.question and "has asked nothing; send it a message instead")
_not_finished = _of_lane(lambda lane: lane.state not in ("claimed", "done") and "does not claim to be done")
_any_lane = _of_lane(lambda lane: False)
_never = _of_lane(lambda lane: False, if_retired=True)
_no_task = _of_lane(lambda lane: lane.task is None and "has no task")
_frozen = _of_lane(lambda lane: lane.economy.frozen and "is frozen already")
_not_frozen = _of_lane(lambda lane: not lane.economy.frozen and "is not frozen")
_escalated = _of_lane(lambda lane: lane.economy.escalated and "is escalated already")
_no_target = _of_lane(lambda lane: not (lane.economy.metrics or lane.economy.surfaces) and "has no metric or surface")
_none_going = _if_any(is_going, "no lane is running")


def _lane_action(
    id: str, key: str, label: str, help: str, unless: Callable[[Context], str], footer: Callable[[Context], bool] | bool
) -> Action:
    def hinted(context: Context) -> bool:
        if context.page == "inbox":  # there, the modes hold the actions that resolve the selected row
            return id in context.modes
        return (
            context.page == "lanes"
            and "cursor" not in context.modes
            and (footer(context) if callable(footer) else footer)
        )

    return Action(id, (key,), label, help, "The selected lane", _unless_marked(id, unless), acts=True, footer=hinted)


def _unless_marked(id: str, unless: Callable[[Context], str]) -> Callable[[Context], str]:
    """Skip the check of the selected lane when the action will apply to the marked lanes instead."""
    return lambda context: "" if context.marked and id in FOR_MARKED else unless(context)


def _palette_action(id: str, label: str, help: str, unless: Callable[[Context], str]) -> Action:
    return Action(id, (), label, help, "The selected lane", _unless_marked(id, unless), acts=True)


def _has_candidate(context: Context) -> bool:
    return context.lane is not None and bool(context.lane.candidates)


def _can_pause(context: Context) -> bool:
    return _going(context) and not _in_state("paused", "crashed", "stopping")(context)


ACTIONS = (
    _lane_action("answer", "a", "answer", "Answer its question", _no_question, True),
    _lane_action("accept", "A", "accept", "Accept its held work", _no_work, _has_candidate),
    _lane_action("reject", "R", "reject", "Reject its held work", _no_work, _has_candidate),
    _lane_action("verify", "V", "verify", "Verify its claim or work", _never, _in_state("claimed")),
    _lane_action("reopen", "o", "reopen", "Reopen a finished lane", _not_finished, _in_state("claimed")),
    _lane_action("start", "s", "start", "Start it", _start, _worth_starting),
    _lane_action("resume", "r", "resume", "Resume it", _not_held, True),
    _lane_action("run_now", "n", "retry now", "Skip the wait", _not_waiting, True),
    _lane_action("pause", "p", "pause", "Pause after this run", _any_lane, _can_pause),
    _lane_action("drain", "d", "drain", "Land this run, then stop", _any_lane, _can_pause),
    _lane_action("cancel", "x", "cancel", "Cancel now; work is kept", _not_going, True),
    _lane_action("message", "m", "message", "Message its agent", _any_lane, True),
    _palette_action("replan", "replan", "Let its next run change only the plan", _no_task),
    _palette_action("force_sync", "sync", "Fetch, and rebase it on the base branch", _any_lane),
    _palette_action("freeze_scope", "freeze scope", "Hold work that adds items or changes the contract", _frozen),
    _palette_action("unfreeze_scope", "unfreeze scope", "Let its plan grow again", _not_frozen),
    _palette_action("escalate_to_master", "escalate", "Hold its next candidate for you", _escalated),
    _palette_action("change_resource_envelope", "set budget", "Give it a new budget", _any_lane),
    _palette_action("change_bridge_target", "set target", "Give a metric or a surface a new target", _no_target),
    _palette_action("split_loop", "split", "Divide it into new lanes", _no_task),
    _palette_action("retire_loop", "retire", "Drain it, and start it no more", _any_lane),
    Action(
        "mark",
        ("Space",),
        "mark",
        "Mark it; a signal goes to all marked",
        ALL_LANES,
        only_on("lanes"),
        footer=lambda context: bool(context.marked),
    ),
    Action(
        "start_all",
        ("S",),
        "start all",
        "Start all that can start",
        ALL_LANES,
        _if_any(can_start, "no lane can start"),
        True,
    ),
    Action("pause_all", ("P",), "pause all", "Pause all that run", ALL_LANES, _none_going, True),
    Action("drain_all", ("D",), "drain all", "Drain all that run", ALL_LANES, _none_going, True),
    Action("cancel_all", ("X",), "cancel all", "Cancel all that run", ALL_LANES, _none_going, True),
)
