"""Lays a diff out as the rows on which the cursor can stand. Code is coloured only when it is drawn."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import chop_cells
from rich.text import Text

from lanes.model.review import LineComment, Review
from lanes.util.text import format_count
from widgets.base.canvas import fit, line, span
from widgets.base.document import Paragraph, labelled, lay_out_paragraphs, wrap
from widgets.diffs.document import ShownChanges, ShownFile
from widgets.diffs.patch import Edit, Gap, PatchLine

MIN_WIDTH_FOR_SIDES = 120  # columns for the code, from which the old and the new lines stand side by side
MAX_LISTED_COMMITS = 6
GUTTER_EXTRA = 4  # cells of a line's margin besides its number: the cursor, the sign and two spaces


@dataclass(eq=False, slots=True)
class Row:
    """Base class of the rows. `work` and `file` are those that it belongs to, if any."""

    work: ShownChanges | None
    file: ShownFile | None
    height: int


@dataclass(eq=False, slots=True)
class TextRow(Row):
    """One line of text, such as of the agent's summary."""

    text: Text


@dataclass(eq=False, slots=True)
class FileRow(Row):
    """The heading of a file."""


@dataclass(eq=False, slots=True)
class CodeRow(Row):
    """One line of code or, side by side, the old line and the new."""

    old: PatchLine | None
    new: PatchLine | None
    partner: PatchLine | None  # of a changed line that has a row to itself: the line that it is compared with
    digits: int  # of the file's line numbers
    is_split: bool

    def line(self, *, prefer_old: bool = False) -> PatchLine:
        found = (self.old or self.new) if prefer_old else (self.new or self.old)
        assert found
        return found

    @property
    def is_changed(self) -> bool:
        return self.line().sign != " "


@dataclass(eq=False, slots=True)
class CommentRow(Row):
    """A comment or, with no `comment`, a general note."""

    comment: LineComment | None
    is_draft: bool
    lines: list[Text]


class _Remark(NamedTuple):
    comment: LineComment
    is_draft: bool


