"""Describes the parts of a test file in a way that depends on neither its language nor its formatting."""

import re
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

# A function of such a name is taken to assert something when its code cannot be read.
ASSERTING_NAME = re.compile(r"_*(?:assert|check|verify|expect|ensure|require[A-Z_])", re.IGNORECASE)
# A list of such a name holds test cases, so that a longer list tests more. A list of exceptions would test less.
TABLE_NAME = re.compile(r"(?!.*(?:skip|ignor|exclu|fail|known|allow)).*(?:cases|tests|examples|params|table)$", re.I)


class Kind(Enum):
    """What a definition is."""

    TEST = auto()
    HELPER = auto()  # a function, class, type or constant that does nothing until it is used
    IMPORT = auto()  # one imported name
    EFFECT = auto()  # acts on tests that do not name it, as a hook, an autouse fixture or a bare statement does


class Expectation(NamedTuple):
    """An assertion or a row of test cases: its normalised code, and the values and called names in it."""

    code: str
    terms: frozenset[str]


class Definition(Struct, frozen=True):
    """One top-level part of a test file, or one member of a test class or `describe` block."""

    kind: Kind
    scope: tuple[str, ...]
    name: str
    source: str = ""
    header: str = ""  # the normalised decorators and signature, without the name and the rows
    steps: tuple[str, ...] = ()  # the normalised statements, without the rows
    rows: tuple[Expectation, ...] = ()
    assertions: tuple[Expectation, ...] = ()  # only those that can fail
    calls: tuple[str, ...] = ()  # the names that it calls, other than assertions
    names: frozenset[str] = frozenset()  # every name that it uses
    terms: frozenset[str] = frozenset()  # its values and called names, without messages
    has_loop: bool = False
    side_effects: tuple[str, ...] = ()  # code that can outlast it or cut it short, such as a mock that is never undone
    reported_as: str = ""  # a regular expression for the names under which runners report this test

    @property
    def code(self) -> tuple[object, ...]:
        """Return a value that is equal for definitions that differ only in name, place and formatting."""
        return (self.kind, self.header, self.steps, self.rows)


Outline = tuple[Definition, ...]
