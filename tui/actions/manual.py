"""Actions for manual work: edit a lane's task, open a shell in its workspace, add a lane."""

from tui.actions.base import Action, ActionContext


def _check_lane_selected(context: ActionContext) -> str:
    return "" if context.lane else "select a lane first"


def _check_editable(context: ActionContext) -> str:
    lane = context.lane
    return f"{lane.name} is retired" if lane and lane.state == "retired" else _check_lane_selected(context)


def _on_task_tab(context: ActionContext) -> bool:
    return context.page == "lanes" and context.tab == "task"


ACTIONS = (
    Action("edit_task", ("e",), "edit", "Edit the task in $EDITOR", "By hand", _check_editable, True, _on_task_tab),
    Action("shell", ("!",), "shell", "A shell in the workspace", "By hand", _check_lane_selected, is_mutating=True),
    Action("add_lane", ("+",), "add a lane", "Add a lane", "By hand", is_mutating=True),
)
