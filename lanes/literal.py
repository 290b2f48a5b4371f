"""Words within a line of Markdown that people read. They become no link, image, HTML, emphasis or cell."""

import re

from lanes.pattern import Pattern

# An underscore inside a word is no emphasis, and ids are full of them.
_MARKUP = Pattern(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def literal(text: str) -> str:
    return _MARKUP.sub(lambda found: f"\\{found[0]}", text)


def code_span(text: str) -> str:
    ticks = max(re.findall("`+", text), default="") + "`"
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
