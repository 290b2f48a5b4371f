import json
import subprocess
from pathlib import Path

import pytest

from runners.execution.hook_config import build_hook_config, write_hook_settings


class Hooks:
    """A lane's hooks in a worktree, called through the command line that the agent is given. No tool is ever run."""

    def __init__(self, project, lane="main", **changes):
        self.project, self.workspace, self.folder = project, project.folder / "work", project.scratch / "the hooks"
        project.git("worktree", "add", "--quiet", "-b", "lane", str(self.workspace))
        reader = project.reader()
        hook_config = build_hook_config(
            reader, reader.read_repo(), reader.read_named_worker(lane), self.workspace, "lane", project.env["PATH"]
        )
        self.brief = hook_config._replace(**changes)
        settings = json.loads(write_hook_settings(self.brief, self.folder).read_text())
        self.command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]

    def feed(self, data):
        return subprocess.run(self.command, shell=True, input=data, env=self.project.env, capture_output=True)

    def call(self, event, **fields):
        done = self.feed(json.dumps({"hook_event_name": event, "cwd": str(self.workspace), **fields}).encode())
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "{}")

    def told(self, event, **fields):
        return self.call(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def wrote(self, name, text):
        """What the agent is told after it has written the file."""
        path = Path(self.workspace, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return self.told("PostToolUse", tool_name="Write", tool_input={"file_path": str(path)}, tool_response={})


@pytest.fixture
def hooks(project):
    return lambda *args, **changes: Hooks(project, *args, **changes)
