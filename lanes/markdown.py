"""The structure of a Markdown file: sections, labelled values, list items and checkboxes."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from lanes.model import Item

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BOX = re.compile(r"\[([ xX_-])\]\s+(.*)", re.DOTALL)
_BULLET = r"(?:[-*+]\s+|\d+[.)]\s+)"
_BOLD_LABEL = r"(\*\*|__)[^*_]{1,80}?(?:[:.]\1|\1:)"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


@dataclass(frozen=True)
class Heading:
    line: int
    body_line: int
    level: int
    title: str


class Document:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.headings: list[Heading] = []
        self.bullets: list[str] = []
        self._code_lines: set[int] = set()
        tokens = _parser().parse(text)
        for index, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "fence" or (token.type == "html_block" and token.content.lstrip().startswith("<!--")):
                self._code_lines.update(range(start, end))
            elif token.type == "heading_open":
                self.headings.append(Heading(start, end, int(token.tag[1]), tokens[index + 1].content))
            elif token.type == "list_item_open" and tokens[index + 1].type == "paragraph_open":
                self.bullets.append(tokens[index + 2].content)

    def prose(self) -> list[tuple[int, str]]:
        """The numbered lines that are outside code fences and comments."""
        return [(number, line) for number, line in enumerate(self.lines) if number not in self._code_lines]

    def heading(self, title: str) -> Heading | None:
        """The last heading whose title starts with this pattern."""
        wanted = re.compile(rf"[*_]*(?:{title})", re.IGNORECASE)
        return next((heading for heading in reversed(self.headings) if wanted.match(heading.title)), None)

    def section(self, title: str) -> str:
        found = self.heading(title)
        if found is None:
            return ""
        later = (other.line for other in self.headings if other.line > found.line and other.level <= found.level)
        return "\n".join(self.lines[found.body_line : next(later, None)]).strip()

    def labelled(self, label: str, *, until: str = "") -> str | None:
        """What follows the first `Label:` or `**Label:**`, up to a heading, a bold label or a label of `until`."""
        start, stop = _label(label), _label(until or label)
        heading_lines = {heading.line for heading in self.headings}
        for number, line in self.prose():
            if match := start.match(line):
                # Bullets under a label are its value, bold or not, unless the label is itself one of them.
                sibling = re.compile(f"{_BULLET}?{_BOLD_LABEL}" if re.match(_BULLET, line) else _BOLD_LABEL)
                value = [line[match.end() :]]
                for later, following in enumerate(self.lines[number + 1 :], number + 1):
                    is_label = later not in self._code_lines and (sibling.match(following) or stop.match(following))
                    if is_label or later in heading_lines:
                        break
                    value.append(following)
                return "\n".join(value).strip()
        return None

    def up_to(self, label: str) -> str:
        """The text above the first such label."""
        stop = _label(label)
        end = next((number for number, line in self.prose() if stop.match(line)), None)
        return "\n".join(self.lines[:end]).strip()

    def items(self) -> tuple[Item, ...]:
        boxes = (_BOX.match(bullet) for bullet in self.bullets)
        return tuple(Item(box[2].partition("\n")[0], done=box[1] in "xX") for box in boxes if box)


def _label(label: str) -> re.Pattern[str]:
    bold, bare = rf"(\*\*|__)(?:{label})[^*_:]{{0,60}}(?:[:.]\1|\1:?)", rf"(?:{label})\s?:"
    return re.compile(rf" {{0,3}}(?:>\s*|#+ +)?{_BULLET}?(?:{bold}|{bare})[ \t]*", re.IGNORECASE)
