"""Knows which files configure a test runner, and separates the runner's part of a file that has other uses too."""

import json
import re

from runners.gates.file_kinds import file_name

_RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|(?:site|user)customize\.py|\.mocharc\..*|setupTests\.\w+"
    r"|(?:jest|vitest|ava|playwright|karma)[.-](?:.*\.)?(?:config|conf|setup|workspace)\.[\w.]+"
)
_SECTIONS = {"pyproject.toml": r"tool\.pytest\b", "setup.cfg": "tool:pytest", "tox.ini": "pytest"}
_PACKAGE_KEYS = ("jest", "mocha", "ava")


def is_runner_file(path: str) -> bool:
    """Return whether the whole file is a test runner's settings or hooks."""
    return bool(_RUNNER_FILE.fullmatch(file_name(path)))


def may_have_runner_part(path: str) -> bool:
    return file_name(path) in (*_SECTIONS, "package.json")


def split_runner_part(path: str, text: str) -> tuple[str, str]:
    """Return the file without the runner's settings, and those settings."""
    if header := _SECTIONS.get(file_name(path)):
        sections = re.split(r"(?m)^(?=\[.*\][ \t]*(?:#.*)?$)", text)
        own = [section for section in sections if re.match(rf"\[{header}", section)]
        return "".join(each for each in sections if each not in own), "".join(f"\n{each.strip()}\n" for each in own)
    package = _read_object(text)
    settings = {key: package.pop(key) for key in _PACKAGE_KEYS if key in package}
    return (json.dumps(package), json.dumps(settings)) if settings else (text, "")


def join_runner_part(path: str, rest: str, settings: str) -> str:
    """Undo `split_runner_part`, with parts that may come from different versions of the file."""
    if file_name(path) in _SECTIONS:
        return rest + settings
    return json.dumps(_read_object(rest) | _read_object(settings), indent=2) + "\n"


def _read_object(text: str) -> dict[str, object]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
