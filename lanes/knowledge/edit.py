"""Edits a lesson's counts, and the lines of the index and the log, leaving every other byte unchanged."""

import re
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher

from lanes.knowledge.read import number_from_index_line
from lanes.util.files import decode, edit_text, line_end, split_lines

COUNT_KEYS = ("fired", "helped")

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)


def add_counts(entry: bytes, amounts: tuple[int, int]) -> bytes:
    """Return a lesson's file with the amounts added to `fired:` and `helped:`."""

    def add(key: str, line: str | None) -> str | None:
        amount = amounts[COUNT_KEYS.index(key)]
        if line is None:
            return f"{key}: {amount}"
        if not amount:
            return line
        found = re.fullmatch(r"""([^:]*:\s+["']?)(\d{1,9})(["']?(?:\s+#.*|\s*))""", line)
        return f"{found[1]}{int(found[2]) + amount}{found[3]}" if found else f"{key}: {amount}"

    return _rewrite_counts(entry, add) if any(amounts) else entry


def without_counts(entry: bytes) -> bytes:
    """Return a lesson's file without its `fired:` and `helped:` lines."""
    return _rewrite_counts(entry, lambda key, line: None)


def with_counts_of(entry: bytes, reference: bytes) -> bytes:
    """Return a lesson's file with the `fired:` and `helped:` lines of `reference` instead of its own."""
    if without_counts(entry) == without_counts(reference):
        return reference
    front = _FRONT_MATTER.match(decode(reference))
    lines = {key: _count_line_pattern(key).search(front[1]) for key in COUNT_KEYS} if front else {}
    return _rewrite_counts(entry, lambda key, line: found[1] if (found := lines.get(key)) else None)


def _count_line_pattern(key: str) -> re.Pattern[str]:
    return re.compile(rf"^({key}[ \t]*:[^\r\n]*)(\r?\n)", re.MULTILINE | re.IGNORECASE)


def _rewrite_counts(entry: bytes, choose: Callable[[str, str | None], str | None]) -> bytes:
    """Rewrite the count lines. `choose(key, current line or None)` returns the new line, or None to remove it."""

    def edit(text: str) -> str:
        front = _FRONT_MATTER.match(text)
        # Adding a line would break front matter that is indented or in YAML's flow style.
        if front is None or re.match(r"(?:[^\S\n]*+(?:#.*)?\n)*+(?:[ \t]+[^\s#]|[{\[-])", front[1]):
            return text
        if re.search(r"\r(?!\n)", front[1]):  # the parser reads a lone CR as a line end, which may end the front matter
            return text
        fields = front[1]
        for key in COUNT_KEYS:
            found = _count_line_pattern(key).search(fields)
            line = choose(key, found[1] if found else None)
            written = "" if line is None else line + (found[2] if found else line_end(text))
            head, tail = (fields[: found.start()], fields[found.end() :]) if found else (fields, "")
            fields = head + written + _count_line_pattern(key).sub("", tail)
        return text[: front.start(1)] + fields + text[front.end(1) :]

    return edit_text(entry, edit)


def decode_lines(data: bytes) -> list[str]:
    """Return the lines of a file, without their endings."""
    return decode(data).removesuffix("\n").split("\n") if data else []


def merge_entries(before: bytes, after: bytes, current: bytes, *, is_index: bool) -> bytes | None:
    """Apply to `current` the line removals and additions that turn `before` into `after`.

    Returns None if both sides reworded the same lesson's index line, which is a real conflict.
    """
    old, new, current_lines = decode_lines(before), decode_lines(after), decode_lines(current)
    added_in_current = Counter(current_lines) - Counter(old)
    changed_lessons = {number_from_index_line(line) for line in added_in_current} - {None} if is_index else set()
    kept = list(enumerate(current_lines))  # each line with its index in `current`, or -1 if it is new

    def find(line: str) -> int | None:
        return next((at for at in reversed(range(len(kept))) if kept[at][1] == line), None)

    steps = [step for step in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if step[0] != "equal"]
    for _, start, end, _, _ in steps:
        for line in old[start:end]:
            if (at := find(line)) is not None:
                del kept[at]
    for _, _, end, first, last in steps:
        following = (find(line) for line in old[end:] if line.strip())
        position = next((at for at in following if at is not None), len(kept))
        for line in new[first:last]:
            if added_in_current[line]:
                added_in_current[line] -= 1
            elif number_from_index_line(line) not in changed_lessons:
                kept.insert(position, (-1, line))
                position += 1
            elif number_from_index_line(line) in map(number_from_index_line, old):
                return None

    def write(text: str) -> str:
        ending = line_end(text)
        originals = split_lines(text + ending)
        return "".join(line + ending if at < 0 else originals[at] for at, line in kept)

    return current if kept == list(enumerate(current_lines)) else edit_text(current, write)
