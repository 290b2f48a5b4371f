"""Finds out whether an agent's command can start, without starting it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from lanes.util.text import one_line
from runners.execution.run_agent import find_program
from runners.workspace.clones.setup_state import is_within

_INTERPRETERS = r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl"
_SHEBANG = rb"#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)"


def why_cannot_start(name: str, repo: Repo, settings: EffectiveSettings, role: str = "agent") -> str | None:
    """Return why the system would refuse to run this program, and what to do. `role` is the setting that names it."""
    search_path = settings.env.get("PATH")
    if (program := find_program(name, repo, repo.root, search_path)) is None:
        return f"`{name}` was not found; install it, or set `{role}:` in .ai/loop.yaml"
    if not os.access(program, os.X_OK):
        return f"`{name}` is not executable; run `chmod +x` on it"
    try:
        with Path(program).open("rb") as file:
            start = file.read(256)
    except OSError:  # a binary need not be readable
        return None
    if (shebang := re.match(_SHEBANG, start)) is None:
        is_text = b"\0" not in start
        return f"`{name}` names no interpreter; give it a first line such as `#!/bin/sh`" if is_text else None
    if shebang[0].endswith(b"\r"):
        return f"`{name}` has Windows line endings, so its interpreter is not found; convert them to LF"
    interpreter, argument = (os.fsdecode(each).strip() for each in shebang.groups())
    if Path(interpreter).name == "env" and re.fullmatch(r"\w[\w.-]*", argument):
        interpreter = argument
    if not find_program(interpreter, repo, repo.root, search_path):
        return f"`{name}` needs `{one_line(interpreter, 200)}`, which was not found; install that"
    return None


def why_script_is_missing(argv: Sequence[str], repo: Repo, settings: EffectiveSettings) -> str | None:
    """For a command such as `sh agent.sh`, return why the workspace would lack the script, and what to do."""
    if not (argv[1:] and re.fullmatch(_INTERPRETERS, Path(argv[0]).name) and re.fullmatch(r"[^-{][^{]*", argv[1])):
        return None
    script = os.path.normpath(argv[1])
    if not os.path.exists(repo.root / script):  # noqa: PTH110, as Path's raises for a name that is too long
        return f"its script `{argv[1]}` was not found"
    is_copied = is_within(script, tuple(each.rstrip("/") for each in settings.copy))
    if Path(script).is_absolute() or settings.workspace_kind.has_ignored_files or is_copied:
        return None
    if repo.git.read_file("HEAD", script) is None:
        return f"its script `{argv[1]}` is not in the workspace; commit it, or give its absolute path"
    return None
