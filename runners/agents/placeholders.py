"""Substitutes the placeholders in an agent's command line."""

import re
import shlex
from collections.abc import Mapping, Sequence

from lanes.util.errors import UsageError

_PLACEHOLDER = re.compile(r"\{\w+\}")
_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z|k|a)?sh")
_EVALUATES_AGAIN = re.compile(r"\beval\b|sh\s+-\w*c\b")
_TOKEN = re.compile(r"\{\w+\}|\$\(|.", re.DOTALL)


def fill_placeholders(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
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
    has_c_option = False
    for index in range(shell + 1, len(words)):
        if words[index].startswith(("-", "+")):
            has_c_option |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", words[index]))
        elif not re.fullmatch(r"[-+][a-z]*[oO]", words[index - 1]):
            return index if has_c_option else None
    return None


def _fill_script(script: str, values: Mapping[str, str]) -> str:
    """Replace the placeholders in a shell script.

    A value that needs quoting is passed in a variable, so it cannot become code even if the quoting is misparsed.
    """
    variables: dict[str, str] = {}
    open_quotes: list[str] = []  # the quotes and brackets that are open at this position
    filled, escaped = "", False
    for token in _TOKEN.findall(script):
        innermost = open_quotes[-1] if open_quotes else ""
        if token in values and not filled.endswith("$"):
            if shlex.quote(values[token]) == values[token]:
                token = values[token]
            else:
                name = f"loop_tui_{token[1:-1]}"
                variables[name] = values[token]
                token = {"'": f"'\"${name}\"'", '"': f"${{{name}}}"}.get(innermost, f'"${name}"')
        elif escaped:
            pass
        elif token == {"(": ")"}.get(innermost, innermost):
            open_quotes.pop()
        elif innermost != "'" and token in (("$(", "`") if innermost == '"' else ("$(", "`", "(", "'", '"')):
            open_quotes.append(token[-1])
        escaped = token == "\\" and innermost != "'" and not escaped
        filled += token
    if variables and _EVALUATES_AGAIN.search(script):
        raise UsageError("its script hands a placeholder on to another shell, which would read the value as code")
    return "".join(f"{name}={shlex.quote(value)}; " for name, value in variables.items()) + filled
