"""Sets Claude Code's own limit on what a run may cost."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

CAP_OPTION = "--max-budget-usd"


def with_cost_cap(argv: Sequence[str], usd: float) -> list[str] | None:
    """Return `argv` with `--max-budget-usd` set to `usd`, keeping an existing cap if it is lower.

    Return None unless `argv` runs `claude` itself in print mode: another program, such as a wrapper, might not know the
    option.
    """
    words = list(argv)
    end = words.index("--") if "--" in words else len(words)
    if PurePath(words[0]).name != "claude" or not {"-p", "--print"} & set(words[:end]):
        return None
    cap, has_cap = f"{usd:.6g}", False
    for index, word in enumerate(argv[:end]):
        if word.startswith(f"{CAP_OPTION}="):
            words[index], has_cap = f"{CAP_OPTION}={_lower_cap(word.partition('=')[2], cap)}", True
        elif word == CAP_OPTION and index + 1 < end:
            words[index + 1], has_cap = _lower_cap(words[index + 1], cap), True
    return words if has_cap else [words[0], CAP_OPTION, cap, *words[1:]]


def _lower_cap(existing: str, requested: str) -> str:
    with suppress(ValueError):  # leave a non-numeric value for Claude Code to reject
        return requested if float(requested) < float(existing) else existing
    return existing
