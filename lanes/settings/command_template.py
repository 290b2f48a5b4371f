"""Splits an agent's command template into arguments. No shell runs it, so shell syntax is refused by name."""

import re
import shlex

from lanes.util.errors import UsageError

PLACEHOLDERS = (
    "{workspace}",
    "{prompt_file}",
    "{output_file}",
    "{prompt}",
    "{git_dir}",
    "{git_common_dir}",
    "{hook_settings}",
)

_PIECE = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|2>&1|&&|\|\||&?>>?|<<?<?|\$\(|\$\{?\w+\}?|.""", re.DOTALL)
_OPERATOR = re.compile(r"[|&;<>()`\n]|\$.|2>&1")
_EXPANSION = re.compile(r"\\.|(`|\$\(|\$\{?\w+\}?)", re.DOTALL)


def _placeholder_pattern(name: str) -> str:
    """Return a pattern for this placeholder, bare or quoted."""
    return rf"""(?:\{{{name}\}}|"\{{{name}\}}"|'\{{{name}\}}')"""


# Shell idioms for what every run does anyway: it starts in the workspace, reads the prompt, and has its output kept.
_OPENING = re.compile(
    rf"(?:cd\s+{_placeholder_pattern('workspace')}\s*&&\s*)?(?:cat\s+{_placeholder_pattern('prompt_file')}\s*\|(?!\|)\s*)?"
)
_REDIRECT = re.compile(
    rf"(?:<\s*{_placeholder_pattern('prompt_file')}|(?:(?<=\s)1|&)?>>?\s*{_placeholder_pattern('output_file')}|2>&1)(?!\S)"
)
_WHOLE_PROMPT = re.compile(rf'"\$\((?:cat\s+|<\s*){_placeholder_pattern("prompt_file")}\)"')


def split_template(template: str, source: str) -> tuple[str, ...]:
    """Return the template's arguments. Raises UsageError, which names `source`, for a bad template.

    Placeholders are left in, to be filled after the split, so that no value can add or split an argument.
    """
    try:
        words = shlex.split(_without_idioms(template, source))
    except ValueError as error:
        raise UsageError(f"{source} cannot be split into arguments: {str(error).lower()}") from error
    if not words or not words[0]:
        raise UsageError(f"{source} names no program")
    for word in words:
        # Inside a longer text, braces may be the program's own.
        if (found := re.fullmatch(r"(?:[\w-]+=)?(\{\w+\})\S*", word)) and found[1] not in PLACEHOLDERS:
            raise UsageError(f"{source} has the unknown placeholder {found[1]}; use {', '.join(PLACEHOLDERS[:3])}")
    return ("env", *words) if re.match(r"[A-Za-z_]\w*=", words[0]) else tuple(words)


def _without_idioms(template: str, source: str) -> str:
    """Remove the shell idioms that a run does not need, and raise UsageError for any other shell syntax."""
    opening = _OPENING.match(template)
    kept, at = "", opening.end() if opening else 0
    while found := _REDIRECT.match(template, at) or _WHOLE_PROMPT.match(template, at) or _PIECE.match(template, at):
        at, piece = found.end(), found[0]
        if found.re is _WHOLE_PROMPT:
            kept += "{prompt}"
        elif found.re is _REDIRECT:
            if re.search(r"\s\d$", kept):  # it redirects another descriptor
                raise _needs_shell_error(source, kept[-1] + piece[0])
        elif piece != "\\\n":
            if _OPERATOR.match(piece):
                raise _needs_shell_error(source, piece)
            if piece.startswith('"') and (expansion := next(filter(None, _EXPANSION.findall(piece)), None)):
                raise _needs_shell_error(source, expansion)
            # Between double quotes, shlex would keep the backslash that a shell drops.
            kept += re.sub(r"\\([$`])|(\\.)", r"\1\2", piece) if piece.startswith('"') else piece
    return kept


def _needs_shell_error(source: str, operator: str) -> UsageError:
    shown = "a line break" if operator == "\n" else f"`{operator}`"
    return UsageError(f"{source} has {shown}, which needs a shell; wrap the command in sh -c '…', or in a script")
