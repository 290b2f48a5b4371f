"""The pieces that prompts are made of."""

import re
from collections.abc import Sequence

from lanes.text import clip

LONGEST_QUOTE = 30_000

AGAIN = "for the next prompt"  # begins the receipt of a message that was on its way to an earlier run


def globs(patterns: Sequence[str]) -> str:
    return ", ".join(f"`{pattern}`" for pattern in patterns)


def document(opening: str, sections: dict[str, str]) -> str:
    return "\n\n".join([opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]) + "\n"


def quoted(text: str, longest: int = LONGEST_QUOTE) -> str:
    """Fenced, so that the text's own headings and fences cannot pass for ours."""
    if not text.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{clip(text.strip(), longest)}\n{fence}"
