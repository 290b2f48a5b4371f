"""Detects changes to pytest's configuration that deselect tests."""

import configparser
import re
import tomllib

from runners.gates.file_kinds import file_name

_INI_SECTIONS = {"pytest.ini": "pytest", ".pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
_TOML_FILES = ("pyproject.toml", "pytest.toml", ".pytest.toml")
_DESELECTING = re.compile(
    r"(?<!\S)(?:(?:-[km]|--(?:deselect|ignore|ignore-glob)(?=[= ]))[= ]*(?:\"[^\"]*\"|'[^']*'|\S+)"
    r"|--(?:collect-only|co|setup-only|setup-plan|lf|last-failed)(?!\S))"
)
_CONFTEST_IGNORES = re.compile(r"^[ \t]*(collect_ignore\w*\b.*|def pytest_ignore_collect)", re.MULTILINE)
_SELECTING = ("testpaths", "python_files", "python_classes", "python_functions")
_DEFAULTS = {"python_files": "test_*.py", "python_classes": "Test", "python_functions": "test"}


def configures_pytest(path: str) -> bool:
    return file_name(path) in (*_INI_SECTIONS, *_TOML_FILES, "conftest.py")


def find_deselecting_option(path: str, before: str, after: str) -> str | None:
    """Return an option that makes the file's text `after` run fewer tests than `before`, or None."""
    name = file_name(path)
    if name == "conftest.py":
        return min(set(_CONFTEST_IGNORES.findall(after)) - set(_CONFTEST_IGNORES.findall(before)), default=None)
    old, new = _parse_options(name, before), _parse_options(name, after)
    if added := _deselections(new) - _deselections(old):
        return min(added)
    for key in _SELECTING:
        was, now = _selection(old, key), _selection(new, key)
        # A first `testpaths = tests` only says where the tests are.
        if key in new and (was - now or (not was and any("/" in word or word.endswith(".py") for word in now))):
            return key
    skipped = set(new.get("norecursedirs", "").split()) - set(old.get("norecursedirs", "").split())
    return "norecursedirs" if any("test" in folder for folder in skipped) else None


def _selection(options: dict[str, str], key: str) -> set[str]:
    """Return the paths or patterns that an option selects, without their trailing wildcards."""
    return {word.rstrip("/*_") for word in options.get(key, _DEFAULTS.get(key, "")).split()}


def _deselections(options: dict[str, str]) -> set[str]:
    return {re.sub("[\"']", "", found) for found in _DESELECTING.findall(options.get("addopts", ""))}


def _parse_options(name: str, text: str) -> dict[str, str]:
    """Return the pytest options in a config file. An invalid file gives none; pytest will reject it anyway."""
    try:
        if name in _TOML_FILES:
            tables = tomllib.loads(text)
            table = (tables["tool"] if name == "pyproject.toml" else tables)["pytest"]
            options = table.get("ini_options", table)
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(re.sub(r"(?<=\S)[^\S\n]+", " ", text))  # long runs of spaces take quadratic time
            options = parser[_INI_SECTIONS[name]]
        return {key: _as_line(value) for key, value in options.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, configparser.Error):
        return {}


def _as_line(value: object) -> str:
    if isinstance(value, list):
        return " ".join(f'"{word}"' if " " in str(word) and str(word)[0] != "-" else str(word) for word in value)
    return " ".join(str(value).split())
