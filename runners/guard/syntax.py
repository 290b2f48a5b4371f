"""Parses shell text, within limits that keep any input quick."""

import re
import time
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_PIPE = re.compile(r"(?<![|>])\|&?(?!\|)")
_MAX_PIPES = 500
_CHUNK = 4096


class Script(NamedTuple):
    source: bytes
    root: Node

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


def parse(text: str, deadline: float) -> Script | None:
    # The grammar needs quadratic time and memory for a broken pipeline, in one step that no deadline interrupts.
    *piped, rest = _PIPE.split(text, maxsplit=_MAX_PIPES)
    source = "|".join([*piped, _PIPE.sub(";", rest)]).encode(errors="replace") + b"\n"
    try:
        tree = Parser(_BASH).parse(
            lambda offset, _: source[offset : offset + _CHUNK] if time.monotonic() < deadline else b"",
            progress_callback=lambda *_: time.monotonic() > deadline,
        )
    except ValueError:  # out of time
        return None
    return Script(source, tree.root_node)
