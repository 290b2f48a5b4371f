"""Parses and edits a checklist whose items have ids and dependencies.

A row looks like `- [ ] W-2: Paint`, with `Depends: W-1` in or below it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.model.planning.new_item import MAX_ITEMS
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import decode, edit_text, split_lines, with_lf
from lanes.util.text import one_line

OPEN, OFFERED, DONE = " ", "_", "x"

_NAME = r"[A-Za-z0-9][\w.-]*+"
_ID = (
    rf"(?:~~)?(?:(?:\*\*|`|\[){{1,3}}(?P<name>{_NAME})(?::?(?:\*\*|`|\])){{1,3}}"
    r"|(?:\*\*)?(?P<bare>[A-Za-z][A-Za-z_.-]*+\d[\w.-]*+|\d++(?:\.\d\w*+)++))(?=[\s:|]|$)(?P<label> *+[:|])?"
)
# The word is not a label in the middle of a sentence, as in "Update deps: rich".
_DEPENDS = (
    r"(?m)(?:(?:^|[|;({\[,.*_`\u2013\u2014-] *+)(?i:depends(?:[ _-]on)?|deps|dependencies)|\bDepends(?: [Oo]n)?)"
    r"[*_]*+ *+[:=][*_ ]*+(?:((?:\n[-*+] .*)+)|\n?((?:[^|;{}\n]|(?<=,)\n)*))"
)
_NO_DEPENDENCY_WORDS = ("none", "nothing", "no")
# A command or a path may hold any word, so such a line names no dependency.
QUOTED_FIELD = re.compile(r"(?:Check|Paths|Source): (?:(`++)(?>.+?(?<!`)\1(?!`))(?:, |$))+")
_MAX_CYCLE_SHOWN = 12


def parse_checklist(text: str, name: str) -> tuple[Item, ...]:
    """Return the items. Raises FileError for a repeated id, an unknown dependency or a cycle.

    An item without an id uses its text as its id.
    """
    rows = parse_rows(text, name)
    validate_items(rows.items(), name)
    return tuple(rows.values())


def validate_items(rows: Collection[tuple[int, Item]], name: str) -> None:
    """Raise FileError for a repeated id, an unknown dependency or a cycle. Each item has its line number, from 0."""
    lines: dict[str, int] = {}
    for number, item in rows:
        if item.id in lines:
            raise FileError(name, f"`{one_line(item.id, 60)}` is on line {lines[item.id] + 1} too", number + 1)
        lines[item.id] = number
    for number, item in rows:
        if unknown := next((each for each in item.needs if each not in lines), None):
            raise FileError(name, describe_unknown(item.id, unknown), number + 1)
    if cycle := find_cycle({item.id: item.needs for _, item in rows if item.needs}):
        raise FileError(name, describe_cycle(cycle), lines[cycle[0]] + 1)


def find_cycle(needs: Mapping[str, Collection[str]]) -> list[str] | None:
    """Return ids of which each needs the next, the last being the first again, or None if there is no cycle."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(error.args[1][::-1])
    return None


def describe_cycle(cycle: Sequence[str]) -> str:
    shown = cycle if len(cycle) <= _MAX_CYCLE_SHOWN else [*cycle[:3], "…", *cycle[-2:]]
    return f"the dependencies form a cycle: {' needs '.join(one_line(each, 60) for each in shown)}"


def describe_unknown(item_id: str, needed: str) -> str:
    return f"`{one_line(item_id, 60)}` depends on `{one_line(needed, 60)}`, which is no item"


def require_item_count(count: int, name: str) -> None:
    """Raise FileError if these are too many items for one plan."""
    if count > MAX_ITEMS:
        raise FileError(name, f"{count:,} items are too many for one plan, which takes {MAX_ITEMS:,}; split them up")


def states_dependencies(item: Item) -> bool:
    """Return whether the item has a `Depends:` label, even one that says `none`."""
    return bool(item.needs or item.labelled("depends(?: on)?") or re.search(_DEPENDS, item.text))


def ready_items(items: Sequence[Item]) -> list[Item]:
    """Return the open items whose dependencies are all done."""
    done = {item.id for item in items if item.done}
    return [item for item in items if not item.done and done.issuperset(item.needs)]


