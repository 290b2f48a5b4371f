"""Reads the planner's answer out of its last message. No CLI's own check of structured output is relied on."""

import json
import re
from typing import Any

import msgspec

from lanes.model.planning.new_item import NewItem
from lanes.util.errors import UsageError
from lanes.util.text import one_line

_MAX_BROKEN_OBJECTS = 100  # each costs a scan of the text
_OBJECT_START = re.compile(r'\{\s*"(\w*)')
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_ITEM = {"id": _TEXT, "title": _TEXT, "details": _TEXT, "depends": _TEXTS, "paths": _TEXTS, "check": _TEXT}
_ITEMS = {"type": "array", "items": {"type": "object", "properties": _ITEM, "required": ["id", "title", "details"]}}


class InvalidPlan(UsageError):
    """A proposal cannot be read or does not fit the plan. The message is for whoever wrote it."""


class NoAnswer(InvalidPlan):
    """The text has no whole JSON object with `items`."""


class _AnsweredItem(msgspec.Struct, forbid_unknown_fields=True):
    """One item as a model writes it. A misspelt key is an error, since a lost `depends` would go unnoticed."""

    id: str | int
    title: str
    details: str
    depends: list[str | int] | None = None
    paths: list[str] | None = None
    check: str | None = None


class _Answer(msgspec.Struct):
    """The whole answer."""

    items: list[_AnsweredItem]
    remove: list[str | int] | None = None


def answer_schema(*, may_remove: bool) -> dict[str, Any]:
    """Return the JSON schema of the answer, for the CLIs that can hold a model to one."""
    properties = {"items": _ITEMS, **({"remove": _TEXTS} if may_remove else {})}
    return {"type": "object", "properties": properties, "required": ["items"]}


def read_answer(text: str) -> tuple[list[NewItem], list[str]]:
    """Return the items and the ids to remove in the text's last answer. Raises InvalidPlan."""
    try:
        answer = msgspec.convert(_last_answer(text), _Answer)
    except msgspec.ValidationError as error:
        raise InvalidPlan(f"the JSON has the wrong form: {one_line(str(error))}") from None
    items = [
        NewItem(
            str(each.id),
            each.title,
            each.details,
            tuple(map(str, each.depends or ())),
            tuple(each.paths or ()),
            each.check or "",
        )
        for each in answer.items
    ]
    return items, [*map(str, answer.remove or ())]


def _last_answer(text: str) -> object:
    """Return the last JSON object with `items`, whatever prose or fences surround it."""
    decoder, position, broken = json.JSONDecoder(strict=False), 0, 0
    last: object = NoAnswer("the last message has no JSON object with `items`")
    while broken < _MAX_BROKEN_OBJECTS and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
            last = value if "items" in value else last
        except (ValueError, RecursionError) as error:
            position, broken = start.end(), broken + 1
            if start[1] in ("items", "remove"):
                last = NoAnswer(f"the JSON is broken: {one_line(str(error))}")
    if isinstance(last, NoAnswer):
        raise last
    return last
