"""Finds Looper's records in YAML, JSON and Markdown files, however they are nested."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from lanes.formats.json_edit import with_extras_blanked
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import MarkdownDocument
from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.layouts.looper.file_names import AUTHOR
from lanes.settings import values as read
from lanes.util.errors import FileError
from lanes.util.text import one_line

LOOP, SURFACE, SIGNAL, METRIC, ENVELOPE = "loop", "surface", "signal", "metric", "envelope"
CHECKLIST_KEYS = ("checklist", "blueprint")

# The fields that identify each kind of record, besides its id. The order matters: a record may also hold the id of a
# kind that is listed after its own.
_IDENTIFYING_FIELDS = {
    ENVELOPE: {"budget", "spent"},
    SIGNAL: {"signal_type", "required_evidence"},
    METRIC: {"target", "current_value", "command"},
    SURFACE: {"bridge_level", "target_refs", "movement_goal"},
    LOOP: {"attach_to", "purpose", "trigger", "validators", "owned_paths", "max_parallel_attempts"},
}
# Fields that identify other Looper records. They are skipped, since a document may show examples of them.
_OTHER_RECORD_FIELDS = {"lease_id", "log_id", "evidence_id", "delta_id", "gate_id", "resume_id", "action", "roi_score"}
_WRAPPER = re.compile(r"(?:bridge_?|resource_?)?(loop|surface|signal|metric|envelope)(?:_?spec)?s?")
_FENCE = re.compile(r"[ \t]*(?:[-*+] +)?(`{3,}|~{3,})[ \t]*(\w*)")
_NAMES_AN_ID = re.compile(rf"""(?m)^[ \t{{"-]*(?:{"|".join(_IDENTIFYING_FIELDS)})_id"?:""")


class LooperRecord(Struct, frozen=True):
    """One definition of a loop, surface, signal, metric or envelope, with its location."""

    kind: str
    id: str
    file: str
    line: int
    fields: dict[str, YamlNode]

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    def get(self, *keys: str) -> YamlNode:
        """Return the first of these fields that the record has, or else an empty node."""
        return next((self.fields[key] for key in keys if key in self.fields), YamlNode(self.line, None))

    def located_message(self, node: YamlNode, text: str) -> str:
        """Return the text prefixed with the file and the line of `node`."""
        return f"{self.file}:{node.line}: {text}"


@contextmanager
def as_file_errors(name: str) -> Iterator[None]:
    """Convert an InvalidValue raised in the block into a FileError for the file `name`."""
    try:
        yield
    except read.InvalidValue as error:
        cause = f"{error.key}: {error.cause}" if error.key else error.cause
        raise FileError(name, cause, error.line) from None


def fields_of(node: YamlNode) -> dict[str, YamlNode]:
    """Return a mapping's fields with normalised keys, including those that a YAML `<<` merges in."""
    own = dict(read.mapping(node))
    merged = [read.mapping(each) for each in entries_of(own.pop("<<"))] if "<<" in own else []
    return {normalise_key(key): child for part in (*reversed(merged), own) for key, child in part.items()}


def entries_of(node: YamlNode) -> list[YamlNode]:
    """Return a list's entries. An empty node has none, and any other node counts as a list of one."""
    return node.value if isinstance(node.value, list) else [] if node.value is None else [node]


def normalise_key(word: str) -> str:
    """Normalise a key or keyword to lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[ -]", "_", word.strip().lower())


def parse_records(text: str, name: str) -> tuple[LooperRecord, ...]:
    """Return the records in a file. The file's name decides the kind of a record that does not show its own."""
    path = PurePosixPath(name)
    kind = next((kind for kind in _IDENTIFYING_FIELDS if kind in path.name.lower()), LOOP)
    if path.suffix == ".json" and text.strip():
        parse_json(text, name, Any)  # the YAML parser below would accept invalid JSON
        text = with_extras_blanked(text)
    is_prose = path.suffix == ".md"
    finder, records = _RecordFinder(name, is_strict=not is_prose), list[LooperRecord]()
    for first_line, block in _fenced_blocks(text, name) if is_prose else [(1, text)]:
        for line, document in _yaml_documents(block, first_line):
            is_json = document.lstrip().startswith(("{", "["))
            tree = parse_yaml(document.replace("\t", " ") if is_json else document, name, line)
            with as_file_errors(name):
                records += finder.find_records(tree, kind, "", {})
    return tuple(records)


class _RecordFinder:
    """Walks a YAML tree for records. In strict mode a malformed record is an error, and otherwise it is skipped."""

    def __init__(self, name: str, *, is_strict: bool) -> None:
        self.name, self.is_strict = name, is_strict
        self.seen: dict[int, object] = {}  # an alias may lead back to its own anchor

    def find_records(
        self, node: YamlNode, kind: str, key: str, inherited: dict[str, YamlNode]
    ) -> Iterator[LooperRecord]:
        """Yield the records at or below the node.

        `key` is the key that holds the node, and serves as a default id. `inherited` holds the fields that enclosing
        mappings set for all loops.
        """
        if isinstance(node.value, str) and self.is_strict:
            raise read.InvalidValue(node, f"expected a {kind}, with a `{kind}_id`")
        if not isinstance(node.value, list | dict) or id(node.value) in self.seen:
            return
        self.seen[id(node.value)] = node.value
        if isinstance(node.value, list):
            for child in node.value:
                yield from self.find_records(child, kind, "", inherited)
            return
        fields = fields_of(node)
        if "written_by" in fields and fields["written_by"].value == AUTHOR:  # loop-tui's own report of a budget
            return
        if found := _kind_of(fields, kind):
            if given := fields.get(f"{found}_id") or fields.get("id") or (YamlNode(node.line, key) if key else None):
                yield LooperRecord(found, one_line(read.text(given), 200), self.name, node.line, inherited | fields)
            elif self.is_strict:
                raise read.InvalidValue(node, f"a {found} needs a `{found}_id`")
        elif not fields.keys() & _OTHER_RECORD_FIELDS:
            yield from self._find_in_children(
                node, kind, inherited | {each: fields[each] for each in CHECKLIST_KEYS if each in fields}
            )

    def _find_in_children(self, node: YamlNode, kind: str, inherited: dict[str, YamlNode]) -> Iterator[LooperRecord]:
        children = read.mapping(node)
        has_wrapper = any(_WRAPPER.fullmatch(normalise_key(key)) for key in children)
        for key, child in children.items():
            if wrapper := _WRAPPER.fullmatch(normalise_key(key)):
                yield from self.find_records(child, wrapper[1], "", inherited)
            elif has_wrapper:  # a wrapper's siblings, such as a version or anchors, are not records
                continue
            elif isinstance(child.value, dict) or any(isinstance(each.value, dict) for each in entries_of(child)):
                yield from self.find_records(child, kind, key, inherited)


def _kind_of(fields: dict[str, YamlNode], expected: str) -> str | None:
    """Return the kind of record that these fields make, preferring `expected`, or None if they make none."""
    fits = bool(fields.keys() & _IDENTIFYING_FIELDS[expected])
    if fits and f"{expected}_id" in fields and "delta_id" not in fields:
        return expected
    if fields.keys() & _OTHER_RECORD_FIELDS:
        return None
    return next((kind for kind in _IDENTIFYING_FIELDS if f"{kind}_id" in fields or (fits and kind == expected)), None)


def _yaml_documents(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Yield each document of a YAML stream, with the number of its first line."""
    for part in re.split(r"(?m)^(?=---(?:\s|$))", text):
        if not part.startswith("%"):  # a directive
            yield first_line, part
        first_line += part.count("\n")


def _fenced_blocks(text: str, name: str) -> Iterator[tuple[int, str]]:
    """Yield each fenced block of YAML or JSON in Markdown, with the number of its first line."""
    document = MarkdownDocument(text, name)
    prose, lines, number = dict(document.prose_lines()), document.lines, 0
    while number < len(lines):
        opening = None if number in prose else _FENCE.match(lines[number])
        if opening:
            closes = re.compile(rf"\s*{opening[1]}+\s*").fullmatch
            later = range(number + 1, len(lines))
            end = next((at for at in later if at in prose or closes(lines[at])), len(lines))
            block, language = textwrap.dedent("\n".join(lines[number + 1 : end])), opening[2].lower()
            if language in ("yaml", "yml", "json") or (language in ("", "text") and _NAMES_AN_ID.search(block)):
                yield number + 2, block
            number = end
        elif number not in prose and "<!--" in lines[number]:
            number = next((at for at in range(number, len(lines)) if "-->" in lines[at]), len(lines))
        number += 1
