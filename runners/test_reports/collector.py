"""Makes the test runners in a check report, through its environment alone, and reads their reports afterwards."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from lanes.util.files import make_folder
from runners.test_reports import cargo, go
from runners.test_reports.files import LimitedReader, Tree
from runners.test_reports.junit import JUnitFiles
from runners.test_reports.records import read_records
from runners.test_reports.results import TestReport, combine

_INJECTED = Path(__file__).with_name("injected")
_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*m|\(B)")
_MAX_LINE = 2000
_MAX_LINES = 1_000_000


class ReportCollector:
    """Collects the test results of one run of one check. Make it just before the check starts.

    `folder` is new, outside the tree, and writable for the check. Everything added to the environment is harmless if it
    is lost: a line that sets PYTHONPATH, NODE_OPTIONS or GOFLAGS anew runs as ever, and gives no report.
    """

    def __init__(self, root: Path, folder: Path, junit_globs: Sequence[str] = ()) -> None:
        self._root = root
        self._folder = folder.absolute()
        self._temp_folders = {"/tmp", "/var/tmp"}
        self._junit = JUnitFiles(root, junit_globs)
        make_folder(self._folder / "records")
        # Copied, because a check may not be allowed to read our installation, or to write its bytecode there.
        self._package = self._folder / "python" / "loop_tui_reports"
        shutil.copytree(_INJECTED, self._package, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
        (self._package / "sitecustomize.py").replace(self._package.with_name("sitecustomize.py"))

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return `env` with what makes the runners report. A runner takes it out again before it runs a test."""
        if temp := env.get("TMPDIR", "").rstrip("/"):
            self._temp_folders.add(temp)
        preload = json.dumps(str(self._package / "preload.cjs"), ensure_ascii=False)
        additions = {"NODE_OPTIONS": (f"--require {preload}", " ", env.get("NODE_OPTIONS"))}
        if os.pathsep not in str(self._folder):
            additions["PYTHONPATH"] = str(self._package.parent), os.pathsep, env.get("PYTHONPATH")
        # Ours comes first, so the project's own `-exec` wins.
        if flag := go.exec_flag(self._package / "go_exec.py"):
            additions["GOFLAGS"] = flag, " ", go.own_flags(env)
        added = {name: [ours, separator] for name, (ours, separator, _) in additions.items()}
        (self._folder / "added.json").write_text(json.dumps(added))
        joined = {name: ours + (separator + own if own else "") for name, (ours, separator, own) in additions.items()}
        return {**env, **joined}

    def read(self, output: Path) -> TestReport:
        """Return what ran. `output` is the check's log. What is too large or malformed is left out, with no error."""
        tree, lines = Tree(self._root), _log_lines(output)
        runs = [
            *read_records(self._folder / "records", tree),
            *go.read_build_failures(lines, tree),
            *cargo.read_log(lines, tree),
            *self._junit.read(tree),
        ]
        return combine(runs, {str(tree.root), str(self._root.absolute())}, self._temp_folders)


def _log_lines(output: Path) -> list[str]:
    data = LimitedReader().read(output) or b""
    if data.count(b"\n") > _MAX_LINES:
        return []
    return [line[:_MAX_LINE].rstrip("\r") for line in _COLOUR.sub("", data.decode(errors="replace")).split("\n")]
