"""Measures how long a new workspace takes for a large repository, against a linked worktree."""

import os
import time
from collections.abc import Iterator
from itertools import count
from unittest.mock import patch

from benchmarks.bench import BenchContext, medians
from benchmarks.figures import Baseline, Measurement
from benchmarks.sandbox import BenchSandbox
from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from lanes.util.files import remove_tree
from runners.sandbox.policy import sandbox_of
from runners.workspace.clones.clone import Clone

FILES = 50_000


def new_workspace(bench: BenchContext) -> Iterator[Measurement]:
    scratch, numbers = BenchSandbox(bench.new_home()), count()
    scratch.commit({f"src/{number % 500}/{number}.py": f"value = {number}\n" * 20 for number in range(FILES)})
    scratch.run("git", "gc", "--quiet")
    commit = scratch.run("git", "rev-parse", "HEAD").output.decode().strip()

    def worktree() -> float:
        folder = scratch.home / f"worktree-{next(numbers)}"
        took = scratch.run("git", "worktree", "add", "--quiet", "--detach", folder, commit).ms
        remove_tree(folder)
        return took

    def clone() -> float:
        with patch.dict(os.environ, scratch.env, clear=True):
            began, repo = time.monotonic(), Repo(scratch.root)
            made = Clone(repo, f"clone-{next(numbers)}", sandbox_of(repo, EffectiveSettings(), None))
            made.ensure(commit)
            made.inheritance.update_refs()
            took = (time.monotonic() - began) * 1000
            made.remove()
        return took

    linked, private = medians(worktree, clone, rounds=5)
    yield Measurement(f"A new workspace, {FILES:,} files", private, "ms", Baseline("a worktree", linked), max_ratio=1.2)
