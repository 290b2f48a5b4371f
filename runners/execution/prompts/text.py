"""Text helpers for building prompts."""

import re
from collections.abc import Sequence

from lanes.util.text import clip

MAX_QUOTE_CHARS = 30_000


def format_globs(patterns: Sequence[str]) -> str:
    """Return the patterns as a comma-separated list of Markdown code spans."""
    return ", ".join(f"`{pattern}`" for pattern in patterns)


def join_sections(opening: str, sections: dict[str, str]) -> str:
    """Return a Markdown document with the opening and a titled section for each body that is not empty."""
    return "\n\n".join([opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]) + "\n"


def fenced(text: str, max_chars: int = MAX_QUOTE_CHARS) -> str:
    """Return the text, clipped, in a Markdown fence, or "" if it is blank.

    The fence keeps the text's own headings and fences from being mistaken for the prompt's.
    """
    if not text.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{clip(text.strip(), max_chars)}\n{fence}"
