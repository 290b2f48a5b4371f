"""Recognises Looper's controllers: cron scripts that an agent generated, so only their folders are predictable."""

import re
from pathlib import Path

from msgspec import structs

from lanes.files import names_in
from lanes.layouts.base import Habits
from lanes.layouts.looper import names
from lanes.layouts.plans import script
from lanes.neighbours import Neighbour

_CONTROLLER = r"\.(?:cron|ops|b3ehive)/(?![\w./-]*(?:install|cleanup|space_guard|workspaces/))[\w./-]*looper[\w./-]*"
LAUNCH_LINE = rf"{_CONTROLLER}\.(?:sh|bash|py|js)\b"


def scripts_in(root: Path) -> list[str]:
    """Return the paths of all scripts in the folders where Looper keeps them."""
    found = (f"{folder}/{name}" for folder in names.SCRIPT_FOLDERS for name in names_in(root / folder))
    return [name for name in found if name.endswith((".sh", ".bash", ".py", ".js"))]


def runs_controller(root: Path, process: Neighbour) -> bool:
    """Return whether the process runs one of this repository's controller scripts."""
    if not any("looper" in word or word.endswith((".sh", ".py", ".js")) for word in process.argv[:6]):
        return False
    return any(process.runs_script(root, name) for name in _controllers(root))


def habits_of(root: Path) -> Habits | None:
    """Return the defaults that the controller scripts show, or None if there are no such scripts."""
    code = "\n".join(script.code_of(root, name) for name in _controllers(root))
    # Cron decides when a controller runs, so a `sleep` inside it is not the wait between runs.
    return structs.replace(script.habits_in(code), wait=None) if code.strip() else None


def _controllers(root: Path) -> list[str]:
    """Return the paths of the controller scripts. A script that calls loop-tui is not an external runner."""
    named = (name for name in scripts_in(root) if re.fullmatch(LAUNCH_LINE, name))
    return [name for name in named if not re.search(r"\bloop-tui\b.*\b(?:run|tick)\b", script.code_of(root, name))]
