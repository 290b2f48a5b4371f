"""Finds the linters and type checkers that a Python project configures."""

import re
from pathlib import Path

from lanes.settings.toolchain.base import Linter
from lanes.settings.toolchain.files import existing_files, read_text
from lanes.settings.toolchain.python.install import install_line
from lanes.settings.toolchain.python.manifest import Pyproject, group_requirements, plain_requirements, table

FILES = (".flake8", "mypy.ini", ".mypy.ini")  # those whose content is read
_GROUPS = ("lint", "linting", "typing", "types", "typecheck")  # these pin the tools, and add plugins and stubs


def find_linters(root: Path, pyproject: Pyproject) -> tuple[Linter, ...]:
    tool, arguments = pyproject.tool, {}
    if tool.ruff is not None or existing_files(root, ("ruff.toml", ".ruff.toml")):
        arguments["ruff"] = " check --no-fix ."
    if (flake8 := _ini_section(root, "flake8", (".flake8", "setup.cfg", "tox.ini"))) is not None:
        arguments["flake8"] = "" if ".venv" in flake8 else " --extend-exclude=.venv"
    if tool.pylint is not None or existing_files(root, (".pylintrc", "pylintrc")):
        arguments["pylint"] = " $(git ls-files '*.py')"
    mypy = _ini_section(root, "mypy", ("mypy.ini", ".mypy.ini", "setup.cfg"))
    if mypy is not None or tool.mypy is not None:
        keys = {*table(tool.mypy), *(line.partition("=")[0].strip() for line in (mypy or "").splitlines())}
        has_targets = keys & {"files", "packages", "modules"}
        arguments["mypy"] = "" if has_targets else " src" if (root / "src").is_dir() else " ."
    if tool.pyright is not None or existing_files(root, ("pyrightconfig.json",)):
        arguments["pyright"] = ""
    return tuple(
        Linter(f"python -m {name}{rest}", (install_line(root, _requirements(pyproject, name)),))
        for name, rest in arguments.items()
    )


def _requirements(pyproject: Pyproject, name: str) -> list[str]:
    names, extras = (*_GROUPS, name), pyproject.project.optional_dependencies if pyproject.project else {}
    own = pyproject.project.name if pyproject.project else ""
    in_extras = [each for group in names for each in plain_requirements(extras.get(group))]
    # One that names the project itself would fetch a release of it.
    declared = (each for each in (*group_requirements(pyproject, names), *in_extras) if each.split("[")[0] != own)
    return list(dict.fromkeys([*declared, name]))


def _ini_section(root: Path, section: str, names: tuple[str, ...]) -> str | None:
    """Return the section's text from the first of these files that has it."""
    for name in names:
        _, found, rest = f"\n{read_text(root / name)}".partition(f"\n[{section}]")
        if found:
            return re.split(r"\n\[", rest, maxsplit=1)[0]
    return None
