"""Measures how long the hook delays an agent at each tool call."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator

from benchmarks.bench import BenchContext, medians
from benchmarks.figures import Baseline, Measurement
from benchmarks.history import SMALL, add_lessons
from benchmarks.sample_repo import FIRST_LANE, SampleRepo


def hook_call(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home(), 1, with_hooks=True)
    add_lessons(repo, SMALL.lessons)
    repo.start()
    (settings,) = repo.state_dir.glob("runs/*/hooks/settings.json")
    workspace = json.loads(settings.with_name("config.json").read_text())["workspace"]

    def call(event: str, tool: str, **tool_input: str) -> Callable[[], float]:
        line = json.loads(settings.read_text())["hooks"][event][0]["hooks"][0]["command"]
        fields = {"hook_event_name": event, "tool_name": tool, "tool_input": tool_input, "cwd": workspace}
        argv, stdin = shlex.split(line.partition(" || ")[0]), json.dumps(fields).encode()
        return lambda: repo.run(*argv, stdin=stdin).ms

    command, path = "pytest -q tests/test_tax.py | tail -20", f"{workspace}/src/{FIRST_LANE}/tax.py"
    calls = {
        "One hook call: before a shell command": call("PreToolUse", "Bash", command=command),
        "  before an edit": call("PreToolUse", "Edit", file_path=path),
        "  after a shell command": call("PostToolUse", "Bash", command=command),
    }
    bare, *took = medians(lambda: repo.run(sys.executable, "-c", "pass").ms, *calls.values(), rounds=21)
    for label, ms in zip(calls, took, strict=True):
        yield Measurement(label, ms, "ms", Baseline("python -c pass", bare), max_ratio=4)
