"""Runs the faults in private namespaces, so that none can reach the machine's processes, disks or network."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import require_unshare

_SANDBOX_VARIABLE = "LOOP_TUI_TEST_SANDBOX"
IS_ISOLATED = _SANDBOX_VARIABLE in os.environ
SANDBOX = Path(os.environ.get(_SANDBOX_VARIABLE, os.devnull))  # a tmpfs that only our mount namespace sees


def require_namespaces():
    return require_unshare("--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")


def run_isolated(*args):
    """Run `python -m tests.faults` in new namespaces. When it ends, so does everything it started."""
    # The shell stays, because the first process of a pid namespace must reap the orphans.
    init = ["sh", "-c", f'mount -t tmpfs tmpfs "${_SANDBOX_VARIABLE}" && "$@"; exit $?', "init"]
    with tempfile.TemporaryDirectory(prefix="faults-") as sandbox:
        return subprocess.run(
            [*require_namespaces(), *init, sys.executable, "-m", "tests.faults", *args],
            cwd=Path(__file__).parents[2],
            env=os.environ | {_SANDBOX_VARIABLE: str(Path(sandbox).resolve())},
            stdin=subprocess.DEVNULL,
        )


def mount(folder, size):
    assert IS_ISOLATED
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
