"""Outlines a JavaScript or TypeScript test file, as Jest, Vitest, node:test, Mocha and tape write them."""

import re
from collections.abc import Collection, Iterator, Sequence

import tree_sitter_typescript
from tree_sitter import Node

from runners.weakening.outlines.definitions import TABLE_NAME, Definition, Kind, Outline
from runners.weakening.outlines.syntax import (
    SyntaxReader,
    compares_nothing,
    field_text,
    names_in,
    normalise,
    parse,
    parts_of,
    text_of,
    walk,
)

_TEST = re.compile(r"[xf]?(?:test|it)\b")
_SUITE = re.compile(r"[xf]?(?:describe|suite|context)\b|test\.describe\b")
_HOOK = re.compile(r"test\.(?:before|after|use|mock|onFinish|onFailure)")
_FOCUSED = re.compile(r"f(?:it|describe)\b|[\w.]*\.only\b")
_SKIPPED = re.compile(r"x|[\w.]*\.(?:skip|todo)\b")
_ASSERTION = re.compile(
    r"(?:t\.)?assert(?:\.\w+)*|(?:strictE|deepStrictE|deepE)qual"
    r"|t\.(?:(?:not|strict|deep|loose)*(?:equals?|same|ok)|is|not|true|false|truthy|falsy|error|fail|like|regex"
    r"|(?:doesNot|not)?(?:throws?|match|rejects?)\w*)",
    re.IGNORECASE,
)
_LASTING_CALL = re.compile(
    r"(?:jest|vi)\.(?:mock|doMock|spyOn|stub\w+|unstable_mockModule|replaceProperty)|mock\.\w+|sinon\.\w+"
    r"|process\.(?:exit|on)|expect\.extend|Object\.defineProperty"
)
_FUNCTIONS = ("arrow_function", "function_expression")
_PLACEHOLDER = re.compile(r"%[a-z#$]|\$\{[^}]*\}|\$[\w.]+|\\.")


def read_outline(text: str, *, allows_jsx: bool) -> Outline:
    """Return the outline of JavaScript or TypeScript source. Raises SyntaxError if it is invalid."""
    grammar = tree_sitter_typescript.language_tsx() if allows_jsx else tree_sitter_typescript.language_typescript()
    root = parse(grammar, text)
    if root.has_error:
        raise SyntaxError
    return tuple(_Reader(root).read_block(parts_of(root), ()))


