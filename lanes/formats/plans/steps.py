"""Tells the items of a Markdown plan from its other checkboxes, and edits them where they stand."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import structs

from lanes.formats.markdown import Heading, MarkdownDocument, is_placeholder
from lanes.formats.plans import checklist
from lanes.formats.plans.checklist import DONE, document_of, indent_of, parse_rows
from lanes.formats.plans.rows import format_item, with_source_of
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import decode, edit_text, line_end, split_lines

# The headings of sections whose checkboxes do not belong to this task.
_SET_ASIDE = (
    r"out[ -]of[ -]scope|non-goals?|not in scope|won.?t (?:do|fix)|dropped|deferred|parking lot|someday"
    r"|nice[ -]to[ -]haves?"
    r"|(?:for )?later|future(?: (?:work|ideas|improvements|enhancements|considerations))?|ideas|optional|stretch goals?"
)
CRITERIA = r"done when|definition of done|(?:acceptance|success|exit) criteria"  # of boxes that describe the result
_CRITERIA_LABEL = rf"(?i)[*_]*(?:{CRITERIA})[*_]*:?[*_]*\s*"
_STRUCK_OUT = re.compile(r"~~.+~~")


def rows_in_force(document: MarkdownDocument, other_headings: Iterable[str] = ()) -> Iterator[int]:
    """Yield the line of each checkbox that counts.

    Placeholders do not count, nor do rows that are struck out or under a heading such as "Later".
    `other_headings` are patterns for further sections whose checkboxes are left out.
    """
    set_aside = re.compile(
        rf"\W*(?:{'|'.join((_SET_ASIDE, *other_headings))})[*_\s]*(?:$|[:(/,\u2013\u2014]|- )", re.IGNORECASE
    )
    headings = {each.line: each for each in document.headings if each.level > 1 or each is not document.headings[0]}
    aside: Heading | None = None
    for line in sorted({*headings, *document.rows}):
        if heading := headings.get(line):
            if aside is None or heading.level <= aside.level:
                aside = heading if set_aside.match(heading.title) else None
        elif not (aside or is_placeholder(text := document.rows[line].text) or _STRUCK_OUT.match(text)):
            yield line


def find_steps(document: MarkdownDocument, other_headings: Iterable[str] = ()) -> list[int]:
    """Return the lines of the checkboxes that are work to do: `rows_in_force` without the acceptance criteria."""
    criteria, is_under_label = set(), False
    for number, line in document.prose_lines():
        if number in document.rows:
            criteria |= {number} if is_under_label else set()
        elif line[:1].strip():
            is_under_label = bool(re.fullmatch(_CRITERIA_LABEL, line))
    return [line for line in rows_in_force(document, (CRITERIA, *other_headings)) if line not in criteria]


def block_end(document: MarkdownDocument, row: int) -> int:
    """Return the line after the last one that is indented below the row."""
    indent, end = indent_of(document.lines[row]), row + 1
    for number in range(row + 1, len(document.lines)):
        if document.lines[number].strip():
            if indent_of(document.lines[number]) <= indent:
                break
            end = number + 1
    return end


def enclosing_rows(document: MarkdownDocument) -> dict[int, int]:
    """Return, for each checkbox that is indented below another, the line of that one."""
    found: dict[int, int] = {}
    open_rows: list[tuple[int, int]] = []  # each with the end of its block
    for line in document.rows:
        while open_rows and open_rows[-1][1] <= line:
            open_rows.pop()
        if open_rows:
            found[line] = open_rows[-1][0]
        open_rows.append((line, block_end(document, line)))
    return found


def has_numbered_id(item: Item) -> bool:
    """Return whether the row begins with an id such as `W-2`. Any other row's id is just words of its text."""
    return " " not in item.id and item.id != item.text.strip() and any(map(str.isdigit, item.id))


