"""Path globs as lanes use them: `**` spans folders, `*` and `?` stay within one, and all else is literal."""

import re
from collections.abc import Iterable
from functools import lru_cache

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
def _pattern(glob: str) -> re.Pattern[str]:
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in _parts(glob)), re.DOTALL)


def matches(path: str, globs: Iterable[str]) -> bool:
    return any(_needed(glob) in path and _pattern(glob).fullmatch(path) for glob in globs)
