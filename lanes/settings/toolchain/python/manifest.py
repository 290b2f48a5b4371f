"""Reads what a Python project declares, in `pyproject.toml` and in requirements files."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

from lanes.settings.toolchain.files import TEST_NAMES, existing_files, test_names_among

REQUIREMENTS = ("requirements*.txt", "*-requirements.txt", "requirements/*.txt", "tests/requirements.txt")

# These become arguments, so one must not look like an option or contain a NUL.
_REQUIREMENT = r"\A\s*\w[^\x00]*\Z"
_Requirement = Annotated[str, msgspec.Meta(pattern=_REQUIREMENT)]


class _IncludedGroup(msgspec.Struct, rename="kebab"):
    include_group: str


class _Project(msgspec.Struct, rename="kebab"):
    name: object = None
    dependencies: list[_Requirement] = []
    optional_dependencies: dict[str, object] = {}
    scripts: dict[str, object] = {}
    dynamic: list[str] = []


class _Poetry(msgspec.Struct, rename="kebab"):
    package_mode: bool = True
    extras: dict[str, object] = {}
    group: dict[str, object] = {}


class _Uv(msgspec.Struct):
    package: bool = True
    workspace: dict[str, object] | None = None


class _Tools(msgspec.Struct):
    poetry: _Poetry = msgspec.field(default_factory=_Poetry)
    uv: _Uv = msgspec.field(default_factory=_Uv)
    pytest: dict[str, object] | None = None
    setuptools: dict[str, object] | None = None
    # Only a few keys of these are used, so they are not validated.
    hatch: object = None
    tox: object = None
    pdm: object = None
    ruff: object = None
    mypy: object = None
    pylint: object = None
    pyright: object = None


class Pyproject(msgspec.Struct, rename="kebab"):
    """The parts of `pyproject.toml` that decide the checks and the set-up."""

    project: _Project | None = None
    build_system: dict[str, object] | None = None
    dependency_groups: dict[str, list[_Requirement | _IncludedGroup]] = {}
    tool: _Tools = msgspec.field(default_factory=_Tools)

    @property
    def test_extras(self) -> list[str]:
        return test_names_among(self.project.optional_dependencies if self.project else (), self.tool.poetry.extras)


def group_requirements(pyproject: Pyproject, names: Iterable[str]) -> list[str]:
    """Return the requirements of these dependency groups. The pip in a new venv may be too old for --group."""
    groups = {_normalise_group(name): entries for name, entries in pyproject.dependency_groups.items()}
    for name, entries in table(pyproject.tool.pdm, "dev-dependencies").items():
        groups.setdefault(_normalise_group(name), [*plain_requirements(entries)])
    wanted, requirements = [_normalise_group(name) for name in names], []
    while wanted:
        for entry in groups.pop(wanted.pop(0), []):  # each is taken once, so a cycle ends
            if isinstance(entry, str):
                requirements.append(entry)
            else:
                wanted.append(_normalise_group(entry.include_group))
    return requirements


def _normalise_group(group: str) -> str:
    return re.sub(r"[-_.]+", "-", group).lower()


def requirement_files(root: Path) -> list[str]:
    """Return the main requirements file and those for tests. Others (docs, gpu) are often heavy or conflict."""
    names = [path.relative_to(root).as_posix() for path in existing_files(root, REQUIREMENTS)]
    usual = {"requirements", "txt", "base", "common", *TEST_NAMES}
    return [name for name in names if usual.issuperset(re.split(r"[-_./]", name))]


def table(value: object, *keys: str) -> dict[str, object]:
    """Return the TOML table under these keys, or an empty one if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """Return the strings in a TOML array. Anything else has none."""
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def plain_requirements(value: object) -> list[str]:
    """Return the requirements in an array, without options and those that only their own tool can fill in."""
    return [each for each in strings(value) if re.match(_REQUIREMENT, each) and "{" not in each]
