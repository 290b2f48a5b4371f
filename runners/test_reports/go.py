"""Has `go test` start its test programs through `injected.go_exec`, and reads from the log what did not compile.

`-json` in GOFLAGS would change what the check prints, and what `go list` and `go env` print. The `-exec` command is
part of the key in Go's result cache, and names a new folder each time, so no result comes from an earlier check.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from lanes.util.files import read_tail
from runners.test_reports.files import Tree
from runners.test_reports.results import RunnerRun, failed_files

_ERROR = re.compile(r"(\S+\.go):\d+:\d+: ")
_NOT_BUILT = re.compile(r"FAIL\t\S+ \[(?:build|setup) failed\]")


def exec_flag(program: Path) -> str | None:
    """Return the flag for GOFLAGS, or None if a path has a quote in it, which GOFLAGS cannot escape."""
    python = os.path.realpath(sys.executable)
    return None if set(f"{python}{program}") & set("'\"") else f"""'-exec="{python}" -I -S "{program}"'"""


def own_flags(env: Mapping[str, str]) -> str:
    """Return the GOFLAGS in force. Setting the variable hides those saved by `go env -w`, so they must be repeated."""
    if env.get("GOFLAGS"):
        return env["GOFLAGS"]
    usual = "Library/Application Support" if sys.platform == "darwin" else ".config"
    file = Path(env.get("GOENV") or Path(env.get("XDG_CONFIG_HOME") or Path(env.get("HOME", "/"), usual), "go/env"))
    saved = re.findall(r"^GOFLAGS=(.*)", read_tail(file, 65536) if file.is_file() else "", re.MULTILINE)
    return saved[-1] if saved else ""


def read_build_failures(lines: Sequence[str], tree: Tree) -> list[RunnerRun]:
    """Return a failed result for each file with a compile error, if `go test` could not build a package."""
    errors: dict[str, str] = {}  # the first, by the path as printed
    if any(map(_NOT_BUILT.match, lines)):
        for error in filter(None, map(_ERROR.match, lines)):
            errors.setdefault(error[1], error.string)
    return failed_files("go", errors, tree)
