"""Actions on the pull request of the selected row, on any page."""

from lanes.views.inbox_landed import LandedRow
from lanes.views.work.timeline import RunRow
from tui.actions.base import Action, ActionContext
from tui.actions.manual import GROUP


def selected_address(context: ActionContext) -> str | None:
    """Return the address of the selected row's pull request, or None if it has none."""
    row = context.selection
    if isinstance(row, LandedRow):
        owner = row.only
        return owner.pull_request.url if owner and owner.pull_request else None
    subject = row if isinstance(row, RunRow) else context.item or context.worker
    return subject.pull_request.url if subject and subject.pull_request else None


def _check_has_address(context: ActionContext) -> str | None:
    return None if selected_address(context) else "select work that has a pull request"


ACTIONS = (
    Action(
        "copy_address",
        ("y",),
        "copy URL",
        "Copy its pull request's address",
        GROUP,
        _check_has_address,
        footer=True,
        claims_key=lambda context: bool(selected_address(context)),  # a log's cursor comes first
    ),
)
