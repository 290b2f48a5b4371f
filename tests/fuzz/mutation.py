"""Makes malformed inputs out of valid ones."""

import json
import re
from contextlib import suppress

SYMBOLS = [
    *" \t\n\r\0\x0b\x1c\x85\xa0\u2028\ufeff·→—²٣İß\"'`\\#*_-+~|&;:,.<>()[]{}$!?@%/=",
    *("\r\n", "\n\n", "```\n", "<!--", "-->", "---\n", "## ", "- [ ] ", "> ", "**", "**/", "../", "$(", "<<", "\x1b["),
]
WORDS = [
    *("", "0", "00", "-1", "13", "31", "60", "99", "0.0", "1e999", "nan", "inf", "999999999", "9" * 20, "9" * 5000),
    *("0001-01-01", "1970-01-01", "8999-12-31", "9999-12-31", "2026-02-30", "24:00", "+23:59", "999999999d"),
    *("null", "true", "[]", "{}", "[[a]]", "{a: b}", "&a [*a]", "&a {a: *a}", r'"\0"', r'"\ud800"', r"\U00110000"),
    *(".", "..", "/", "~", "~a", "a" * 300, "²", "٣"),
]
VALUES = [
    *(None, True, 0, -1, 0.5, 9e14, 1e300, 10**400, float("nan"), float("inf"), [], {}, [[]], [None], {"a": {}}),
    *("", " ", "\0", "\ud800\x1b[2J", "a\nb", "..", "²", "a" * 300, "9999-12-31T23:59-23:00", "0001-01-01T00:00+23:00"),
]
_TOKEN = re.compile(rb"\d+|[\w.-]+|\"[^\"\n]*\"|\[[^\[\]\n]*\]|\{[^{}\n]*\}|(?<=: ).+")


def mutated(data, random):
    """Return the data after a few random edits, and sometimes in another encoding."""
    for _ in range(random.choice((1, 1, 1, 2, 3, 6))):
        data = random.choice(_EDITS)(data, random)
    return _change_encoding(data, random) if random.random() < 0.15 else data


def stretched(data, random, size):
    """Return the data with a short piece repeated up to `size`, which exposes worse than linear running time.

    A line end counts as four bytes, as lines cost the most even where all is linear.
    """
    at = random.randint(0, len(data))
    line = random.choice(data.splitlines(keepends=True) or [b"\n"])
    near = data[at : at + random.choice((1, 2, 4, 12))]
    piece = random.choice((near, near, line, b" ", b"\n", random.choice(SYMBOLS).encode())) or b"a"
    if piece is line:
        at = data.find(line) if line in data else 0
    return (
        data[:at] + piece * (size // (len(piece) + 3 * piece.count(b"\n"))) + random.choice((b"", b"\x01")) + data[at:]
    )


def _cut(data, random):
    at = random.randint(0, len(data))
    return data[:at] + data[at + random.choice((1, 2, 8, 40, len(data))) :]


def _insert(data, random):
    at = random.randint(0, len(data))
    piece = random.choice(SYMBOLS).encode() if random.random() < 0.9 else random.randbytes(2)
    return data[:at] + piece * random.choice((1, 1, 1, 1, 1, 2, 3, 40, 1200)) + data[at:]


def _replace_token(data, random):
    tokens = list(_TOKEN.finditer(data, 0, 20_000))
    if not tokens:
        return data
    token = random.choice(tokens)
    word = random.choice(WORDS).encode() if random.random() < 0.7 else random.choice(tokens)[0]
    return data[: token.start()] + word + data[token.end() :]


def _move_line(data, random):
    lines = data.splitlines(keepends=True) or [b""]
    at = random.randrange(len(lines))
    line = lines[at] if random.random() < 0.5 else lines.pop(at)
    if random.random() < 0.7:
        lines.insert(random.randint(0, len(lines)), line)
    return b"".join(lines)


def _change_value(data, random):
    """Change a value in a JSON file or line. The result is still JSON, so it gets past the decoder."""
    line = random.choice(data.splitlines() or [b""])
    for text in (data, line):
        with suppress(ValueError, RecursionError):
            return data.replace(text, json.dumps(_changed(json.loads(text), random)).encode(), 1)
    return _replace_token(data, random)


def _changed(value, random):
    if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
        return random.choice(VALUES)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = _changed(value[key], random)
    return value


def _change_encoding(data, random):
    text = data.decode(errors="replace").replace("\n", random.choice(("\n", "\r\n", "\r")))
    return text.encode(random.choice(("utf-8", "utf-8-sig", "utf-16", "cp1252")), "replace")


_EDITS = (_cut, _insert, _insert, _replace_token, _replace_token, _move_line, _change_value, _change_value)
