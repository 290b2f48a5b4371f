"""Outlines a Go test file."""

import re
from collections.abc import Collection, Iterator, Sequence

import tree_sitter_go
from msgspec.structs import replace
from tree_sitter import Node

from runners.weakening.outlines.definitions import TABLE_NAME, Definition, Kind, Outline
from runners.weakening.outlines.syntax import (
    SyntaxReader,
    compares_nothing,
    field_text,
    parse,
    parts_of,
    text_of,
    walk,
)

_FAILS = re.compile(r"\w+\.(?:Errorf?|Fatalf?|Fail|FailNow)")
# The runner calls the first two by itself. The others would hide a built-in function from the whole package.
_ACTS_UNNAMED = {"init", "TestMain", "_", "append", "cap", "clear", "copy", "delete", "len", "max", "min", "panic"}


def read_outline(text: str) -> Outline:
    """Return the outline of Go source. Raises SyntaxError if it is invalid."""
    root = parse(tree_sitter_go.language(), text)
    if root.has_error:
        raise SyntaxError
    return tuple(definition for node in root.named_children for definition in _Reader().read(node))


class _Reader(SyntaxReader):
    """Turns declarations into definitions."""

    def read(self, node: Node) -> Iterator[Definition]:
        if node.type == "import_declaration":
            for spec in (each for each in walk(node) if each.type == "import_spec"):
                path, alias = field_text(spec, "path").strip('"'), field_text(spec, "name")
                kind = Kind.EFFECT if alias in ("_", ".") else Kind.IMPORT
                yield Definition(kind, (), alias or path.rpartition("/")[2], header=path)
        elif node.type in ("function_declaration", "method_declaration"):
            yield self._read_function(node)
        elif node.type.endswith("_declaration"):
            name = next((field_text(each, "name") for each in walk(node) if each.type.endswith("_spec")), "")
            kind = Kind.EFFECT if name in _ACTS_UNNAMED else Kind.HELPER
            yield self.define(kind, (), name, source=text_of(node), steps=[node])

    def _read_function(self, node: Node) -> Definition:
        name, body = field_text(node, "name"), node.child_by_field_name("body")
        is_test = re.match("Test|Example|Fuzz", name)
        definition = self.define(
            Kind.EFFECT if name in _ACTS_UNNAMED else Kind.TEST if is_test else Kind.HELPER,
            tuple(field_text(node, "receiver").strip("()").split()[-1:]),
            name,
            source=text_of(node),
            header=[each for each in parts_of(node) if each.type == "parameter_list"],
            steps=[step for block in parts_of(body) for step in parts_of(block)],
            reported_as=name,
        )
        # An example's expected output is a comment.
        return replace(definition, header=text_of(body)) if name.startswith("Example") else definition

    def asserted(self, node: Node) -> Sequence[Node] | None:
        if node.type == "if_statement":
            body = [step for block in parts_of(node.child_by_field_name("consequence")) for step in parts_of(block)]
            if any(_fails(call) for step in body for call in parts_of(step)):
                condition = parts_of(node)[: 2 if node.child_by_field_name("initializer") else 1]
                return [] if compares_nothing(parts_of(condition[-1]) or condition) else condition
        if node.type == "call_expression" and re.match(r"(?:assert|require)\.", field_text(node, "function")):
            operands = parts_of(node.child_by_field_name("arguments"))[1:3]
            return [] if compares_nothing(operands) else operands
        return None

    def called_name(self, node: Node) -> str | None:
        return field_text(node, "function").rpartition(".")[2] if node.type == "call_expression" else None

    def table_rows(self, node: Node) -> list[Node]:
        if node.type != "composite_literal" or not node.parent or not (owner := node.parent.parent):
            return []
        is_table = node.parent.type == "range_clause" or re.match(r"(?:\[\]|map\[\w+\])struct", text_of(node))
        if is_table or TABLE_NAME.match(field_text(owner, "left") or field_text(owner, "name")):
            return parts_of(node.child_by_field_name("body"))
        return []

    def has_side_effect(self, node: Node, local_names: Collection[str]) -> bool:
        if node.type == "assignment_statement":
            return re.split(r"\W", field_text(node, "left"))[0] not in (*local_names, "_", "")
        return node.type == "call_expression" and field_text(node, "function") in ("os.Exit", "syscall.Exit")

    def declared(self, node: Node) -> Node | None:
        declares = node.type in ("short_var_declaration", "var_spec", "parameter_declaration", "range_clause")
        return parts_of(node)[0] if declares else None


def _fails(node: Node) -> bool:
    return node.type == "call_expression" and bool(_FAILS.fullmatch(field_text(node, "function")))
