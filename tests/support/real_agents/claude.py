"""The real Claude Code CLI against a scripted model, in a network namespace that has only loopback."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.programs import kill_all, require, require_unshare
from tests.support.project import path_with_stand_ins
from tests.support.real_agents import model

# A test that forgets inside() must not give the real CLI a network.
LAUNCHER = """\
#!/bin/sh
if [ "$({readlink} /proc/self/ns/net)" != {namespace} ]; then
    echo "this agent only runs through ScriptedClaude.inside()" >&2
    exit 1
fi
exec {program} "$@"
"""


class ScriptedClaude:
    """Runs the scripted model in a new network namespace, and provides launchers that work only inside it.

    `turns` is a script as in model.py. Leaving kills everything in the namespace, detached or not.
    `env` is a whole environment, with a throw-away HOME and `bin` first on PATH. Never add os.environ to it.
    """

    PROGRAMS = ("claude",)

    def __init__(self, tmp_path, turns):
        self._folder = Path(tempfile.mkdtemp(prefix="claude-", dir=tmp_path))
        self._turns = turns
        self._log = self._folder / "requests.jsonl"
        self.bin = self._folder / "bin"
        self._temp = tmp_path / "scratch"  # a Project's, which as TMPDIR can be written in the sandbox

    def __enter__(self):
        nsenter, ip, readlink, *programs = map(require, ["nsenter", "ip", "readlink", *self.PROGRAMS])
        root = os.geteuid() == 0
        unshare = require_unshare("-n" if root else "-rn")
        for folder in (self.bin, self._folder / "home", self._temp):
            folder.mkdir(exist_ok=True)
        self._log.touch()
        script = self._folder / "turns.json"
        script.write_text(json.dumps(self._turns))
        loopback_up = ["/bin/sh", "-c", '"$0" link set lo up && exec "$@"', ip]
        serve = [sys.executable, "-I", model.__file__, script, "--log", self._log]
        with ExitStack() as cleanup:
            server = cleanup.enter_context(
                subprocess.Popen([*unshare, *loopback_up, *serve], env={}, stdout=subprocess.PIPE, text=True)
            )
            cleanup.callback(server.kill)
            port = server.stdout.readline().strip()
            assert port, "the scripted model did not start"
            namespace = _namespace(server.pid)
            assert namespace != _namespace(os.getpid())
            # Held open, so that no other namespace can get its number while we kill by it.
            cleanup.enter_context(Path(f"/proc/{server.pid}/ns/net").open("rb"))
            cleanup.callback(kill_all, lambda process: _namespace(process.pid) == namespace)
            for name, program in zip(self.PROGRAMS, programs, strict=True):
                words = {"program": program, "readlink": readlink, "namespace": namespace}
                launcher = self.bin / name
                launcher.write_text(LAUNCHER.format_map({key: shlex.quote(word) for key, word in words.items()}))
                launcher.chmod(0o755)
            self._cleanup = cleanup.pop_all()
        as_user = [] if root else ["--user", "--preserve-credentials"]
        self._enter = [nsenter, "--target", str(server.pid), "--net", *as_user, "--"]
        self.env = {
            "PATH": path_with_stand_ins(f"{self.bin}:/usr/local/bin:/usr/bin:/bin"),
            "HOME": str(self._folder / "home"),
            "TMPDIR": str(self._temp),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        return self

    def __exit__(self, *exc):
        self._cleanup.close()

    def inside(self, argv):
        """Return an argv that runs `argv` in the model's namespace, keeping its pid and folder."""
        return [*self._enter, *map(str, argv)]

    def requests(self):
        """Return the bodies of the requests so far, oldest first."""
        *whole_lines, _ = self._log.read_text().split("\n")
        return [json.loads(line) for line in whole_lines]


def _namespace(pid):
    return str(Path(f"/proc/{pid}/ns/net").readlink())