class RowBuilder:
    """Builds the rows for one width.

    `drafts` are by run, `keys` has the key for each action that the text names, and `wants_sides` is None unless the
    operator has chosen.
    """

    def __init__(
        self, width: int, drafts: Mapping[str, Review], keys: Mapping[str, str], wants_sides: bool | None
    ) -> None:
        self._width, self._drafts, self._keys, self._wants_sides = width, drafts, keys, wants_sides

    def build(self, intro: Sequence[Paragraph], works: Sequence[ShownChanges]) -> list[Row]:
        if not works:
            return list(self._text_rows(None, intro))
        rows: list[Row] = []
        for index, work in enumerate(works):
            if index:
                rows.append(TextRow(work, None, 1, line()))
            rows += self._work_rows(work, [] if index else intro, is_one_of_several=len(works) > 1)
        return rows

    def _work_rows(self, work: ShownChanges, intro: Sequence[Paragraph], *, is_one_of_several: bool) -> Iterator[Row]:
        changes, draft = work.changes, self._drafts.get(work.changes.run, Review())
        remarks = defaultdict[tuple[ShownFile | None, PatchLine | None], list[_Remark]](list)
        for review, is_draft in ((changes.earlier_review, False), (draft, True)):
            for comment in review.comments:
                remarks[work.place_of(comment)].append(_Remark(comment, is_draft))
        title = Paragraph(changes.title, "accent.bold" if is_one_of_several else "muted")
        yield from self._text_rows(work, [*intro, *([title] if changes.title else []), *self._about(work)])
        for note, is_draft in ((changes.earlier_review.note, False), (draft.note, True)):
            if note:
                yield self._comment_row(work, None, None, note, is_draft=is_draft)
        for remark in remarks[None, None]:
            yield self._remark_row(work, None, remark, is_placed=False)
        heading = ""
        for file in work.files:
            if file.change.heading and file.change.heading != heading:
                yield from self._text_rows(work, [Paragraph(f"commit {file.change.heading}", "accent.bold")])
            heading = file.change.heading
            of_file = {each: found for (owner, each), found in remarks.items() if owner is file}
            yield from self._file_rows(work, file, of_file)
        if changes.omitted_files:
            more = f"{format_count(changes.omitted_files, 'more file')} changed, too many to list."
            yield from self._text_rows(work, [Paragraph(more, "warn")])

    def _about(self, work: ShownChanges) -> list[Paragraph]:
        """Return what stands above the files: the agent's summary, the commits, and what the diff leaves out."""
        changes, key = work.changes, self._keys.get("whole_change", "")
        commits = list(changes.commits)
        if any(file.change.heading for file in work.files) or (len(commits) == 1 and changes.state):
            commits = []
        elif len(commits) > MAX_LISTED_COMMITS:
            commits[: 1 - MAX_LISTED_COMMITS] = [f"{len(commits) + 1 - MAX_LISTED_COMMITS} earlier ones, and"]
        scope = changes.scope
        if changes.is_since_review:
            has_changed = any(not file.change.is_notes for file in work.files)
            scope = "Only what changed since your review." if has_changed else "No code has changed since your review."
            scope += f" Press {key} for the whole change."
        elif changes.has_since_review:
            scope = f"The whole change. Press {key} for what changed since your review."
        elif changes.earlier_review:
            scope = "The whole change: the base has moved too far to compare it with what you reviewed."
        elif not (work.files or changes.title):
            scope = "It changes no file."
        summary = [text for text in changes.summary.split("\n") if text.strip()]
        return [
            *labelled("Agent says", summary),
            *labelled("Commits", commits, "muted"),
            *labelled("Shown", [scope], "info"),
        ]

    def _text_rows(self, work: ShownChanges | None, text: Sequence[Paragraph]) -> Iterator[Row]:
        return (TextRow(work, None, 1, each) for each in lay_out_paragraphs(text, self._width))

    def _file_rows(
        self, work: ShownChanges, file: ShownFile, remarks: Mapping[PatchLine | None, list[_Remark]]
    ) -> Iterator[Row]:
        yield FileRow(work, file, 1)
        if len(file.change.path) + len(file.change.old_path) > self._width // 2:  # its heading may be cut
            names = " → ".join(filter(None, (file.change.old_path, file.change.path)))
            yield from (TextRow(work, file, 1, span(f" {text}", "muted")) for text in wrap(names, self._width - 2))
        for place, found in remarks.items():
            if place is None or file.is_folded:
                yield from (self._remark_row(work, file, each, is_placed=False) for each in found)
        if file.is_folded:
            return
        digits = len(str(max(file.lines[-1].old, file.lines[-1].new))) if file.lines else 1
        is_split = self._is_split(file)
        room = code_room(self._width, digits, is_split=is_split)
        for item in file.items or ():
            if isinstance(item, str):
                yield from (TextRow(work, file, 1, span(f" {text}", "muted")) for text in wrap(item, self._width - 2))
            elif isinstance(item, Gap):
                text = f" {'┄' * (digits + 2)} {format_count(item.lines, 'line')} not changed"
                yield TextRow(work, file, 1, line(span(text, "faint"), span(f"  {item.heading}", "muted")))
            else:
                for old, new, partner in _code_lines(item, is_split=is_split):
                    height = max(_height(old, room), _height(new, room))
                    yield CodeRow(work, file, height, old, new, partner, digits, is_split)
                    for each in dict.fromkeys(filter(None, (old, new))) if remarks else ():
                        yield from (self._remark_row(work, file, it, is_placed=True) for it in remarks.get(each, ()))

    def _is_split(self, file: ShownFile) -> bool:
        """Return whether to show the file side by side. One side would be blank if lines are only added or removed."""
        if self._wants_sides is not None:
            return self._wants_sides and file.change.change not in ("added", "deleted")
        return self._width >= MIN_WIDTH_FOR_SIDES and bool(file.change.added and file.change.removed)

    def _remark_row(self, work: ShownChanges, file: ShownFile | None, remark: _Remark, *, is_placed: bool) -> Row:
        quote = "" if is_placed else remark.comment.code
        return self._comment_row(work, file, remark.comment, remark.comment.text, is_draft=remark.is_draft, quote=quote)

    def _comment_row(
        self,
        work: ShownChanges,
        file: ShownFile | None,
        comment: LineComment | None,
        text: str,
        *,
        is_draft: bool,
        quote: str = "",
    ) -> Row:
        style, room = "warn" if is_draft else "info", self._width - 6
        heading = "Your note" if is_draft else "Your earlier note"
        if comment:
            place = comment.place if file is None else _lines_text(comment)
            heading = f"{'Your comment' if is_draft else 'You asked'}, on {place}"
        status = f" · not sent yet; {self._keys.get('revise', '')} sends it" if is_draft else ""
        body = [
            line(span(heading, f"{style}.bold"), span(status, "muted")),
            *(span(f"> {each}", "muted") for each in quote.split("\n")[-3:] if quote),
            *(span(each) for each in wrap(text, room)),
        ]
        lines = []
        for each in body:
            boxed = line(span("┃ ", style), fit(each, room))
            boxed.stylize_before("bar")
            lines.append(line("   ", boxed))
        return CommentRow(work, file, len(lines), comment, is_draft, lines)


def code_room(width: int, digits: int, *, is_split: bool) -> int:
    """Return the cells that a row has for the code of one line."""
    return max(8, (width // 2 if is_split else width) - digits - GUTTER_EXTRA - 1)


def code_pieces(text: str, room: int) -> list[str]:
    """Return a line of code in pieces that fit. Nothing is cut off, because it would be accepted unseen."""
    if not text.isascii():
        return chop_cells(text, room)
    pieces = []
    while len(text) > room:
        end = text.rfind(" ", room * 2 // 3, room) + 1 or room  # after a space, unless that wastes much of the line
        pieces.append(text[:end])
        text = text[end:]
    return [*pieces, text]


def _height(each: PatchLine | None, room: int) -> int:
    return len(code_pieces(each.text, room)) if each else 1


def _lines_text(comment: LineComment) -> str:
    lines = f"lines {comment.line}-{comment.last_line}" if comment.last_line > comment.line else f"line {comment.line}"
    return f"removed {lines}" if comment.is_removed else lines


def _code_lines(
    item: PatchLine | Edit, *, is_split: bool
) -> Iterator[tuple[PatchLine | None, PatchLine | None, PatchLine | None]]:
    """Yield the old line, the new line and the partner of each row."""
    if isinstance(item, PatchLine):
        yield item, item, None
    elif is_split:
        yield from ((old, new, None) for old, new in item.pairs)
    else:
        yield from ((old, None, new) for old, new in item.pairs if old)
        yield from ((None, new, old) for old, new in item.pairs if new)
