"""Matches path globs: `**` spans folders, `*` and `?` stay within one, and everything else is literal.

A glob that ends in a slash matches everything in that folder.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _normalise(glob: str) -> str:
    """Return the glob with forward slashes and no leading `./` or `/`, and with `**` after a trailing slash."""
    path = glob.replace("\\", "/").removeprefix("./").lstrip("/")
    return f"{path}**" if path.endswith("/") else path


def _parts(glob: str) -> list[str]:
    """Split a glob into alternating literal text and wildcards."""
    return re.split(r"(\*\*/|\*\*|\*|\?)", _normalise(glob))


@lru_cache(maxsize=4096)
def _longest_literal(glob: str) -> str:
    """Return the glob's longest literal text. Checking for it first saves compiling most patterns."""
    return max(_parts(glob)[::2], key=len)


@lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str], object]:
    """Return a function that tests a path against the glob.

    A regular expression is fastest, but can take the path's length to the power of the number of stars, so a glob with
    more than two stars is matched without one.
    """
    parts = [part for part in _parts(glob) if part]
    if sum(part.startswith("*") for part in parts) > 2:
        return partial(_match_stepwise, parts)
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL).fullmatch


def _match_stepwise(parts: list[str], path: str) -> bool:
    """Match without backtracking, by tracking every position in the path at which the parts so far can end."""
    ends = {0}
    for part in parts:
        later = range(min(ends), len(path))
        if part == "**":
            ends.update(at + 1 for at in later)
        elif part == "**/":
            ends.update(at + 1 for at in later if path[at] == "/")
        elif part == "*":
            for at in later:
                if at in ends and path[at] != "/":
                    ends.add(at + 1)
        elif part == "?":
            ends = {at + 1 for at in ends if path[at : at + 1] not in ("", "/")}
        else:
            ends = {at + len(part) for at in ends if path.startswith(part, at)}
        if not ends:
            return False
    return len(path) in ends


def matches(path: str, globs: Iterable[str]) -> bool:
    """Return whether the path matches any of the globs."""
    return any(_longest_literal(glob) in path and _matcher(glob)(path) for glob in globs)


def globs_intersect(one: str, other: str) -> bool:
    """Return whether some path matches both globs. Walks them in step, over every character that both accept."""
    left, right = _tokens(one), _tokens(other)
    seen: set[tuple[int, int]] = set()
    pending = [(0, 0)]
    while pending:
        if (positions := pending.pop()) in seen:
            continue
        seen.add(positions)
        i, j = positions
        pending += [(i + step, j) for step in _SKIPS.get(left[i], ())]
        pending += [(i, j + step) for step in _SKIPS.get(right[j], ())]
        if any(
            _accepts(left[i], char) and _accepts(right[j], char) for char in (left[i], right[j], "a") if len(char) == 1
        ):
            pending.append((i + (left[i] not in _SKIPS), j + (right[j] not in _SKIPS)))
    return (len(left) - 1, len(right) - 1) in seen


_END, _FOLDERS = "", "**/"
_SKIPS = {"*": (1,), "**": (1,), _FOLDERS: (1, 3)}  # how many tokens each may skip without consuming a character


def _tokens(glob: str) -> list[str]:
    parts = re.findall(r"\*\*/|\*\*|.", _normalise(glob), re.DOTALL)
    return [*(token for part in parts for token in ((_FOLDERS, "**", "/") if part == _FOLDERS else (part,))), _END]


def _accepts(token: str, char: str) -> bool:
    return token in ("**", char) or (token in ("*", "?") and char != "/")
