"""Shows a diff file by file: the list of files, and the patch of the selected one."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from lanes.changes import Changes, FileChange
from lanes.text import counted, plain
from widgets.canvas import line, span, spread
from widgets.diff_view import DiffView
from widgets.document import with_more_below, wrap
from widgets.table import Cell, Column, Table

SIDE_BY_SIDE = 110  # columns
WIDEST_LIST, LISTED_ABOVE, LEAST_PATCH = 48, 4, 6
LONGEST_LINE = 2000

_CHANGES = {
    "added": ("A", "good"),
    "modified": ("M", "info"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "info"),
    "passing": ("!", "warn"),
}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
_NOISE = ("diff --git", "index ", "--- ", "+++ ", "new file mode 100644", "deleted file", "similarity", "rename ")
_ROLES = {"+": "good", "-": "bad", " ": "muted"}

Tokens = Callable[[str], Iterable[tuple[int, object, str]]]


class PatchView(DiffView):
    """Shows one file's patch. Long lines wrap, because text that is cut off would be accepted unseen."""

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._path = (line(), line()), ""
        self._numbered: list[tuple[int | None, str]] = []
        self._rows: tuple[int, list[tuple[int, int]]] = 0, []

    def put(self, path: str, heading: tuple[Text, Text], patch: str) -> None:
        """Show a patch from its top. `heading` has the left and right texts of the line above it."""
        self._heading, self._path, self._numbered = heading, path, _numbered(patch)
        self._top, self._rows = 0, (0, [])
        self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        digits = len(str(max((number or 0 for number, _ in self._numbered), default=0)))
        room, height = max(8, width - digits - 5), height - 1
        if self._rows[0] != room:
            counts = (len(self._pieces(index, room)) for index in range(len(self._numbered)))
            self._rows = room, [(index, part) for index, count in enumerate(counts) for part in range(count)]
        rows = self._rows[1]
        self._top = max(0, min(self._top, len(rows) - height))
        shown = [self._row(index, part, digits, room) for index, part in rows[self._top : self._top + height]]
        left, right = (line(" ", each, " ") if each else each for each in self._heading)
        rule = span("─" * (width - left.cell_len - right.cell_len) if right else "", "faint")
        heading = spread(line(left, rule), right, width)
        return [heading, *with_more_below(shown, len(rows) - self._top - height, width)]

    def _pieces(self, index: int, room: int) -> list[str]:
        """Return the patch line at `index`, wrapped to `room` cells."""
        number, text = self._numbered[index]
        return wrap(text, room) if number is None else chop_cells(text[1:], room) or [""]

    def _row(self, index: int, part: int, digits: int, room: int) -> Text:
        (number, text), pieces = self._numbered[index], self._pieces(index, room)
        if number is None:
            style = "info" if text.startswith("@@") else "accent.bold" if text.startswith("commit ") else "muted"
            return span(f" {pieces[part]}", style)
        role, start = _ROLES[text[0]], sum(map(len, pieces[:part]))
        gutter = span(f" {'' if part else number:>{digits}} ", "faint")
        code = _highlighted(self._path, text[1:], role)[start : start + len(pieces[part])]
        return line(gutter, span(f"{text[0]} ", f"{role}.bold"), code)


def _numbered(patch: str) -> list[tuple[int | None, str]]:
    """Return the patch's lines, each with its line number in the file, or with None if it is outside a hunk."""
    lines: list[tuple[int | None, str]] = []
    old, new, in_hunk = 0, 0, False
    for source in patch.split("\n"):
        text = source[:1] + plain(source[1:LONGEST_LINE].removesuffix("\r"))
        if len(source) > LONGEST_LINE:
            text += f" … {len(source) - LONGEST_LINE:,} more characters"
        if hunk := _HUNK.match(text):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            lines.append((None, text))
        elif in_hunk and text[:1] in _ROLES:
            lines.append((old if text[0] == "-" else new, text))
            old, new = old + (text[0] != "+"), new + (text[0] != "-")
        elif text:
            in_hunk &= text.startswith("\\")
            lines += [] if text.startswith(_NOISE) else [(None, text)]
    return lines


