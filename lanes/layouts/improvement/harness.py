"""What the repository's own scripts show: how loop.sh runs its agent, and whether the wrap-up hook is in force."""

import os
import re
from pathlib import Path

from msgspec import structs

from lanes.errors import FileError
from lanes.files import read_text
from lanes.layouts.base import Habits
from lanes.layouts.improvement import names
from lanes.layouts.plans import script

_HOOK_SETTINGS = {"claude": (".claude/settings.json", ".claude/settings.local.json")}  # where its installer wires it


def habits_of(root: Path) -> Habits | None:
    if not (code := script.code_of(root, names.HARNESS)):
        return None
    habits = script.habits_in(code)
    # It counts its pause down, and sleeps only in its watchdogs. A model's name may end in a mark such as `[1m]`.
    wait = re.search(r"""\bLOOP_WAIT:?[-=]["']?([0-9]{1,9})\b""", code)
    model = habits.model and re.search(rf"{re.escape(habits.model)}\[\w+\]", code)
    return structs.replace(habits, model=model[0] if model else habits.model, wait=float(wait[1]) if wait else None)


def has_wrap_up_hook(root: Path, agent: str) -> bool:
    """Its installer names it by an absolute path, which leads elsewhere in a clone."""
    hook = root / names.WRAP_UP_HOOK
    for name in _HOOK_SETTINGS.get(agent, ()) if hook.is_file() else ():
        try:
            settings = read_text(root, name) or ""
        except FileError:
            continue
        for before in re.findall(rf'([^"\n]{{0,1000}}){re.escape(names.WRAP_UP_HOOK)}', settings):
            folder = re.search(r"[\s'](/.*)|^(/.+)", before)
            named = f"{folder[1] or folder[2]}{names.WRAP_UP_HOOK}" if folder else hook
            if os.path.realpath(named) == os.path.realpath(hook):
                return True
    return False
