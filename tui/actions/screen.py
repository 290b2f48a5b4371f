"""Actions for navigation and for the screen as a whole."""

from tui.actions.base import Action, ActionContext, on_page


def _check_has_tabs(context: ActionContext) -> str | None:
    return None if context.tab else "there are no tabs here"


ACTIONS = (
    Action("down", ("j", "↓"), "down", "Down", "Moving"),
    Action("up", ("k", "↑"), "up", "Up", "Moving"),
    Action("first", ("g", "Home"), "top", "To the top", "Moving"),
    Action("last", ("G", "End"), "end", "To the end", "Moving"),
    Action("page_up", ("PgUp",), "scroll back", "Scroll the detail up", "Moving"),
    Action("page_down", ("PgDn",), "scroll on", "Scroll the detail down", "Moving"),
    Action("back", ("Esc",), "back", "Back out", "Moving", footer=lambda context: context.zoomed),
    Action("zoom", ("Enter",), "zoom", "Zoom the detail", "Moving", footer=lambda context: not context.zoomed),
    Action("next_tab", ("]", "Tab"), "next tab", "Next tab", "The screen", _check_has_tabs, footer=True),
    Action("previous_tab", ("[",), "previous tab", "Previous tab", "The screen", _check_has_tabs),
    Action(
        "filter",
        ("/",),
        "filter",
        "Filter; a leading ! inverts",
        "The screen",
        footer=lambda context: not context.zoomed,
    ),
    Action(
        "widen",
        ("w",),
        "widen",
        "Look further back",
        "The screen",
        footer=on_page("runs", "spend"),
        footer_label="further back",
    ),
    Action("lanes", ("1",), "lanes", "Lanes screen", "The screen"),
    Action("inbox", ("2",), "inbox", "Inbox screen", "The screen"),
    Action("runs", ("3",), "runs", "Runs screen", "The screen"),
    Action("knowledge", ("4",), "knowledge", "Knowledge screen", "The screen"),
    Action("spend", ("5",), "spend", "Spend screen", "The screen"),
    Action("plan", ("6",), "plan", "Plan screen", "The screen"),
    Action("palette", (":", "ctrl+p"), "commands", "Find any action or signal", "The screen"),
    Action("help", ("?", "F1"), "help", "This help", "The screen"),
    Action("quit", ("q", "ctrl+c"), "quit", "Quit; lanes keep running", "The screen"),
    Action("theme", ("T",), "theme", "Choose a theme", "The screen"),
    Action("repaint", ("ctrl+l",), "repaint", "Redraw the screen", "The screen"),
)
