"""Only tui/terminal/ may use the private parts of Textual and Rich, so that an upgrade has one folder to check."""

import ast
import inspect
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

import tui

ROOT = Path(tui.__file__).parents[1]
LIBRARIES = ("textual", "rich")
NAMED_TUPLE_API = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_library(module):
    return module.partition(".")[0] in LIBRARIES


def is_self(node):
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


@cache
def library_source(module):
    return ast.parse(inspect.getsource(sys.modules[module]))


@cache
def names_of(library_class):
    """Return the names that a library's class defines in its body or assigns on its instances."""
    classes = (node for node in ast.walk(library_source(library_class.__module__)) if isinstance(node, ast.ClassDef))
    nodes = (node for each in classes if each.name == library_class.__name__ for node in ast.walk(each))
    assigned = {node.attr for node in nodes if isinstance(node, ast.Attribute) and is_self(node.value)}
    return assigned | vars(library_class).keys()


def private_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                if is_library(name) and any(map(is_private, name.split("."))):
                    yield name


def private_attributes_of_others(tree):
    """Yield the private attributes of anything but `self`. Types are not known here, so this covers every object."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=owner, attr=name) if not is_self(owner):
                pass
            case ast.Call(func=ast.Name("getattr" | "setattr" | "hasattr"), args=[_, ast.Constant(str(name)), *_]):
                pass
            case _:
                continue
        if is_private(name) and name not in NAMED_TUPLE_API:
            yield name


def inherited_private_names(tree, namespace):
    """Yield the private names of a library's base class that one of the module's classes overrides, reads or sets."""
    for definition in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        bases = [base for base in namespace[definition.name].__mro__ if is_library(base.__module__)]
        used = {node.attr for node in ast.walk(definition) if isinstance(node, ast.Attribute) and is_self(node.value)}
        for statement in definition.body:
            match statement:
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    used.add(name)
                case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                    used.add(name)
        yield from (name for name in used if is_private(name) and any(name in names_of(base) for base in bases))


def private_uses(source, namespace):
    tree = ast.parse(source)
    return {*private_imports(tree), *private_attributes_of_others(tree), *inherited_private_names(tree, namespace)}


def private_uses_in(path):
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    return private_uses(path.read_text(), vars(import_module(module)))


def test_no_module_outside_the_terminal_package_uses_a_private_part():
    paths = [path for package in ("themes", "tui", "widgets") for path in (ROOT / package).rglob("*.py")]
    outside = [path for path in paths if not path.is_relative_to(ROOT / "tui/terminal")]
    assert ROOT / "widgets/base/canvas.py" in outside
    assert {str(path.relative_to(ROOT)): uses for path in outside if (uses := private_uses_in(path))} == {}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from textual._compositor import LayoutUpdate", {"textual._compositor.LayoutUpdate"}),
        ("import rich._loop", {"rich._loop"}),
        ("def write(app): app._driver.write('')", {"_driver"}),
        ("def driver(app): return getattr(app, '_driver')", {"_driver"}),
        ("class Ours(App):\n def _display(self): ...", {"_display"}),
        ("class Ours(App):\n def write(self): self._driver.write('')", {"_driver"}),
        ("class Ours(App):\n def count(self, row): self._our_count = row._replace(count=1)", set()),
    ],
)
def test_each_kind_of_use_is_found(source, found):
    namespace = {"App": import_module("textual.app").App, "__name__": __name__}
    exec(source, namespace)
    assert private_uses(source, namespace) == found
