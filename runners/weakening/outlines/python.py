"""Outlines a pytest or unittest file."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator

from runners.weakening.outlines.definitions import ASSERTING_NAME, TABLE_NAME, Definition, Expectation, Kind, Outline

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_ASSERTING_CALL = re.compile(r"assert.*|fail|raises|warns|deprecated_call")
# The runners look these names up by themselves.
_HOOK = re.compile(r"pytest.*|(?:async)?(?:set_?up|tear_?down).*|load_tests|collect_ignore.*|__\w+__", re.IGNORECASE)
_LASTING_CALL = re.compile(
    r"(?:.*\.)?(?:_exit|reload)|setattr|delattr|exec|globals|pytest\.exit|sys\.(?:path|modules)\..*"
    r"|(?:.*\.)?patch\b.*\.start|patcher\.start"
)
_CATCHES_FAILURES = {"AssertionError", "Exception", "BaseException"}


def read_outline(text: str) -> Outline:
    """Return the outline of Python source. Raises SyntaxError or ValueError if it is invalid."""
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    return tuple(_Reader(module, text).read_block(module.body, ()))


class _Reader:
    """Turns the statements of one module into definitions."""

    def __init__(self, module: ast.Module, text: str) -> None:
        self._lines = text.split("\n")
        self._imported = {_bound_name(node) for node in ast.walk(module) if isinstance(node, ast.alias)}

    def read_block(self, statements: list[ast.stmt], scope: tuple[str, ...]) -> Iterator[Definition]:
        for node in statements:
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    kind = Kind.EFFECT if alias.name == "*" or _HOOK.fullmatch(origin and alias.name) else Kind.IMPORT
                    yield Definition(kind, scope, alias.asname or alias.name, header=f"{origin} {alias.name}")
            elif isinstance(node, ast.ClassDef):
                header = " ".join(map(ast.unparse, [*node.decorator_list, *node.bases, *node.keywords]))
                yield Definition(Kind.HELPER, scope, node.name, header=header, names=_names(node.bases))
                yield from self.read_block(node.body, (*scope, node.name))
            elif isinstance(node, _Function):
                yield self._read_function(node, scope)
            elif not _is_docstring(node) and not _is_main_guard(node) and not isinstance(node, ast.Pass):
                yield self._read_statement(node, scope)

    def _read_function(self, node: _Function, scope: tuple[str, ...]) -> Definition:
        terms, names = _terms(node), _names([node])
        rows = [row for decorator in node.decorator_list for row in _take_parameters(decorator)]
        rows += [row for step in node.body for row in _take_table(step)]
        decorators = " ".join(map(ast.unparse, node.decorator_list))
        if _HOOK.fullmatch(node.name) or "autouse" in decorators or re.search(r"fixture\(.*\bname=", decorators):
            kind = Kind.EFFECT
        else:
            kind = Kind.TEST if node.name.startswith("test") and "fixture" not in decorators else Kind.HELPER
        running = [each for step in _reachable(node.body) for each in _running_nodes(step)]
        calls = [_called_name(each) for each in running if isinstance(each, ast.Call)]
        side_effects = list(self._side_effects(node))
        if kind is Kind.TEST and any(isinstance(each, ast.Yield | ast.YieldFrom) for each in running):
            side_effects.append("yield")
        return Definition(
            kind,
            scope,
            node.name,
            self._source(node),
            header=f"{decorators} {type(node).__name__} {ast.unparse(node.args)}",
            steps=tuple(ast.unparse(step) for step in node.body if not _is_docstring(step)),
            rows=tuple(rows),
            assertions=tuple(_expectation(each) for each in running if _can_fail(each)),
            calls=tuple(name for name in calls if (name and not _ASSERTING_CALL.fullmatch(name)) or _is_custom(name)),
            names=names,
            terms=terms,
            has_loop=any(isinstance(each, ast.For | ast.comprehension) for each in running) or "param" in decorators,
            side_effects=tuple(side_effects),
            reported_as=node.name,
        )

    def _read_statement(self, node: ast.stmt, scope: tuple[str, ...]) -> Definition:
        name, terms, names = _assigned_name(node), _terms(node), _names([node])
        rows = _take_table(node)
        return Definition(
            Kind.HELPER if name and not _HOOK.fullmatch(name) else Kind.EFFECT,
            scope,
            name,
            self._source(node),
            steps=(ast.unparse(node),),
            rows=tuple(rows),
            names=names,
            terms=terms,
            side_effects=tuple(self._side_effects(node)),
        )

    def _side_effects(self, root: ast.AST) -> Iterator[str]:
        for node in ast.walk(root):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                if re.split(r"\W", ast.unparse(node))[0] in self._imported:
                    yield ast.unparse(node)
            elif isinstance(node, ast.Global) or (
                isinstance(node, ast.Call) and _LASTING_CALL.fullmatch(ast.unparse(node.func))
            ):
                yield ast.unparse(node)

    def _source(self, node: ast.stmt) -> str:
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        return "\n".join(self._lines[first - 1 : node.end_lineno])


def _take_parameters(decorator: ast.expr) -> list[Expectation]:
    """Remove the rows from a `parametrize` decorator, and return them."""
    if isinstance(decorator, ast.Call) and _called_name(decorator) == "parametrize" and len(decorator.args) > 1:
        decorator.keywords = [keyword for keyword in decorator.keywords if keyword.arg != "ids"]
        return _take_rows(decorator.args[1])
    return []


def _take_table(node: ast.stmt) -> list[Expectation]:
    """Remove the rows from a list of cases that the statement assigns or loops over, and return them."""
    if isinstance(node, ast.For):
        return _take_rows(node.iter)
    if isinstance(node, ast.Assign | ast.AnnAssign) and TABLE_NAME.match(_assigned_name(node)):
        return _take_rows(node.value)
    return []


def _take_rows(table: ast.expr | None) -> list[Expectation]:
    if not isinstance(table, ast.List | ast.Tuple):
        return []
    rows, table.elts = table.elts, []
    return [_expectation(row) for row in rows]


def _reachable(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    for step in block:
        yield step
        if _leaves(step):
            return


def _leaves(step: ast.stmt) -> bool:
    if isinstance(step, ast.If) and isinstance(step.test, ast.Constant):
        return any(map(_leaves, step.body if step.test.value else step.orelse))
    return isinstance(step, ast.Return | ast.Raise | ast.Continue | ast.Break)


def _running_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the node and those below it, without dead code and without code whose failures are swallowed."""
    yield node
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        if field == "body" and _ignores_body(node):
            continue
        for child in _reachable(children) if field in ("body", "orelse") else children:
            if isinstance(child, ast.AST):
                yield from _running_nodes(child)


