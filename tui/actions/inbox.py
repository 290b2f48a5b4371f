"""Actions that exist only in the inbox. Answer, accept and the like are defined with the lane actions."""

from collections.abc import Callable

from lanes.inbox import Entry
from tui.actions.base import Action, Context, only_on

GROUP = "The inbox"


def decisions(entry: Entry) -> tuple[str, ...]:
    """Return the ids of the actions that resolve this inbox row, the most likely first."""
    matter, worker = entry.matter, entry.worker
    if matter.underway or entry.is_shared:
        return ()
    match matter.kind:
        case "question":
            return ("best_guess", "answer") if worker.guess else ("answer",)
        case "candidate":
            return "accept", "reject"
        case "checkpoint":
            return ("approve",)
        case "budget" if matter.scope == "cap":
            return ("cancel",) if worker.supervisor_pid else ("start",)
        case "no_reward" | "budget":
            return ("refund",)
        case "claim":
            return ("reopen", "verify") if matter.report else ("verify", "reopen")
        case "crash":
            return "recover", "cancel"
        case "halt" if worker.resumable:
            return ("resume",)
        case "halt":
            return () if worker.state == "unreadable" else ("cancel",) if worker.supervisor_pid else ("start",)


def _has(mode: str) -> Callable[[Context], bool]:
    return lambda context: context.page == "inbox" and mode in context.modes


def _needs(mode: str, otherwise: str) -> Callable[[Context], str]:
    return lambda context: only_on("inbox")(context) or ("" if mode in context.modes else otherwise)


def _instead_of_resume(id: str, help: str, otherwise: str) -> Action:
    """Build an action that takes the `r` key from resume when it applies to the selected row."""
    return Action(id, ("r",), id, help, GROUP, _needs(id, otherwise), acts=True, footer=True, claims_key=_has(id))


_no_guess = _needs("best_guess", "select a question that comes with one")
_no_files = _needs("files", "select a candidate that changes several files")

ACTIONS = (
    Action("best_guess", ("b",), "take best guess", "Answer with its best guess", GROUP, _no_guess, True, True),
    _instead_of_resume("approve", "Approve a checkpoint", "select a checkpoint"),
    _instead_of_resume("refund", "Refund a paused lane", "select a no-reward pause or a spent budget"),
    _instead_of_resume("recover", "Recover a crashed lane", "select a crash"),
    Action("next_file", ("}",), "next file", "Next file of the diff", GROUP, _no_files, footer=True),
    Action("previous_file", ("{",), "previous file", "Previous file of the diff", GROUP, _no_files),
)
