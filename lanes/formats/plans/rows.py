"""Writes an item as a row of a Markdown plan, so that `checklist` reads the same item back whatever its text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count

from msgspec import structs

from lanes.formats.markdown_escape import code_span
from lanes.formats.plans.checklist import QUOTED_FIELD, describe_cycle, describe_unknown, find_cycle
from lanes.model.planning.issue import ID_PREFIX
from lanes.model.planning.new_item import ImportedItem, NewItem
from lanes.model.types import DEPENDS_WORD, Item
from lanes.util.errors import FileError
from lanes.util.files import with_lf
from lanes.util.text import one_line, to_printable

MAX_ID_LENGTH = 60

_VALID_ID = re.compile(rf"(?!and$)[A-Za-z0-9][A-Za-z0-9_.-]{{0,{MAX_ID_LENGTH - 1}}}(?<!\.)")
_BARE_ID = r"[A-Za-z]+-?[0-9]+(?:\.[0-9]+)*|[0-9]+(?:\.[0-9]+)+"  # any other needs backticks
_NUMBERED_ID = re.compile(r"([A-Za-z]{1,10}-?)([0-9]{1,9})")
_FIELD_LINE = r"(?i)[-*+_ ]*(?:(?:depends(?: on)?|deps|paths)[*_]*:.*|check[*_]*:[*_]* +`.*`)"
_PLAIN_LINE = re.compile(r"[^\W\d_][^:=\t]*(?<! )")  # it can be neither a label nor the start of a block


def is_valid_id(item_id: str) -> bool:
    return bool(_VALID_ID.fullmatch(item_id))


def free_ids(taken: Sequence[str]) -> Iterator[str]:
    """Yield unused ids that continue the last numbered id in `taken`: `US-004` after `US-003`.

    Without such an id they start at `W-1`. An issue's id is never continued, because only the forge numbers issues.
    """
    numbered = [found for each in taken if (found := _NUMBERED_ID.fullmatch(each)) and found[1] != ID_PREFIX]
    prefix, width = (numbered[-1][1], len(numbered[-1][2]) * numbered[-1][2].startswith("0")) if numbered else ("W-", 0)
    highest = max((int(found[2]) for found in numbered if found[1].lower() == prefix.lower()), default=0)
    return (f"{prefix}{number:0{width}}" for number in count(highest + 1))


def validate_new_items(items: Sequence[NewItem], taken: Collection[str], name: str) -> None:
    """Raise FileError unless the items can join the plan `name`, which has the ids `taken`."""
    known, folded = {*taken, *(item.id for item in items)}, {each.lower() for each in taken}
    for item in items:
        label = f"`{one_line(item.id, MAX_ID_LENGTH)}`"
        if not is_valid_id(item.id):
            raise FileError(name, f"{label} cannot be an id; use up to {MAX_ID_LENGTH} letters, digits, `-` and `.`")
        if item.id.lower() in folded:
            raise FileError(name, f"the id {label} is taken")
        folded.add(item.id.lower())
        validate_fields(item, known, name)
    if cycle := find_cycle({item.id: item.depends for item in items}):
        raise FileError(name, describe_cycle(cycle))


def validate_fields(item: NewItem, known: Collection[str], name: str) -> None:
    """Raise FileError unless the item can be written as it is into the plan `name`, whose ids are `known`."""
    label = f"`{one_line(item.id, MAX_ID_LENGTH)}`"
    if not _on_one_line(item.title):
        raise FileError(name, f"{label} has no title")
    if any(
        to_printable(text := each.strip(), keep_tabs=True) != text or "\n" in text for each in (item.check, *item.paths)
    ):
        raise FileError(name, f"the check and each path of {label} must be one line of plain text")
    for needed in item.depends:
        if needed not in known:
            raise FileError(name, describe_unknown(item.id, needed))
        if not is_valid_id(needed):
            raise FileError(
                name, f"{label} depends on `{one_line(needed, 60)}`, which has no id; give it one such as W-1"
            )


def format_item(item: NewItem) -> str:
    """Return the item's row and the lines below it."""
    depends = [f"Depends: {', '.join(item.depends)}"] if item.depends else []
    below = (f"  {line}\n" if line else "\n" for line in (*depends, *detail_lines(item)))
    return f"- [ ] {row_text(item)}\n{''.join(below)}"


def row_text(item: NewItem) -> str:
    """Return the id and the title, as they follow the checkbox. A row that is known by its text has no id."""
    title = re.sub(rf"({DEPENDS_WORD})(?=\\*+[:=])", r"\1\\", _on_one_line(item.title))
    if not is_valid_id(item.id):
        return title
    return f"{item.id}: {title}" if re.fullmatch(_BARE_ID, item.id) else f"`{item.id}`: {title}"


def detail_lines(item: NewItem) -> list[str]:
    """Return the lines for the item's paths, check, source and details. Details that could be misread are fenced."""
    fields = {
        "Paths": item.paths,
        "Check": [item.check],
        "Source": [item.source] if isinstance(item, ImportedItem) else [],
    }
    lines = [f"{label}: {spans}" for label, values in fields.items() if (spans := _code_spans(values))]
    if not (text := to_printable(with_lf(item.details), keep_tabs=True).replace("\xa0", " ").strip()):
        return lines
    details = [line.rstrip() for line in text.split("\n")]
    if all(map(_PLAIN_LINE.fullmatch, details)):
        return lines + details
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return [*lines, fence, *details, fence]


def as_new_item(item: Item) -> NewItem:
    """Return a plan's item in the form from which `format_item` writes it."""
    lines, fence = [], ""
    for line in item.detail.split("\n"):
        if fence or not (QUOTED_FIELD.fullmatch(line) or re.fullmatch(_FIELD_LINE, line)):
            lines.append(line)
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
        elif opening := re.match(r" *(`{3,}(?!.*`)|~{3,})", line):
            fence = opening[1]
    details = "\n".join(lines)
    fenced = re.fullmatch(r"(?s)(`{3,}+)\n(.*)\n\1", details)
    details = fenced[2] if fenced and fenced[1] not in fenced[2] else details
    return NewItem(item.id, item.title, details, item.needs, tuple(item.listed("paths")), " && ".join(item.checks))


def with_source_of(item: NewItem, old: Item) -> NewItem:
    """Return the item with the backlog source of `old`, the item that it replaces, if that has one."""
    sources = [each for each in old.listed("source") if "#" in each]
    return (
        ImportedItem(*structs.astuple(item)[: len(NewItem.__struct_fields__)], source=sources[0]) if sources else item
    )


def _code_spans(values: Iterable[str]) -> str:
    return ", ".join(code_span(value.strip()) for value in values if value.strip())


def _on_one_line(text: str) -> str:
    return " ".join(to_printable(with_lf(text)).split())
