"""Finds and reads the files from which a toolchain is detected."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from lanes.formats.json_file import parse_json
from lanes.util.errors import FileError
from lanes.util.files import decode

_Manifest = TypeVar("_Manifest")

TEST_NAMES = ("test", "tests", "testing", "dev")
MAX_SEARCHED_FOLDERS = 2000  # a huge tree must not stall the screen


def existing_files(root: Path, patterns: Iterable[str]) -> list[Path]:
    found = (path for each in patterns for path in (root.glob(each) if "*" in each else [os.path.join(root, each)]))  # noqa: PTH118
    return sorted({Path(path) for path in found if os.path.isfile(path)})  # noqa: PTH113 (Path.is_file raises on EACCES)


def read_text(path: Path) -> str:
    return decode(path.read_bytes()) if path.is_file() else ""


def read_manifest(root: Path, name: str, shape: type[_Manifest]) -> _Manifest | None:
    if not (root / name).is_file():
        return None
    text = read_text(root / name)
    if name.endswith(".json"):
        return parse_json(text, name, shape)
    try:
        import tomllib

        return msgspec.convert(tomllib.loads(text), shape)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise FileError(name, str(error)) from error


def test_names_among(*groups: Iterable[str]) -> list[str]:
    """Return those of the names that are conventionally used for tests, such as `test` and `dev`."""
    names = set[str]().union(*groups)
    return [name for name in TEST_NAMES if name in names]


def has_test_files(root: Path, pattern: re.Pattern[str], *, anywhere: bool) -> bool:
    """Return whether a file has such a name: anywhere, or else at the top or in a usual folder for tests."""
    for folder, subfolders, files in islice(os.walk(root), MAX_SEARCHED_FOLDERS):
        if "pyvenv.cfg" in files:
            subfolders.clear()
        elif any(pattern.fullmatch(name) for name in files):
            return True
        elif Path(folder) == root and not anywhere:
            subfolders[:] = test_names_among(subfolders)
        else:
            searched = (name for name in subfolders if name[0] != "." and name not in ("node_modules", "build", "dist"))
            subfolders[:] = sorted(searched, key=lambda name: name not in TEST_NAMES)
    return False


def ignored_names(root: Path) -> set[str]:
    """Return the names that `.gitignore` lists outright. A workspace will not have those files."""
    return {line.strip().strip("/") for line in read_text(root / ".gitignore").splitlines()}
