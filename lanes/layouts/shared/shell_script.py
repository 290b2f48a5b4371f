"""Infers from the source of a shell loop how it starts its agent."""

import re
from pathlib import Path

from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.util.errors import FileError
from lanes.util.files import read_text

_SKIPS_PERMISSIONS = r"--dangerously-(?:skip-permissions|allow-all|bypass-approvals)|--yolo\b|bypassPermissions"
_AGENT = r"(?<![\w./-])(claude|codex|opencode|gemini|amp)(?= +(?:-|exec\b|run\b)| *(?:;|$))"


def read_script(root: Path, name: str) -> str:
    """Return a script without its comment lines, or an empty string if it is missing or unreadable."""
    try:
        return re.sub(r"(?m)^[ \t]*+#.*", "", read_text(root, name) or "")
    except FileError:
        return ""


def infer_external_runner_defaults(code: str) -> ExternalRunnerDefaults:
    """Infer the agent, model, permission mode, pushing and wait between runs from a script's source."""
    agent, wait = re.search(_AGENT, code, re.MULTILINE), _value_after(code, r"\bsleep +")
    return ExternalRunnerDefaults(
        agent=agent[1] if agent else None,
        model=_value_after(code, r"--model[ =]+"),
        skips_permissions=bool(re.search(_SKIPS_PERMISSIONS, code)),
        pushes=bool(re.search(r"\bgit +push\b", code)),
        wait=float(wait) if wait and re.fullmatch(r"\d{1,9}(?:\.\d+)?", wait) else None,
    )


def _value_after(code: str, before: str) -> str | None:
    """Return the word after the pattern `before`. For a variable, return its default, or else its first value."""
    word = r"""["']?(?:\$\{\w+:?[-=]["']?)?(?:(\w[\w.:/-]*)|\$\{?(\w+))"""
    found = re.search(before + word, code)
    if found and found[2]:
        found = re.search(rf"\b{found[2]}={word}", code)
    return found[1] if found else None