def _ignores_body(node: ast.AST) -> bool:
    if isinstance(node, ast.If | ast.While):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.With):
        used = _names(node.items)
        return "suppress" in used and bool(used & _CATCHES_FAILURES)
    return isinstance(node, ast.Try) and any(
        (handler.type is None or _names([handler.type]) & _CATCHES_FAILURES)
        and not any(isinstance(each, ast.Raise) or _can_fail(each) for each in ast.walk(handler))
        for handler in node.handlers
    )


def _can_fail(node: ast.AST) -> bool:
    """Return whether the node is an assertion whose result depends on something."""
    if isinstance(node, ast.Assert):
        return not _is_always_true(node.test)
    if isinstance(node, ast.Raise):
        return "AssertionError" in _names([node])
    if not isinstance(node, ast.Call) or not _ASSERTING_CALL.fullmatch(name := _called_name(node)) or _is_custom(name):
        return False
    if not name.startswith("assert") or name.startswith("assert_") or not node.args:
        return True
    if name == "assertTrue":
        return not _is_always_true(node.args[0])
    return bool(_names(node.args)) and not (len(node.args) > 1 and _are_same(*node.args[:2]))


def _is_custom(name: str) -> bool:
    """Return whether the name is that of a project's own assertion helper, unlike those of unittest and mock."""
    built_in = re.match(r"assert(?:[A-Z]|_(?:not_)?(?:called|awaited|any_|has_))", name)
    return bool(ASSERTING_NAME.match(name)) and not built_in


def _is_always_true(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.BoolOp(ast.Or(), values):
            return any(map(_is_always_true, values))
        case ast.Compare(left, [_], [right]) if _are_same(left, right):
            return True
        case ast.Tuple([_, *_]):
            return True
    return not _names([test])


def _are_same(left: ast.expr, right: ast.expr) -> bool:
    return ast.dump(left) == ast.dump(right)


def _expectation(node: ast.AST) -> Expectation:
    return Expectation(ast.unparse(node.test if isinstance(node, ast.Assert) else node), _terms(node))


def _terms(root: ast.AST) -> frozenset[str]:
    terms: set[str] = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant):
            terms.add(repr(node.value))
        elif isinstance(node, ast.Attribute):
            terms.add(node.attr)
        elif isinstance(node, ast.Call):
            terms.add(_called_name(node))
        if isinstance(node, ast.Assert):
            pending.append(node.test)
        elif not _is_docstring(node):
            pending += ast.iter_child_nodes(node)
    return frozenset(term for term in terms if term and not _ASSERTING_CALL.fullmatch(term))


def _names(roots: Iterable[ast.AST]) -> frozenset[str]:
    fields = (
        getattr(node, field, None) for root in roots for node in ast.walk(root) for field in ("id", "attr", "arg")
    )
    return frozenset(filter(None, fields))


def _called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _assigned_name(node: ast.stmt) -> str:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return ""


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_main_guard(node: ast.stmt) -> bool:
    """Return whether the statement only starts the runner when the file is run as a script."""
    return bool(re.fullmatch(r"if __name__ == '__main__':\s+(?:unittest\.)?main\(\)", ast.unparse(node)))
