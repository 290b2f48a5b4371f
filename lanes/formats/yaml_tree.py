"""Parses YAML into a tree of strings in which each node knows its line.

Scalars stay strings, so `checks: [true]` names a program. An alias shares its anchor's node and is never expanded.
"""

from __future__ import annotations

import re

from msgspec import Struct

from lanes.formats.typing_slips import YAML_SLIPS, describe_slip
from lanes.util.errors import FileError

MAX_DEPTH = 32

_QUOTED_OR_NO_BREAK_SPACE = re.compile(r"""("[^"\n]*+"|'[^'\n]*+')|\xa0""")


class YamlNode(Struct):
    """A YAML value and the line to report it at. A null has the value None."""

    line: int
    value: str | list[YamlNode] | dict[str, YamlNode] | None


def parse_yaml(text: str, name: str, first_line: int = 1) -> YamlNode:
    """Parse one YAML document whose text begins at `first_line` of the file `name`. Raises FileError."""
    import yaml

    if "\xa0" in text:  # text from a web page has no-break spaces, which YAML would take for letters
        text = _QUOTED_OR_NO_BREAK_SPACE.sub(lambda found: found[1] or " ", text)
    documents: list[YamlNode] = []
    open_nodes: list[tuple[YamlNode, list[YamlNode]]] = [(YamlNode(first_line, None), documents)]
    anchors: dict[str | None, YamlNode] = {}
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            if getattr(event, "tag", None):  # dropping it would turn the check `! grep x` into its opposite
                raise FileError(name, "YAML reads a leading ! as a tag; put the value in quotes", line)
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise FileError(name, f"*{event.anchor} names no anchor; quote a value that starts with *", line)
                open_nodes[-1][1].append(anchors[event.anchor])
            elif isinstance(event, yaml.ScalarEvent):
                is_null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
                anchors[event.anchor] = node = YamlNode(line, None if is_null else event.value)
                open_nodes[-1][1].append(node)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(open_nodes) > MAX_DEPTH:
                    raise FileError(name, f"is nested more than {MAX_DEPTH} deep", line)
                anchors[event.anchor] = node = YamlNode(line, None)
                open_nodes[-1][1].append(node)
                open_nodes.append((node, []))
            elif isinstance(event, yaml.CollectionEndEvent):
                node, children = open_nodes.pop()
                node.value = _mapping(children, name) if isinstance(event, yaml.MappingEndEvent) else children
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        cause = (mark and describe_slip(text, mark.line, YAML_SLIPS)) or error.problem
        raise FileError(name, f"not valid YAML: {cause}", mark.line + first_line if mark else None) from error
    except yaml.YAMLError as error:
        raise FileError(name, f"not valid YAML: {str(error).splitlines()[0]}") from error
    if len(documents) > 1:
        raise FileError(name, "holds more than one YAML document", documents[1].line)
    return documents[0] if documents else YamlNode(first_line, None)


def _mapping(children: list[YamlNode], name: str) -> dict[str, YamlNode]:
    mapping: dict[str, YamlNode] = {}
    for key, child in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise FileError(name, "a key must be a word", key.line)
        if key.value in mapping:
            raise FileError(name, f"`{key.value}` is given twice", key.line)
        # Use the key's line, where an operator looks for the setting. The value may begin on the next.
        mapping[key.value] = YamlNode(key.line, child.value)
    return mapping
