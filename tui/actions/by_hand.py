"""Actions for manual work: edit a lane's task, open a shell in its workspace, add a lane."""

from tui.actions.base import Action, Context


def _no_lane(context: Context) -> str:
    return "" if context.lane else "select a lane first"


def _not_editable(context: Context) -> str:
    lane = context.lane
    return f"{lane.name} is retired" if lane and lane.state == "retired" else _no_lane(context)


def _on_task_tab(context: Context) -> bool:
    return context.page == "lanes" and context.tab == "task"


ACTIONS = (
    Action("edit_task", ("e",), "edit", "Edit the task in $EDITOR", "By hand", _not_editable, True, _on_task_tab),
    Action("shell", ("!",), "shell", "A shell in the workspace", "By hand", _no_lane, acts=True),
    Action("add_lane", ("+",), "add a lane", "Add a lane", "By hand", acts=True),
)
