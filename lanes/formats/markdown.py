"""Reads the structure of a Markdown file: sections, labelled values, list items and checkboxes."""

import re
from functools import cached_property

from lanes.formats.markdown_blocks import CHECKBOX, Heading, MarkdownBlocks
from lanes.model.types import Item
from lanes.util.files import with_lf

__all__ = ["Heading", "MarkdownDocument", "is_placeholder"]

_BULLET = r"(?:[-*+]\s+|\d+[.)]\s+)"
_BOLD_LABEL = r"(\*\*|__)[^*_]{1,80}?(?:[:.]\1|\1:)"
_PLACEHOLDER = re.compile(r"<[^<>\n]*>|[(\[]?(?:\.\.\.|…|TODO|TBD|fill (?:this )?in)[)\]]?|", re.IGNORECASE)
_TICKS = ("x", "X", "✓", "✔")


def is_placeholder(text: str) -> bool:
    """Return whether the text is empty or a template's placeholder, such as `<goal>` or `TODO`."""
    return bool(_PLACEHOLDER.fullmatch(text.strip(" *_`")))


class MarkdownDocument:
    """A parsed Markdown file with any line endings. Its lines are numbered from 0, as `split_lines` numbers them.

    Text that is too long or too deeply nested raises a FileError that carries `name`.
    """

    def __init__(self, text: str, name: str = "Markdown") -> None:
        text = with_lf(text).replace("\xa0", " ")  # text from a web page has no-break spaces, which look the same
        self._blocks = MarkdownBlocks(text, name)
        self.lines = text.split("\n")
        self.headings = self._blocks.headings
        self.missing_closer = self._blocks.closer  # the text that would close a fence or comment left open at the end

    @cached_property
    def bullets(self) -> list[str]:
        """The first paragraph of each list item."""
        return ["\n".join(lines) for _, lines in self._blocks.bullets]

    @cached_property
    def rows(self) -> dict[int, Item]:
        """The checkbox items by line. Only a tick is done: `[-]` and the like are open, and `[_]` is a candidate."""
        boxes = ((number, CHECKBOX.match(lines[0])) for number, lines in self._blocks.bullets)
        return {number: Item(box.string[box.end() :], box[1] in _TICKS, box[1] == "_") for number, box in boxes if box}

    def prose_lines(self) -> list[tuple[int, str]]:
        """Return the lines outside code fences and comments, each with its number."""
        return [(number, line) for number, line in enumerate(self.lines) if number not in self._blocks.code_lines]

    def find_heading(self, title: str) -> Heading | None:
        """Return the last heading whose title starts with this regular expression."""
        wanted = re.compile(rf"[*_]*+(?:{title})", re.IGNORECASE)
        return next((heading for heading in reversed(self.headings) if wanted.match(heading.title)), None)

    def section(self, title: str) -> str:
        """Return the text under the last heading that matches, subsections included, or "" if none does."""
        found = self.find_heading(title)
        if found is None:
            return ""
        later = (other.line for other in self.headings if other.line > found.line and other.level <= found.level)
        return "\n".join(self.lines[found.body_line : next(later, None)]).strip()

    def labelled_value(self, label: str, *, until: str = "") -> str | None:
        """Return the text after the first `Label:` or `**Label:**`, or None if there is no such label.

        It ends at a heading, a bold label or a label that matches `until`. Both arguments are regular expressions.
        """
        start, stop = _label_pattern(label), _label_pattern(until or label)
        heading_lines = {heading.line for heading in self.headings}
        for number, line in self.prose_lines():
            if match := start.match(line):
                # Bullets under a label are its value, bold or not, unless the label is itself one of them.
                sibling = re.compile(f"{_BULLET}?{_BOLD_LABEL}" if re.match(_BULLET, line) else _BOLD_LABEL)
                value = [line[match.end() :]]
                for later, following in enumerate(self.lines[number + 1 :], number + 1):
                    is_label = later not in self._blocks.code_lines and (
                        sibling.match(following) or stop.match(following)
                    )
                    if is_label or later in heading_lines:
                        break
                    value.append(following)
                return "\n".join(value).strip()
        return None

    def text_before(self, label: str) -> str:
        """Return the text above the first label that matches, or all the text if none does."""
        stop = _label_pattern(label)
        end = next((number for number, line in self.prose_lines() if stop.match(line)), None)
        return "\n".join(self.lines[:end]).strip()

    def items(self) -> tuple[Item, ...]:
        return tuple(self.rows.values())


def _label_pattern(label: str) -> re.Pattern[str]:
    bold, bare = rf"(\*\*|__)(?:{label})[^*_:]{{0,60}}(?:[:.]\1|\1:?)", rf"(?:{label})\s?:"
    return re.compile(rf" {{0,3}}(?:>\s*|#+ +)?{_BULLET}?(?:{bold}|{bare})[ \t]*", re.IGNORECASE)
