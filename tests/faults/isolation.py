"""Namespaces of our own: no fault can reach a process, a disk or a network of the machine's."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import require_unshare

_STAGE = "LOOP_TUI_TEST_STAGE"
IS_ISOLATED = _STAGE in os.environ
STAGE = Path(os.environ.get(_STAGE, os.devnull))  # a tmpfs that only our mount namespace sees


def run_isolated(*args, **options):
    """`python -m tests.faults`, whose end is the end of all that it has started."""
    unshare = require_unshare("--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    # The shell stays, because the first process of a pid namespace must reap the orphans.
    init = ["sh", "-c", f'mount -t tmpfs tmpfs "${_STAGE}" && "$@"; exit $?', "init"]
    with tempfile.TemporaryDirectory(prefix="faults-") as stage:
        return subprocess.run(
            [*unshare, *init, sys.executable, "-m", "tests.faults", *args],
            cwd=Path(__file__).parents[2],
            env=os.environ | {_STAGE: str(Path(stage).resolve())},
            stdin=subprocess.DEVNULL,
            **options,
        )


def mount(folder, size):
    assert IS_ISOLATED
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
