"""Recognises Looper's controllers: cron scripts that an agent generated, so only their folders are predictable."""

import re
from pathlib import Path

from msgspec import structs

from lanes.layouts.looper import file_names
from lanes.layouts.shared import shell_script
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.state.external_processes import ExternalProcess
from lanes.util.files import list_names

_CONTROLLER = r"\.(?:cron|ops|b3ehive)/(?![\w./-]*(?:install|cleanup|space_guard|workspaces/))[\w./-]*looper[\w./-]*"
LAUNCH_LINE_PATTERN = rf"{_CONTROLLER}\.(?:sh|bash|py|js)\b"


def script_paths(root: Path) -> list[str]:
    """Return the paths of all scripts in the folders where Looper keeps them."""
    found = (f"{folder}/{name}" for folder in file_names.SCRIPT_FOLDERS for name in list_names(root / folder))
    return [name for name in found if name.endswith((".sh", ".bash", ".py", ".js"))]


def runs_controller(root: Path, process: ExternalProcess) -> bool:
    """Return whether the process runs one of this repository's controller scripts."""
    if not any("looper" in word or word.endswith((".sh", ".py", ".js")) for word in process.argv[:6]):
        return False
    return any(process.runs_script(root, name) for name in _controller_paths(root))


def external_runner_defaults(root: Path) -> ExternalRunnerDefaults | None:
    """Return the defaults that the controller scripts show, or None if there are no such scripts."""
    code = "\n".join(shell_script.read_script(root, name) for name in _controller_paths(root))
    # Cron decides when a controller runs, so a `sleep` inside it is not the wait between runs.
    return structs.replace(shell_script.infer_external_runner_defaults(code), wait=None) if code.strip() else None


def _controller_paths(root: Path) -> list[str]:
    """Return the paths of the controller scripts. A script that calls loop-tui is not an external runner."""
    named = (name for name in script_paths(root) if re.fullmatch(LAUNCH_LINE_PATTERN, name))
    return [
        name for name in named if not re.search(r"\bloop-tui\b.*\b(?:run|tick)\b", shell_script.read_script(root, name))
    ]
