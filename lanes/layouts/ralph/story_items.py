"""Treats the stories of a prd.json as the items of a lane with `workers`, and edits them where they stand."""

import json
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lanes.formats.json_edit import replace_values
from lanes.formats.plans.checklist import DONE, OPEN, require_item_count, validate_items
from lanes.formats.plans.rows import detail_lines, row_text
from lanes.layouts.ralph.file_discovery import PRD
from lanes.layouts.ralph.prd import DEPENDENCY_KEYS, Prd, UserStory, parse_prd
from lanes.model.planning.new_item import ImportedItem, NewItem
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.text import alnum_key, one_line

_TESTED = "testedAsWhole"  # at the top level; true once the lane's last run has found nothing to add
_PATHS, _CHECK, _SOURCE = "paths", "checkCommand", "importedFrom"  # our own fields of a story


@lru_cache(maxsize=2)  # the same text is read several times in a row
def _parse(text: str) -> tuple[Prd, list[tuple[UserStory, Item]]]:
    prd, repeats, rows = parse_prd(text, PRD), Counter[str](), []
    for story in (story for story in prd.stories if story.is_filled_in):
        name = story.id or story.label
        repeats[name] += 1
        item_id = name if story.id or repeats[name] == 1 else f"{name} ({repeats[name]})"
        rows.append((story, _to_item(story, item_id, prd)))
    return prd, rows


def _to_item(story: UserStory, item_id: str, prd: Prd) -> Item:
    fields = story.written.value
    paths, check, source = fields.get(_PATHS), fields.get(_CHECK), fields.get(_SOURCE)
    new = ImportedItem(
        story.id,
        story.title or one_line(story.description) or item_id,
        story.description + _rest_of_details(story),
        paths=tuple(one_line(each, 1000) for each in paths if isinstance(each, str)) if isinstance(paths, list) else (),
        check=check if isinstance(check, str) and "\n" not in check.strip() else "",
        source=one_line(source, 1000) if isinstance(source, str) else "",
    )
    needs = tuple(dict.fromkeys(each for each in story.needs if each not in prd.dropped_ids))
    return Item(row_text(new), story.passes, id=item_id, needs=needs, detail="\n".join(detail_lines(new)))


def _rest_of_details(story: UserStory) -> str:
    """Return what follows the description in an item's details."""
    criteria = "".join(f"\n- {each}" for each in story.criteria)
    return (criteria and f"\n\nAcceptance criteria:{criteria}") + (story.notes and f"\n\nNotes: {story.notes}")


def parse_items(text: str, name: str) -> tuple[Item, ...]:
    """Return the stories by priority. Raises FileError if their ids and dependencies do not fit together."""
    try:
        rows = _parse(text)[1]
    except FileError as error:
        raise FileError(name, error.cause, error.line) from None
    require_item_count(len(rows), name)
    line_ends = [found.start() for found in re.finditer("\n", text)]
    validate_items([(bisect_right(line_ends, story.written.span.start), item) for story, item in rows], name)
    return tuple(item for _, item in rows)


def all_rows(text: str) -> list[Item]:
    """Return the items, preceded by an empty row for each story that has an id but is dropped or not filled in."""
    prd, rows = _parse(text)
    others = (*sorted(prd.dropped_ids), *(story.id for story in prd.stories if not story.is_filled_in))
    return [*(Item("", False, id=each) for each in others if each), *(item for _, item in rows)]


def item_span(text: str, item_id: str) -> slice:
    if (story := next((story for story, item in _parse(text)[1] if item.id == item_id), None)) is None:
        raise FileError(PRD, f"`{one_line(item_id, 60)}` is dropped or not filled in, so it is no item")
    return story.written.span


def read_marks(text: str) -> Mapping[str, str]:
    """Return each story's mark by id. The file may be half-written, so an unparsable one gives no marks."""
    with suppress(FileError):
        return {item.id: DONE if item.done else OPEN for _, item in _parse(text)[1]}
    return {}


def with_marks(text: str, marks: Mapping[str, str], others: str | None) -> str:
    """Return the text with these stories done or open, in the words that the file uses. A broken file is left alone."""
    try:
        prd, rows = _parse(text)
    except FileError:
        return text
    changes = {
        story.written.span.start: (story, mark == DONE)
        for story, item in rows
        if (mark := marks.get(item.id, others)) is not None and (mark == DONE) != story.passes
    }
    if not changes:
        return text
    stories = ((story.written, story.written.value | _done_field(prd, story, done)) for story, done in changes.values())
    text = replace_values(text, stories)
    return text if all(done for _, done in changes.values()) else without_last_run(text)


