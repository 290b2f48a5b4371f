"""Splits a shell script into statements, so that added statements can be checked separately from existing ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lanes.pattern import Pattern

HEREDOC = Pattern(r"(?<!<)<<-?\s*['\"\\]?([A-Za-z_]\w*)['\"]?")

_QUOTING = Pattern(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|(['"])""", re.DOTALL)
_OPENING = Pattern(r"\A(?:(?:if|elif|then|else|while|until|do|!|\{|(?:function +)?[\w-]+ *\(\) *\{|[^\s()]+\))\s+)*")
_CLOSING = Pattern(r";(?:\s*(?:then|do)|;)?$")
_ENDS_COMPOUND = Pattern(r";\s*(?:fi|done|esac|\})\s*;?$")
_ASSIGNMENT = Pattern(r"(?:(?:export|local|readonly) +)?([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MOVE = Pattern(r"(cd|pushd|popd)\b(.*?)(?:(?:\|\||&&|;).*)?", re.DOTALL)
_RUNS_SOMETHING = Pattern(r"[`(;&|\s]")
_UNKNOWN = '"$(unknown)"'
_LONGEST = 50  # beyond this many lines, an open quote is probably a parsing mistake
_REMEMBERED = 200


class Statement(NamedTuple):
    """One statement of a shell script, both alone and with the earlier lines that affect it."""

    text: str
    in_context: str  # the text, preceded by the `cd`s and assignments that it depends on


def statements(script: str) -> Iterator[Statement]:
    state: list[tuple[str, str]] = []  # a variable's name ("" for a `cd`), and the line that sets it
    for text in _split(script):
        context = [text]
        for name, line in reversed(state[-_REMEMBERED:]):
            if not name or any(name in later for later in context):
                context.append(line)
        yield Statement(text, "\n".join(reversed(context)))
        if assignment := _ASSIGNMENT.fullmatch(text):
            state.append((assignment[1], f"{assignment[1]}={_inert(assignment[2])}"))
        elif move := _MOVE.fullmatch(text):
            state.append(("", f"{move[1]} {_inert(move[2].strip())}"))


def _inert(value: str) -> str:
    """Replace a value that might run a command with an unknown one, so that context lines cause no denial."""
    return _UNKNOWN if _RUNS_SOMETHING.search(value) else value


def _split(script: str) -> Iterator[str]:
    lines = iter(script.replace("\\\n", " ").split("\n"))
    for line in lines:
        for _ in range(_LONGEST):
            if not _is_unfinished(line) or (following := next(lines, None)) is None:
                break
            line += f"\n{following}"
        line = _QUOTING.sub(lambda found: "" if found[0].startswith("#") else found[0], line).strip()
        if not _ENDS_COMPOUND.search(line):  # half of an `if` or a `case` would not parse
            line = _CLOSING.sub("", _OPENING.sub("", line)).strip()
        if heredoc := HEREDOC.search(line):
            body = []
            for following in lines:
                body.append(following.strip())
                if body[-1] == heredoc[1]:
                    break
            line = "\n".join([line, *body])
        if line:
            yield line


def _is_unfinished(line: str) -> bool:
    return any(_QUOTING.findall(line)) or _QUOTING.sub("x", line).rstrip().endswith(("|", "&&"))
