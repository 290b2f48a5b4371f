"""Reads the settings of linters, type checkers and coverage tools, from whichever file holds them."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from runners.gates.file_kinds import file_name

_TOOLS = "ruff|flake8|pylint|mypy|pyright|coverage|pytest|eslint|jest|nyc|c8|lints"
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml")
_OWN_FILES = {
    "ruff": r"\.?ruff\.toml",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "coverage": r"\.coveragerc",
    "pytest": r"\.?pytest\.(?:ini|toml)",
    "typescript": r"[tj]sconfig.*\.json",
    "eslint": r"\.eslintrc.*|eslint\.config\.\w+|\.eslintignore",
    "jest": r"jest\.config\.\w+",
    "vitest": r"vite(?:st)?\.config\.\w+",
    "nyc": r"\.nycrc.*",
    "c8": r"\.c8rc.*",
    "golangci": r"\.golangci\.\w+",
}
_GROUPING_KEYS = {"tool", "lint", "workspace", "ini_options", "compileroptions", "eslintconfig", "overrides"}
_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)
_SCRIPT_PAIR = re.compile(r"""["']?([\w@/-]{1,80})["']?\s*:\s*\[?\s*["']?(-?[\d.]+|true|false|off|warn|error)\b""")


class Setting(NamedTuple):
    """Names a setting. `scope` has the keys above it, such as the module to which it applies."""

    tool: str
    scope: tuple[str, ...]
    key: str


def is_settings_file(path: str, *, only_settings: bool = False) -> bool:
    """Return whether the file may configure such a tool. With `only_settings`, it must have no other use."""
    name = file_name(path)
    return _own_tool(name) is not None or (not only_settings and name in _SHARED_FILES)


def read_settings(path: str, text: str) -> dict[Setting, str]:
    """Return the settings in a file, each as lower-case text. An invalid file gives none."""
    name = file_name(path)
    settings: dict[Setting, str] = {}
    try:
        for keys, value in _flatten(_parse(name, text), ()):
            tool = _own_tool(name)
            if not tool:
                named = (re.match(rf"(?:{_TOOLS})(?![a-z])|eslint", key) for key in keys[:2] if key != "scripts")
                found = next(filter(None, named), None)
                if not found or "dependencies" in keys[0] or keys[0] in ("scripts", "project", "dependency_groups"):
                    continue
                tool = found[0]
            scope = tuple(key for key in keys[:-1] if key != tool and key not in _GROUPING_KEYS)
            settings[Setting(tool, scope, keys[-1])] = value
    except (ValueError, RecursionError, configparser.Error, yaml.YAMLError):
        return {}
    return settings


def _own_tool(name: str) -> str | None:
    return next((tool for tool, pattern in _OWN_FILES.items() if re.fullmatch(pattern, name)), None)


def _parse(name: str, text: str) -> object:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith((".yml", ".yaml")):
        # Aliases are refused, because a few of them can describe a huge tree.
        return None if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) else yaml.safe_load(text)
    if re.search(r"\.[cm]?[jt]s$", name):
        return dict(_SCRIPT_PAIR.findall(text))
    if name == ".eslintignore":
        return {"ignore": re.sub(r"(?m)^#.*", "", text)}
    if text.lstrip().startswith(("{", "/")):
        return json.loads(_JSON_EXTRAS.sub(lambda found: found[1] or "", text))
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    parser.read_string(re.sub(r"(?<=\S)[^\S\n]+", " ", text))  # long runs of spaces take quadratic time
    sections: dict[str, object] = {}
    for section in parser.sections():
        outer, _, inner = section.removeprefix("tool:").partition(":")
        sections[inner or outer if _own_tool(name) else section.removeprefix("tool:").replace(":", "\0")] = dict(
            parser[section]
        )
    return sections


def _flatten(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, (*keys, *str(key).lower().replace("-", "_").split("\0")))
    elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        for each in value:
            targets = each.get("module") or each.get("files") or ""
            for target in targets if isinstance(targets, list) else [targets]:
                yield from _flatten(each, (*keys, str(target)))
    elif keys:
        yield keys, (" ".join(map(str, value)) if isinstance(value, list) else str(value)).lower()
