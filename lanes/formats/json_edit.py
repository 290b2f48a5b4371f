"""Finds where the values of a JSON text are, and edits them so that its comments and layout stay."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from lanes.formats.json_file import parse_json
from lanes.util.errors import FileError
from lanes.util.files import line_end, with_lf

_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_STRING_OR_EXTRA = re.compile(rf'"(?:[^"\\]++|\\.)*+"|({_COMMENT}|,(?=(?>\s|{_COMMENT})*+[\]}}]))')
_COMMENT_AFTER_VALUE = re.compile(rf"[ \t]*+(,?)[ \t]*+(?>{_COMMENT})(?=[ \t]*+[\r\n])")
_GAP = re.compile(r"[\s,:]*")


class JsonValue(Struct, frozen=True):
    """A JSON value and its position in the text."""

    value: Any
    span: slice
    key: str = ""  # as written, for a field of an object


def with_extras_blanked(text: str) -> str:
    """Replace the comments and trailing commas with spaces, in text that `parse_json` accepts.

    Every value stays where it is, for callers that report a value's line or edit it in place.
    """
    return _STRING_OR_EXTRA.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)


def members(text: str, start: int) -> Iterator[JsonValue]:
    """Yield the members of the valid JSON array or object at `start`. An object yields each key, then its value."""
    decoder, at = json.JSONDecoder(), start + 1
    while (gap := _GAP.match(text, at)) and text[gap.end()] not in "]}":
        value, at = decoder.raw_decode(text, gap.end())
        yield JsonValue(value, slice(gap.end(), at))


def edit_json(text: str, name: str, change: Callable[[dict[str, Any]], None]) -> str:
    """Let `change` alter the JSON object in the text, and return the text with only the altered values rewritten.

    Raises FileError if the text is not a JSON object.
    """
    parse_json(with_lf(text), name, dict[str, Any])
    editor = _Editor(text)
    start, end = len(text) - len(editor.plain.lstrip()), len(editor.plain.rstrip())
    try:
        old, new = json.loads(editor.plain), json.loads(editor.plain)
        change(new)
        return text[:start] + editor.rewrite(JsonValue(old, slice(start, end)), new) + text[end:]
    except RecursionError as error:
        raise FileError(name, "is nested too deep") from error


def replace_values(text: str, changes: Iterable[tuple[JsonValue, Any]]) -> str:
    """Return the JSON text with each old value replaced by its new one. No old value may be inside another."""
    editor, pieces, at = _Editor(text), [], 0
    for old, new in sorted(changes, key=lambda change: change[0].span.start):
        pieces += [text[at : old.span.start], editor.rewrite(old, new)]
        at = old.span.stop
    return "".join(pieces) + text[at:]


class _Editor:
    """Writes new values in the style of one JSON text."""

    def __init__(self, text: str) -> None:
        self.text, self.plain, self.end = text, with_extras_blanked(text), line_end(text)
        indented = re.search(r'[\r\n]([ \t]++)["{]', self.plain)
        self.step = indented[1] if indented else "  "

    def rewrite(self, old: JsonValue, new: Any) -> str:
        """Return the text that takes the place of `old`. An object or list that has only grown is edited inside."""
        if old.value == new:
            return self.text[old.span]
        if old.value and isinstance(old.value, dict) and isinstance(new, dict) and old.value.keys() <= new.keys():
            found = list(members(self.plain, old.span.start))
            fields = {key.value: each for key, each in zip(found[::2], found[1::2], strict=True)}
            edits = [(each.span, self.rewrite(each, new[key])) for key, each in fields.items()]
            added = [(f"{self._dump(key)}: ", each) for key, each in new.items() if key not in fields]
            edits += self._insertion(slice(found[-2].span.start, found[-1].span.stop), added)
        elif old.value and isinstance(old.value, list) and isinstance(new, list) and len(old.value) <= len(new):
            found = list(members(self.plain, old.span.start))
            head, extra = len(found), len(new) - len(found)
            while head > 1 and old.value[head - 1] == new[head - 1 + extra]:
                head -= 1
            edits = [(each.span, self.rewrite(each, new[at])) for at, each in enumerate(found[:head])]
            edits += self._insertion(found[head - 1].span, [("", each) for each in new[head : head + extra]])
        else:
            return self._replacement(old, new)
        pieces, at = [], old.span.start
        for span, written in sorted(edits, key=lambda edit: edit[0].start):
            pieces += [self.text[at : span.start], written]
            at = span.stop
        return "".join(pieces) + self.text[at : old.span.stop]

    def _insertion(self, after: slice, added: list[tuple[str, Any]]) -> Iterator[tuple[slice, str]]:
        """Yield the edit that adds values, each with its label, after a member and any comment on its line."""
        if not added:
            return
        indent, before = self._line_before(after.start)
        comment = _COMMENT_AFTER_VALUE.match(self.text, after.stop)
        gap = self.end + indent if comment or not before else " "
        written = ",".join(gap + label + self._dump(value, None if before else indent) for label, value in added)
        if comment and comment[1]:
            yield slice(after.stop, comment.end()), f"{comment[0]}{written},"
        else:
            kept = comment[0] if comment else ""
            yield slice(after.stop, after.stop + len(kept)), f",{kept}{written}"

    def _replacement(self, old: JsonValue, new: Any) -> str:
        """Return the new value, below the comments that were inside the old one."""
        written, (indent, _) = self.text[old.span], self._line_before(old.span.start)
        comments = (extra for extra in _STRING_OR_EXTRA.findall(written) if extra.startswith("/"))
        kept = "".join(comment + self.end + indent for comment in comments)
        return kept + self._dump(new, indent if old.value == {} or self.end in written else None)

    def _line_before(self, position: int) -> tuple[str, str]:
        """Return the indent of the line at this position, and what the line holds from there up to the position."""
        line = self.text[max(self.text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
        before = line.lstrip(" \t")
        return line.removesuffix(before), before

    def _dump(self, value: Any, indent: str | None = None) -> str:
        """Return the value as JSON: on one line, or on several that go on from a line with this indent."""
        written = json.dumps(value, indent=None if indent is None else self.step, ensure_ascii=False)
        # The file's encoding may lack a character that the file does not hold yet.
        written = re.sub(
            r"[^\0-\x7f]", lambda new: new[0] if new[0] in self.text else json.dumps(new[0])[1:-1], written
        )
        return written.replace("\n", self.end + (indent or ""))
