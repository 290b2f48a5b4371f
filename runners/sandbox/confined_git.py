"""Runs the engine's own git commands inside the sandbox, where an agent may have changed git's settings or hooks."""

import os
import re
import subprocess
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import IO

from lanes.repo.git import Git
from lanes.util.files import file_signature
from runners.sandbox.environment import confined_environment, withheld_variables
from runners.sandbox.landlock import Ruleset
from runners.sandbox.policy import Sandbox
from runners.sandbox.substitutes import write_substitutes


class ConfinedGit(Git):
    """Runs git commands in one folder, confined to a sandbox."""

    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        super().__init__(folder)
        self._sandbox = sandbox
        self._rules: tuple[Hashable, Ruleset] | None = None  # with the state of the files for which they were made

    def start_process(self, argv: Sequence[str], env: Mapping[str, str], stdin: IO[bytes]) -> "subprocess.Popen[bytes]":
        start, env = super().start_process, confined_environment(env, self._sandbox, self._withheld)
        if not self._sandbox.is_enabled:
            return start(argv, env, stdin)
        env |= write_substitutes(env, self._sandbox)
        # Rules name files and not paths, and `git config --global` replaces its file.
        home = env.get("HOME") or Path.home()
        settings = f"{env.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git"
        inodes = [path.stat().st_ino if path.exists() else 0 for path in self._sandbox.own]
        state = tuple(inodes), file_signature(f"{home}/.gitconfig"), file_signature(settings)
        if self._rules is None or self._rules[0] != state:
            self._rules = state, self._sandbox.ruleset()
        ruleset = self._rules[1]

        def start_confined() -> "subprocess.Popen[bytes]":
            ruleset.confine_this_thread()
            return start(argv, env, stdin)

        # A thread that has confined itself starts the process, and then ends.
        with ThreadPoolExecutor(1) as thread:
            started = thread.submit(start_confined)
        return started.result()

    @cached_property
    def _withheld(self) -> set[str]:
        """The variables to withhold: not those that one of the repository's filters names, or that bear its name."""
        if not (names := withheld_variables(os.environ, self._sandbox)):
            return set()
        filters = Git(self._sandbox.checkout).try_run("config", "--get-regexp", r"^filter\.").text
        words = set(re.findall(r"\w+", filters))
        prefixes = tuple(f"{name.upper().replace('-', '_')}_" for name in re.findall(r"(?m)^filter\.([\w-]+)", filters))
        return {name for name in names if name not in words and not name.startswith(prefixes)}
