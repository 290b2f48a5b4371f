"""Runs the engine's own git commands inside the sandbox, where an agent may have changed git's settings or hooks."""

import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from lanes.repo.git import Git
from runners.sandbox.landlock import Ruleset
from runners.sandbox.policy import Sandbox


class ConfinedGit(Git):
    """Runs git commands in one folder, confined to a sandbox."""

    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        super().__init__(folder)
        self._sandbox = sandbox
        self._rules: tuple[list[int], Ruleset] | None = None  # with the inodes that the writable paths had

    def start_process(self, argv: Sequence[str], env: Mapping[str, str], stdin: IO[bytes]) -> "subprocess.Popen[bytes]":
        start = super().start_process
        if not self._sandbox.is_enabled:
            return start(argv, env, stdin)
        inodes = [path.stat().st_ino if path.exists() else 0 for path in self._sandbox.write]
        if self._rules is None or self._rules[0] != inodes:
            self._rules = inodes, self._sandbox.ruleset()
        # A thread that has confined itself starts the process, and then ends.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._rules[1].confine_this_thread).result()
            return thread.submit(start, argv, env, stdin).result()
