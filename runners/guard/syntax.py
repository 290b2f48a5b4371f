"""Parses shell text with tree-sitter, under limits that keep parsing fast for any input."""

import re
import time
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_PIPE = re.compile(r"(?<![|>])\|&?(?!\|)")
_MAX_PIPES = 500
_MAX_REPAIRS = 5
_CHUNK = 4096
_AFTER_HEREDOC = r"""((?<!<)<<-? ?['"]?\w+['"]?[^\n;]{0,200})(?:;|(?<!&)&(?= *\n))( *\n)?"""


class ParsedScript(NamedTuple):
    """A shell script's source and syntax tree."""

    source: bytes
    root: Node

    def text(self, node: Node | None) -> str:
        return self.text_between(node.start_byte, node.end_byte) if node else ""

    def text_between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


def parse_shell(text: str, deadline: float) -> ParsedScript | None:
    """Parse shell text, working around known mistakes of the grammar. Return None if the deadline passes.

    The deadline is in thread CPU time, so waiting on a busy machine does not count.
    """
    # The grammar needs quadratic time and memory for a broken pipeline, in one step that no deadline interrupts.
    *piped, rest = _PIPE.split(text, maxsplit=_MAX_PIPES)
    text = "|".join([*piped, _PIPE.sub(";", rest)]) + "\n"
    script = _parse_once(text.encode(errors="replace"), deadline)
    if script and script.root.has_error and "<<" in text:
        # The grammar accepts `&&` after a heredoc's start, but neither `;` nor `&`.
        text = re.sub(_AFTER_HEREDOC, lambda found: found[1] + (found[2] or " && "), text)
        repaired = _parse_once(text.encode(errors="replace"), deadline)
        script = repaired if repaired and not repaired.root.has_error else script
    for _ in range(_MAX_REPAIRS):
        if not script or not (ends := _missed_line_ends(script, deadline)):
            break
        lines = (script.source[start:end] for start, end in pairwise([0, *ends, len(script.source)]))
        script = _parse_once(b";".join(lines), deadline) or script
    return script


def _missed_line_ends(script: ParsedScript, deadline: float) -> list[int]:
    """Return the offsets at which the grammar missed the end of a command.

    After a pipeline of three commands, or before a backslash, it may parse the next line as more arguments.
    """
    ends = []
    pending = [script.root]
    while pending and time.thread_time() < deadline:
        node = pending.pop()
        if script.source.find(b"\n", node.start_byte, node.end_byte - 1) < 0:
            continue
        parts = [child for child in node.children if child.type != "comment"]
        pending += parts
        if node.type in ("command", "file_redirect"):
            for before, after in pairwise(parts):
                if b"\n" in script.source[before.end_byte : after.start_byte + 1].replace(b"\\\n", b""):
                    ends.append(before.end_byte)
    return sorted(ends)


def _parse_once(source: bytes, deadline: float) -> ParsedScript | None:
    try:
        tree = Parser(_BASH).parse(
            lambda offset, _: source[offset : offset + _CHUNK] if time.thread_time() < deadline else b"",
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:  # out of time
        return None
    return ParsedScript(source, tree.root_node)
