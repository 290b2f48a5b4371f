"""Builds the demo's repository, in an environment that is isolated from the user's git and Python settings."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import yaml

from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from runners.sandbox import landlock

HERE = Path(__file__).parent
DEMO_VARIABLE = "LOOP_TUI_DEMO"
WORKERS = 4
LAND = "review"
BUDGET, LEASE = 12, 1  # dollars for the whole plan, and for one run
# These are set only at night, and the scripted agent reads the time from them.
GIT_DATE_VARIABLES = ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE")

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
    """Create the sample shop's repository and the agent's script in `folder`, and make the first commit.

    The loop's files stay out of git, as they do after the first-run screen.
    """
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
    repo = Repo(root)
    repo.exclude(["/.ai/", "/DONE.md", "/BLOCKED.md"])
    git("add", "--all")
    git("commit", "--quiet", "-m", "Open the shop", env=git_dates(created_at))
    return repo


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
        "wait": 0,
        "workers": WORKERS,
        "max_parallel": WORKERS,
        "land": LAND,
    }


def _load_yaml(name: str) -> Any:
    return yaml.load((HERE / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
