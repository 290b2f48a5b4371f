"""Reads the paths in one line of an error, as shells, coreutils, Python, Node, Go, Rust and Java write them."""

import os
import re

_START = r"(?:~|\.\.)?/"
# A quote may also be part of the name. It closes the path before punctuation, or before words that are no more of it.
_PATH = re.compile(
    rf"""(?<!\w)(?:(?P<quote>['"`])|\u2018)(?P<quoted>{_START}(?:\\.|[^\\])+?)(?(quote)(?P=quote)|\u2019)"""
    r"""(?=$|[:,;)\]}]|\.(?!\w)|\s(?![^/'"`\u2018]*\w/[^'"`]*['\u2019]))"""
    rf"""|(?<![\w./:-])(?P<bare>{_START}[^\s'"`\u2019:,;()\[\]]+)"""
)
_BEFORE_CAUSE = re.compile(
    r"""(?<!\S)(/(?:(?!\ ['"`\u2018]?/|:\ ).)+?)(?:(?<!:):\ [Pp]ermission\ denied|\ \(Permission\ denied\))"""
)
_PROGRAM_PREFIX = re.compile(r"^\S+: ")  # the program that reports the error
_ESCAPE = re.compile(rb"""'\\''|'\$'|''|\\([0-3][0-7]{2}|x[0-9a-f]{2}|[\\'"nt])""")


def paths_in(line: str) -> list[str]:
    """Return the paths in the line that may have been refused, without quotes and escapes."""
    line = line.replace("\0", "").rstrip()
    if whole := _BEFORE_CAUSE.search(line):  # with no quotes, only the cause shows where the path ends
        return [whole[1]]
    names = [_unescape(each["quoted"]) if each["quoted"] else each["bare"].rstrip(".") for each in _PATH.finditer(line)]
    return names[1:] if len(names) > 1 and line.startswith(names[0]) and _PROGRAM_PREFIX.match(line) else names


def _unescape(text: str) -> str:
    """Undo backslash escapes, and the way in which a shell joins quoted pieces."""

    def value(match: re.Match[bytes]) -> bytes:
        if not (code := match[1]):
            return b"'" if match[0] == b"'\\''" else b""
        if len(code) == 3:
            return bytes([int(code[1:], 16) if code.startswith(b"x") else int(code, 8)])
        return {b"n": b"\n", b"t": b"\t"}.get(code, code)

    return os.fsdecode(_ESCAPE.sub(value, text.encode(errors="replace"))).replace("\0", "")
