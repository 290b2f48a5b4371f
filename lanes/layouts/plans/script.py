"""Infers from the source of a shell loop how it starts its agent."""

import re
from pathlib import Path

from lanes.errors import FileError
from lanes.files import read_text
from lanes.layouts.base import Habits

_SKIPS = r"--dangerously-(?:skip-permissions|allow-all|bypass-approvals)|--yolo\b|bypassPermissions"
_AGENT = r"(?<![\w./-])(claude|codex|opencode|gemini|amp)(?= +(?:-|exec\b|run\b)| *(?:;|$))"


def code_of(root: Path, name: str) -> str:
    """Return a script without its comment lines, or an empty string if it is missing or unreadable."""
    try:
        return re.sub(r"(?m)^[ \t]*+#.*", "", read_text(root, name) or "")
    except FileError:
        return ""


def habits_in(code: str) -> Habits:
    """Infer the agent, model, permission mode, pushing and wait between runs from a script's source."""
    agent, wait = re.search(_AGENT, code, re.MULTILINE), _value(code, r"\bsleep +")
    return Habits(
        agent=agent[1] if agent else None,
        model=_value(code, r"--model[ =]+"),
        skips_permissions=bool(re.search(_SKIPS, code)),
        pushes=bool(re.search(r"\bgit +push\b", code)),
        wait=float(wait) if wait and re.fullmatch(r"\d{1,9}(?:\.\d+)?", wait) else None,
    )


def _value(code: str, before: str) -> str | None:
    """Return the word after the pattern `before`. For a variable, return its default, or else its first value."""
    word = r"""["']?(?:\$\{\w+:?[-=]["']?)?(?:(\w[\w.:/-]*)|\$\{?(\w+))"""
    found = re.search(before + word, code)
    if found and found[2]:
        found = re.search(rf"\b{found[2]}={word}", code)
    return found[1] if found else None
