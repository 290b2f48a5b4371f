"""Writes, edits and deletes the comments of a draft, and asks whether to send it."""

from msgspec import structs
from textual.app import App

from lanes.model.review import LineComment, Review
from lanes.util.text import first_line, format_count
from lanes.views.work.changes import Changes
from runners.api.work.review import RequestChanges
from tui.dialogs.review import DraftDialog
from tui.review.drafts import Drafts
from widgets.base.document import Paragraph
from widgets.base.text_box import TextBox

MAX_QUOTED_LINES = 3

_CONSEQUENCES = {
    "held": "The work stays. The agent starts on your comments now, and the change then comes back here.",
    "landed": "This work has landed, so your comments become a new item of the plan.",
}


def _consequence(changes: Changes) -> str:
    assert changes.state
    if changes.pull_request:
        return f"The agent starts on your comments now, and its changes go to pull request #{changes.pull_request}."
    return _CONSEQUENCES[changes.state]


class DraftEditor:
    """Edits the draft for one piece of work."""

    def __init__(self, app: App[None], drafts: Drafts, changes: Changes) -> None:
        self._app, self._drafts, self._changes = app, drafts, changes

    @property
    def draft(self) -> Review:
        return self._drafts.get(self._changes.worker, self._changes.run)

    async def write_comment(self, comment: LineComment, *, at_top: bool) -> None:
        """Let the operator type a new comment, or edit one of the draft's. One that is left empty is deleted."""
        before = self.draft
        index = before.comments.index(comment) if comment in before.comments else len(before.comments)

        def keep(text: str) -> None:
            own = [structs.replace(comment, text=text)] if text.strip() else []
            self._put(Review(before.note, (*before.comments[:index], *own, *before.comments[index + 1 :])))

        lines = comment.code.split("\n")
        about = [Paragraph(each[:200], "muted", mark="│", mark_style="faint") for each in lines[:MAX_QUOTED_LINES]]
        if more := len(lines[MAX_QUOTED_LINES:]):
            about.append(Paragraph(f"and {format_count(more, 'more line')}", "faint", mark=" "))
        box, hint = TextBox(comment.text, "What should change here?"), "Enter done · ^J new line · saved as you type"
        await self._app.push_screen_wait(
            DraftDialog(f"Comment on {comment.place}", hint, about, box, keep, at_top=at_top)
        )

    def add(self, comments: list[LineComment]) -> None:
        self._put(structs.replace(self.draft, comments=(*self.draft.comments, *comments)))

    def delete(self, comment: LineComment | None) -> None:
        """Delete a comment or, given None, the general note."""
        others = tuple(each for each in self.draft.comments if each != comment)
        self._put(Review(self.draft.note if comment else "", others))

    async def confirm_request(self) -> RequestChanges | None:
        """Ask for a general note, and return the request that sends the draft. Return None if it is put off."""
        changes, comments = self._changes, self.draft.comments
        about = [
            Paragraph(_consequence(changes)),
            *(
                Paragraph(f"{each.place}  {first_line(each.text)}", "muted", mark="┃", mark_style="warn")
                for each in comments
            ),
        ]
        box = TextBox(self.draft.note, "A general note, if you have one" if comments else "What should change?")
        what = f" with {format_count(len(comments), 'comment')}" if comments else ""
        hint = f"Enter send{what} · ^J new line · Esc keep for later"

        def keep(text: str) -> None:
            self._put(Review(text if text.strip() else "", comments))

        if not await self._app.push_screen_wait(
            DraftDialog(f"Request changes: {changes.name}", hint, about, box, keep)
        ):
            return None
        return RequestChanges(changes.worker, changes.run, self.draft.note, comments)

    def _put(self, draft: Review) -> None:
        self._drafts.put(self._changes, draft)
