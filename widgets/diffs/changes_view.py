"""Shows a diff file by file: the list of files, and the patch of the selected one."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from rich.cells import cell_len, chop_cells
from rich.syntax import Syntax
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from lanes.util.text import format_count, to_printable
from lanes.views.changes import CandidateChanges, FileChange
from widgets.base.canvas import align_ends, line, span
from widgets.base.document import with_more_below, wrap
from widgets.base.table import Cell, Column, Table
from widgets.diffs.diff_view import DiffView

SIDE_BY_SIDE_MIN_WIDTH = 110  # columns
MAX_LIST_WIDTH, MAX_STACKED_LIST_ROWS, MIN_PATCH_HEIGHT = 48, 4, 6
MAX_LINE_LENGTH = 2000

_CHANGE_MARKS = {
    "added": ("A", "good"),
    "modified": ("M", "info"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "info"),
    "passing": ("!", "warn"),
}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
_HIDDEN_HEADERS = (
    "diff --git",
    "index ",
    "--- ",
    "+++ ",
    "new file mode 100644",
    "deleted file",
    "similarity",
    "rename ",
)
_LINE_STYLES = {"+": "good", "-": "bad", " ": "muted"}

Tokenizer = Callable[[str], Iterable[tuple[int, object, str]]]


class PatchView(DiffView):
    """Shows one file's patch. Long lines wrap, because text that is cut off would be accepted unseen."""

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._path = (line(), line()), ""
        self._numbered_lines: list[tuple[int | None, str]] = []
        self._rows: tuple[int, list[tuple[int, int]]] = 0, []

    def set_patch(self, path: str, heading: tuple[Text, Text], patch: str) -> None:
        """Show a patch from its top. `heading` has the left and right texts of the line above it."""
        self._heading, self._path, self._numbered_lines = heading, path, _number_lines(patch)
        self._top, self._rows = 0, (0, [])
        self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        digits = len(str(max((number or 0 for number, _ in self._numbered_lines), default=0)))
        room, height = max(8, width - digits - 5), height - 1
        if self._rows[0] != room:
            counts = (len(self._wrapped_line(index, room)) for index in range(len(self._numbered_lines)))
            self._rows = room, [(index, part) for index, count in enumerate(counts) for part in range(count)]
        rows = self._rows[1]
        self._top = max(0, min(self._top, len(rows) - height))
        shown = [self._row(index, part, digits, room) for index, part in rows[self._top : self._top + height]]
        left, right = (line(" ", each, " ") if each else each for each in self._heading)
        rule = span("─" * (width - left.cell_len - right.cell_len) if right else "", "faint")
        heading = align_ends(line(left, rule), right, width)
        return [heading, *with_more_below(shown, len(rows) - self._top - height, width)]

    def _wrapped_line(self, index: int, room: int) -> list[str]:
        """Return the patch line at `index`, wrapped to `room` cells."""
        number, text = self._numbered_lines[index]
        return wrap(text, room) if number is None else chop_cells(text[1:], room) or [""]

    def _row(self, index: int, part: int, digits: int, room: int) -> Text:
        (number, text), pieces = self._numbered_lines[index], self._wrapped_line(index, room)
        if number is None:
            style = "info" if text.startswith("@@") else "accent.bold" if text.startswith("commit ") else "muted"
            return span(f" {pieces[part]}", style)
        role, start = _LINE_STYLES[text[0]], sum(map(len, pieces[:part]))
        gutter = span(f" {'' if part else number:>{digits}} ", "faint")
        code = _highlighted(self._path, text[1:], role)[start : start + len(pieces[part])]
        return line(gutter, span(f"{text[0]} ", f"{role}.bold"), code)


def _number_lines(patch: str) -> list[tuple[int | None, str]]:
    """Return the patch's lines, each with its line number in the file, or with None if it is outside a hunk."""
    lines: list[tuple[int | None, str]] = []
    old, new, in_hunk = 0, 0, False
    for source in patch.split("\n"):
        text = source[:1] + to_printable(source[1:MAX_LINE_LENGTH].removesuffix("\r"))
        if len(source) > MAX_LINE_LENGTH:
            text += f" … {len(source) - MAX_LINE_LENGTH:,} more characters"
        if hunk := _HUNK.match(text):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            lines.append((None, text))
        elif in_hunk and text[:1] in _LINE_STYLES:
            lines.append((old if text[0] == "-" else new, text))
            old, new = old + (text[0] != "+"), new + (text[0] != "-")
        elif text:
            in_hunk &= text.startswith("\\")
            lines += [] if text.startswith(_HIDDEN_HEADERS) else [(None, text)]
    return lines


