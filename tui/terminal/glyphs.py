"""Replaces non-ASCII characters with ASCII of the same width, for terminals that cannot show Unicode."""
# ruff: noqa: RUF001

import locale
import os
import sys
import unicodedata
from functools import lru_cache

_REPLACEMENTS = {
    "-": "─━┄┈╌–—−‐·∙▁▂",
    "|": "│┃┆┊╎║▏▎▕",
    "+": "╭╮╰╯┌┐└┘├┤┬┴┼✓✔✅",
    "=": "═‖▃▄▅",
    "#": "█▉▊▋▓■▆▇▀▐",
    ":": "▒▍",
    ".": "░",
    "~": "…≈",
    ">": "▌→›»▶▸►‣↳≥",
    "<": "←↵‹«◀◂≤",
    "^": "↑▲▴",
    "v": "↓▼▾",
    "x": "✗✘✕×❌",
    "*": "●•◆▪★",
    "o": "○◦□◇",
    "%": "◐◑",
    "@": "◷↻",
    '"': "“”„",
    "'": "‘’",
    "u": "µ",
}
_ASCII_OF = {glyph: replacement for replacement, glyphs in _REPLACEMENTS.items() for glyph in glyphs}


def to_ascii(text: str) -> str:
    """Return an ASCII version of the text that takes up the same number of cells."""
    if text.isascii():
        return text
    from rich.cells import split_graphemes

    return "".join(_replacement(text[start:end], cells) for start, end, cells in split_graphemes(text)[0])


@lru_cache(1024)
def _replacement(grapheme: str, cells: int) -> str:
    if grapheme.isascii():
        return grapheme
    if grapheme[0] in _ASCII_OF:
        return _ASCII_OF[grapheme[0]].ljust(cells)[:cells]
    base = unicodedata.normalize("NFKD", grapheme)[0]
    if base.isascii() and (base == grapheme[0] or not base.isspace()):
        return base.ljust(cells)
    return ("+" if "\u2500" <= base <= "\u257f" else "#" if "\u2580" <= base <= "\u259f" else "?") * cells


def locale_lacks_unicode() -> bool:
    """Return whether the locale indicates a terminal without UTF-8.

    If no locale is set, as in most containers, the terminal is assumed to support it.
    """
    chosen = {name: os.environ.get(name, "") for name in ("LC_ALL", "LC_CTYPE", "LANG")}
    if sys.flags.utf8_mode and chosen["LC_CTYPE"] in ("C.UTF-8", "C.utf8", "UTF-8"):
        del chosen["LC_CTYPE"]  # Python sets it when it finds itself in the C locale
    name = next(filter(None, chosen.values()), "")
    if not name or "utf8" in name.lower().replace("-", ""):
        return False
    return name in ("C", "POSIX") or "." in name or locale.nl_langinfo(locale.CODESET) != "UTF-8"
