"""Colours one line of a diff: its syntax, and the words in which it differs from the line that it is paired with."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate
from pathlib import PurePosixPath

from rich.text import Text

MAX_LEXED_LENGTH, MAX_COMPARED_WORDS = 400, 200
MIN_UNCHANGED_SHARE = 0.35  # with less in common the line is rewritten, and marks would only clutter it

_TOKEN = re.compile(r"\w+|\s+|.")
_SYNTAX_STYLES = {
    "Token.Keyword": "code.keyword",
    "Token.Operator.Word": "code.keyword",
    "Token.Name.Function": "code.name",
    "Token.Name.Class": "code.name",
    "Token.Name.Tag": "code.keyword",
    "Token.Literal.String": "code.literal",
    "Token.Literal.Number": "code.literal",
    "Token.Comment": "code.comment",
}

Tokenizer = Callable[[str], Iterable[tuple[int, object, str]]]


def tokenizer_for(path: str) -> Tokenizer | None:
    """Return the tokenizer for a file's language. The first call for a language is slow, as it loads the lexer."""
    name = PurePosixPath(path)
    return _tokenizer(f"a{name.suffix}" if name.suffix else name.name)


@lru_cache(maxsize=256)
def _tokenizer(name: str) -> Tokenizer | None:
    from rich.syntax import Syntax

    language = Syntax.guess_lexer(name)
    lexer = None if language == "default" else Syntax("", language).lexer
    return lexer.get_tokens_unprocessed if lexer else None


@lru_cache(maxsize=1024)
def highlighted(code: str, tokenize: Tokenizer | None, changed: tuple[tuple[int, int], ...], word_style: str) -> Text:
    """Return the line with its syntax and the `changed` ranges styled. It is lexed alone: a hunk may begin anywhere."""
    text = Text(code, end="")
    for start, kind, word in tokenize(f"{code[:MAX_LEXED_LENGTH]}\n") if tokenize else ():
        if style := _syntax_style(kind):
            text.stylize(style, start, start + len(word))
    for start, end in changed:
        text.stylize(word_style, start, end)
    return text


@lru_cache(maxsize=256)
def _syntax_style(kind: object) -> str | None:
    return next((style for prefix, style in _SYNTAX_STYLES.items() if str(kind).startswith(prefix)), None)


@lru_cache(maxsize=512)
def changed_words(old: str, new: str) -> tuple[tuple[tuple[int, int], ...], tuple[tuple[int, int], ...]]:
    """Return the ranges of characters that differ, in the old line and in the new. There are none for a rewrite."""
    from difflib import SequenceMatcher

    sides = _TOKEN.findall(old), _TOKEN.findall(new)
    if max(map(len, sides)) > MAX_COMPARED_WORDS:
        return (), ()
    old_starts, new_starts = ([0, *accumulate(map(len, words))] for words in sides)
    old_ranges: list[tuple[int, int]] = []
    new_ranges: list[tuple[int, int]] = []
    unchanged = 0
    for kind, old_from, old_to, new_from, new_to in SequenceMatcher(None, *sides, autojunk=False).get_opcodes():
        if kind == "equal":
            unchanged += len(old[old_starts[old_from] : old_starts[old_to]].strip())
        else:
            _extend(old_ranges, old, old_starts[old_from], old_starts[old_to])
            _extend(new_ranges, new, new_starts[new_from], new_starts[new_to])
    if 2 * unchanged < MIN_UNCHANGED_SHARE * (len(old.strip()) + len(new.strip())):
        return (), ()
    return tuple(old_ranges), tuple(new_ranges)


def _extend(ranges: list[tuple[int, int]], text: str, start: int, end: int) -> None:
    """Add a range, joining it to the one before if only spaces lie between them."""
    if start < end:
        if ranges and not text[ranges[-1][1] : start].strip():
            start = ranges.pop()[0]
        ranges.append((start, end))
