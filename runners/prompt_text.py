"""Text helpers for building prompts."""

import re
from collections.abc import Sequence

from lanes.text import clip

LONGEST_QUOTE = 30_000

AGAIN = "for the next prompt"  # starts the receipt of a message that an earlier run may not have read


def globs(patterns: Sequence[str]) -> str:
    """Return the patterns as a comma-separated list of Markdown code spans."""
    return ", ".join(f"`{pattern}`" for pattern in patterns)


def document(opening: str, sections: dict[str, str]) -> str:
    """Return a Markdown document with the opening and a titled section for each body that is not empty."""
    return "\n\n".join([opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]) + "\n"


def quoted(text: str, longest: int = LONGEST_QUOTE) -> str:
    """Return the text, clipped, in a Markdown fence, or "" if it is blank.

    The fence keeps the text's own headings and fences from being mistaken for the prompt's.
    """
    if not text.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{clip(text.strip(), longest)}\n{fence}"
