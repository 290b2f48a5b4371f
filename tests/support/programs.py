"""Finding, starting and ending the outside programs that tests use."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from runners.sandbox import landlock
from tests.support.waiting import wait_for

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
PF_KTHREAD = 0x0020_0000
NODE_MODULES = TOOLS / "node_modules"
# Installed without scripts, npm's launchers for claude and opencode are stubs, so these are the platform binaries.
AGENTS = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "opencode": "opencode-*/bin/opencode",
}
FORGE_PROGRAMS = ("gh", "gitea")


def unavailable(reason):
    """Skip the test, or fail it where everything should be installed."""
    __tracebackhide__ = True
    if os.environ.get("LOOP_TUI_TEST_NO_SKIPS"):
        pytest.fail(f"{reason} (and LOOP_TUI_TEST_NO_SKIPS is set)")
    pytest.skip(reason)


def require(name):
    """Return the absolute path of a program as a string, or skip the test if it is not installed."""
    __tracebackhide__ = True
    if name in AGENTS:
        # Never from PATH: that one is the developer's own. The shortest name is the plain build, not musl or baseline.
        found = min(map(str, NODE_MODULES.glob(AGENTS[name])), key=len, default=None)
        return found or unavailable(f"{name} is not in .tools/; .ci/run installs it")
    if name in FORGE_PROGRAMS:  # never from PATH either
        found = shutil.which(name, path=TOOLS / name / "bin")
        return found or unavailable(f"{name} is not in .tools/; .ci/run installs it")
    found = shutil.which(name) or shutil.which(name, path=f"/usr/sbin:/sbin:{TOOLS}/actionlint/bin")
    return found or unavailable(f"{name} is not installed")


def require_landlock():
    """Skip the test on a kernel without Landlock."""
    __tracebackhide__ = True
    if not landlock.is_available():
        unavailable("the kernel has no Landlock")


def without_sandbox_notice(text):
    """Return a report or a screen as it would be with Landlock, on a kernel that has none."""
    return text if landlock.is_available() else re.sub(r"(?m)^no sandbox: .*\n| [|·] no sandbox", "", text)


def require_unshare(*flags):
    """Return the argv prefix that runs a command in new namespaces, or skip the test if that is not allowed."""
    __tracebackhide__ = True
    prefix = [require("unshare"), *flags]
    probe = subprocess.run([*prefix, "true"], capture_output=True, text=True)
    if probe.returncode:
        unavailable(f"unshare {' '.join(flags)} is not allowed here: {probe.stderr.strip()}")
    return prefix


def exec_line(argv, env, cwd=None, keep=()):
    """Return a shell line that executes `argv` in `cwd`, with only `env` and the variables named in `keep`."""
    kept = " ".join(f'{name}="${name}"' for name in keep)
    words = shlex.join([*(f"{name}={value}" for name, value in env.items()), *map(str, argv)])
    return f"cd {shlex.quote(str(Path(cwd or '.').absolute()))} && exec /usr/bin/env -i {kept} {words}\n"


def kill_all(is_ours):
    """Kill every process that `is_ours` accepts, and whatever they fork meanwhile."""

    def kill():
        found = []
        for process in user_processes():
            with suppress(psutil.Error, OSError):
                if is_ours(process) and process.status() != psutil.STATUS_ZOMBIE:
                    process.kill()
                    found.append(process.pid)
        return found

    wait_for(lambda: not kill(), lambda: f"processes {kill()} to die")


def kill_session(leader, started):
    """Kill what is left of the session that pid `leader` began by the time `started`."""
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(leader).create_time() > started + 2:
            return  # The pid now belongs to a stranger. Start times are only good to a second or so.
    kill_all(lambda process: os.getsid(process.pid) == leader)


def user_processes():
    """Yield the processes, without the kernel's threads. Those are often the most, and psutil is slow on them."""
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if not _is_kernel_thread(pid):
                yield psutil.Process(pid)


def _is_kernel_thread(pid):
    if not psutil.LINUX:
        return False
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs more than the read
        return int(file.read(4096).rpartition(b")")[2].split()[6]) & PF_KTHREAD
