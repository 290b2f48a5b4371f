"""Keeps a detached process alive after logout.

Starting a new session is not enough: the process stays in the login's cgroup, which systemd may kill.
"""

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
    """Return the words to put before a command so that it survives logout; none if unnecessary or impossible."""
    return _in_own_scope() if _ends_at_logout() and _can_leave() else []


def logout_warning() -> str:
    """Return a warning, with the fix, if systemd will kill the supervisors at logout. Otherwise return ""."""
    if not _ends_at_logout() or _can_leave():
        return ""
    if lingers():
        cure = "`systemd-run --user --scope` fails here; mend that, or use `loop-tui schedule systemd`"
    else:
        cure = f"run `{LINGER}` once, before you start them"
    return f"systemd will end the lanes when you log out; {cure}"


@cache
def lingers() -> bool:
    """Return whether the user's systemd instance keeps running while they are logged out."""
    return (_output("loginctl", "show-user", str(os.getuid()), "--property=Linger") or "").strip() == "Linger=yes"


@cache
def _ends_at_logout() -> bool:
    """Return whether systemd will kill this process's cgroup at logout. False in a service or one of our scopes."""
    try:
        found = re.search(r"(?m)^\d+:(?:name=systemd)?:(/user\.slice/.*)/([^/\n]+\.scope)$", CGROUP.read_text())
    except OSError:
        return False
    if found is None or found[2].startswith(_OURS):
        return False
    # A scope under the user's systemd instance, such as a desktop terminal's, ends with that terminal or instance.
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
    """Run a command and return its stdout, or None if it fails or times out."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
