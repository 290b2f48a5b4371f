"""Follows the base through its reflog, and tests each commit at which it has been in a fresh clone."""

import shutil
import subprocess
from typing import NamedTuple

from tests.faults.promises import FRESH_CLONE, NO_TEST_LOST, require_promise
from tests.faults.repository import TESTS


class Move(NamedTuple):
    """One move of the base, with the reflog's words for its cause."""

    old: str
    new: str
    why: str


def base_moves(git_dir):
    reflog = git_dir / "logs/refs/heads/main"
    rows = (line.partition("\t") for line in (reflog.read_text() if reflog.exists() else "").splitlines())
    return [Move(*head.split()[:2], why) for head, _, why in rows]


def check_fresh_clone(project, git_dir, *, only_tip=False):
    """Check that the base has always passed its tests, and that only the operator's reset has taken one away."""
    clone = project.scratch / "fresh"
    project.git("clone", "--quiet", "--shared", "--no-checkout", "--template=", "--branch=main", git_dir, clone)
    tests = {}
    for move in [Move("", "main", "")] if only_tip else base_moves(git_dir):
        rows = project.git("ls-tree", "-r", move.new, "--", "tests", "run-tests", cwd=clone).splitlines()
        before, tests = tests, {path: blob for blob, path in (row.split("\t") for row in rows)}
        if not (before or tests):  # the repository was being set up
            continue
        lost = set() if move.why.startswith("reset") else before.items() - tests.items()
        require_promise(NO_TEST_LOST, not lost, f"{move} has lost or changed {lost}")
        project.git("checkout", "--quiet", "--force", "--detach", move.new, cwd=clone)
        lost = [name for name, text in TESTS.items() if name not in tests or (clone / name).read_text() != text]
        require_promise(NO_TEST_LOST, not lost, f"{move} has lost or changed {lost}")
        tested = subprocess.run(["sh", "run-tests"], cwd=clone, env=project.env, capture_output=True, text=True)
        require_promise(FRESH_CLONE, not tested.returncode, f"{move} fails: {tested.stderr}")
    require_promise(NO_TEST_LOST, tests, "the base has no tests")
    shutil.rmtree(clone)
