"""The structure of a Markdown file: sections, labelled values, list items and checkboxes."""

import re
from functools import cached_property

from lanes.markdown_blocks import BOX, Blocks, Heading
from lanes.model import Item
from lanes.pattern import Pattern

__all__ = ["Document", "Heading", "is_placeholder"]

_BULLET = r"(?:[-*+]\s+|\d+[.)]\s+)"
_BOLD_LABEL = r"(\*\*|__)[^*_]{1,80}?(?:[:.]\1|\1:)"
_PLACEHOLDER = Pattern(r"<[^<>\n]*>|[(\[]?(?:\.\.\.|…|TODO|TBD|fill (?:this )?in)[)\]]?|", re.IGNORECASE)
_TICKS = ("x", "X", "✓", "✔")


def is_placeholder(text: str) -> bool:
    """Whether this is what a template has in the place of real text."""
    return bool(_PLACEHOLDER.fullmatch(text.strip(" *_`")))


class Document:
    """Lines are numbered from 0. Past the limits on size and nesting, it raises a FileError with the given name."""

    def __init__(self, text: str, name: str = "Markdown") -> None:
        self._blocks = Blocks(text, name)
        self._code_lines = self._blocks.code_lines
        self.lines = text.split("\n")
        self.headings = self._blocks.headings
        self.closer = self._blocks.closer  # of a fence or comment that is still open at the end

    @cached_property
    def bullets(self) -> list[str]:
        return ["\n".join(lines) for _, lines in self._blocks.bullets]

    @cached_property
    def rows(self) -> dict[int, Item]:
        """The checklist, by line. Only a tick is done: `[-]` and the like are open, and `[_]` is a candidate."""
        boxes = ((number, BOX.match(lines[0])) for number, lines in self._blocks.bullets)
        return {number: Item(box.string[box.end() :], box[1] in _TICKS, box[1] == "_") for number, box in boxes if box}

    def prose(self) -> list[tuple[int, str]]:
        """The numbered lines that are outside code fences and comments."""
        return [(number, line) for number, line in enumerate(self.lines) if number not in self._code_lines]

    def heading(self, title: str) -> Heading | None:
        """The last heading whose title starts with this pattern."""
        wanted = re.compile(rf"[*_]*+(?:{title})", re.IGNORECASE)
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
        return tuple(self.rows.values())


def _label(label: str) -> re.Pattern[str]:
    bold, bare = rf"(\*\*|__)(?:{label})[^*_:]{{0,60}}(?:[:.]\1|\1:?)", rf"(?:{label})\s?:"
    return re.compile(rf" {{0,3}}(?:>\s*|#+ +)?{_BULLET}?(?:{bold}|{bare})[ \t]*", re.IGNORECASE)
