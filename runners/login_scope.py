"""Keeps a detached process from ending with the login. A new session does not leave the cgroup that systemd clears."""

import json
import os
import pwd
import re
import subprocess
import uuid
from functools import cache
from pathlib import Path

CGROUP = Path("/proc/self/cgroup")
LINGER = "loginctl enable-linger"
PATIENCE = 5

_OURS = "loop-tui-"
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")


def outside_login() -> list[str]:
    """What to put before a command, if anything, so that it outlives the login."""
    return _in_own_scope() if _ends_at_logout() and _can_leave() else []


def logout_warning() -> str:
    if not _ends_at_logout() or _can_leave():
        return ""
    if lingers():
        cure = "`systemd-run --user --scope` fails here; mend that, or use `loop-tui schedule systemd`"
    else:
        cure = f"run `{LINGER}` once, before you start them"
    return f"systemd will end the lanes when you log out; {cure}"


@cache
def lingers() -> bool:
    """Whether the user's own systemd goes on with nobody logged in."""
    return (_output("loginctl", "show-user", str(os.getuid()), "--property=Linger") or "").strip() == "Linger=yes"


@cache
def _ends_at_logout() -> bool:
    """A service is left where it is, and so is a scope of ours."""
    try:
        found = re.search(r"(?m)^\d+:(?:name=systemd)?:(/user\.slice/.*)/([^/\n]+\.scope)$", CGROUP.read_text())
    except OSError:
        return False
    if found is None or found[2].startswith(_OURS):
        return False
    # A scope of the user's own systemd, as a desktop's terminal has, goes with that terminal or that systemd.
    return "/user@" in found[1] or _logind_kills()


def _logind_kills() -> bool:
    names = ("KillUserProcesses", "KillOnlyUsers", "KillExcludeUsers")
    answer = _output("busctl", "--json=short", "get-property", *_LOGIND, *names) or ""
    try:
        kills, only, spared = (json.loads(line)["data"] for line in answer.splitlines())
        user = pwd.getpwuid(os.getuid()).pw_name
    except (ValueError, KeyError):
        return False
    return user not in (spared or ["root"]) and (user in only if only else bool(kills))


@cache
def _can_leave() -> bool:
    return lingers() and _output(*_in_own_scope(), "true") is not None


def _in_own_scope() -> list[str]:
    return ["systemd-run", "--user", "--scope", "--quiet", "--collect", f"--unit={_OURS}{uuid.uuid4().hex[:12]}", "--"]


def _output(*words: str) -> str | None:
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
