"""Resolves a location that is written as in a shell: `~/.ssh`, or `${CARGO_HOME:-~/.cargo}/registry`."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

_VARIABLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}(.*)")


def locate(location: str, env: Mapping[str, str]) -> list[Path]:
    """Return the real paths that a location can mean, in the order of `expand`."""
    return list(map(real_path, expand(location, env)))


def expand(location: str, env: Mapping[str, str]) -> list[str]:
    """Return the paths that a location can mean: first those that its variables name, and last its default.

    A variable may hold several paths. One that is relative names a place in the workspace, and is skipped.
    """
    if not (match := _VARIABLE.fullmatch(location)):
        return [f"{env.get('HOME') or Path.home()}{location[1:]}" if location.startswith("~") else location]
    name, default, rest = match.groups()
    values = [each for each in env.get(name, "").split(os.pathsep) if each.startswith(("/", "~/"))]
    named = [expand(each + rest, env)[0] for each in values]
    return named + (expand(default + rest, env) if default else [])


def real_path(*parts: str | Path) -> Path:
    """Join the parts and resolve their links. Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(os.path.join(*parts)))  # noqa: PTH118


def real_paths(paths: Iterable[str]) -> list[Path]:
    """Return `real_path` of each. A folder that many of them share, such as the home folder, is resolved once."""

    @cache
    def resolve(path: str) -> str:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):  # noqa: PTH114 - never raises
            return os.path.realpath(path)
        return os.path.join(resolve(folder), name)  # noqa: PTH118

    return [Path(resolve(path)) for path in paths]
