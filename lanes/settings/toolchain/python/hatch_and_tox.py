"""Reads what the test environments of hatch and tox install, so that one `.venv` can hold the same without them."""

import re
from pathlib import Path

import msgspec

from lanes.settings.toolchain.files import existing_files, read_manifest, read_text
from lanes.settings.toolchain.python.manifest import Pyproject, plain_requirements, strings, table

FILES = ("hatch.toml", "tox.ini", "tox.toml")
_FACTOR_CONDITION = re.compile(r"[\w{},!. -]+:(\s|$)")  # as in `py312: numpy`
_INCLUDE = re.compile(r"-r\s*(\w[\w./-]*)")


class DeclaredEnvironment(msgspec.Struct, frozen=True):
    """What a tool installs and runs for the tests."""

    requirements: list[str] = []
    files: list[str] = []  # of requirements
    extras: list[str] = []
    groups: list[str] = []
    commands: str = ""  # with the variables that they get; only for searching


def hatch_environment(root: Path, pyproject: Pyproject) -> DeclaredEnvironment:
    """Return hatch's environment for tests, with what it inherits from the default one."""
    own_file = read_manifest(root, "hatch.toml", dict[str, object])
    known = table(pyproject.tool.hatch, "envs") | table(own_file, "envs")
    name = next((each for each in ("hatch-test", "test", "tests") if each in known), "default")
    own = table(known, name)
    is_alone = name == "hatch-test" or own.get("detached")
    values = own if is_alone else table(known, str(own.get("template", "default"))) | own
    return DeclaredEnvironment(
        requirements=plain_requirements(values.get("dependencies"))
        + plain_requirements(values.get("extra-dependencies")),
        extras=_names(values.get("features")),
        groups=_names(values.get("dependency-groups")),
    )


def tox_environment(root: Path, pyproject: Pyproject) -> DeclaredEnvironment:
    """Return tox's base environment, without the lines that hold only for some of its factors."""
    values = (
        _ini_environment(read_text(root / "tox.ini"))
        or table(pyproject.tool.tox, "env_run_base")
        or _ini_environment(str(table(pyproject.tool.tox).get("legacy_tox_ini", "")))
        or table(read_manifest(root, "tox.toml", dict[str, object]), "env_run_base")
    )
    deps = [re.sub(r"\{(toxinidir|tox_root)\}/", "", each) for each in strings(values.get("deps"))]
    included = [found[1] for each in deps if (found := _INCLUDE.fullmatch(each)) and ".." not in found[1]]
    has_commands = bool(values.get("commands"))
    return DeclaredEnvironment(
        requirements=plain_requirements(deps),
        files=[name for name in included if existing_files(root, [name])],
        extras=_names(values.get("extras")),
        groups=_names(values.get("dependency_groups")),
        commands=repr([values.get(key) for key in ("commands", "setenv", "set_env")]) if has_commands else "",
    )


def _ini_environment(text: str) -> dict[str, object]:
    """Return the lines of each key in `[testenv]`. configparser is not used: it takes quadratic time on a long line."""
    values: dict[str, list[str]] = {}
    is_inside, lines = False, list[str]()
    for raw in text.splitlines():
        line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
        if not line or line.startswith(";"):
            continue
        if re.fullmatch(r"\[[^\]]*\]", line):
            is_inside, lines = line == "[testenv]", []
        elif is_inside:
            if not raw[0].isspace():
                key, _, line = map(str.strip, line.partition("="))
                lines = values[key] = []
            if line and not _FACTOR_CONDITION.match(line):
                lines.append(line)
    return dict(values)


def _names(value: object) -> list[str]:
    names = (name.strip() for each in strings(value) for name in each.split(","))
    return [name for name in names if re.fullmatch(r"\w[\w.-]*", name)]
