"""Explains the typing and pasting mistakes that break a JSON or YAML file. A parser's own message is too vague."""

import re

_SLIPS = (
    (r"^\s*```", "this is a Markdown code fence; remove it and the one that closes it"),
    (r"^(?:<{7}|={7}|>{7})(?: |$)", "this is a marker of a merge conflict; resolve the conflict"),
)
JSON_SLIPS = (
    *_SLIPS,
    (r"(?:^|[{\[:,])\s*[\u201c\u201d\u201e]", 'the line has curly quotes; write " in their place'),
    (r"(?:^|[{\[:,]) *\xa0", "the line has a no-break space; write an ordinary space in its place"),
)
YAML_SLIPS = (*_SLIPS, (r"^ *\t", "the line is indented with a tab; indent with spaces"))


def describe_slip(text: str, line: int, slips: tuple[tuple[str, str], ...]) -> str | None:
    """Return what is wrong with this line of the text, counted from 0, or None if it has none of these slips."""
    written = "".join(text.split("\n")[line : line + 1])
    return next((cause for pattern, cause in slips if re.search(pattern, written)), None)
