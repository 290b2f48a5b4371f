"""What the outlines of the languages that tree-sitter parses have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence

from tree_sitter import Language, Node, Parser

from runners.weakening.outlines.definitions import Definition, Expectation, Kind

_STRINGS = {"string", "interpreted_string_literal", "raw_string_literal", "string_literal", "char_literal", "regex"}
_VALUES = {"number", "int_literal", "integer_literal", "float_literal", "rune_literal", "true", "false", "null", "nil"}
_MEMBERS = {"property_identifier", "field_identifier"}
_LOOPS = {"for_statement", "for_in_statement", "for_expression"}


def parse(grammar: object, text: str) -> Node:
    return Parser(Language(grammar)).parse(text.encode()).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def parts_of(node: Node | None) -> list[Node]:
    """Return the node's named children, without comments."""
    return [child for child in node.named_children if "comment" not in child.type] if node else []


def walk(node: Node, without: Collection[Node] = ()) -> Iterator[Node]:
    """Yield the node and those below it in source order. Strings and comments are not entered."""
    pending = [node]
    while pending:
        if (each := pending.pop()) not in without:
            yield each
            if each.type not in _STRINGS and "comment" not in each.type:
                pending += reversed(each.children)


def normalise(nodes: Iterable[Node], without: Collection[Node] = ()) -> str:
    """Return the code of the nodes without comments, layout, separators and the choice of quotes."""
    found = (each for node in nodes for each in walk(node, without) if "comment" not in each.type)
    tokens = (_token(each) for each in found if each.type in _STRINGS or not each.child_count)
    return " ".join(token for token in tokens if token.strip() not in (",", ";", ""))


def names_in(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset(text_of(each) for node in nodes for each in walk(node) if "identifier" in each.type)


def compares_nothing(operands: Sequence[Node]) -> bool:
    """Return whether an assertion's operands are all constants, or its first two are the same."""
    return not names_in(operands) or (len(operands) > 1 and normalise(operands[:1]) == normalise(operands[1:2]))


def _token(node: Node) -> str:
    return repr(text_of(node)[1:-1]) if node.type in _STRINGS else text_of(node)


class SyntaxReader(ABC):
    """Describes functions and statements. A subclass says what the assertions, calls and tables of its language are."""

    @abstractmethod
    def asserted(self, node: Node) -> Sequence[Node] | None:
        """Return the code that the node checks, which is empty if it cannot fail, or None if it is no assertion."""

    @abstractmethod
    def called_name(self, node: Node) -> str | None:
        """Return the name of the function that the node calls, or None if it is no call."""

    @abstractmethod
    def table_rows(self, node: Node) -> list[Node]:
        """Return the rows of the node, if it is a table of test cases."""

    @abstractmethod
    def has_side_effect(self, node: Node, local_names: Collection[str]) -> bool:
        """Return whether the node can change what other tests see."""

    @abstractmethod
    def declared(self, node: Node) -> Node | None:
        """Return the names that the node declares, if it is a declaration."""

    def swallows_failures(self, node: Node) -> bool:
        """Return whether a failed assertion in the node goes unnoticed."""
        return False

    def define(
        self,
        kind: Kind,
        scope: tuple[str, ...],
        name: str,
        *,
        source: str,
        header: Sequence[Node] = (),
        steps: Sequence[Node] = (),
        reported_as: str = "",
    ) -> Definition:
        roots = [*header, *steps]
        nodes = [each for root in roots for each in walk(root)]
        rows = [row for each in nodes for row in self.table_rows(each)]
        row_set = set(rows)
        local_names = names_in(filter(None, map(self.declared, nodes)))
        running = list(self._running(steps))
        checked = {each: operands for each in running if (operands := self.asserted(each)) is not None}
        return Definition(
            kind,
            scope,
            name,
            source,
            header=normalise(header, row_set),
            steps=tuple(normalise([step], row_set) for step in steps),
            rows=tuple(self._expectation([row]) for row in rows),
            assertions=tuple(self._expectation(operands) for operands in checked.values() if operands),
            calls=tuple(filter(None, (self.called_name(each) for each in running if each not in checked))),
            names=names_in(roots),
            terms=self._terms(roots),
            has_loop=bool(rows) or any(each.type in _LOOPS or text_of(each) == "forEach" for each in nodes),
            side_effects=tuple(normalise([each]) for each in nodes if self.has_side_effect(each, local_names)),
            reported_as=reported_as,
        )

    def _running(self, siblings: Iterable[Node]) -> Iterator[Node]:
        """Yield the nodes and those below them, without dead code and code whose failures are swallowed."""
        for node in siblings:
            is_dead = node.type.startswith("if_") and field_text(node, "condition").strip("()") == "false"
            if not is_dead and not self.swallows_failures(node):
                yield node
                yield from self._running(node.named_children)
            if node.type == "return_statement" or (node.named_child_count == 1 and text_of(node) == "return;"):
                return

    def _expectation(self, nodes: Sequence[Node]) -> Expectation:
        return Expectation(normalise(nodes), self._terms(nodes))

    def _terms(self, nodes: Iterable[Node]) -> frozenset[str]:
        terms: set[str] = set()
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if node.type in _STRINGS or node.type in _VALUES or node.type in _MEMBERS:
                terms.add(_token(node))
            elif (operands := self.asserted(node)) is not None:
                pending += operands
            else:
                terms.add(self.called_name(node) or "")
                pending += node.children
        return frozenset(terms - {""})
