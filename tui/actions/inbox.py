"""Actions that exist only in the inbox. Answer, accept and the like are defined with the lane actions."""

from collections.abc import Callable

from lanes.views.inbox import InboxRow
from tui.actions.base import Action, ActionContext, Check, on_page, only_on

GROUP = "The inbox"


def resolving_actions(entry: InboxRow) -> tuple[str, ...]:
    """Return the ids of the actions that resolve this inbox row, the most likely first."""
    item, worker = entry.item, entry.worker
    if item.pending_signal or entry.is_repository_wide:
        return ()
    match item.kind:
        case "question":
            return ("best_guess", "answer") if worker.guess else ("answer",)
        case "candidate":
            return "accept", "reject"
        case "plan":
            return ("approve_plan",)
        case "red":
            return "reject", "accept"
        case "checkpoint":
            return ("approve",)
        case "budget" if item.scope == "cap":
            return ("cancel",) if worker.supervisor_pid else ("start",)
        case "no_reward":
            return ("new_approach",)
        case "budget":
            return ("refund",)
        case "claim":
            return ("reopen", "verify") if item.report else ("verify", "reopen")
        case "crash":
            return "recover", "cancel"
        case "halt" if worker.is_item:
            return ("cancel",) if worker.active else ("retry_item", "skip_item")
        case "halt" if worker.resumable:
            return ("resume",)
        case "halt":
            return () if worker.state == "unreadable" else ("cancel",) if worker.supervisor_pid else ("start",)


def _has_mode(mode: str) -> Callable[[ActionContext], bool]:
    return lambda context: context.page == "inbox" and mode in context.modes


def _require_mode(mode: str, reason: str) -> Check:
    return lambda context: only_on("inbox")(context) or (None if mode in context.modes else reason)


def _resume_key_action(id: str, label: str, help: str, reason: str) -> Action:
    """Build an action that takes the `r` key from resume when it applies to the selected row."""
    return Action(
        id,
        ("r",),
        label,
        help,
        GROUP,
        _require_mode(id, reason),
        is_mutating=True,
        footer=True,
        claims_key=_has_mode(id),
    )


_check_has_guess = _require_mode("best_guess", "select a question that comes with one")
_check_markable = _require_mode("markable", "select a change that is ready for review")
_check_has_marked = _require_mode("marked", "mark some changes first")
_check_landed = _require_mode("landed", "select a change that has landed")


def _review_action(
    id: str, key: str, label: str, help: str, check: Check, claims_key: Callable[[ActionContext], bool]
) -> Action:
    return Action(id, (key,), label, help, GROUP, check, is_mutating=True, claims_key=claims_key)


ACTIONS = (
    Action(
        "best_guess",
        ("b",),
        "take best guess",
        "Answer with its best guess",
        GROUP,
        _check_has_guess,
        is_mutating=True,
        footer=True,
    ),
    _resume_key_action("approve", "approve", "Approve a checkpoint", "select a checkpoint"),
    _resume_key_action(
        "new_approach", "new approach", "Give a lane a new approach", "select one that made no progress"
    ),
    _resume_key_action("refund", "add to budget", "Add to a spent budget", "select a lane that has spent its own"),
    _resume_key_action("recover", "recover", "Recover a crashed lane", "select a crash"),
    _review_action("mark_change", "Space", "mark", "Mark a change, and move on", _check_markable, on_page("inbox")),
    _review_action(
        "accept_marked", "A", "accept marked", "Accept all marked changes", _check_has_marked, _has_mode("marked")
    ),
    _review_action("seen", "s", "mark seen", "Mark landed work as seen", _check_landed, _has_mode("landed")),
    Action("next_entry", ("J",), "next entry", "Next entry, also when zoomed", GROUP, only_on("inbox")),
    Action(
        "previous_entry",
        ("K",),
        "previous entry",
        "Previous entry",
        GROUP,
        only_on("inbox"),
        claims_key=on_page("inbox"),
    ),
)
