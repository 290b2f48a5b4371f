"""Splits a shell script into statements, so that added statements can be checked separately from existing ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HEREDOC = re.compile(r"(?<!<)<<-?\s*['\"\\]?([A-Za-z_]\w*)['\"]?")

_QUOTING = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|(['"])""", re.DOTALL)
_OPENING = re.compile(r"\A(?:(?:if|elif|then|else|while|until|do|!|\{|(?:function +)?[\w-]+ *\(\) *\{|[^\s()]+\))\s+)*")
_CLOSING = re.compile(r";(?:\s*(?:then|do)|;)?$")
_ENDS_COMPOUND = re.compile(r";\s*(?:fi|done|esac|\})\s*;?$")
_ASSIGNMENT = re.compile(r"(?:(?:export|local|readonly) +)?([A-Za-z_]\w*)=(.*)", re.DOTALL)
_CHANGE_DIRECTORY = re.compile(r"(cd|pushd|popd)\b(.*?)(?:(?:\|\||&&|;).*)?", re.DOTALL)
_RUNS_SOMETHING = re.compile(r"[`(;&|\s]")
_UNKNOWN = '"$(unknown)"'
_MAX_STATEMENT_LINES = 50  # beyond this many lines, an open quote is probably a parsing mistake
_MAX_CONTEXT_LINES = 200


class ShellStatement(NamedTuple):
    """One statement of a shell script, both alone and with the earlier lines that affect it."""

    text: str
    with_context: str  # the text, preceded by the `cd`s and assignments that it depends on


def split_statements(script: str) -> Iterator[ShellStatement]:
    state: list[tuple[str, str]] = []  # a variable's name ("" for a `cd`), and the line that sets it
    for text in _split(script):
        context = [text]
        for name, line in reversed(state[-_MAX_CONTEXT_LINES:]):
            if not name or any(name in later for later in context):
                context.append(line)
        yield ShellStatement(text, "\n".join(reversed(context)))
        if assignment := _ASSIGNMENT.fullmatch(text):
            state.append((assignment[1], f"{assignment[1]}={_without_commands(assignment[2])}"))
        elif directory_change := _CHANGE_DIRECTORY.fullmatch(text):
            state.append(("", f"{directory_change[1]} {_without_commands(directory_change[2].strip())}"))


def _without_commands(value: str) -> str:
    """Replace a value that might run a command with an unknown one, so that context lines cause no denial."""
    return _UNKNOWN if _RUNS_SOMETHING.search(value) else value


def _split(script: str) -> Iterator[str]:
    lines = iter(script.replace("\\\n", " ").split("\n"))
    for line in lines:
        for _ in range(_MAX_STATEMENT_LINES):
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
