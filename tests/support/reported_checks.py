"""Runs a shell line in a small project while a ReportCollector collects its tests."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import msgspec

from runners.test_reports import ReportCollector, TestReport
from tests.support.programs import TOOLS, unavailable


def tool(path):
    """Return a path under .tools/, or skip the test if nothing is there."""
    return TOOLS / path if (TOOLS / path).exists() else unavailable(f"{path} is not in .tools/; .ci/run installs it")


class ReportedCheck:
    """A project, and the outcome of the last line that ran in it."""

    def __init__(self, base, files, programs=(), **env):
        self.base, self.root, self._runs = base, base / "the tree", 0
        path = ":".join(map(str, [Path(sys.executable).parent, *programs, "/usr/bin", "/bin"]))
        self.env = {"PATH": path, "HOME": str(base), "PYTHONDONTWRITEBYTECODE": "1", **env}
        self.root.mkdir(parents=True)
        self.write(files)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(text))

    def run(self, line, junit_globs=()):
        """Run the line, and return the state of each test by its id."""
        self._runs += 1
        self.folder, log = self.base / f"reports {self._runs}", self.base / "log"
        collector = ReportCollector(self.root, self.folder, junit_globs)
        before = set(self.root.rglob("*"))
        with log.open("wb") as file:
            env = collector.environment(self.env)
            self.status = subprocess.call(line, shell=True, cwd=self.root, env=env, stdout=file, stderr=file)
        self.new_files = {str(path.relative_to(self.root)) for path in set(self.root.rglob("*")) - before}
        self.output, self.report = log.read_text(errors="replace"), collector.read(log)
        self.tests = {test.id: test for test in self.report.tests}
        assert len({(test.runner, test.id) for test in self.report.tests}) == len(self.report.tests)
        assert msgspec.json.decode(msgspec.json.encode(self.report), type=TestReport) == self.report
        return {test.id: test.state for test in self.report.tests}