def _done_field(prd: Prd, story: UserStory | None, done: bool) -> dict[str, Any]:
    """Return the field that says whether a story is done: its own, or else the one that the other stories have."""
    field = (story and story.done_field) or next((each.done_field for each in prd.stories if each.done_field), None)
    if field is None or not field.is_status:
        return {field.key if field else "passes": done}
    alike = (each.done_field for each in prd.stories if each.passes == done)
    words = (json.loads(each.text) for each in alike if each and each.is_status)
    is_usable = (word for word in words if done or alnum_key(str(word)) in ("open", "todo", "pending", "notstarted"))
    return {field.key: next(is_usable, "done" if done else "pending")}


def with_items_added(text: str, items: Sequence[NewItem]) -> str:
    """Return the text with a story for each item, after the others in the file and by priority."""
    prd = _parse(text)[0]
    lowest = max((story.priority for story in prd.stories), default=0)
    is_open = _done_field(prd, None, False)
    stories = (
        {"id": item.id, "title": item.title.strip(), "description": item.details.strip()}
        | ({} if math.isinf(lowest) else {"priority": math.floor(lowest) + number})
        | {key: value for key, value in _our_fields(item, _dependency_key(prd)).items() if value}
        | is_open
        for number, item in enumerate(items, 1)
    )
    return without_last_run(replace_values(text, [(prd.listed, [*prd.listed.value, *stories])]))


def with_items_replaced(text: str, items: Mapping[str, NewItem | None]) -> str:
    """Return the text with these stories changed, or removed for None. Fields that an item does not have are kept."""
    prd, rows = _parse(text)
    changed = ((story, item, new) for story, item in rows if (new := items.get(item.id)))
    text = replace_values(text, [(story.written, _with_fields(story, item, new, prd)) for story, item, new in changed])
    prd, rows = _parse(text)
    removed = [story.written.value for story, item in rows if item.id in items and items[item.id] is None]
    return replace_values(text, [(prd.listed, [each for each in prd.listed.value if each not in removed])])


def _with_fields(story: UserStory, old: Item, new: NewItem, prd: Prd) -> dict[str, Any]:
    fields = dict(story.written.value)
    keys = {alnum_key(key): key for key in fields}
    if new.title != old.title:
        fields[keys.get("title", "title")] = new.title.strip()
    if detail_lines(NewItem("", "", new.details)) != detail_lines(
        NewItem("", "", story.description + _rest_of_details(story))
    ):
        description, criteria, notes = _split_details(new.details)
        lists = (keys[key] for key in ("acceptancecriteria", "steps") if key in keys)
        fields[keys.get("description", "description")] = description
        fields |= {next(lists, "acceptanceCriteria"): criteria} if tuple(criteria) != story.criteria else {}
        fields |= {keys.get("notes", "notes"): notes} if notes != story.notes else {}
    dependency_keys = [keys[key] for key in DEPENDENCY_KEYS if key in keys] or [_dependency_key(prd)]
    ours: dict[str, Any] = _our_fields(new, dependency_keys[0]) | {key: [] for key in dependency_keys[1:]}
    if new.depends == old.needs:
        ours = {key: value for key, value in ours.items() if key not in dependency_keys}
    return fields | {key: value for key, value in ours.items() if value or key in fields}


def _split_details(details: str) -> tuple[str, list[str], str]:
    """Return the description, the criteria and the notes of a story, from details as `_to_item` writes them."""
    rest, _, notes = f"\n\n{details.strip()}".partition("\n\nNotes: ")
    description, _, criteria = rest.partition("\n\nAcceptance criteria:\n- ")
    return description.strip(), criteria.split("\n- ") if criteria else [], notes


def _our_fields(item: NewItem, dependency_key: str) -> dict[str, Any]:
    fields = {dependency_key: list(item.depends), _PATHS: list(item.paths), _CHECK: item.check.strip()}
    return fields | ({_SOURCE: item.source} if isinstance(item, ImportedItem) else {})


def _dependency_key(prd: Prd) -> str:
    keys = (key for story in prd.stories for key in story.written.value if alnum_key(key) in DEPENDENCY_KEYS)
    return next(keys, "dependsOn")


def awaits_last_run(prd: Prd) -> bool:
    """Return whether the whole has yet to be tested. A file that is only a list has no place to say so."""
    return isinstance(prd.written.value, dict) and prd.written.value.get(_TESTED) is not True


def with_last_run(text: str) -> str:
    prd = _parse(text)[0]
    return replace_values(text, [(prd.written, prd.written.value | {_TESTED: True})]) if awaits_last_run(prd) else text


def without_last_run(text: str) -> str:
    if _TESTED not in text or not isinstance((whole := _parse(text)[0].written).value, dict):
        return text
    return replace_values(text, [(whole, whole.value | {_TESTED: False})]) if whole.value.get(_TESTED) is True else text
