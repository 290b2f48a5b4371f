"""Masks the known secret values in all that loop-tui shows, stores, sends or commits.

The process has one set of them, which only grows: a key that has been replaced may still be valid. Reading a repository
adds to it (`lanes/reader/secret_sources.py`). The set is never written to disk.
"""

import json
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from lanes.util.files import decode, edit_text

MASK = "[secret]"
_HEAD_LENGTH = 8  # how much of a secret is recognised in text that was shortened with an ellipsis

# Fields with ids and paths, which are looked up again and so must stay as they are.
_IDENTIFIER_FIELDS = frozenset(
    (
        *("id", "run", "root", "parent", "lane", "host", "key", "signal", "item", "call", "ref", "branch", "base"),
        *("commit", "old", "new", "onto", "source", "shared", "head", "snapshot", "found", "foreign", "pending"),
        *("moved", "borrowed", "unproven", "rollback", "workdir", "folder", "path", "paths", "loose"),
    )
)

T = TypeVar("T")


class _KnownSecrets:
    """Each form in which a secret may be written, with the secret's name. Immutable, so reads need no lock."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = {form: names[form] for form in sorted(names, key=len, reverse=True)}  # one may contain another
        self.encoded = [form.encode(errors="replace") for form in self.names]
        self.heads = {form[:_HEAD_LENGTH] for form in self.names}
        self.encoded_heads = [head.encode(errors="replace") for head in self.heads]


_known, _lock = _KnownSecrets({}), threading.Lock()


def learn_secrets(names: Mapping[str, str]) -> None:
    """Mask these values from now on. Each is mapped to a name, by which messages refer to it."""
    global _known
    with _lock:
        if new := {form: name for value, name in names.items() if value not in _known.names for form in _forms(value)}:
            _known = _KnownSecrets(new | _known.names)


def forget_secrets() -> None:
    """Start again with no known secret."""
    global _known
    _known = _KnownSecrets({})


def knows_secrets() -> bool:
    return bool(_known.names)


def find_known_secrets(text: str) -> dict[str, str]:
    """Return each known secret in the text, as it is written there, with its name."""
    return {form: name for form, name in _known.names.items() if form in text}


def mask(text: str) -> str:
    """Return the text with each known secret replaced by MASK, even one that was cut short with an ellipsis."""
    known = _known
    if not any(head in text for head in known.heads):
        return text
    text = _replace(text, known.names)
    *shortened, rest = text.split("…")
    return "…".join([*(_mask_cut_end(part, known.names) for part in shortened), rest])


def mask_added(before: bytes, after: bytes) -> bytes:
    """Return a file's new content with the secrets masked that its old content lacks.

    What the operator has put into a file is theirs to take out.
    """
    if not (knows_secrets() and (found := find_known_secrets(decode(after)))):
        return after
    old_text = decode(before)
    return edit_text(after, lambda text: _replace(text, [form for form in found if form not in old_text]))


def mask_fields(value: T, *, keep: Collection[str] = ()) -> T:
    """Return a value with all the text in it masked, at any depth. With nothing to mask, it is the same object.

    Ids, paths and bytes stay as they are, and so does the text in the fields that `keep` names.
    """
    heads = _known.encoded_heads
    if not heads:
        return value
    with suppress(TypeError, UnicodeEncodeError, OverflowError):  # searching it whole is far quicker than a walk
        encoded = msgspec.msgpack.encode(value)
        if not any(head in encoded for head in heads):
            return value
    masked: T = _mask_within(value, _IDENTIFIER_FIELDS.union(keep), is_kept=False)
    return masked


def masks_in_place(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the offset of each known secret in the data, with a mask of the same length to write over it."""
    end = 0
    found = (each.span() for form in _known.encoded if form in data for each in re.finditer(re.escape(form), data))
    for start, stop in sorted(found, key=lambda span: (span[0], -span[1])):
        if stop > end:
            word = MASK[1:-1].encode() if stop - start >= len(MASK) else b""
            yield start, b"[" + word.ljust(stop - start - 2, b"*") + b"]"
            end = stop


def longest_secret() -> int:
    """Return the length in bytes of the longest form of any known secret."""
    return max(map(len, _known.encoded), default=0)


def _forms(value: str) -> set[str]:
    """Return the value as it is, and as it is written in JSON and in a URL."""
    in_json = (json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    return {value, *in_json, quote(value, safe="", errors="replace")}


def _replace(text: str, forms: Iterable[str]) -> str:
    for form in forms:
        text = text.replace(form, MASK)
    return text


def _mask_cut_end(text: str, forms: Iterable[str]) -> str:
    """Mask the beginning of a secret at the end of the text."""
    for form in forms:
        start = text.rfind(form[:_HEAD_LENGTH], -len(form))
        if start >= 0 and form.startswith(text[start:]):
            return text[:start] + MASK
    return text


def _mask_within(value: Any, keep: frozenset[str], *, is_kept: bool) -> Any:
    if isinstance(value, str):
        return value if is_kept else mask(value)
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value)
        return msgspec.structs.replace(value, **_mask_within(fields, keep, is_kept=False))
    if isinstance(value, dict):
        return {key: _mask_within(each, keep, is_kept=is_kept or key in keep) for key, each in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(**_mask_within(dict(zip(value._fields, value, strict=True)), keep, is_kept=False))
    if isinstance(value, list | tuple):
        return type(value)(_mask_within(each, keep, is_kept=is_kept) for each in value)
    return value
