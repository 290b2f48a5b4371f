"""Prints a stored row of every kind of fact, as JSON lines. `make.py` runs it with the Python of release 354d0a8.

Each fact is built from its type annotations, with every field set to something other than its default, so a field that
a later release drops or renames cannot go unnoticed. A kind gets further rows until each value of its enumerations has
appeared. The release's own store writes the rows, in the repository given as the argument.
"""

import json
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import get_args

import msgspec
from msgspec import inspect


def sample(kind, name, choice, default=msgspec.NODEFAULT):
    """Return a value of that type for the field `name`. `choice` picks among the values of an enumeration."""
    match kind:
        case inspect.StructType():
            return kind.cls(**{each.name: sample(each.type, each.name, choice, each.default) for each in kind.fields})
        case inspect.UnionType():
            return sample(kind.types[0], name, choice)
        case inspect.LiteralType():
            return kind.values[choice % len(kind.values)]
        case inspect.DictType():
            return {"key": sample(kind.value_type, name, choice)}
        case inspect.VarTupleType():
            return (sample(kind.item_type, name, choice),)
        case inspect.TupleType():
            return tuple(sample(each, name, choice) for each in kind.item_types)
        case inspect.BoolType():
            return default is not True
        case inspect.IntType():
            return len(name)
        case inspect.FloatType():
            return len(name) + 0.5
        case inspect.StrType() | inspect.AnyType():
            return name
    raise TypeError(kind)


def main(root):
    # Imported by name, because these modules are the release's and not those of this checkout.
    facts, store, paths = map(import_module, ("lanes.facts", "lanes.record", "lanes.repo"))
    record = store.Record(paths.Repo(root))
    for cls in get_args(facts.Fact):
        rows = {}
        for choice in range(len(get_args(facts.SignalName))):  # the longest enumeration
            fact = sample(inspect.type_info(cls), "", choice)
            rows.setdefault(msgspec.json.encode(fact), fact)
        for fact in rows.values():
            record.add("api", fact)
    with closing(sqlite3.connect(record.path)) as connection:
        for kind, body in connection.execute("SELECT kind, body FROM facts ORDER BY seq"):
            assert json.loads(body)["kind"] == kind
            print(body)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
