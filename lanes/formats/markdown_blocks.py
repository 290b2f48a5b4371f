"""Finds a Markdown file's headings, list items and code in one pass over its lines.

It follows CommonMark, but also accepts a malformed checkbox row that was clearly meant as one. The tests compare it
with markdown-it, which is too slow to use here: it needs 4 to 15 seconds for a checklist of 3 MB.
"""

import re

from msgspec import Struct

from lanes.util.errors import FileError
from lanes.util.files import with_lf

MAX_DEPTH = 32  # of lists and quotes within each other
MAX_LINES = 500_000

_CHECKBOX_TEMPLATE = r"\[ ?{} ?\]\s++(?=\S)"
_MARK = "[ xX✓✔_~/>!?-]?"
CHECKBOX = re.compile(_CHECKBOX_TEMPLATE.format(f"({_MARK})"))

_QUOTED = 0  # stands for a quote among the open containers, where a list item is the width of its indent
_QUOTE = re.compile(r" {0,3}> ?")
_OPENING = re.compile(
    r" {0,3}+(?:(?P<quote>> ?)"
    r"|(?P<rule>(?:(?:- *+){3,}+|(?:\* *+){3,}+|(?:_ *+){3,}+)$)"
    r"|(?P<item>[-*+]|\d{1,9}[.)])(?: {1,4}(?=[^ ])| |$)"
    r"|(?P<heading>#{1,6})(?: |$)"
    r"|(?P<fence>`{3,}+(?!.*`)|~{3,})"
    r"|(?P<comment><!--))"
)
_LOOSE_ROW = re.compile(rf" *+(?P<item>[-*+•◦▪‣·\u2013\u2014]|\d{{1,9}}[.)]) *+(?={_CHECKBOX_TEMPLATE.format(_MARK)})")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++)$")


class Heading(Struct, frozen=True):
    """A heading, with the line on which it starts and the line on which its section's text starts."""

    line: int
    body_line: int
    level: int
    title: str


class MarkdownBlocks:
    """Parses Markdown into its headings, list items and code lines. Lines are numbered from 0."""

    def __init__(self, text: str, name: str) -> None:
        self.headings: list[Heading] = []
        self.bullets: list[tuple[int, list[str]]] = []  # where each item's first paragraph starts, and its lines
        self.code_lines: set[int] = set()  # in fences and comments
        self.closer = ""  # what would end the fence or comment that is open
        self._name = name
        self._containers: list[int] = []
        self._paragraph: list[str] = []
        self._item_is_empty = False
        text = with_lf(text)
        if text.count("\n") > MAX_LINES:
            raise FileError(name, f"has more than {MAX_LINES:,} lines")
        for number, line in enumerate(text.expandtabs(4).split("\n")):
            self._parse_line(number, line.rstrip(" "))
        if self._containers:
            self.closer = ""  # it ends with its container

    def _parse_line(self, number: int, line: str) -> None:
        depth, at = self._match_containers(line)
        if self.closer:
            if depth == len(self._containers):
                self._parse_code_line(number, line[at:])
                return
            self.closer = ""
        if self._paragraph and depth == len(self._containers) and _UNDERLINE.match(line, at):
            self._parse_underline(number, 1 if line.endswith("=") else 2)
            return
        while found := self._match_opening(line, at, depth):
            del self._containers[depth:]
            self._paragraph, self._item_is_empty = [], found.lastgroup == "item"
            if found.lastgroup not in ("item", "quote"):
                self._parse_leaf(number, found)
                return
            self._containers.append(max(found.end(), found.end("item") + 1) - at if self._item_is_empty else _QUOTED)
            depth, at = depth + 1, found.end()
            if depth > MAX_DEPTH:
                raise FileError(self._name, f"lists and quotes are nested more than {MAX_DEPTH} deep", number + 1)
        words = line[at:].lstrip(" ")
        if words and self._paragraph:
            self._paragraph.append(words)
            return
        del self._containers[depth:]
        self._paragraph = [words] if words and not line.startswith("    ", at) else []
        if self._paragraph and self._item_is_empty and depth == len(self._containers) > 0:
            self.bullets.append((number, self._paragraph))
        self._item_is_empty &= not words

    def _match_containers(self, line: str) -> tuple[int, int]:
        """Return how many of the open containers this line stays in, and the offset at which its own text begins."""
        at = 0
        for depth, width in enumerate(self._containers):
            if width != _QUOTED and (
                line.startswith(" " * width, at) if at < len(line) else not self._is_empty_item(depth)
            ):
                at += width
            elif width == _QUOTED and (quote := _QUOTE.match(line, at)):
                at = quote.end()
            else:
                self._item_is_empty = False
                return depth, at
        return len(self._containers), at

    def _is_empty_item(self, depth: int) -> bool:
        """Return whether the container at this depth is a list item with no content, which a blank line ends."""
        return self._item_is_empty and depth == len(self._containers) - 1

    def _match_opening(self, line: str, at: int, depth: int) -> re.Match[str] | None:
        """Match the start of a new block at this offset."""
        found = _OPENING.match(line, at)
        if found and found.lastgroup == "item" and self._paragraph and depth == len(self._containers):
            # A wrapped sentence may bring "1984." to the start of a line.
            is_list = found.end() < len(line) and found["item"].rstrip(".)") in ("-", "*", "+", "1")
            found = found if is_list else None
        if found is None and (self._paragraph or not line.startswith("    ", at)):
            return _LOOSE_ROW.match(line, at)
        return found

    def _parse_leaf(self, number: int, found: re.Match[str]) -> None:
        rest = found.string[found.end() :]
        if found["heading"]:
            unclosed = rest.rstrip("#")
            title = unclosed if unclosed[-1:] in ("", " ") else rest
            self.headings.append(Heading(number, number + 1, len(found["heading"]), title.strip()))
        elif not found["rule"]:
            self.code_lines.add(number)
            self.closer = found["fence"] or ("" if "-->" in rest else "-->")

    def _parse_code_line(self, number: int, line: str) -> None:
        self.code_lines.add(number)
        if self.closer in line:
            is_fence = not line.startswith("    ") and not line.lstrip(" ").strip(self.closer[0])
            if is_fence or self.closer == "-->":
                self.closer = ""

    def _parse_underline(self, number: int, level: int) -> None:
        """Turn the current paragraph into a setext heading, unless it is a checkbox row."""
        title, self._paragraph = self._paragraph, []
        if self.bullets and self.bullets[-1][1] is title:
            if CHECKBOX.match(title[0]):
                return
            self.bullets.pop()
        self.headings.append(Heading(number - len(title), number + 1, level, "\n".join(title)))
