"""Actions for reading the Activity log."""

from collections.abc import Callable

from tui.actions.base import Action, ActionContext, Check

GROUP = "The activity"


def _check_activity_tab(context: ActionContext) -> str | None:
    return None if context.tab == "activity" else "that is for an Activity tab"


def _check_lane_activity_tab(context: ActionContext) -> str | None:
    return None if context.page == "lanes" and context.tab == "activity" else "that is for a lane's Activity tab"


def _check_has_cursor(context: ActionContext) -> str | None:
    return _check_activity_tab(context) or (None if "cursor" in context.modes else "zoom a log first")


def _check_searching(context: ActionContext) -> str | None:
    return _check_has_cursor(context) or (None if "searching" in context.modes else "search for something first")


def _is_available(check: Check) -> Callable[[ActionContext], bool]:
    return lambda context: not check(context)


def _is_zoomed(context: ActionContext) -> bool:
    return context.zoomed


def _log_action(id: str, key: str, label: str, help: str, check: Check, *, in_footer: bool = True) -> Action:
    """Build a log action that wins a shared key whenever it is available."""
    return Action(
        id, (key,), label, help, GROUP, check, footer=in_footer and _is_zoomed, claims_key=_is_available(check)
    )


ACTIONS = (
    _log_action("next_match", "n", "next", "Next match", _check_searching),
    _log_action("previous_match", "N", "previous", "Previous match", _check_searching),
    _log_action("search", "/", "search", "Search the zoomed log", _check_has_cursor),
    _log_action("expand", "O", "expand", "Expand or fold an output", _check_has_cursor),
    _log_action("copy_line", "y", "copy", "Copy the line", _check_has_cursor),
    _log_action("copy_entry", "Y", "copy all", "Copy it with its output", _check_has_cursor, in_footer=False),
    _log_action("errors", "E", "errors", "Errors only, or all", _check_activity_tab),
    _log_action("wrap", "W", "wrap", "Wrap long lines, or not", _check_activity_tab),
    _log_action("merged", "M", "all lanes", "All lanes in one feed", _check_lane_activity_tab),
    Action("follow", ("f",), "follow", "Follow the activity", GROUP, _check_activity_tab, footer=_is_zoomed),
    Action(
        "raw", ("v",), "raw", "Raw or parsed activity", GROUP, _check_activity_tab, footer=True, footer_label="raw log"
    ),
)
