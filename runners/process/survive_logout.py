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
ENABLE_LINGER_COMMAND = "loginctl enable-linger"
_TIMEOUT_SECONDS = 5

_UNIT_PREFIX = "loop-tui-"
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")


def survive_logout_prefix() -> list[str]:
    """Return the words to put before a command so that it survives logout; none if unnecessary or impossible."""
    return _new_scope_prefix() if _ends_at_logout() and _can_create_scope() else []


def logout_warning() -> str | None:
    """Return a warning, with the fix, if systemd will kill the supervisors at logout. Otherwise return None."""
    if not _ends_at_logout() or _can_create_scope():
        return None
    if linger_enabled():
        fix = "`systemd-run --user --scope` fails here; fix that, or use `loop-tui schedule systemd`"
    else:
        fix = f"run `{ENABLE_LINGER_COMMAND}` once, before you start them"
    return f"systemd will end the lanes when you log out; {fix}"


@cache
def linger_enabled() -> bool:
    """Return whether the user's systemd instance keeps running while they are logged out."""
    answer = _run_for_output("loginctl", "show-user", str(os.getuid()), "--property=Linger") or ""
    return answer.strip() == "Linger=yes"


@cache
def _ends_at_logout() -> bool:
    """Return whether systemd will kill this process's cgroup at logout. False in a service or one of our scopes."""
    try:
        found = re.search(r"(?m)^\d+:(?:name=systemd)?:(/user\.slice/.*)/([^/\n]+\.scope)$", CGROUP.read_text())
    except OSError:
        return False
    if found is None or found[2].startswith(_UNIT_PREFIX):
        return False
    # A scope under the user's systemd instance, such as a desktop terminal's, ends with that terminal or instance.
    return "/user@" in found[1] or _logind_kills_user()


def _logind_kills_user() -> bool:
    names = ("KillUserProcesses", "KillOnlyUsers", "KillExcludeUsers")
    answer = _run_for_output("busctl", "--json=short", "get-property", *_LOGIND, *names) or ""
    try:
        kills, only, excluded = (json.loads(line)["data"] for line in answer.splitlines())
        user = pwd.getpwuid(os.getuid()).pw_name
    except (ValueError, KeyError):
        return False
    return user not in (excluded or ["root"]) and (user in only if only else bool(kills))


@cache
def _can_create_scope() -> bool:
    return linger_enabled() and _run_for_output(*_new_scope_prefix(), "true") is not None


def _new_scope_prefix() -> list[str]:
    return [
        "systemd-run",
        "--user",
        "--scope",
        "--quiet",
        "--collect",
        f"--unit={_UNIT_PREFIX}{uuid.uuid4().hex[:12]}",
        "--",
    ]


def _run_for_output(*words: str) -> str | None:
    """Run a command and return its stdout, or None if it fails or times out."""
    try:
        result = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.decode(errors="replace")
