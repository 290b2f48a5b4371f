"""Merges what each ecosystem detects, at the repository's root and in the projects directly below it.

Beside a project at the root, only folders with the usual names count, and only for a language that the root's own
commands do not cover. With no project at the root, a few folders of any name count.
"""

import fnmatch
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec import structs

from lanes.repo.git import Git
from lanes.settings.toolchain import cargo, go, node, python
from lanes.settings.toolchain.base import Toolchain, merge
from lanes.settings.toolchain.files import MAX_SEARCHED_FOLDERS, TEST_NAMES, existing_files, ignored_names, read_text
from lanes.settings.toolchain.make import MAKEFILES, makefile_checks
from lanes.util.errors import FileError
from lanes.util.files import list_names, write_bytes
from lanes.util.globs import matches

DEPENDENCY_FILES = (*python.DEPENDENCY_FILES, *node.DEPENDENCY_FILES, *cargo.DEPENDENCY_FILES, *go.DEPENDENCY_FILES)
_SETTINGS_FILES = (*python.SETTINGS_FILES, *node.SETTINGS_FILES, *MAKEFILES, ".gitignore", ".gitmodules")
_NESTED_FILES = tuple(glob for glob in DEPENDENCY_FILES if "/" in glob)
_NESTED_FOLDERS = tuple(glob.partition("/")[0] for glob in _NESTED_FILES)
_WATCHED_NAME = re.compile(
    "|".join(fnmatch.translate(glob.partition("/")[0]) for glob in ("tests", *DEPENDENCY_FILES, *_SETTINGS_FILES)),
    re.IGNORECASE,  # some file systems ignore case
)
_PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "package.json", "Cargo.toml", "go.mod")
# These count beside a project at the root. Other folders count only if the root has none.
_USUAL_PARTS = ("backend", "frontend", "back-end", "front-end", "server", "client", "api", "web", "webapp", "ui")
_NEVER_PARTS = (
    *("doc", "docs", "example", "examples", "samples", "demo", "template", "templates", "fixtures", "benchmarks"),
    *("vendor", "third_party", "node_modules", "build", "dist", "scripts", "tools", "e2e", *TEST_NAMES),
)
_MAX_LOOKED_AT = 100  # top-level folders
_MAX_OTHER_PARTS = 6  # more than these are a collection of unrelated projects


def detect_toolchain(root: Path) -> Toolchain:
    """Detect every toolchain in the repository and merge them. Raises FileError for an unreadable manifest."""
    try:
        own = {"python": python.detect(root), "node": node.detect(root), "cargo": cargo.detect(root)}
        own["go"] = go.detect(root)
        has_submodules = (root / ".gitmodules").is_file()
        submodules = Toolchain(setup=("git submodule update --init --recursive",) if has_submodules else ())
        at_root = merge([submodules, *own.values()])
        make = () if at_root.checks else makefile_checks(root)
        is_project = bool(make) or any(each != Toolchain() for each in own.values())
        found = merge([at_root, *_detect_parts(root, own, only_usual=is_project)])
    except OSError as error:
        raise FileError(os.path.relpath(error.filename or root, root), error.strerror or str(error)) from error
    return structs.replace(found, checks=make or found.checks)  # the root's Makefile replaces the parts' checks


def _detect_parts(root: Path, at_root: dict[str, Toolchain], *, only_usual: bool) -> Iterator[Toolchain]:
    """Yield the toolchain of each project in a top-level folder, such as `backend/` and `frontend/`."""
    names = [name for name in _candidate_folders(root) if existing_files(root / name, _PROJECT_FILES)]
    if only_usual or len(names) > _MAX_OTHER_PARTS:
        names = [name for name in names if name.lower() in _USUAL_PARTS]
    for name in names:
        try:
            yield merge(list(_detect_part(root, root / name, at_root))).in_folder(name)
        except FileError as error:
            if name.lower() in _USUAL_PARTS:  # another folder may hold a template, which need not parse
                raise FileError(f"{name}/{error.path}", error.cause) from error


def _detect_part(root: Path, folder: Path, at_root: dict[str, Toolchain]) -> Iterator[Toolchain]:
    """Yield the folder's toolchains, except those that the root's commands already cover."""
    if not at_root["python"].setup:
        yield python.detect_in_subfolder(folder)
    if not at_root["node"].checks:
        found = node.detect(folder)
        yield structs.replace(found, setup=()) if node.installs_subfolders(root) else found
    if not at_root["cargo"].checks:
        yield cargo.detect(folder)
    if not at_root["go"].checks:
        yield go.detect(folder)


def _candidate_folders(root: Path) -> list[str]:
    """Return the top-level folders that may hold a part of the project: no link, ignored folder or other repository."""
    skipped = ignored_names(root) | set(re.findall(r"\bpath ?= ?(\S+)", read_text(root / ".gitmodules")))
    _, folders, _ = next(os.walk(root), ("", [], []))
    names = (name for name in folders if re.fullmatch(r"\w[\w. -]*", name) and name.lower() not in _NEVER_PARTS)
    usual_first = sorted(set(names) - skipped, key=lambda name: (name.lower() not in _USUAL_PARTS, name))
    return [
        name
        for name in usual_first[:_MAX_LOOKED_AT]
        if not ((root / name).is_symlink() or os.path.lexists(root / name / ".git"))
    ]


def detect_toolchain_at(git: Git, commit: str) -> Toolchain:
    """Detect the toolchain of a commit that is not checked out, from a copy of its manifests and some file names."""
    import tempfile

    paths = git.list_paths("ls-tree", "-r", "-z", "--name-only", commit)
    read = (*DEPENDENCY_FILES, *_SETTINGS_FILES)
    is_read = (*read, *(f"*/{glob}" for glob in read))
    shallow = sorted((path for path in paths if path.count("/") < 3), key=lambda path: path.count("/"))
    manifests = {path for path in shallow if matches(path, is_read)}
    copied = {*manifests, *shallow[:MAX_SEARCHED_FOLDERS], *(path for path in paths if path.endswith("/go.mod"))}
    tests: dict[tuple[str, object], list[str]] = {}  # some of each kind in each top-level folder
    for path in paths:
        for kind in (python.TEST_FILE, node.TEST_FILE):
            if kind.fullmatch(path.rpartition("/")[2]):
                tests.setdefault((path.partition("/")[0], kind), []).append(path)
    copied.update(path for found in tests.values() for path in found[:20])
    with tempfile.TemporaryDirectory() as folder:
        for path in copied:
            write_bytes(Path(folder, path), (git.read_file(commit, path) or b"") if path in manifests else b"")
        return detect_toolchain(Path(folder))


def watched_paths(root: Path) -> list[Path]:
    """Return the files and folders in which a change calls for detecting the toolchain again.

    Every read of a repository calls this, so it lists each project's folder instead of looking for each possible file.
    """
    subfolders = [root / name for name in _candidate_folders(root)]
    projects = [root, *(folder for folder in subfolders if existing_files(folder, _PROJECT_FILES))]
    found = [folder / name for folder in projects for name in list_names(folder) if _WATCHED_NAME.match(name)]
    nested = (existing_files(path.parent, _NESTED_FILES) for path in found if path.name in _NESTED_FOLDERS)
    return [*projects, *found, *chain.from_iterable(nested)]
