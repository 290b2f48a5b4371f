"""Actions for manual work: edit a task, talk with its agent, open a shell in its workspace, add a lane or a brief."""

from lanes.record.signals.types import SIGNAL_TYPES
from tui.actions.base import Action, ActionContext
from tui.actions.lanes import check_lane_selected, check_not_retired

GROUP = "By hand"
_EDIT, _ATTACH = SIGNAL_TYPES["edit_task"], SIGNAL_TYPES["attach"]


def _on_task_tab(context: ActionContext) -> bool:
    return context.page == "lanes" and context.tab == "task"


def _can_talk(context: ActionContext) -> bool:
    """Return whether the selected row of a plan is an item whose agent has a conversation to continue."""
    item = context.item if context.page == "plan" else None
    return item is not None and not item.is_closed and item.has_session


ACTIONS = (
    Action(
        "edit_task", ("e",), _EDIT.label, _EDIT.help, GROUP, check_not_retired, is_mutating=True, footer=_on_task_tab
    ),
    Action("attach", ("t",), _ATTACH.label, _ATTACH.help, GROUP, check_not_retired, is_mutating=True, footer=_can_talk),
    Action("shell", ("!",), "shell", "A shell in the workspace", GROUP, check_lane_selected, is_mutating=True),
    Action("add_lane", ("+",), "add a lane", "Add a lane", GROUP, is_mutating=True),
    Action("new_brief", ("i",), "new brief", "Begin a new brief", GROUP, is_mutating=True),
)
