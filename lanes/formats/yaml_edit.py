"""Sets one value in a YAML file, and leaves its other lines and its comments as they are."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml

from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.util.errors import FileError
from lanes.util.files import decode, edit_text, line_end


def with_value(data: bytes, name: str, keys: Sequence[str], value: object) -> bytes:
    """Return the file `name` with `value` under these nested keys.

    Raises FileError if the file is invalid, or if the edit would change anything else, as it would through an alias.
    """
    before = _to_builtins(parse_yaml(decode(data), name))
    expected = _merged(before, keys, _to_builtins(parse_yaml(_to_yaml(value), name)))
    with suppress(FileError, yaml.YAMLError):
        edited = edit_text(data, lambda text: _edit(text, keys, value))
        if _to_builtins(parse_yaml(decode(edited), name)) == expected:
            return edited
    raise FileError(name, f"has no place where `{': '.join(keys)}` can be set; set it to {_to_yaml(value)} yourself")


def _edit(text: str, keys: Sequence[str], value: object) -> str:
    node, newline = yaml.compose(text, yaml.SafeLoader), line_end(text)
    if not isinstance(node, yaml.MappingNode):
        return _with_lines(text, len(text), _block(keys, value, 0), newline)
    while entry := next((each for each in node.value if each[0].value == keys[0]), None):
        key, child = entry
        keys = keys[1:]
        is_empty_block = not node.flow_style and isinstance(child.value, list) and not child.value
        if keys and is_empty_block:
            lines = _block(keys, value, key.start_mark.column + 2)
            return _with_lines(
                f"{text[: key.end_mark.index]}:{text[_end(child, text) :]}", key.end_mark.index, lines, newline
            )
        if not (keys and isinstance(child, yaml.MappingNode)):
            return f"{text[: key.end_mark.index]}: {_to_yaml(_merged(None, keys, value))}{text[_end(child, text) :]}"
        node = child
    if node.flow_style:
        inside = text.index("{", node.start_mark.index) + 1
        added = _to_yaml(_merged(None, keys, value))[1:-1] + (", " if node.value else "")
        return text[:inside] + added + text[inside:]
    return _with_lines(text, _end(node, text), _block(keys, value, node.value[0][0].start_mark.column), newline)


def _end(node: yaml.Node, text: str) -> int:
    """Return where the node's own text ends. A block's mark lies further on, after any comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1], text)
    return len(text[: node.end_mark.index].rstrip())


def _block(keys: Sequence[str], value: object, indent: int) -> list[str]:
    lines = [f"{' ' * (indent + 2 * depth)}{key}:" for depth, key in enumerate(keys)]
    return [*lines[:-1], f"{lines[-1]} {_to_yaml(value)}"]


def _with_lines(text: str, position: int, lines: list[str], newline: str) -> str:
    """Insert the lines below the one that has this position."""
    end = text.find(newline, position)
    head, tail = (text, "") if end < 0 else (text[: end + len(newline)], text[end + len(newline) :])
    separator = newline if head and not head.endswith(newline) else ""
    return head + separator + "".join(line + newline for line in lines) + tail


def _to_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON is valid YAML, and its quoting keeps a command a string


def _merged(tree: Any, keys: Sequence[str], value: object) -> Any:
    if not keys:
        return value
    known = tree if isinstance(tree, Mapping) else {}
    return {**known, keys[0]: _merged(known.get(keys[0]), keys[1:], value)}


def _to_builtins(node: YamlNode) -> Any:
    """Convert a YAML node to plain dicts, lists and scalars."""
    if isinstance(node.value, dict):
        return {key: _to_builtins(child) for key, child in node.value.items()}
    return list(map(_to_builtins, node.value)) if isinstance(node.value, list) else node.value
