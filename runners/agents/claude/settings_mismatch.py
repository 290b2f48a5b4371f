"""Detects when Claude Code uses another model or permission mode than requested, as managed settings can cause."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lanes.util.text import one_line

_MODEL = re.compile(r"\b(opus|sonnet|haiku)\b((?:-\d\d?\b)*)")


def describe_mismatch(argv: Sequence[str], model: str, mode: str) -> str | None:
    """Describe how `model` and `mode`, from the `init` event, differ from `argv`. Return None if they agree."""
    requested_model, requested_mode = option_value(argv, "--model"), option_value(argv, "--permission-mode")
    if "--dangerously-skip-permissions" in argv:
        requested_mode = "bypassPermissions"
    mismatches = []
    if mode and requested_mode not in ("", mode):
        mismatches.append(f"in permission mode {mode}, not {requested_mode}")
    if _models_differ(requested_model, model):
        mismatches.append(f"the model {model}, not {requested_model}")
    return one_line(f"the agent runs {' and '.join(mismatches)} as was asked") if mismatches else None


def option_value(argv: Sequence[str], name: str) -> str:
    """Return the last value that the command line gives the option, or "" if it gives none."""
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return next((value for word, value in reversed(list(pairwise(words))) if word == name), "")


def _models_differ(requested: str, actual: str) -> bool:
    """Return whether two model names clearly refer to different models.

    An alias matches any version of its family. Unrecognised names never differ, since a gateway may have its own.
    """
    first, second = _MODEL.search(requested), _MODEL.search(actual)
    return bool(first and second and not (first[0].startswith(second[0]) or second[0].startswith(first[0])))
