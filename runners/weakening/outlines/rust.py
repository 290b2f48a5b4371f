"""Outlines Rust tests, and separates the tests in a source file from its other code."""

import re
from collections.abc import Collection, Iterator, Sequence

import tree_sitter_rust
from tree_sitter import Node

from runners.weakening.outlines.definitions import Definition, Kind, Outline
from runners.weakening.outlines.syntax import (
    SyntaxReader,
    field_text,
    names_in,
    normalise,
    parse,
    parts_of,
    text_of,
)

_TEST_ATTRIBUTE = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b")
_ONLY_IN_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b")


def split_inline_tests(text: str) -> tuple[str, str]:
    """Return a source file without its top-level test items, such as a `#[cfg(test)]` module, and those items."""
    if "test" not in text:
        return text, ""
    source, code, tests, position = text.encode(), b"", b"", 0
    for attributes, item in _items(parse(tree_sitter_rust.language(), text)):
        if any(_ONLY_IN_TESTS.match(each) or _TEST_ATTRIBUTE.match(each) for each in map(text_of, attributes)):
            start = _start_with_comments(attributes[0])
            code += source[position:start].rstrip()
            tests += b"\n" + source[start : item.end_byte] + b"\n"
            position = item.end_byte
    return (code + source[position:]).decode(), tests.decode()


def read_outline(text: str) -> Outline:
    """Return the outline of Rust source. Raises SyntaxError if it is invalid."""
    root = parse(tree_sitter_rust.language(), text)
    if root.has_error:
        raise SyntaxError
    return tuple(_Reader().read_block(root, ()))


def _start_with_comments(node: Node) -> int:
    """Return where the node's outer doc comments start. Left behind, they would not compile."""
    while node.prev_sibling and text_of(node.prev_sibling).startswith(("///", "/**")):
        node = node.prev_sibling
    return node.start_byte


def _items(block: Node) -> Iterator[tuple[list[Node], Node]]:
    """Yield each item of a file or module with its attributes."""
    attributes: list[Node] = []
    for node in parts_of(block):
        if node.type == "attribute_item":
            attributes.append(node)
        else:
            yield attributes, node
            attributes = []


class _Reader(SyntaxReader):
    """Turns items into definitions."""

    def read_block(self, block: Node, scope: tuple[str, ...]) -> Iterator[Definition]:
        for attributes, item in _items(block):
            name, body = field_text(item, "name"), item.child_by_field_name("body")
            source = "\n".join(map(text_of, [*attributes, item]))
            if item.type == "mod_item" and body:
                yield Definition(Kind.HELPER, scope, name, header=normalise(attributes))
                yield from self.read_block(body, (*scope, name))
            elif item.type == "use_declaration":
                yield from _imports(parts_of(item)[-1], "", scope)
            elif item.type == "function_item":
                is_test = any(_TEST_ATTRIBUTE.match(text_of(each)) for each in attributes)
                yield self.define(
                    Kind.TEST if is_test else Kind.HELPER,
                    scope,
                    name,
                    source=source,
                    header=[*attributes, *(each for each in parts_of(item) if each.type == "parameters")],
                    steps=parts_of(body),
                    reported_as=re.escape(name),
                )
            else:
                kind = Kind.HELPER if name else Kind.EFFECT
                yield self.define(kind, scope, name, source=source, header=attributes, steps=[item])

    def asserted(self, node: Node) -> Sequence[Node] | None:
        if node.type != "macro_invocation" or "assert" not in (macro := field_text(node, "macro")):
            return None
        # A macro's arguments are only tokens. Those after the operands are the message.
        arguments: list[list[Node]] = [[]]
        for token in node.children[-1].children[1:-1]:
            if token.type == ",":
                arguments.append([])
            else:
                arguments[-1].append(token)
        operands = arguments[: 1 if macro.endswith("assert") else 2]
        tokens = [token for operand in operands for token in operand]
        is_repeated = len(operands) == 2 and normalise(operands[0]) == normalise(operands[1])
        return tokens if names_in(tokens) and not is_repeated else []

    def called_name(self, node: Node) -> str | None:
        if node.type == "call_expression":
            return re.split(r"[.:]", field_text(node, "function"))[-1]
        is_call_in_macro = node.type == "identifier" and node.next_sibling and node.next_sibling.type == "token_tree"
        return text_of(node) if is_call_in_macro else None

    def table_rows(self, node: Node) -> list[Node]:
        table = node.child_by_field_name("value") if node.type == "for_expression" else None
        return parts_of(table) if table and table.type == "array_expression" else []

    def has_side_effect(self, node: Node, local_names: Collection[str]) -> bool:
        return node.type == "call_expression" and self.called_name(node) in ("exit", "set_var", "set_hook")

    def declared(self, node: Node) -> Node | None:
        return None


def _imports(node: Node, origin: str, scope: tuple[str, ...]) -> Iterator[Definition]:
    if node.type in ("scoped_use_list", "use_list"):
        prefix = f"{origin}{field_text(node, 'path')}::" if node.type == "scoped_use_list" else origin
        for each in parts_of(node.child_by_field_name("list") or node):
            yield from _imports(each, prefix, scope)
    else:
        path = origin + text_of(node)
        yield Definition(Kind.IMPORT, scope, path if path.endswith("*") else re.split("[: ]", path)[-1], header=path)
