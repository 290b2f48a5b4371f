"""Substitutes the placeholders in an agent's command line."""

import re
import shlex
from collections.abc import Mapping, Sequence

from lanes.errors import UsageError
from lanes.pattern import Pattern

_PLACEHOLDER = Pattern(r"\{\w+\}")
_SHELL = Pattern(r"(?:.*/)?(?:ba|da|z|k|a)?sh")
_READS_AGAIN = Pattern(r"\beval\b|sh\s+-\w*c\b")
_PIECE = Pattern(r"\{\w+\}|\$\(|.", re.DOTALL)


def fill(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Return `words` with each placeholder replaced. A value never becomes several arguments, or shell code.

    Raise UsageError if a `sh -c` script would pass a value that needs quoting on to `eval` or another shell.
    """
    script = _script_index(words)
    return [
        _fill_script(word, values)
        if index == script
        else _PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), word)
        for index, word in enumerate(words)
    ]


def _script_index(words: Sequence[str]) -> int | None:
    """Return the index of the script argument of `sh -c`, or None if there is none."""
    shell = next((index for index, word in enumerate(words) if _SHELL.fullmatch(word)), len(words))
    asked = False
    for index in range(shell + 1, len(words)):
        if words[index].startswith(("-", "+")):
            asked |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", words[index]))
        elif not re.fullmatch(r"[-+][a-z]*[oO]", words[index - 1]):
            return index if asked else None
    return None


def _fill_script(script: str, values: Mapping[str, str]) -> str:
    """Replace the placeholders in a shell script.

    A value that needs quoting is passed in a variable, so it cannot become code even if the quoting is misparsed.
    """
    variables: dict[str, str] = {}
    opened: list[str] = []  # the quotes and brackets that are open at this position
    filled, escaped = "", False
    for piece in _PIECE.findall(script):
        around = opened[-1] if opened else ""
        if piece in values and not filled.endswith("$"):
            if shlex.quote(values[piece]) == values[piece]:
                piece = values[piece]
            else:
                name = f"loop_tui_{piece[1:-1]}"
                variables[name] = values[piece]
                piece = {"'": f"'\"${name}\"'", '"': f"${{{name}}}"}.get(around, f'"${name}"')
        elif escaped:
            pass
        elif piece == {"(": ")"}.get(around, around):
            opened.pop()
        elif around != "'" and piece in (("$(", "`") if around == '"' else ("$(", "`", "(", "'", '"')):
            opened.append(piece[-1])
        escaped = piece == "\\" and around != "'" and not escaped
        filled += piece
    if variables and _READS_AGAIN.search(script):
        raise UsageError("its script hands a placeholder on to another shell, which would read the value as code")
    return "".join(f"{name}={shlex.quote(value)}; " for name, value in variables.items()) + filled