@lru_cache(maxsize=64)
def _lexer(kind: str) -> Tokenizer | None:
    name = Syntax.guess_lexer(kind)
    lexer = None if name == "default" else Syntax("", name).lexer
    return lexer.get_tokens_unprocessed if lexer else None


@lru_cache(maxsize=512)
def _highlighted(path: str, code: str, role: str) -> Text:
    """Return one line of code with syntax highlighting, in which the colour of the change still dominates.

    Each line is lexed alone, because a hunk may begin anywhere.
    """
    text, name = span(code, role), PurePosixPath(path)
    tokenize = _lexer(f"a{name.suffix}" if name.suffix else name.name)
    for start, kind, word in tokenize(f"{code[:400]}\n") if tokenize else ():
        if str(kind).startswith(("Token.Keyword", "Token.Name.Function", "Token.Name.Class", "Token.Name.Tag")):
            text.stylize(f"{role}.bold", start, start + len(word))
        elif role == "good" and str(kind).startswith(("Token.Literal.String", "Token.Literal.Number")):
            text.stylize("info", start, start + len(word))
        elif role == "good" and str(kind).startswith("Token.Comment"):
            text.stylize("muted", start, start + len(word))
    return text


def _line_counts_text(added: int, removed: int) -> Text:
    return line(
        span(f"+{added}", "good" if added else "faint"), " ", span(f"−{removed}", "bad" if removed else "faint")
    )


def _file_size_text(file: FileChange) -> Text:
    return span("binary", "muted") if file.binary else _line_counts_text(file.added, file.removed)


def totals_text(changes: CandidateChanges) -> Text:
    """Return the number of changed files, with the lines added and removed or the number of files not listed."""
    files = format_count(len(changes.files) + changes.omitted_files, "file")
    sums = _line_counts_text(sum(each.added for each in changes.files), sum(each.removed for each in changes.files))
    return line(
        span(f"{files} ", "muted"),
        span(f"({changes.omitted_files} not listed)", "warn") if changes.omitted_files else sums,
    )


class ChangesView(Container):
    """Shows the list of changed files beside the selected file's patch, or above it when narrow."""

    DEFAULT_CSS = """
    ChangesView { height: 1fr; }
    ChangesView.wide { layout: horizontal; }
    ChangesView.wide > Table { margin-right: 1; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.files: Table[FileChange] = Table(self._cells)
        self.patch = PatchView()
        self.patch.styles.width = self.patch.styles.height = "1fr"
        self.changes = CandidateChanges()
        self._path_width = MAX_LIST_WIDTH

    def compose(self) -> ComposeResult:
        yield from (self.files, self.patch)

    def show(self, changes: CandidateChanges) -> None:
        self.changes = changes
        counts = max((_file_size_text(file).cell_len for file in changes.files), default=1)
        self.files.show([], {})  # so that the first file is selected
        self.files.show(
            [Column("", 1), Column(""), Column("", counts, right=True)], {file.path: file for file in changes.files}
        )
        notice = changes.problem or ("" if changes.files else "It changes no file.")
        self.patch.set_patch("", (span(notice, "muted"), line()), "")
        self.on_resize()

    def show_patch(self, file: FileChange, patch: str) -> None:
        remark = {"renamed": f"was {file.old_path}", "passing": "undone by a later commit, but lands in the history"}
        position = span(f"{self.changes.files.index(file) + 1} of {len(self.changes.files)}", "muted")
        remark_text = span(
            f" · {remark.get(file.change, file.change)}", "warn" if file.change == "passing" else "muted"
        )
        self.patch.set_patch(
            file.path,
            (line(span(file.path, "text.bold"), remark_text), line(_file_size_text(file), "  ", position)),
            patch,
        )

    def on_resize(self) -> None:
        (width, height), files = self.size, self.changes.files
        is_wide = width >= SIDE_BY_SIDE_MIN_WIDTH
        other_columns_width = 7 + max((_file_size_text(file).cell_len for file in files), default=0)
        rows = min(len(files), MAX_STACKED_LIST_ROWS, height - MIN_PATCH_HEIGHT)
        if is_wide:
            width = min(MAX_LIST_WIDTH, other_columns_width + max((cell_len(file.path) for file in files), default=0))
        self.set_class(is_wide, "wide")
        self._path_width = width - other_columns_width
        self.files.display = bool(files) if is_wide else rows > 1
        self.files.styles.width, self.files.styles.height = width, "1fr" if is_wide else max(1, rows)

    def _cells(self, file: FileChange) -> list[Cell]:
        """Return a file's cells. A path that is too long is cut at the start."""
        path = file.path if len(file.path) <= self._path_width else "…" + file.path[1 - self._path_width :]
        return [span(*_CHANGE_MARKS[file.change]), span(path), _file_size_text(file)]
