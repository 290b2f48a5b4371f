"""The dialog that shows a proposed plan, and takes the operator's decision on it."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from lanes.util.text import clip
from lanes.views.proposals import ProposalView, overview_text, proposal_lines
from lanes.views.work.change_text import joined
from tui.dialogs.base import Dialog
from widgets.base.document import Document, Paragraph, problem_row

APPROVE, EDIT, CHANGE, DROP = "y", "e", "c", "d"
MAX_ID_SHOWN = 16
_CHANGES = {"add": ("new", "good"), "change": ("changed", "warn"), "remove": ("removed", "bad")}


class ProposalDialog(Dialog[str]):
    """Lists a proposal's items in the order in which they can run. The result is the key of the decision.

    It may open by itself, so Enter decides nothing.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"decide('{key}')") for key in (APPROVE, EDIT, CHANGE, DROP)),
        Binding("enter", "toggle_details"),
        Binding("q,n", "close"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("space", "move(10)"),
        Binding("g,home", "move(-1000000)"),
        Binding("G,end", "move(1000000)"),
    ]

    def __init__(self, lane: str, view: ProposalView, problem: str | None, commits: list[Paragraph]) -> None:
        """`problem` says what went wrong with the last decision, and `commits` what an approval commits."""
        hints = [
            "" if view.problem else "y approve",
            "e edit",
            "c change",
            "d drop",
            "Enter details",
            "Esc later",
        ]
        super().__init__(f"{lane}: {view.summary}", joined(*hints))
        self._view, self._has_details = view, len(view.items) <= 3
        self._header, self._items = Document([*_header(view, problem), *commits]), Document(self._item_rows())

    def body(self) -> Iterable[Widget]:
        yield from (self._header, self._items)

    def on_mount(self) -> None:
        self.fill_screen(self._items, self._header)

    def action_move(self, lines: int) -> None:
        self._items.move(lines)

    def action_toggle_details(self) -> None:
        self._has_details = not self._has_details
        self._items.show(self._item_rows(), rewind=True)

    def action_decide(self, key: str) -> None:
        if not (key == APPROVE and self._view.problem):
            self.finish(key)

    def _item_rows(self) -> list[Paragraph]:
        rows = []
        for line in proposal_lines(self._view, with_details=self._has_details):
            if line.kind == "step":
                rows.append(Paragraph(line.text, "accent.bold"))
            elif line.kind in _CHANGES:
                word, style = ("", "") if self._view.origin == "first_plan" else _CHANGES[line.kind]
                label = clip(line.label, MAX_ID_SHOWN)
                rows.append(Paragraph(line.text, "text.bold", label, word, style, label_style="text.bold"))
            else:
                rows.append(Paragraph(line.text, "info" if line.kind == "check" else "muted", "", line.label, "faint"))
        return rows


def _header(view: ProposalView, problem: str | None) -> Iterator[Paragraph]:
    refusal = view.problem and f"It cannot be approved as it is: {view.problem}."
    yield from (problem_row(text) for text in (problem, refusal) if text)
    if view.draft and not problem:
        yield Paragraph("Your last edit could not be used; e opens it again.", "warn")
    after = "Approved items start at once." if view.starts_lane else "Approved items run when you start the lane."
    yield Paragraph(f"{overview_text(view)} {after}".strip())
