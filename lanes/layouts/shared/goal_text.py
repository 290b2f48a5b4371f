"""Writes a goal of several lines into a Markdown task file, and reads it back.

The first line stands where a goal of one line would. The others follow in a code fence, so that none can become a
heading, an item or a label. They are also indented, because the systems' own scripts know nothing of fences.
"""

import re
from collections.abc import Callable

from lanes.formats.markdown import is_placeholder
from lanes.util.text import one_line, to_printable

MAX_GOAL_CHARS = 20_000
BRIEFS_FOLDER = ".ai/briefs"  # for briefs that are too long to be a goal
_INDENT = "    "
_WRITTEN = re.compile(r"(?P<first>[^\n]*)\n  (?P<fence>`{3,}+)text\n(?P<rest>.*)\n  (?P=fence)", re.DOTALL)


def write_goal(goal: str, escape: Callable[[str, int], str] = one_line) -> str:
    """Return the goal as it is written after a label or a checkbox. `escape` makes its first line safe there."""
    first, *rest = goal.strip().splitlines() or [""]
    if not rest:
        return escape(first, MAX_GOAL_CHARS)
    if is_placeholder(first):  # such as `TODO`, which would leave the task unfilled
        first, rest = "As follows:", [first, *rest]
    body = "\n".join((_INDENT + to_printable(line, keep_tabs=True)).rstrip() for line in rest)
    fence = max(["``", *re.findall("`+", body)]) + "`"
    return f"{escape(first, MAX_GOAL_CHARS)}\n  {fence}text\n{body}\n  {fence}"


def read_goal(written: str) -> str:
    """Return the goal without the fence and the indent that `write_goal` gave it. Other text is returned as it is."""
    if not (found := _WRITTEN.fullmatch(written)):
        return written
    return "\n".join([found["first"], *(line.removeprefix(_INDENT) for line in found["rest"].split("\n"))])
