"""Actions for reading the Activity log."""

from collections.abc import Callable

from tui.actions.base import Action, Context

GROUP = "The activity"


def _on_activity(context: Context) -> str:
    return "" if context.tab == "activity" else "that is for an Activity tab"


def _on_lanes_activity(context: Context) -> str:
    return "" if context.page == "lanes" and context.tab == "activity" else "that is for a lane's Activity tab"


def _at_cursor(context: Context) -> str:
    return _on_activity(context) or ("" if "cursor" in context.modes else "zoom a log first")


def _after_search(context: Context) -> str:
    return _at_cursor(context) or ("" if "searching" in context.modes else "search for something first")


def _passes(unless: Callable[[Context], str]) -> Callable[[Context], bool]:
    return lambda context: not unless(context)


def _zoomed(context: Context) -> bool:
    return context.zoomed


def _action(id: str, key: str, label: str, help: str, unless: Callable[[Context], str], *, hint: bool = True) -> Action:
    """Build a log action that wins a shared key whenever it is available."""
    return Action(id, (key,), label, help, GROUP, unless, footer=hint and _zoomed, claims_key=_passes(unless))


ACTIONS = (
    _action("next_match", "n", "next", "Next match", _after_search),
    _action("previous_match", "N", "previous", "Previous match", _after_search),
    _action("search", "/", "search", "Search the zoomed log", _at_cursor),
    _action("expand", "O", "expand", "Expand or fold an output", _at_cursor),
    _action("copy_line", "y", "copy", "Copy the line", _at_cursor),
    _action("copy_entry", "Y", "copy all", "Copy it with its output", _at_cursor, hint=False),
    _action("errors", "E", "errors", "Errors only, or all", _on_activity),
    _action("wrap", "W", "wrap", "Wrap long lines, or not", _on_activity),
    _action("merged", "M", "all lanes", "All lanes in one feed", _on_lanes_activity),
    Action("follow", ("f",), "follow", "Follow the activity", GROUP, _on_activity, footer=_zoomed),
    Action("raw", ("v",), "raw", "Raw or parsed activity", GROUP, _on_activity, footer=True),
)
