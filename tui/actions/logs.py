"""Reading the activity."""

from tui.actions.base import Action, Context


def _on_activity(context: Context) -> str:
    return "" if context.page == "lanes" and context.tab == "activity" else "that is for a lane's Activity tab"


ACTIONS = (
    Action(
        "follow",
        ("f",),
        "follow",
        "Follow the activity",
        "The screen",
        _on_activity,
        footer=lambda context: context.zoomed,
    ),
    Action("raw", ("v",), "raw", "Raw or parsed activity", "The screen", _on_activity, footer=True),
)
