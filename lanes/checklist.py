"""A checklist whose items have ids and dependencies: `- [ ] W-2: Paint`, with `Depends: W-1` in or below the row."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from lanes.errors import FileError
from lanes.files import decode, edited
from lanes.markdown import Document, is_placeholder
from lanes.markdown_blocks import BOX
from lanes.model import Item
from lanes.text import one_line

OPEN, OFFERED, DONE = " ", "_", "x"

_NAME = r"[A-Za-z0-9][\w.-]*+"
_ID = re.compile(
    rf"(?:`({_NAME})`|\*\*\[?({_NAME})\]?:?\*\*|\[({_NAME})\]|([A-Za-z][A-Za-z_.-]*+\d[\w.-]*+))(?=[\s:|]|$)"
)
_DEPENDS = re.compile(r"\b(?:depends(?:[ _]on)?|deps)[*_]*\s*[:=][*_]*([^|;{}()\n]*)", re.IGNORECASE)
_NONE = ("none", "nothing", "and")


def parse_checklist(text: str, name: str) -> tuple[Item, ...]:
    """Refuses a repeated id, an unknown dependency and a cycle. An item without an id goes by its text."""
    rows = _rows(text, name)
    lines: dict[str, int] = {}
    for number, item in rows.items():
        if lines.setdefault(item.id, number) != number:
            raise FileError(name, f"`{one_line(item.id, 60)}` is on line {lines[item.id] + 1} too", number + 1)
    for number, item in rows.items():
        if unknown := next((each for each in item.needs if each not in lines), None):
            raise FileError(name, f"`{one_line(item.id, 60)}` depends on `{unknown}`, which is no item", number + 1)
    try:
        TopologicalSorter({item.id: item.needs for item in rows.values() if item.needs}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise FileError(name, f"the dependencies form a cycle: {' needs '.join(cycle)}", lines[cycle[0]] + 1) from None
    return tuple(rows.values())


def ready(items: Sequence[Item]) -> list[Item]:
    done = {item.id for item in items if item.done}
    return [item for item in items if not item.done and done.issuperset(item.needs)]


@lru_cache(maxsize=8)
def marks_in(data: bytes) -> Mapping[str, str]:
    """Of a file that may be half-written."""
    try:
        return {item.id: _mark(item) for item in _rows(decode(data), "").values()}
    except FileError:
        return {}


def with_marks(data: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
    """`others` is the mark for the items that are not named. Only the marks change."""

    def edit(text: str) -> str:
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
        for number, item in _rows(text, "").items():
            mark = marks.get(item.id, others)
            if mark not in (None, _mark(item)) and (box := BOX.search(lines[number])):
                lines[number] = f"{box.string[: box.start(1)]}{mark}{box.string[box.end(1) :]}"
        return "".join(lines)

    return edited(data, edit)


def _mark(item: Item) -> str:
    return DONE if item.done else OFFERED if item.candidate else OPEN


def _rows(text: str, name: str) -> dict[int, Item]:
    document = Document(text.replace("\r\n", "\n").replace("\r", "\n"), name)
    numbers, rows = list(document.rows), {}
    for number, end in zip(numbers, [*numbers[1:], len(document.lines)], strict=False):
        item = document.rows[number]
        if is_placeholder(item.text):
            continue
        below = []
        for line in document.lines[number + 1 : end]:
            if line.strip() and not line[0].isspace():
                break
            below.append(line.strip())
        found = _ID.match(item.text)
        key = next(filter(None, found.groups())).rstrip(".") if found else " ".join(item.text.split())
        listed = " ".join(_DEPENDS.findall("\n".join([item.text, *below])))
        needs = [
            word.rstrip(".")
            for word in re.findall(_NAME, listed.replace("n/a", ""))
            if word.rstrip(".").lower() not in _NONE
        ]
        rows[number] = Item(
            item.text, item.done, item.candidate, key, tuple(dict.fromkeys(needs)), "\n".join(filter(None, below))
        )
    return rows
