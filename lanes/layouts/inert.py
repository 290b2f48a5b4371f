"""An agent's words as one line of a Markdown file that programs read. They forge no block, cell or label."""

import re

from lanes.pattern import Pattern
from lanes.text import one_line

# Anywhere in the line, because the systems' own scripts look for these as substrings.
_MARKUP = Pattern(r"\||##+|\*\*+|(?<=<)!(?=--)|\\(?=[^\w\s]|_)|^[#>*+_=~<\[-]|^`(?=``)")
_NUMBERED = Pattern(r"^(\d+)([.)](?: |$))")


def inert(text: str, limit: int = 300) -> str:
    escaped = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), one_line(text, limit))
    return _NUMBERED.sub(r"\1\\\2", escaped)


def unescaped(text: str) -> str:
    return re.sub(r"\\([^\w\s]|_)", r"\1", text)