@lru_cache(maxsize=8)
def read_marks(data: bytes) -> Mapping[str, str]:
    """Return each item's checkbox mark by id. The file may be half-written, so an unparsable one gives no marks."""
    try:
        return {item.id: _mark_of(item) for item in parse_rows(decode(data), "").values()}
    except FileError:
        return {}


def with_marks(data: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
    """Return the file with these checkbox marks set, by item id, and nothing else changed.

    `others` is the mark for the items that `marks` does not name. None leaves them as they are.
    """

    def edit(text: str) -> str:
        lines = split_lines(text)
        for number, item in parse_rows(text, "").items():
            mark = marks.get(item.id, others)
            if mark not in (None, _mark_of(item)):
                lines[number] = re.sub(r"\[[^\[\]]{0,8}\]", f"[{mark}]", lines[number], count=1)
        return "".join(lines)

    return edit_text(data, edit)


def _mark_of(item: Item) -> str:
    return DONE if item.done else OFFERED if item.candidate else OPEN


def parse_rows(text: str, name: str) -> Mapping[int, Item]:
    """Return the items by line number, from 0, without validating their ids and dependencies."""
    try:
        return _parse_rows(with_lf(text))
    except FileError as error:
        raise FileError(name, error.cause, error.line) from None


_parse_document = lru_cache(maxsize=2)(MarkdownDocument)


def document_of(text: str) -> MarkdownDocument:
    """Return the parsed text. It is cached, because a file of several megabytes may be needed many times in a row."""
    return _parse_document(with_lf(text))


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


@lru_cache(maxsize=2)
def _parse_rows(text: str) -> Mapping[int, Item]:
    document = document_of(text)
    numbers = list(document.rows)
    ends = dict(zip(numbers, [*numbers[1:], len(document.lines)], strict=False))
    filled = {number: item for number, item in document.rows.items() if not is_placeholder(item.text)}
    ids = dict(zip(filled, _assign_ids([item.text for item in filled.values()]), strict=True))
    known, prose, rows = set(ids.values()), dict(document.prose_lines()), {}
    for number, item in filled.items():
        below = range(number + item.text.count("\n") + 1, ends[number])
        end = next((at for at in below if document.lines[at][:1].strip()), ends[number])
        margin = " " * (indent_of(document.lines[number]) + 2)
        lines = {
            at: prose[at].strip() if at in prose else document.lines[at].removeprefix(margin)
            for at in range(below.start, end)
            if at not in prose or prose[at].strip()
        }
        labels = (line for at, line in lines.items() if at in prose and not QUOTED_FIELD.fullmatch(line))
        needs = tuple(dict.fromkeys(_dependencies("\n".join([item.text, *labels]), known)))
        rows[number] = Item(item.text, item.done, item.candidate, ids[number], needs, "\n".join(lines.values()))
    return rows


def _assign_ids(texts: Sequence[str]) -> Iterator[str]:
    """Yield a unique id for each row: its leading id, or else its text.

    A word that starts several rows, such as `S3` or `[P]`, is not an id unless it is clearly written as one.
    """
    matches = [re.match(_ID, text) for text in texts]
    names = [(found["name"] or found["bare"]).rstrip(".") if found else "" for found in matches]
    uses, repeats = Counter(names), Counter[str]()
    for text, found, name in zip(texts, matches, names, strict=True):
        if found and (uses[name] == 1 or (_has_digit(name) and (found["label"] or "-" in name))):
            yield name
        else:
            words = " ".join(text.partition("\n")[0].split())
            repeats[words] += 1
            yield words if repeats[words] == 1 else f"{words} ({repeats[words]})"


def _dependencies(text: str, known: Collection[str]) -> Iterator[str]:
    """Yield the ids that the text's `Depends:` labels name."""
    for bullets, line in re.findall(_DEPENDS, text) if re.search(r"(?i)dep", text) else ():
        sentence = re.split(r"\.\s|\)", re.sub(r"(?i)\([^()]*\)|\bn/a\b", "", line))[0]
        for part in re.split(r",|\n|(?<![\w.-])and(?![\w.-])", bullets or sentence):
            words = [word.rstrip(".") for word in re.findall(_NAME, part)]
            if words and words[0].lower() in _NO_DEPENDENCY_WORDS and words[0] not in known:
                break
            named = [word for word in words if word in known or (_has_digit(word) and not word.isdigit())]
            yield from named or words[:1]  # keep an unknown name, so that it is reported and not skipped


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
