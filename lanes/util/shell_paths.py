"""Resolves a location that is written as in a shell: `~/.ssh`, or `${CARGO_HOME:-~/.cargo}/registry`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_VARIABLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}(.*)")


def locate(location: str, env: Mapping[str, str]) -> list[Path]:
    """Return the real paths that a location can mean: first those that its variables name, and last its default.

    A variable may hold several paths. One that is relative names a place in the workspace, and is skipped.
    """
    if not (match := _VARIABLE.fullmatch(location)):
        return [real_path(env.get("HOME") or Path.home(), location.removeprefix("~/"))]
    name, default, rest = match.groups()
    values = [each for each in env.get(name, "").split(os.pathsep) if each.startswith(("/", "~/"))]
    named = [locate(each + rest, env)[0] for each in values]
    return named + (locate(default + rest, env) if default else [])


def real_path(*parts: str | Path) -> Path:
    return Path(os.path.realpath(os.path.join(*parts)))  # noqa: PTH118
