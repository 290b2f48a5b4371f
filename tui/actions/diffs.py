"""Actions for reading a diff and commenting on it. They work on every page that shows one."""

from collections.abc import Callable

from lanes.record.signals.types import SIGNAL_TYPES
from tui.actions.base import Action, ActionContext, Check

READING_GROUP, COMMENTS_GROUP = "Reading a diff", "Comments"
_REVISE = SIGNAL_TYPES["revise"]
_REFUSALS = {
    "diff": "open a diff first",
    "diff_read": "the diff is still being read",
    "diff_cursor": "zoom the diff first",
    "diff_files": "the diff has no file",
    "revised": "this change is not a revision",
    "takes_comments": "that is for work that is ready for review in a workspace, or has landed",
    "on_draft": "move to one of your comments first",
}


def _require(*modes: str) -> Check:
    return lambda context: next(
        (_REFUSALS[mode] for mode in ("diff", "diff_read", *modes) if mode not in context.modes), None
    )


def _has_mode(mode: str) -> Callable[[ActionContext], bool]:
    return lambda context: mode in context.modes


def _is_reviewing(context: ActionContext) -> bool:
    """Return whether the diff is what keys are meant for. On a Diff tab below a table, the table's keys come first."""
    return "diff_cursor" in context.modes or (context.page == "inbox" and "diff" in context.modes)


def _reading(
    id: str, key: str, label: str, help: str, mode: str, claims_key: Callable[[ActionContext], bool] | None = None
) -> Action:
    return Action(id, (key,), label, help, READING_GROUP, _require(mode), claims_key=claims_key)


def _commenting(id: str, key: str, label: str, help: str, check: Check, claiming_mode: str | None) -> Action:
    claims_key = _has_mode(claiming_mode) if claiming_mode else None
    return Action(id, (key,), label, help, COMMENTS_GROUP, check, is_mutating=True, claims_key=claims_key)


ACTIONS = (
    _reading("next_file", "}", "next file", "Next file", "diff_files"),
    _reading("previous_file", "{", "previous file", "Previous file", "diff_files"),
    _reading("next_edit", "n", "next edit", "Next changed lines", "diff_cursor", _has_mode("diff_cursor")),
    _reading("previous_edit", "N", "previous edit", "Previous changed lines", "diff_cursor", _has_mode("diff_cursor")),
    _reading("more_context", "+", "context", "More lines around changes", "diff_files", _is_reviewing),
    _reading("fold", "O", "fold", "Fold or unfold the file", "diff_files", _has_mode("diff")),
    _reading("sides", "|", "side by side", "Side by side, or one column", "diff_files"),
    _reading("old_side", "←", "old side", "Cursor to the old side", "diff_cursor"),
    _reading("new_side", "→", "new side", "Cursor to the new side", "diff_cursor"),
    _reading("by_commit", "L", "by commit", "Commit by commit, or combined", "diff"),
    _reading("whole_change", "w", "whole change", "Whole change, or revision only", "revised", _has_mode("revised")),
    _reading("open_file", "e", "editor", "Open the line in $EDITOR", "diff_files", _is_reviewing),
    _commenting("comment", "c", "comment", "Comment, or edit a comment", _require("takes_comments"), "diff"),
    _commenting(
        "select_lines", "v", "range", "Begin a range of lines", _require("diff_cursor", "takes_comments"), "diff_cursor"
    ),
    _commenting("delete_comment", "d", "delete", "Delete the comment", _require("on_draft"), "diff_cursor"),
    _commenting("revise", "C", _REVISE.label, _REVISE.help, _require("takes_comments"), None),
)
