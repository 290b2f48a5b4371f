"""Finds the files in the operator's checkout that hold secrets. A run has its own clone, and needs none of them.

The checkout as a whole stays readable, because git hooks, programs on the PATH and `loop-tui status` may use it.
The same walk finds the project files of package tools, which decide whose settings can be hidden.
"""

import os
import re
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lanes.util.secret_values import TEMPLATE_SUFFIXES, is_env_file
from lanes.util.shell_paths import real_paths
from runners.sandbox.credentials import holds_credential
from runners.sandbox.locations import PACKAGE_SETTINGS
from runners.sandbox.read_rules import folder_state

_SECRET_NAME = (
    r"id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|pgpass|git-credentials|pypirc|secrets)|credentials"
    r"|.*\.(?:key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate|tfstate\.backup)"
    r"|(?:.*[._-])?(?:secrets?|credentials|service[_-]?account)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|txt)"
)
_MAYBE_SECRET_NAME = r".*\.pem|\.npmrc|\.yarnrc\.yml"  # a variable may name one for its certificates or its registry
_HINT = r"(?i)env|secret|cred|account|id_|rc$|\.(?:key|p12|pfx|jks|ppk|kdbx|tf|pem|pgpass|dev\.vars|yarnrc)"
_PROJECT_FILE = "|".join(filter(None, dict.fromkeys(PACKAGE_SETTINGS.values())))
_DEPENDENCY_FOLDERS = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
_CACHE_MARKERS = frozenset(("pyvenv.cfg", "CACHEDIR.TAG"))


class _Listing(NamedTuple):
    state: Hashable
    folders: list[str]
    suspects: list[str]
    project_files: list[str]


_listings: dict[str, _Listing] = {}  # by folder, so that a large checkout is listed once and then only looked over


def find_secret_files(checkout: Path, skipped: Collection[Path]) -> list[Path]:
    """Return the real paths of files such as `.env` at any depth, except in dependencies and the `skipped` folders."""
    suspects = sorted(path for listing in _walk(checkout, skipped) for path in listing.suspects)
    return real_paths(path for path in suspects if _is_secret(Path(path)))


def find_project_files(checkout: Path, skipped: Collection[Path]) -> set[str]:
    """Return the names of files such as `yarn.lock`, from the same folders as `find_secret_files`."""
    return {name for listing in _walk(checkout, skipped) for name in listing.project_files}


def _walk(checkout: Path, skipped: Collection[Path]) -> Iterator[_Listing]:
    folders, skipped_names = [str(checkout)], set(map(str, skipped))
    for folder in folders:  # which grows
        listing = _list(folder, is_top=len(folders) == 1)
        folders += (each for each in listing.folders if each not in skipped_names)
        yield listing


def _is_secret(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        return False
    return holds_credential(path) if re.fullmatch(_MAYBE_SECRET_NAME, path.name) else True


def _list(folder: str, *, is_top: bool) -> _Listing:
    state, known = folder_state(folder), _listings.get(folder)
    if state and known and known.state == state:
        return known
    folders, names = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                names.append(entry.name)
            elif entry.name not in _DEPENDENCY_FOLDERS:
                folders.append(entry.path)
    if not (is_top or _CACHE_MARKERS.isdisjoint(names)):
        folders = []
    suspects = [f"{folder}/{name}" for name in filter(re.compile(_HINT).search, names) if _has_secret_name(name)]
    project_files = list(filter(re.compile(_PROJECT_FILE).fullmatch, names))
    _listings[folder] = listing = _Listing(state, folders, suspects, project_files)
    return listing


def _has_secret_name(name: str) -> bool:
    is_secret = re.fullmatch(f"(?i){_SECRET_NAME}|{_MAYBE_SECRET_NAME}", name)
    return is_env_file(name) or bool(is_secret and not any(suffix in name for suffix in TEMPLATE_SUFFIXES))
