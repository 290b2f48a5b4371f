"""The table of what is fuzzed: each target's property, and the sound inputs from which its odd ones are made."""

import json
import re
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.fuzz import files, streams
from tests.support.samples.recordings import RECORDINGS

TESTS = Path(__file__).parents[1]


class Files(dict):
    """A target's seeds, one of which has been made odd."""

    def __init__(self, sound, name, data):
        super().__init__(sound | {name: data})
        self.sound = sound


class Target(NamedTuple):
    holds: Callable  # given the Files, and the name of the odd one
    seeds: dict[str, bytes]
    in_ci: int = 200  # inputs

    def check(self, name, data):
        """Call it in a scratch repository."""
        self.holds(Files(self.seeds, name, data), name)


def make_scratch(folder):
    """The properties empty the current folder, and so refuse one without this mark."""
    subprocess.run(["git", "init", "--quiet", "--template=", folder], check=True)
    (folder / ".git/scratch").touch()


def alone(holds):
    return lambda given, name: holds(given[name])


def archive(name, *only):
    """The files in seeds/NAME.txt, each under a line `-- path --`."""
    _, *parts = re.split(rb"(?m)^-- (.+) --\n", (TESTS / f"fuzz/seeds/{name}.txt").read_bytes())
    found = {path.decode(): data for path, data in zip(parts[::2], parts[1::2], strict=True)}
    return {path: found[path] for path in only or found}


def each(*texts):
    return {str(number): text.encode() for number, text in enumerate(texts)}


def recorded(agent):
    return {path.stem: path.read_bytes() for path in sorted(RECORDINGS.glob(f"{agent}-*.jsonl"))}


def _shell_lines():
    tables = (TESTS / f"unit/runners/guard/{name}.txt" for name in ("dangerous", "harmless"))
    return each(*(line for table in tables for line in table.read_text().splitlines() if line and line[0] != "["))


def _facts():
    with closing(sqlite3.connect(":memory:")) as record:
        record.executescript((TESTS / "fixtures/format-1/record.sql").read_text())
        rows = record.execute("SELECT id, host, at, lane, body FROM facts").fetchall()
    lanes = {}
    for key, host, at, lane, body in rows:
        entry = {"id": key, "host": host, "at": at, "lane": lane, "fact": json.loads(body)}
        lanes[lane or "repository"] = lanes.get(lane or "repository", b"") + json.dumps(entry).encode() + b"\n"
    booked = {
        "kind": "scheduled",
        "scheduler": "cron",
        "lanes": ["api"],
        "cron": "7 * * * *",
        "due": at,
        "utc_offset": 0,
    }
    return lanes | {"scheduled": json.dumps(entry | {"lane": "", "fact": booked}).encode()}


_SETTINGS = archive("settings") | {"format-1": (TESTS / "fixtures/format-1/loop.yaml").read_bytes()}
_TIMES = each("2026-03-21T09:17:30.5+01:00", "Sat, 21st of March 2026 at 9:17 pm (CET)", "21/03/2026 9:17", "1h30.5m")
_CRONS = each("7 * * * *", "*/15 9-17/2 1,31 jan-mar *", "0 0 29 2 mon-fri,7", "@daily")
_TEMPLATES = each("""cd {workspace} && A=1 agent --ask "$(cat {prompt_file})" 'a b' "\\$c" > {output_file} 2>&1""")
_MESSAGES = each(
    '{"type": "RpcCall", "id": 1, "kind": "runners.ssh.messages:ReadActivity", '
    '"fields": {"lane": "api", "cursor": null, "before": 9, "raw": false}}',
    '{"type": "SnapshotPatch", "patch": {"lanes": {"0": ["idle"], "n": 1}}}',
    '{"type": "Subscribe", "since": 1.5, "wall_clock_offset": 0}',
)
_PRESETS = archive("streams", "gemini", "openclaw", "cursor", "text", "text-epoch")

TARGETS = {
    "compounding": Target(files.layout, archive("compounding"), 40),
    "cairn": Target(files.layout, archive("cairn"), 20),
    "improvement": Target(files.layout, archive("improvement"), 40),
    "looper": Target(files.layout, archive("looper"), 40),
    "loopkit": Target(files.layout, archive("loopkit"), 40),
    "ralph-stories": Target(files.layout, archive("ralph-stories"), 40),
    "ralph-plan": Target(files.layout, archive("ralph-plan"), 40),
    "settings": Target(files.settings, _SETTINGS),
    "knowledge": Target(files.knowledge, archive("knowledge"), 100),
    "toolchain": Target(files.manifests, archive("toolchain"), 100),
    "preferences": Target(files.config, archive("preferences"), 40),
    "markdown": Target(alone(files.markdown), archive("texts", "markdown")),
    "line-merge": Target(files.merge, archive("texts", "markdown")),
    "yaml-and-json": Target(alone(files.yaml_and_json), _SETTINGS | archive("ralph-stories", "prd.json")),
    "times": Target(alone(files.times), _TIMES),
    "globs": Target(alone(files.glob), each("src/**/a*/?.py", "./**/*a*.py", "src\\api\\**")),
    "cron-lines": Target(alone(files.cron_line), _CRONS),
    "templates": Target(alone(files.template), _TEMPLATES),
    "filed-signals": Target(alone(files.filed_signals), archive("signals")),
    "private-text": Target(alone(files.prose), archive("texts", "private")),
    "agents-work": Target(files.agents_work, archive("work")),
    "claude-settings": Target(alone(files.claude_settings), archive("texts", "claude-settings")),
    "claude": Target(streams.agent_output, recorded("claude")),
    "codex": Target(streams.agent_output, recorded("codex")),
    "opencode": Target(streams.agent_output, recorded("opencode") | archive("streams", "opencode-retry")),
    "other-agents": Target(streams.agent_output, _PRESETS),
    "transcripts": Target(alone(streams.transcript), archive("transcripts"), 60),
    "log": Target(alone(streams.log), archive("streams"), 100),
    "hooks": Target(streams.hook_call, archive("hooks"), 100),
    "guard": Target(alone(streams.shell_line), _shell_lines(), 500),
    "review": Target(alone(streams.review), archive("texts", "review")),
    "crontab": Target(alone(streams.crontab), archive("texts", "crontab")),
    "workflow": Target(alone(streams.workflow), archive("texts", "workflow")),
    "wire": Target(alone(streams.wire), _MESSAGES),
    "addresses": Target(alone(streams.address), each("me@box.example:~/work/shop", "me@[fe80::1%eth0]:/srv/shop")),
    "shared-ledger": Target(alone(streams.shared_ledger), _facts(), 100),
}