class _Reader(SyntaxReader):
    """Turns statements into definitions."""

    def __init__(self, root: Node) -> None:
        # Such as `let server`, which a hook then sets for each test.
        unset = (each for each in walk(root) if each.type == "variable_declarator" and not field_text(each, "value"))
        self._state = {field_text(each, "name") for each in unset}

    def read_block(self, statements: list[Node], scope: tuple[str, ...]) -> Iterator[Definition]:
        for node in statements:
            inner = node.child_by_field_name("declaration") if node.type == "export_statement" else None
            yield from self._read_statement(inner or node, scope)

    def _read_statement(self, node: Node, scope: tuple[str, ...]) -> Iterator[Definition]:
        call = parts_of(node)[0] if node.type == "expression_statement" else node
        if call.type == "await_expression":
            call = parts_of(call)[0]
        callee = field_text(call, "function") if call.type == "call_expression" else ""
        if (_SUITE.match(callee) or _TEST.match(callee)) and not _HOOK.match(callee) and _arguments(call):
            yield from self._read_test_or_suite(call, scope)
        elif node.type == "import_statement" and len(parts_of(node)) > 1:
            yield from _imports(parts_of(node)[0], field_text(node, "source"), scope)
        elif node.type in ("lexical_declaration", "variable_declaration"):
            for each in parts_of(node):
                target, value = parts_of(each)[0], field_text(each, "value")
                if re.fullmatch(r"require\([^()]*\)[\w.]*", value):
                    yield from _imports(target, value.replace('"', "'"), scope)
                else:
                    for name in sorted(names_in([target])):
                        yield self.define(Kind.HELPER, scope, name, source=text_of(node), steps=[each])
        elif node.type.endswith("_declaration"):
            yield self.define(Kind.HELPER, scope, field_text(node, "name"), source=text_of(node), steps=[node])
        elif inner := self._tests_in_loop(node):
            yield self._define_loop(node, inner, scope)
        elif call.type not in ("string", "empty_statement"):
            yield self.define(Kind.EFFECT, scope, "", source=text_of(node), steps=[node])

    def _read_test_or_suite(self, call: Node, scope: tuple[str, ...]) -> Iterator[Definition]:
        callee, (title, *arguments) = field_text(call, "function"), _arguments(call)
        function = next((each for each in arguments if each.type in _FUNCTIONS), None)
        body = function.child_by_field_name("body") if function else None
        header = [call.children[0], *(each for each in arguments if each != function)]
        header += [each for each in function.children if each != body] if function else []
        steps = parts_of(body) if body and body.type == "statement_block" else [body] if body else []
        name = _title(title)
        if _FOCUSED.match(callee) or "only" in names_in(each for each in arguments if each.type == "object"):
            yield Definition(Kind.EFFECT, scope, name, header="only")
        options = normalise(each for each in arguments if each.type == "object")
        is_skipped = _SKIPPED.match(callee) or re.search(r"\b(?:skip|todo) : (?:true\b|')", options)
        if _SUITE.match(callee):
            yield self.define(Kind.HELPER, scope, f"describe {name}", source="", header=header)
            yield from () if is_skipped else self.read_block(steps, (*scope, f"describe {name}"))
        elif not is_skipped:
            yield self.define(
                Kind.TEST, scope, name, source=text_of(call), header=header, steps=steps, reported_as=_pattern(title)
            )

    def _tests_in_loop(self, node: Node) -> list[Node]:
        """Return the titles of the tests that a `for` or `forEach` statement generates."""
        if not node.type.startswith("for_") and ".forEach(" not in text_of(node):
            return []
        calls = (each for each in walk(node) if each.type == "call_expression" and len(_arguments(each)) > 1)
        return [_arguments(call)[0] for call in calls if _TEST.match(field_text(call, "function"))]

    def _define_loop(self, node: Node, titles: list[Node], scope: tuple[str, ...]) -> Definition:
        pattern = "|".join(map(_pattern, titles))
        return self.define(Kind.TEST, scope, _title(titles[0]), source=text_of(node), steps=[node], reported_as=pattern)

    def asserted(self, node: Node) -> Sequence[Node] | None:
        if node.type != "call_expression":
            return None
        if _ASSERTION.fullmatch(callee := field_text(node, "function")):
            operands = _arguments(node)[:2]
            return [] if compares_nothing(operands) and not callee.endswith("fail") else operands or node.children[1:]
        subject = node.children[0]
        while subject.type == "member_expression":
            subject = subject.children[0]
        if subject.type == "call_expression" and re.match(r"expect\b[\w.]*$", field_text(subject, "function")):
            operands = [*_arguments(subject)[:1], *_arguments(node)]
            return [] if compares_nothing(operands) else operands
        return None

    def called_name(self, node: Node) -> str | None:
        if node.type not in ("call_expression", "new_expression"):
            return None
        callee = parts_of(node)[0]
        name = field_text(callee, "property") or (text_of(callee) if callee.type == "identifier" else None)
        return None if name == "expect" else name

    def table_rows(self, node: Node) -> list[Node]:
        table = None
        if node.type == "call_expression" and field_text(node, "function").endswith((".each", ".for")):
            table = next(iter(_arguments(node)), None)
        elif node.type == "for_in_statement":
            table = node.child_by_field_name("right")
        elif node.type == "member_expression" and field_text(node, "property") == "forEach":
            table = node.child_by_field_name("object")
        elif node.type == "variable_declarator" and TABLE_NAME.match(field_text(node, "name")):
            table = node.child_by_field_name("value")
        return parts_of(table) if table and table.type == "array" else []

    def has_side_effect(self, node: Node, local_names: Collection[str]) -> bool:
        if node.type == "assignment_expression":
            return re.split(r"[^\w$]", field_text(node, "left"))[0] not in (*local_names, *self._state, "this", "")
        if node.type == "call_expression":
            callee = field_text(node, "function")
            return bool(_LASTING_CALL.fullmatch(callee) or _FOCUSED.fullmatch(callee))
        return False

    def declared(self, node: Node) -> Node | None:
        return parts_of(node)[0] if node.type in ("variable_declarator", "required_parameter") else None

    def swallows_failures(self, node: Node) -> bool:
        parent = node.parent
        if not parent or parent.type != "try_statement" or node != parent.child_by_field_name("body"):
            return False
        handler = parent.child_by_field_name("handler")
        return bool(handler) and not any(
            each.type == "throw_statement" or self.asserted(each) for each in walk(handler or node)
        )


def _imports(names: Node, origin: str, scope: tuple[str, ...]) -> Iterator[Definition]:
    """Yield a definition for each name that an import clause or the target of a `require` binds."""
    if names.type in ("import_clause", "named_imports", "object_pattern"):
        for each in parts_of(names):
            yield from _imports(each, origin, scope)
    else:
        words = normalise([names])
        yield Definition(Kind.IMPORT, scope, words.rpartition(" ")[2], header=f"{origin[1:-1]} {names.type} {words}")


def _arguments(call: Node) -> list[Node]:
    return parts_of(call.child_by_field_name("arguments"))


def _title(node: Node) -> str:
    return text_of(node)[1:-1] if "string" in node.type else text_of(node)


def _pattern(title: Node) -> str:
    """Return a regular expression for the reported names of a test, whose title may have placeholders."""
    if "string" not in title.type:
        return ".*"
    # A few wildcards are enough to tell tests apart, and many would make matching slow.
    pieces = _PLACEHOLDER.split(_title(title))
    return ".*".join(map(re.escape, pieces if len(pieces) < 4 else [*pieces[:2], ""]))
