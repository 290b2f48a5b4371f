"""Builds the demo's repository, in an environment that is isolated from the user's git and Python settings."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from runners.sandbox import landlock

HERE = Path(__file__).parent
DEMO_VARIABLE = "LOOP_TUI_DEMO"
WAIT, NIGHT_WAIT = 6, 20 * 60  # seconds between runs
BUDGET, LEASE = 12, 1  # dollars for all lanes, and for one run
# These are set only at night, and the scripted agent reads the time from them.
GIT_DATE_VARIABLES = ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE")

_LANE_SETTINGS = {
    "search": {
        "workers": 1,
        "budget": {"usd": 3},
        "metrics": {"queries_found": {"command": "python -m tests.queries", "target": 6}},
    },
    "receipt": {"land": "review"},
    "speed": {"budget": {"usd": 1}, "no_reward": {"attempts": 2}},
}

_KEPT_VARIABLES = ("GIT_EXEC_PATH", "GIT_PYTHON_REFRESH")
# Git reads the user's ignore and attributes files even when it is told to skip their settings.
_GIT_SETTINGS = f"""\
[user]
name = Stand-in
email = stand-in@example.invalid
[core]
excludesFile = {os.devnull}
attributesFile = {os.devnull}
fsync = none
[maintenance]
auto = false
"""


def demo_environment(folder: Path) -> dict[str, str]:
    """Return the demo's environment: ours without git's and Python's settings, with its state in `folder`."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT_VARIABLES or not name.startswith(("GIT_", "PYTHON"))
    }
    return inherited | {
        DEMO_VARIABLE: str(folder),
        "XDG_STATE_HOME": str(folder / "state"),
        "TMPDIR": str(folder / "tmp"),
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
    }


def git_dates(moment: float) -> dict[str, str]:
    """Return the environment variables that make git date its commits at this time."""
    return dict.fromkeys(GIT_DATE_VARIABLES, f"{int(moment)} {time.strftime('%z')}")


def build_shop(folder: Path, pace: float, created_at: float) -> Repo:
    """Create the sample shop's repository and the agent's script in `folder`, and make the first commit."""
    root, scenes = folder / "shop", folder / "scenes.json"
    (folder / "gitconfig").write_text(_GIT_SETTINGS, encoding="utf-8")
    for name in ("bin", "tmp", "home"):
        (folder / name).mkdir()
    # So that a check reads `python -m unittest`, and still runs on the interpreter that we know to exist.
    (folder / "bin/python").symlink_to(sys.executable)
    scenes.write_text(json.dumps(_load_yaml("scenes.yaml")), encoding="utf-8")

    files = _load_yaml("shop.yaml") | {SETTINGS_FILES[0]: yaml.safe_dump(_settings(scenes, pace), sort_keys=False)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    git = Git(root)
    git("init", "--quiet", "--template=", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--quiet", "-m", "Open the shop", env=git_dates(created_at))
    return Repo(root)


@contextmanager
def history_settings(repo: Repo) -> Iterator[None]:
    """Use the night's longer wait between runs inside this block."""
    local = repo.root / SETTINGS_FILES[1]
    repo.exclude([SETTINGS_FILES[1]])
    local.write_text(f"wait: {NIGHT_WAIT}\n", encoding="utf-8")
    yield
    local.unlink()


def _settings(scenes: Path, pace: float) -> dict[str, object]:
    command = [sys.executable, "-I", "-S", str(HERE / "scripted_agent.py"), str(scenes), str(pace)]
    return {
        "agent": {"command": command, "format": "claude"},
        "checks": ["python -m unittest"],
        "setup": [],
        "sandbox": landlock.is_available(),  # the agent is our own script, so the demo runs without one too
        # Cached bytecode can hide an edit made within the same second. The sandbox makes cache folders in HOME.
        "env": {"PYTHONDONTWRITEBYTECODE": "1", "PYTHON_COLORS": "0", "HOME": str(scenes.with_name("home"))},
        "budget": {"usd": BUDGET},
        "lease": {"max_usd": LEASE},
        "min_run": 0,
        "fail_wait": 5,
        "kill_grace": 4,
        "wait": round(WAIT * pace),
        "max_parallel": 6,
        "lanes": _LANE_SETTINGS,
    }


def _load_yaml(name: str) -> Any:
    return yaml.load((HERE / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
