"""The dialog that shows a stranger's issue whole, and asks whether an agent may have it."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from lanes.model.planning.issue import Issue
from lanes.views.issues import approval_warning, size_of
from tui.dialogs.base import Dialog
from widgets.base.document import MAX_PARAGRAPH_LENGTH, Document, Paragraph, problem_row


class IssueApprovalDialog(Dialog[bool]):
    """The result is whether the issue is approved.

    The Enter that opens it decides nothing, and `y` counts only once the text's end has been on the screen.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "approve"),
        Binding("n", "leave_out"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("space,pagedown", "page"),
    ]

    def __init__(self, issue: Issue, position: str) -> None:
        """`issue` is as it is to be shown, and `position` is such as `1 of 3`."""
        title = f"Give issue #{issue.number} to an agent? ({position}, {size_of(issue)})"
        super().__init__(title, "y approve · n leave it out · Space more · Esc back")
        self._warning = Paragraph(approval_warning(issue), "warn")
        self._header = Document([self._warning])
        self._text = Document([*_quoted(issue.title, "text.bold"), *_quoted(f"\n{issue.body}".rstrip("\n"), "")])

    def body(self) -> Iterable[Widget]:
        yield from (self._header, self._text)

    def on_mount(self) -> None:
        self.fill_screen(self._text, self._header)

    def action_move(self, lines: int) -> None:
        self._text.move(lines)

    def action_page(self) -> None:
        self._text.move(max(1, self._text.size.height - 1))

    def action_leave_out(self) -> None:
        self.finish(False)

    def action_approve(self) -> None:
        if self._text.has_shown_end:
            self.finish(True)
        else:
            self._header.show([self._warning, problem_row("Read it to its end first.")])


def _quoted(text: str, style: str) -> list[Paragraph]:
    """Return the text behind a bar, in paragraphs that are short enough to be shown whole."""
    size = MAX_PARAGRAPH_LENGTH
    parts = (line[at : at + size] for line in text.split("\n") for at in range(0, len(line) or 1, size))
    return [Paragraph(part, style, mark="│", repeat_mark=True) for part in parts]
