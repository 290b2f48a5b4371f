"""Path globs as lanes use them: `**` spans folders, `*` and `?` stay within one, and all else is literal."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def normalised(glob: str) -> str:
    return glob.replace("\\", "/").removeprefix("./").lstrip("/")


def _parts(glob: str) -> list[str]:
    """Literal text and wildcards by turns."""
    return re.split(r"(\*\*/|\*\*|\*|\?)", normalised(glob))


@lru_cache(maxsize=4096)
def _needed(glob: str) -> str:
    """Text that every match holds. Looking for it spares most patterns from being compiled."""
    return max(_parts(glob)[::2], key=len)


@lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str], object]:
    """A regular expression is the fastest, but its time grows as the path's length to the power of its stars."""
    parts = [part for part in _parts(glob) if part]
    if sum(part.startswith("*") for part in parts) > 2:
        return partial(_walk, parts)
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL).fullmatch


def _walk(parts: list[str], path: str) -> bool:
    """Follows every place in the path at which the parts so far can end."""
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
    return any(_needed(glob) in path and _matcher(glob)(path) for glob in globs)


def intersect(one: str, other: str) -> bool:
    """Whether some path would match both. It walks them in step, over every character that both could take."""
    left, right = _tokens(one), _tokens(other)
    seen: set[tuple[int, int]] = set()
    pending = [(0, 0)]
    while pending:
        if (places := pending.pop()) in seen:
            continue
        seen.add(places)
        i, j = places
        pending += [(i + step, j) for step in _SKIPS.get(left[i], ())]
        pending += [(i, j + step) for step in _SKIPS.get(right[j], ())]
        if any(_takes(left[i], char) and _takes(right[j], char) for char in (left[i], right[j], "a") if len(char) == 1):
            pending.append((i + (left[i] not in _SKIPS), j + (right[j] not in _SKIPS)))
    return (len(left) - 1, len(right) - 1) in seen


_END, _FOLDERS = "", "**/"
_SKIPS = {"*": (1,), "**": (1,), _FOLDERS: (1, 3)}  # how far each may move on without taking a character


def _tokens(glob: str) -> list[str]:
    parts = re.findall(r"\*\*/|\*\*|.", normalised(glob), re.DOTALL)
    return [*(token for part in parts for token in ((_FOLDERS, "**", "/") if part == _FOLDERS else (part,))), _END]


def _takes(token: str, char: str) -> bool:
    return token in ("**", char) or (token in ("*", "?") and char != "/")
