"""Sets Claude Code's own limit on what a run may cost."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

OPTION = "--max-budget-usd"


def with_cap(argv: Sequence[str], usd: float) -> list[str] | None:
    """Return `argv` with `--max-budget-usd` set to `usd`, keeping an existing cap if it is lower.

    Return None unless `argv` runs `claude` itself in print mode: another program, such as a wrapper, might not know the
    option.
    """
    words = list(argv)
    end = words.index("--") if "--" in words else len(words)
    if PurePath(words[0]).name != "claude" or not {"-p", "--print"} & set(words[:end]):
        return None
    figure, is_given = f"{usd:.6g}", False
    for index, word in enumerate(argv[:end]):
        if word.startswith(f"{OPTION}="):
            words[index], is_given = f"{OPTION}={_lower(word.partition('=')[2], figure)}", True
        elif word == OPTION and index + 1 < end:
            words[index + 1], is_given = _lower(words[index + 1], figure), True
    return words if is_given else [words[0], OPTION, figure, *words[1:]]


def _lower(theirs: str, ours: str) -> str:
    with suppress(ValueError):  # leave a non-numeric value for Claude Code to reject
        return ours if float(ours) < float(theirs) else theirs
    return theirs
