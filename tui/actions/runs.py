"""Actions of the Runs screen."""

from collections.abc import Callable

from lanes.record.signals.types import SIGNAL_TYPES
from lanes.views.inbox_landed import LandedRow
from lanes.views.work.runs import SavedRef
from lanes.views.work.timeline import RunRow
from tui.actions.base import Action, ActionContext, on_page, only_on

_UNDO = SIGNAL_TYPES["undo"]
_check_runs_page = only_on("runs")


def _check_undoable(context: ActionContext) -> str | None:
    run = context.selection
    work = run.only if isinstance(run, LandedRow) else run if isinstance(run, RunRow) else None
    if work and work.pull_request and work.pull_request.state == "merged":
        return f"it was merged as pull request #{work.pull_request.number}; revert that on the forge"
    if isinstance(run, LandedRow):
        return "select one change" if run.only is None else None if context.worker else "its lane is gone"
    if not isinstance(run, RunRow) or context.page != "runs":
        return "select landed work in the Inbox, or a run on the Runs screen"
    if not run.verified:
        return "another runner made it, so nothing says for certain which commits are its own"
    if run.verdict != "accepted":
        return "it is undone already" if run.verdict == "undone" else "it has not landed"
    if context.worker is None:
        return "its lane is gone"
    return None if run.commits else "it landed no commit"


def _check_saved_work_selected(context: ActionContext) -> str | None:
    return None if isinstance(context.selection, SavedRef) else "select saved work on the Runs screen"


def _is_listing(mode: str) -> Callable[[ActionContext], bool]:
    return lambda context: mode in context.modes and not context.zoomed


ACTIONS = (
    Action("undo", ("u",), _UNDO.label, _UNDO.help, "Runs", _check_undoable, is_mutating=True, footer=True),
    Action(
        "restore",
        ("b",),
        "restore",
        "Restore saved work to a branch",
        "Runs",
        _check_saved_work_selected,
        is_mutating=True,
        footer=True,
        claims_key=on_page("runs"),
    ),
    Action(
        "saved_work",
        ("B",),
        "saved work",
        "Show saved work, or the runs",
        "Runs",
        _check_runs_page,
        footer=_is_listing("history"),
        footer_label="show saved work",
        claims_key=on_page("runs"),
    ),
)
