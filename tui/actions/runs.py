"""Actions of the Runs screen."""

from collections.abc import Callable

from lanes.night import RunRow
from lanes.run_views import Saved
from tui.actions.base import Action, Context, on_page, only_on

_HERE = only_on("runs")


def _not_landed(context: Context) -> str:
    run = context.subject
    if not isinstance(run, RunRow) or context.page != "runs":
        return "select a run on the Runs screen"
    if not run.verified:
        return "another runner made it, so nothing says for certain which commits are its own"
    if run.verdict != "accepted":
        return "it is undone already" if run.verdict == "undone" else "it has not landed"
    if context.row is None:
        return "its lane is gone"
    return "" if run.commits else "it landed no commit"


def _not_saved(context: Context) -> str:
    return "" if isinstance(context.subject, Saved) else "select saved work on the Runs screen"


def _lists(mode: str) -> Callable[[Context], bool]:
    return lambda context: mode in context.modes and not context.zoomed


ACTIONS = (
    Action("undo", ("u",), "undo", "Revert a landed run", "Runs", _not_landed, acts=True, footer=True),
    Action(
        "restore",
        ("b",),
        "restore",
        "Saved work to a branch",
        "Runs",
        _not_saved,
        acts=True,
        footer=True,
        claims_key=on_page("runs"),
    ),
    Action(
        "saved_work",
        ("B",),
        "saved work",
        "Saved work, or the runs",
        "Runs",
        _HERE,
        footer=_lists("history"),
        claims_key=on_page("runs"),
    ),
)
