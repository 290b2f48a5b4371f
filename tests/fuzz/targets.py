"""The fuzz targets: each one's property, and the valid inputs (seeds) that are mutated for it."""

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


class FuzzedFiles(dict):
    """A target's seeds, one of which has been replaced by mutated data."""

    def __init__(self, original, name, data):
        super().__init__(original | {name: data})
        self.original = original


class Target(NamedTuple):
    """A property, and the seeds from which its inputs are made."""

    check_property: Callable  # called with the FuzzedFiles and the name of the mutated one
    seeds: dict[str, bytes]
    inputs_in_ci: int = 200

    def check(self, name, data):
        """Check the property with `data` in place of the seed `name`. Call it in a scratch repository."""
        self.check_property(FuzzedFiles(self.seeds, name, data), name)


def make_scratch(folder):
    """Make a scratch repository. The properties empty the current folder, so they refuse one without this marker."""
    subprocess.run(["git", "init", "--quiet", "--template=", folder], check=True)
    (folder / ".git/scratch").touch()


def on_one_file(check_property):
    """Adapt a property that takes only the mutated file's bytes."""
    return lambda given, name: check_property(given[name])


def read_seed_archive(name, *only):
    """Return the files in seeds/NAME.txt, where each begins with a line `-- path --`."""
    _, *parts = re.split(rb"(?m)^-- (.+) --\n", (TESTS / f"fuzz/seeds/{name}.txt").read_bytes())
    found = {path.decode(): data for path, data in zip(parts[::2], parts[1::2], strict=True)}
    return {path: found[path] for path in only or found}


def numbered(*texts):
    return {str(number): text.encode() for number, text in enumerate(texts)}


def recorded(agent):
    return {path.stem: path.read_bytes() for path in sorted(RECORDINGS.glob(f"{agent}-*.jsonl"))}


def _shell_lines():
    tables = (TESTS / f"unit/runners/guard/{name}.txt" for name in ("dangerous", "harmless"))
    return numbered(*(line for table in tables for line in table.read_text().splitlines() if line and line[0] != "["))


def _facts():
    with closing(sqlite3.connect(":memory:")) as record:
        record.executescript((TESTS / "fixtures/format-1/record.sql").read_text())
        rows = record.execute("SELECT id, host, at, lane, body FROM facts").fetchall()
    lanes = {}
    for key, host, at, lane, body in rows:
        entry = {"id": key, "host": host, "at": at, "lane": lane, "fact": json.loads(body)}
        lanes[lane or "repository"] = lanes.get(lane or "repository", b"") + json.dumps(entry).encode() + b"\n"
    schedule = {
        "kind": "scheduled",
        "scheduler": "cron",
        "lanes": ["api"],
        "cron": "7 * * * *",
        "due": at,
        "utc_offset": 0,
    }
    return lanes | {"scheduled": json.dumps(entry | {"lane": "", "fact": schedule}).encode()}


_SETTINGS = read_seed_archive("settings") | {"format-1": (TESTS / "fixtures/format-1/loop.yaml").read_bytes()}
_TIMES = numbered(
    "2026-03-21T09:17:30.5+01:00", "Sat, 21st of March 2026 at 9:17 pm (CET)", "21/03/2026 9:17", "1h30.5m"
)
_CRONS = numbered("7 * * * *", "*/15 9-17/2 1,31 jan-mar *", "0 0 29 2 mon-fri,7", "@daily")
_TEMPLATES = numbered("""cd {workspace} && A=1 agent --ask "$(cat {prompt_file})" 'a b' "\\$c" > {output_file} 2>&1""")
_MESSAGES = numbered(
    '{"type": "RpcCall", "id": 1, "kind": "runners.ssh.messages:ReadActivity", '
    '"fields": {"lane": "api", "cursor": null, "before": 9, "raw": false}}',
    '{"type": "SnapshotPatch", "patch": {"lanes": {"0": ["idle"], "n": 1}}}',
    '{"type": "Subscribe", "since": 1.5, "wall_clock_offset": 0}',
)
_PRESETS = read_seed_archive("streams", "gemini", "openclaw", "cursor", "text", "text-epoch")

TARGETS = {
    "compounding": Target(files.layout, read_seed_archive("compounding"), 40),
    "cairn": Target(files.layout, read_seed_archive("cairn"), 20),
    "improvement": Target(files.layout, read_seed_archive("improvement"), 40),
    "looper": Target(files.layout, read_seed_archive("looper"), 40),
    "loopkit": Target(files.layout, read_seed_archive("loopkit"), 40),
    "ralph-stories": Target(files.layout, read_seed_archive("ralph-stories"), 40),
    "ralph-plan": Target(files.layout, read_seed_archive("ralph-plan"), 40),
    "settings": Target(files.settings, _SETTINGS),
    "knowledge": Target(files.knowledge, read_seed_archive("knowledge"), 100),
    "toolchain": Target(files.manifests, read_seed_archive("toolchain"), 100),
    "preferences": Target(files.config, read_seed_archive("preferences"), 40),
    "markdown": Target(on_one_file(files.markdown), read_seed_archive("texts", "markdown")),
    "line-merge": Target(files.merge, read_seed_archive("texts", "markdown")),
    "yaml-and-json": Target(
        on_one_file(files.yaml_and_json), _SETTINGS | read_seed_archive("ralph-stories", "prd.json")
    ),
    "times": Target(on_one_file(files.times), _TIMES),
    "globs": Target(on_one_file(files.glob), numbered("src/**/a*/?.py", "./**/*a*.py", "src\\api\\**")),
    "cron-lines": Target(on_one_file(files.cron_line), _CRONS),
    "templates": Target(on_one_file(files.template), _TEMPLATES),
    "filed-signals": Target(on_one_file(files.filed_signals), read_seed_archive("signals")),
    "private-text": Target(on_one_file(files.prose), read_seed_archive("texts", "private")),
    "agents-work": Target(files.agents_work, read_seed_archive("work")),
    "claude-settings": Target(on_one_file(files.claude_settings), read_seed_archive("texts", "claude-settings")),
    "claude": Target(streams.agent_output, recorded("claude")),
    "codex": Target(streams.agent_output, recorded("codex")),
    "opencode": Target(streams.agent_output, recorded("opencode") | read_seed_archive("streams", "opencode-retry")),
    "other-agents": Target(streams.agent_output, _PRESETS),
    "transcripts": Target(on_one_file(streams.transcript), read_seed_archive("transcripts"), 60),
    "log": Target(on_one_file(streams.log), read_seed_archive("streams"), 100),
    "hooks": Target(streams.hook_call, read_seed_archive("hooks"), 100),
    "guard": Target(on_one_file(streams.shell_line), _shell_lines(), 500),
    "review": Target(on_one_file(streams.review), read_seed_archive("texts", "review")),
    "crontab": Target(on_one_file(streams.crontab), read_seed_archive("texts", "crontab")),
    "workflow": Target(on_one_file(streams.workflow), read_seed_archive("texts", "workflow")),
    "wire": Target(on_one_file(streams.wire), _MESSAGES),
    "addresses": Target(
        on_one_file(streams.address), numbered("me@box.example:~/work/shop", "me@[fe80::1%eth0]:/srv/shop")
    ),
    "shared-ledger": Target(on_one_file(streams.shared_ledger), _facts(), 100),
}
