"""Expands syntax nodes into the words that a program would receive."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from runners.guard.command import PIPE, UNKNOWN, UNSET
from runners.guard.syntax import ParsedScript

_WORD_BREAK = "\ue004"  # where an unquoted expansion splits into words
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_VARIABLE = re.compile(r"\$\{?(\w+|[@*])(?:\[[@*]\])?(?:(:?[-=?])[^}]*)?\}?")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_BACKTICKS = re.compile(r"(?<!\\)`([^`]*)`")
MAX_WORD = 1 << 18  # characters; each `a=$a$a` doubles a value's length
MAX_PARTS = 2000  # words of a command, or pieces of a word


class WordExpander(NamedTuple):
    """Performs shell expansion: quotes, variables, substitutions, tildes and braces."""

    script: ParsedScript
    variables: Mapping[str, str]
    visit_substitution: Callable[[Node | str], str]  # visits a substitution's commands, and returns their output

    def expand_words(self, nodes: Iterable[Node]) -> list[str]:
        """Expand the nodes into arguments, with word splitting."""
        words: list[str] = []
        size = 0
        for group in self._group_adjacent(nodes):
            word = self._expand_tilde(group[0], "".join(self._expand_node(node, split=True) for node in group))
            if _WORD_BREAK in word:
                words += filter(None, word.split(_WORD_BREAK))
            elif group[0].type == "concatenation" and len(word) < 1000 and (braces := _BRACES.search(word)):
                words += [word[: braces.start()] + each + word[braces.end() :] for each in braces[1].split(",")]
            else:
                words.append(word)
            size += len(word)
            if len(words) > MAX_PARTS or size > MAX_WORD:
                break
        return words

    def expand_value(self, node: Node | None) -> str:
        """Expand the value of an assignment or a here-string, without word splitting."""
        return self._expand_tilde(node, self._expand_node(node, split=False)).replace(_WORD_BREAK, " ") if node else ""

    def expand_heredoc(self, redirect: Node) -> str:
        """Return a heredoc's body, expanded unless its delimiter is quoted."""
        parts = {child.type: child for child in redirect.children}
        if not (body := parts.get("heredoc_body")):
            return ""
        if re.search(r"""['"\\]""", self.script.text(parts.get("heredoc_start"))):
            return self.script.text(body)
        return self._interpolate(body, body.start_byte, body.end_byte)

    def _group_adjacent(self, nodes: Iterable[Node]) -> list[list[Node]]:
        """Group adjacent nodes that form one word. The grammar splits some words, such as `$A/$B/c`."""
        groups: list[list[Node]] = []
        for node in islice(nodes, MAX_PARTS):
            if groups and self.script.source[groups[-1][-1].end_byte : node.start_byte] in (b"", b"\\\n"):
                groups[-1].append(node)
            else:
                groups.append([node])
        return groups

    def _expand_tilde(self, node: Node, word: str) -> str:
        if self.script.source.startswith(b"~", node.start_byte):
            user, slash, rest = word[1:].partition("/")
            return (f"/home/{user}" if user else self.variables.get("HOME", UNKNOWN)) + slash + rest
        return word

    def _expand_node(self, node: Node, *, split: bool) -> str:
        text = self.script.text(node)
        match node.type:
            case "command_name" | "concatenation" | "translated_string":
                return self._expand_concatenation(node, split=split)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return unescape(text[2:-1])
            case "string":
                return self._interpolate(node, node.start_byte + 1, node.end_byte - 1)
            case "array":
                return " ".join(self.expand_words(node.named_children))
            case "process_substitution":
                return PIPE + self.visit_substitution(node)
            case kind if kind in _EXPANSIONS:
                value = self._substitute(node)
                return re.sub(r"\s+", _WORD_BREAK, value) or _WORD_BREAK if split else value
        return re.sub(r"\\(.)|\\\n", r"\1", text)

    def _expand_concatenation(self, node: Node, *, split: bool) -> str:
        word = ""
        children = iter(node.children[:MAX_PARTS])
        for child in children:
            if child.type == "$" and (name := re.match(r"(\w+)(.*)", self.script.text(child.next_sibling))):
                next(children, None)  # the grammar left `$` and its name apart
                word += self.variables.get(name[1], UNSET) + name[2]
            elif len(word) < MAX_WORD:
                word += self._expand_node(child, split=split)
        return word

    def _interpolate(self, node: Node, start: int, end: int) -> str:
        word = ""
        for child in node.named_children[:MAX_PARTS]:
            if child.type in _EXPANSIONS and len(word) < MAX_WORD:
                # The grammar counts leading blanks into an expansion.
                blanks = len(text := self.script.text(child)) - len(text.lstrip())
                word += self._expand_literal(start, child.start_byte + blanks) + self._substitute(child)
                start = child.end_byte
        return word + self._expand_literal(start, end)

    def _expand_literal(self, start: int, end: int) -> str:
        # The grammar overlooks backticks in a heredoc, where Markdown makes them a common mistake.
        text = _BACKTICKS.sub(lambda found: self.visit_substitution(found[1]), self.script.text_between(start, end))
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", text)

    def _substitute(self, node: Node) -> str:
        if node.type == "command_substitution":
            return self.visit_substitution(node).rstrip("\n")
        variable = _VARIABLE.fullmatch(text := self.script.text(node).strip())
        if not variable or "$(" in text or "`" in text:
            self.visit_substitution(node)
            return UNKNOWN
        name, operator = variable.groups()
        if name in self.variables:
            value = self.variables[name]
            return re.sub(r"\s+", _WORD_BREAK, value) or _WORD_BREAK if "@" in text else value
        return UNKNOWN if operator else UNSET


def unescape(text: str) -> str:
    """Decode backslash escapes roughly as `printf` and `$'...'` do."""
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text)
