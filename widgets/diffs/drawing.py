"""Draws the rows of a diff, and the list of its files."""

from collections.abc import Sequence

from rich.text import Text

from lanes.util.text import format_count
from lanes.views.work.changes import FileChange
from widgets.base.canvas import align_ends, fit, line, span
from widgets.diffs.document import ShownChanges, ShownFile, counted_files
from widgets.diffs.highlight import changed_words, highlighted
from widgets.diffs.patch import PatchLine
from widgets.diffs.rows import CodeRow, code_pieces, code_room

_LINE_STYLES = {"+": ("added", "good.bold"), "-": ("removed", "bad.bold"), " ": ("", "")}
_CURSOR = "▌"


def line_counts_text(added: int, removed: int) -> Text:
    return line(
        span(f"+{added:,}", "good" if added else "faint"), " ", span(f"−{removed:,}", "bad" if removed else "faint")
    )


def file_size_text(file: FileChange) -> Text:
    return span("binary", "muted") if file.binary else line_counts_text(file.added, file.removed)


def totals_text(works: Sequence[ShownChanges]) -> Text:
    """Return the number of changed files, with their added and removed lines."""
    if not (files := counted_files(work.changes for work in works)):
        return line()
    if all(file.is_notes for file in files):
        return span("notes only", "muted")
    omitted = sum(work.changes.omitted_files for work in works)
    count = span(f"{format_count(len({each.path for each in files}) + omitted, 'file')} ", "muted")
    if omitted:
        return line(count, span(f"({omitted} not listed)", "warn"))
    return line(count, line_counts_text(sum(each.added for each in files), sum(each.removed for each in files)))


def file_heading(file: ShownFile, width: int, fold_key: str) -> Text:
    """Return the line above a file."""
    change = file.change
    remarks = {
        "added": span(" · new file", "muted"),
        "deleted": span(" · deleted", "bad"),
        "renamed": span(f" · was {change.old_path}", "muted"),
        "passing": span(" · undone by a later commit, but lands in the history", "warn"),
    }
    remark = line(remarks.get(change.change, ""), span("" if change.new else " · not in git", "muted"))
    if file.is_folded:
        why = "the loop's notes; " if change.is_notes else "not read yet; " if file.items is None else ""
        remark = line(remark if change.change == "passing" else "", span(f" · {why}{fold_key} unfolds", "muted"))
    name = span(change.path, "muted" if file.is_folded and change.is_notes else "text.bold")
    left = line(span(" ▸ " if file.is_folded else " ▾ ", "muted"), name, remark)
    place = span(f"  {file.place} " if file.place else " ", "muted")
    heading = align_ends(left, line(" ", file_size_text(change), place), width)
    heading.stylize_before("bar")
    return heading


def with_cursor(text: Text, width: int) -> Text:
    """Return a line that is not code with the cursor on it, in the place of its margin."""
    marked = line(span(_CURSOR, "accent"), fit(text, width)[1:])
    marked.stylize("selection")
    marked.stylize("selection.text")
    return marked


def code_line(row: CodeRow, piece: int, width: int, *, is_selected: bool, prefer_old: bool) -> Text:
    """Return one screen line of a row of code, which may wrap over several."""
    room = code_room(width, row.digits, is_split=row.is_split)
    old, new = (row.old, row.new) if row.is_split else (row.old or row.partner, row.new or row.partner)
    marks = changed_words(old.text, new.text) if old and new and old is not new else ((), ())
    if not row.is_split:
        each = row.line()
        return _side(row, each, each.number, marks[each.sign != "-"], piece, room, width, is_selected=is_selected)
    is_on_old = row.old is not None and (prefer_old or row.new is None)
    half = width // 2
    return line(
        _side(row, old, old.old if old else 0, marks[0], piece, room, half - 1, is_selected=is_selected and is_on_old),
        span("│", "faint"),
        _side(
            row,
            new,
            new.new if new else 0,
            marks[1],
            piece,
            room,
            width - half,
            is_selected=is_selected and not is_on_old,
        ),
    )


def _side(
    row: CodeRow,
    each: PatchLine | None,
    number: int,
    marks: tuple[tuple[int, int], ...],
    piece: int,
    room: int,
    width: int,
    *,
    is_selected: bool,
) -> Text:
    if each is None:
        return span(" " * width)
    (style, sign_style), pieces = _LINE_STYLES[each.sign], code_pieces(each.text, room)
    code = highlighted(each.text, row.file.tokenize if row.file else None, marks, f"{style}.word")
    if len(pieces) > 1 or piece:
        start = sum(map(len, pieces[:piece]))
        code = code[start : start + len(pieces[piece])] if piece < len(pieces) else line()
    text = line(
        span(_CURSOR if is_selected else " ", "accent"),
        span(f"{'' if piece else number:>{row.digits}} ", "accent.bold" if is_selected else "faint"),
        span("↳ " if 0 < piece < len(pieces) else "  ", "faint") if piece else span(f"{each.sign} ", sign_style),
        code,
    )
    text.pad_right(width - text.cell_len)
    if is_selected:
        text.stylize_before("selection")
        text.stylize("selection.text")
    if style:
        text.stylize_before(style)
    return text


def file_list(works: Sequence[ShownChanges], current: ShownFile | None, width: int, height: int) -> list[Text]:
    """Return the list of files that stands beside a wide diff, scrolled so that it has the current one."""
    entries: list[ShownFile | str] = []
    for work in works:
        entries += [work.changes.title.partition(" · ")[0], *work.files] if len(works) > 1 else work.files
    at = entries.index(current) if current else 0
    top = max(0, min(at - height // 2, len(entries) - height))
    lines = [
        fit(span(f" {each}", "accent"), width - 1)
        if isinstance(each, str)
        else _file_entry(each, each is current, width - 1)
        for each in entries[top : top + height]
    ]
    return [line(span("│", "faint"), each) for each in (*lines, *[line()] * (height - len(lines)))]


def _file_entry(file: ShownFile, is_current: bool, width: int) -> Text:
    """Return a file's line in the list. A path that is too long is cut at the start."""
    size, path = line(" ", file_size_text(file.change), " "), file.change.path
    room = width - size.cell_len - 1
    style = "warn" if file.change.change == "passing" else "muted" if file.is_folded else ""
    text = align_ends(line(" ", span(path if len(path) <= room else f"…{path[1 - room :]}", style)), size, width)
    if is_current:
        text.stylize_before("selection")
        text.stylize("selection.text")
    return text
