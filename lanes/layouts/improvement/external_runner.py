"""Infers from the repository's scripts how loop.sh starts its agent, and whether the wrap-up hook is installed."""

import os
import re
from pathlib import Path

from msgspec import structs

from lanes.layouts.improvement import file_names
from lanes.layouts.shared import shell_script
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.util.errors import FileError
from lanes.util.files import read_text

_HOOK_SETTINGS = {"claude": (".claude/settings.json", ".claude/settings.local.json")}  # where the hook is registered


def external_runner_defaults(root: Path) -> ExternalRunnerDefaults | None:
    """Return the defaults that loop.sh shows, or None if there is no such script."""
    if not (code := shell_script.read_script(root, file_names.LOOP_SCRIPT)):
        return None
    defaults = shell_script.infer_external_runner_defaults(code)
    # loop.sh counts down its wait and uses `sleep` only in watchdogs, so take the wait from LOOP_WAIT.
    # A model's name may end in a suffix such as `[1m]`.
    wait = re.search(r"""\bLOOP_WAIT:?[-=]["']?([0-9]{1,9})\b""", code)
    model = defaults.model and re.search(rf"{re.escape(defaults.model)}\[\w+\]", code)
    return structs.replace(defaults, model=model[0] if model else defaults.model, wait=float(wait[1]) if wait else None)


def has_wrap_up_hook(root: Path, agent: str) -> bool:
    """Return whether the agent's settings register this checkout's wrap-up hook.

    The hook's installer writes an absolute path, which in a clone points to another checkout.
    """
    hook = root / file_names.WRAP_UP_HOOK
    for name in _HOOK_SETTINGS.get(agent, ()) if hook.is_file() else ():
        try:
            settings = read_text(root, name) or ""
        except FileError:
            continue
        for before in re.findall(rf'([^"\n]{{0,1000}}){re.escape(file_names.WRAP_UP_HOOK)}', settings):
            folder = re.search(r"[\s'](/.*)|^(/.+)", before)
            named = f"{folder[1] or folder[2]}{file_names.WRAP_UP_HOOK}" if folder else hook
            if os.path.realpath(named) == os.path.realpath(hook):
                return True
    return False