class PlanFormat:
    """How a layout's Markdown task file lists its items.

    A checkbox without an id that is indented below an item is a part of it: it is in its details, and ticked with it.
    """

    heading = r"(?:plan|steps|tasks|items|checklist)[*_]*$"  # of the section that gets the first item
    new_heading = "Plan"  # if there is no such section

    def __init__(self, sections_without_steps: Sequence[str] = ()) -> None:
        self._sections_without_steps = sections_without_steps

    def step_lines(self, document: MarkdownDocument) -> Collection[int]:
        return find_steps(document, self._sections_without_steps)

    def parse_items(self, text: str, name: str) -> tuple[Item, ...]:
        """Return the items. Raises FileError for a repeated id, an unknown dependency, a cycle or too many items.

        A row that is set aside becomes an item if an item depends on it. If that row is ticked or struck out, the
        dependency is dropped instead.
        """
        rows, document = parse_rows(text, name), document_of(text)
        parents = self._parents_by_part(text)
        lines = dict.fromkeys(line for line in self.step_lines(document) if line not in parents)
        checklist.require_item_count(len(lines), name)
        by_id, with_parts = {row.id: line for line, row in rows.items()}, dict(rows)
        for part, parent in parents.items():
            with_parts[parent] = _with_part(with_parts[parent], rows[part])
        waiting, dropped = list(lines), set()
        while waiting:
            for line in (by_id[each] for each in with_parts[waiting.pop()].needs if each in by_id):
                if line not in lines and (rows[line].done or _STRUCK_OUT.match(rows[line].text)):
                    dropped.add(rows[line].id)
                elif line not in lines:
                    lines[line] = None
                    waiting.append(line)
        items = [(line, _without_needs(with_parts[line], dropped)) for line in lines]
        # A mark is found by its id, so no other row may have an item's.
        ids = {item.id for _, item in items}
        same_id = [
            (line, Item("", False, id=row.id)) for line, row in rows.items() if row.id in ids and line not in lines
        ]
        checklist.validate_items(sorted(items + same_id, key=lambda row: row[0]), name)
        return tuple(item for _, item in items)

    def _parents_by_part(self, text: str) -> dict[int, int]:
        """Return, for each checkbox that is a part of another row, the line of that row."""
        rows, parents = parse_rows(text, ""), dict[int, int]()
        needed = {each for row in rows.values() for each in row.needs}
        for line, outer in enclosing_rows(document_of(text)).items():
            part, parent = rows.get(line), rows.get(parents.get(outer, outer))
            if part and parent and not (has_numbered_id(part) or part.id in needed or (parent.done and not part.done)):
                parents[line] = parents.get(outer, outer)
        return parents

    def with_marks(self, task: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
        """Return the file with these marks set. Ticking an item also ticks its parts, unless `marks` names them."""
        text = decode(task)
        rows, parents = parse_rows(text, ""), self._parents_by_part(text)
        parts = {rows[part].id: DONE for part, parent in parents.items() if marks.get(rows[parent].id) == DONE}
        return checklist.with_marks(task, {**parts, **marks}, others=others)

    def item_span(self, text: str, item_id: str) -> slice:
        """Return where the item's row and the lines below it are."""
        row = next((line for line, item in parse_rows(text, "").items() if item.id == item_id), None)
        if row is None:
            raise FileError("the plan", f"has no item `{item_id}`")
        lengths = [len(line) for line in split_lines(text)]
        return slice(sum(lengths[:row]), sum(lengths[: block_end(document_of(text), row)]))

    def with_items_added(self, task: bytes, items: Sequence[NewItem]) -> bytes:
        """Return the file with the items after its last one, or else in the plan's section, which it may add."""

        def edit(text: str) -> str:
            lines, end = split_lines(text), line_end(text)
            at, lead = self._place_for_items(document_of(text))
            above, below = "".join(lines[:at]), "".join(lines[at:])
            gap = "\n" if below[:1].strip() and not below.startswith(("#", "- ", "* ")) else ""
            added = lead + "".join(map(format_item, items)) + gap
            return above + ("" if not above or above[-1] in "\r\n" else end) + added.replace("\n", end) + below

        return edit_text(task, edit) if items else task

    def with_items_replaced(self, task: bytes, items: Mapping[str, NewItem | None]) -> bytes:
        """Return the file with these items written anew where they stand, by id, or removed for None."""

        def edit(text: str) -> str:
            lines, rows, document = split_lines(text), parse_rows(text, ""), document_of(text)
            parents = self._parents_by_part(text)
            for line in reversed([line for line, row in rows.items() if row.id in items]):
                below = range(line + 1, block_end(document, line))
                end = next((at for at in below if at in rows and parents.get(at) != line), below.stop)
                new = items[rows[line].id]
                written = _in_place_of(lines[line], with_source_of(new, rows[line])) if new else ""
                lines[line:end] = [written.replace("\n", line_end(text))]
            return "".join(lines)

        return edit_text(task, edit)

    def _place_for_items(self, document: MarkdownDocument) -> tuple[int, str]:
        """Return the line above which new items go, and the text that must precede them."""
        lines = document.lines
        if steps := self.step_lines(document):
            end = max(steps) + 1
            for number in range(end, len(lines)):
                is_wrapped = number == end and (lines[number][:1].isalpha() or lines[number].startswith(">"))
                if lines[number][:1].strip() and not is_wrapped:
                    break
                end = number + 1 if lines[number].strip() else end
            return end, ""
        heading = document.find_heading(self.heading)
        later = (each.line for each in document.headings if heading and each.line > heading.line)
        end = next(later, len(lines))
        while end and not lines[end - 1].strip():
            end -= 1
        return end, "\n" if heading else f"\n## {self.new_heading}\n\n"


class PlainChecklist(PlanFormat):
    """A checklist in which every checkbox is an item, however many there are."""

    def step_lines(self, document: MarkdownDocument) -> Collection[int]:
        return document.rows.keys()

    def parse_items(self, text: str, name: str) -> tuple[Item, ...]:
        return checklist.parse_checklist(text, name)

    def with_marks(self, task: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
        return checklist.with_marks(task, marks, others=others)


def _in_place_of(row: str, item: NewItem) -> str:
    """Return the item's lines with the indent, the bullet and the mark of the row that it replaces."""
    bullet, _, rest = row.partition("[")
    margin = re.sub(r"[^\s>]", " ", bullet)
    first, *below = format_item(item).removesuffix("\n").split("\n")
    lines = (
        f"{bullet}[{rest.partition(']')[0]}]{first.removeprefix('- [ ]')}",
        *((margin + each[2:]).rstrip() for each in below),
    )
    return "".join(f"{line}\n" for line in lines)


def _with_part(parent: Item, part: Item) -> Item:
    lines = (parent.detail, f"- [{DONE if part.done else ' '}] {part.text}", part.detail)
    needs = dict.fromkeys((*parent.needs, *(each for each in part.needs if each != parent.id)))
    return structs.replace(parent, detail="\n".join(filter(None, lines)), needs=tuple(needs))


def _without_needs(item: Item, ids: set[str]) -> Item:
    if ids.isdisjoint(item.needs):
        return item
    return structs.replace(item, needs=tuple(each for each in item.needs if each not in ids))
