"""Detects a Go module, or the modules of a `go.work` file."""

import posixpath
import re
from pathlib import Path

from lanes.settings.toolchain.base import Linter, Toolchain, in_folder
from lanes.settings.toolchain.files import existing_files, ignored_names, read_text

DEPENDENCY_FILES = ("go.mod", "go.sum", "go.work", "go.work.sum")
SETTINGS_FILES = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")


def detect(root: Path) -> Toolchain:
    """Give each module a check of its own, because `./...` does not reach from one module into another."""
    folders = dict.fromkeys([".", *_workspace_folders(root)])
    modules = [folder for folder in folders if existing_files(root / folder, ["go.mod"])]
    linted = [each for each in modules if any(existing_files(at, SETTINGS_FILES) for at in (root, root / each))]
    return Toolchain(
        checks=tuple(in_folder(module, "go test ./...") for module in modules),
        linters=tuple(Linter(in_folder(module, "golangci-lint run")) for module in linted),
    )


def _workspace_folders(root: Path) -> list[str]:
    """Return the folders inside the repository that `go.work` uses. An ignored file is the operator's own."""
    if "go.work" in ignored_names(root):
        return []
    paths, is_in_block = [], False
    for raw in read_text(root / "go.work").splitlines():
        line = raw.partition("//")[0].strip()
        if is_in_block:
            is_in_block = line != ")"
            paths += [line] if is_in_block else []
        elif re.fullmatch(r"use\s*\(", line):
            is_in_block = True
        elif line.startswith(("use ", "use\t")):
            paths.append(line.removeprefix("use").strip())
    folders = (posixpath.normpath(path.strip('"`')) for path in paths if path)
    return [each for each in folders if each.isprintable() and not each.startswith(("/", "..", "-"))]
