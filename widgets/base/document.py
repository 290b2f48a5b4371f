"""Scrollable wrapped text, with labels in the left margin."""

from collections.abc import Sequence

from msgspec import Struct, structs
from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual.geometry import Size

from lanes.util.text import clip, to_printable
from widgets.base.canvas import Canvas, align_ends, fit, line, span

MAX_PARAGRAPH_LENGTH = 20_000


class Paragraph(Struct, frozen=True):
    """A block of text with its style, and optionally a label in the margin and a mark in front."""

    text: str = ""
    style: str = ""
    label: str | None = None  # in the margin; None starts the text at the edge
    mark: str = ""  # before the first line; the other lines are indented to match
    mark_style: str = "muted"
    label_style: str = "muted"
    repeat_mark: bool = False  # put the mark before every line


def wrap(text: str, width: int) -> list[str]:
    """Wrap text to `width` cells, breaking at spaces, and inside a word only if it is wider than the line."""
    width, lines = max(width, 4), []
    for source in to_printable(text).split("\n"):
        current: str | None = None
        for word in source.split(" "):
            if current is not None and cell_len(current) + 1 + cell_len(word) <= width:
                current += f" {word}"
                continue
            if current is not None:
                lines.append(current)
            *full_lines, current = chop_cells(word, width) or [""]
            lines += full_lines
        lines.append(current or "")
    return lines


def labelled(label: str, texts: Sequence[str | None], style: str = "") -> list[Paragraph]:
    """Return a paragraph for each text that is neither None nor empty, with the label on the first."""
    return [Paragraph(text, style, "" if index else label) for index, text in enumerate(filter(None, texts))]


def problem_row(text: str) -> Paragraph:
    """Return a paragraph that shows an error or a refusal."""
    return Paragraph(text, "bad", mark="!", mark_style="bad.bold")


def with_label(label: str, rows: list[Paragraph]) -> list[Paragraph]:
    """Return the paragraphs with the label put on the first."""
    return [structs.replace(rows[0], label=label), *rows[1:]] if rows else []


def with_more_below(shown: list[Text], below: int, width: int) -> list[Text]:
    """Return the lines with "↓ N more" at the end of the last, if `below` lines are out of view."""
    return (
        [*shown[:-1], align_ends(shown[-1], span(f" ↓ {below} more ", "muted"), width)]
        if below > 0 and shown
        else shown
    )


class Document(Canvas):
    """A scrollable widget that shows paragraphs."""

    def __init__(
        self, paragraphs: Sequence[Paragraph] = (), *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._paragraphs = list(paragraphs)
        self._laid_out: tuple[int, list[Text]] | None = None
        self._top = 0
        self.has_shown_end = False  # its last line has been drawn

    def show(self, paragraphs: Sequence[Paragraph], *, rewind: bool = False) -> None:
        """Replace the paragraphs. With `rewind`, also scroll to the top."""
        if rewind:
            self._top = 0
        if list(paragraphs) != self._paragraphs:
            lines_before = len(self._lines(self.size.width))
            self._paragraphs, self._laid_out = list(paragraphs), None
            if len(self._lines(self.size.width)) != lines_before:
                self.refresh(layout=True)
            self.repaint()
        elif rewind:
            self.repaint()

    def move(self, lines: int) -> None:
        self._top += lines
        self.repaint()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def draw(self, width: int, height: int) -> list[Text]:
        lines = self._lines(width)
        self._top = max(0, min(self._top, len(lines) - height))
        self.has_shown_end |= self._top + height >= len(lines)
        return with_more_below(lines[self._top : self._top + height], len(lines) - self._top - height, width)

    def _lines(self, width: int) -> list[Text]:
        width = width or 80
        if self._laid_out is None or self._laid_out[0] != width:
            self._laid_out = width, self.lay_out(width)
        return self._laid_out[1]

    def lay_out(self, width: int) -> list[Text]:
        """Return all the lines of the document at this width."""
        return lay_out_paragraphs(self._paragraphs, width)


def lay_out_paragraphs(paragraphs: Sequence[Paragraph], width: int) -> list[Text]:
    """Return the lines of the paragraphs at this width, with one margin for all their labels."""
    margin = max((cell_len(each.label) + 2 for each in paragraphs if each.label), default=0)
    return [text for each in paragraphs for text in _lines_of(each, margin, width)]


def _lines_of(paragraph: Paragraph, margin: int, width: int) -> list[Text]:
    label = fit(span(paragraph.label or "", paragraph.label_style), 0 if paragraph.label is None else margin)
    prefix = line(" ", label, span(paragraph.mark and f"{paragraph.mark} ", paragraph.mark_style))
    texts = wrap(clip(paragraph.text, MAX_PARAGRAPH_LENGTH), width - prefix.cell_len - 1)
    return [
        line(" " * prefix.cell_len if index and not paragraph.repeat_mark else prefix, span(text, paragraph.style))
        for index, text in enumerate(texts)
    ]
