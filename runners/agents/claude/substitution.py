"""Notices when Claude Code runs otherwise than it was asked to, as managed settings can make it do."""

from collections.abc import Sequence
from itertools import pairwise

from lanes.pattern import Pattern
from lanes.text import one_line

_MODEL = Pattern(r"\b(opus|sonnet|haiku)\b((?:-\d\d?\b)*)")


def substitution(argv: Sequence[str], model: str, mode: str) -> str:
    """`model` and `mode` are what its first event says."""
    asked_model, asked_mode = _option(argv, "--model"), _option(argv, "--permission-mode")
    if "--dangerously-skip-permissions" in argv:
        asked_mode = "bypassPermissions"
    found = []
    if mode and asked_mode not in ("", mode):
        found.append(f"in permission mode {mode}, not {asked_mode}")
    if _differ(asked_model, model):
        found.append(f"the model {model}, not {asked_model}")
    return one_line(f"the agent runs {' and '.join(found)} as was asked") if found else ""


def _option(argv: Sequence[str], name: str) -> str:
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return next((value for word, value in reversed(list(pairwise(words))) if word == name), "")


def _differ(asked: str, given: str) -> bool:
    """Only plainly: an alias stands for any version, and a gateway may have names of its own."""
    first, second = _MODEL.search(asked), _MODEL.search(given)
    return bool(first and second and not (first[0].startswith(second[0]) or second[0].startswith(first[0])))
