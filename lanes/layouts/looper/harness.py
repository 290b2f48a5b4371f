"""The cron scripts that an agent has generated from Looper's description. Only their folders are fixed."""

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
    found = (f"{folder}/{name}" for folder in names.SCRIPT_FOLDERS for name in names_in(root / folder))
    return [name for name in found if name.endswith((".sh", ".bash", ".py", ".js"))]


def runs_controller(root: Path, process: Neighbour) -> bool:
    if not any("looper" in word or word.endswith((".sh", ".py", ".js")) for word in process.argv[:6]):
        return False
    return any(process.runs_script(root, name) for name in _controllers(root))


def habits_of(root: Path) -> Habits | None:
    code = "\n".join(script.code_of(root, name) for name in _controllers(root))
    # Cron sets its pace, and not the pauses within it.
    return structs.replace(script.habits_in(code), wait=None) if code.strip() else None


def _controllers(root: Path) -> list[str]:
    """One that calls us is no rival."""
    named = (name for name in scripts_in(root) if re.fullmatch(LAUNCH_LINE, name))
    return [name for name in named if not re.search(r"\bloop-tui\b.*\b(?:run|tick)\b", script.code_of(root, name))]
