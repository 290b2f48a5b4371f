"""Detects when Claude Code uses another model or permission mode than requested, as managed settings can cause."""

from collections.abc import Sequence
from itertools import pairwise

from lanes.pattern import Pattern
from lanes.text import one_line

_MODEL = Pattern(r"\b(opus|sonnet|haiku)\b((?:-\d\d?\b)*)")


def substitution(argv: Sequence[str], model: str, mode: str) -> str:
    """Describe how `model` and `mode`, from the `init` event, differ from `argv`. Return "" if they agree."""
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
    """Return whether two model names clearly refer to different models.

    An alias matches any version of its family. Unrecognised names never differ, since a gateway may have its own.
    """
    first, second = _MODEL.search(asked), _MODEL.search(given)
    return bool(first and second and not (first[0].startswith(second[0]) or second[0].startswith(first[0])))