@lru_cache(maxsize=64)
def _lexer(kind: str) -> Tokens | None:
    from rich.syntax import Syntax  # slow, and most screens never need it

    name = Syntax.guess_lexer(kind)
    lexer = None if name == "default" else Syntax("", name).lexer
    return lexer.get_tokens_unprocessed if lexer else None


@lru_cache(maxsize=512)
def _highlighted(path: str, code: str, role: str) -> Text:
    """Return one line of code with syntax highlighting, in which the colour of the change still dominates.

    Each line is lexed alone, because a hunk may begin anywhere.
    """
    text, name = span(code, role), PurePosixPath(path)
    tokens = _lexer(f"a{name.suffix}" if name.suffix else name.name)
    for start, kind, word in tokens(f"{code[:400]}\n") if tokens else ():
        if str(kind).startswith(("Token.Keyword", "Token.Name.Function", "Token.Name.Class", "Token.Name.Tag")):
            text.stylize(f"{role}.bold", start, start + len(word))
        elif role == "good" and str(kind).startswith(("Token.Literal.String", "Token.Literal.Number")):
            text.stylize("info", start, start + len(word))
        elif role == "good" and str(kind).startswith("Token.Comment"):
            text.stylize("muted", start, start + len(word))
    return text


def _counts(added: int, removed: int) -> Text:
    return line(
        span(f"+{added}", "good" if added else "faint"), " ", span(f"−{removed}", "bad" if removed else "faint")
    )


def _size(file: FileChange) -> Text:
    return span("binary", "muted") if file.binary else _counts(file.added, file.removed)


def totals(changes: Changes) -> Text:
    """Return the number of changed files, with the lines added and removed or the number of files not listed."""
    files = counted(len(changes.files) + changes.left_out, "file")
    sums = _counts(sum(each.added for each in changes.files), sum(each.removed for each in changes.files))
    return line(
        span(f"{files} ", "muted"), span(f"({changes.left_out} not listed)", "warn") if changes.left_out else sums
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
        self.changes = Changes()
        self._path_width = WIDEST_LIST

    def compose(self) -> ComposeResult:
        yield from (self.files, self.patch)

    def show(self, changes: Changes) -> None:
        self.changes = changes
        counts = max((_size(file).cell_len for file in changes.files), default=1)
        self.files.show([], {})  # so that the first file is selected
        self.files.show(
            [Column("", 1), Column(""), Column("", counts, right=True)], {file.path: file for file in changes.files}
        )
        notice = changes.problem or ("" if changes.files else "It changes no file.")
        self.patch.put("", (span(notice, "muted"), line()), "")
        self.on_resize()

    def show_patch(self, file: FileChange, patch: str) -> None:
        remark = {"renamed": f"was {file.old_path}", "passing": "undone by a later commit, but lands in the history"}
        place = span(f"{self.changes.files.index(file) + 1} of {len(self.changes.files)}", "muted")
        said = span(f" · {remark.get(file.change, file.change)}", "warn" if file.change == "passing" else "muted")
        self.patch.put(file.path, (line(span(file.path, "text.bold"), said), line(_size(file), "  ", place)), patch)

    def on_resize(self) -> None:
        (width, height), files = self.size, self.changes.files
        is_wide, around = width >= SIDE_BY_SIDE, 7 + max((_size(file).cell_len for file in files), default=0)
        rows = min(len(files), LISTED_ABOVE, height - LEAST_PATCH)
        if is_wide:
            width = min(WIDEST_LIST, around + max((cell_len(file.path) for file in files), default=0))
        self.set_class(is_wide, "wide")
        self._path_width = width - around
        self.files.display = bool(files) if is_wide else rows > 1
        self.files.styles.width, self.files.styles.height = width, "1fr" if is_wide else max(1, rows)

    def _cells(self, file: FileChange) -> list[Cell]:
        """Return a file's cells. A path that is too long is cut at the start."""
        path = file.path if len(file.path) <= self._path_width else "…" + file.path[1 - self._path_width :]
        return [span(*_CHANGES[file.change]), span(path), _size(file)]
