"""Remembers that the operator has agreed, on the screen, to do without the sandbox on a kernel that has none.

The answer is kept with the repository's record, and has no effect where the kernel has Landlock.
"""

from pathlib import Path

from lanes.reader.repo_reader import RepoReader
from lanes.repo.paths import Repo
from lanes.views.snapshot import Reply
from runners.admission.missing_sandbox import MISSING_SANDBOX
from runners.api.base import Request


class AgreeToNoSandbox(Request, frozen=True):
    """Lets the screen's starts and decisions go on without the sandbox. `lane` only selects the repository."""

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        reader.repo.make_state_dir()
        _marker(reader.repo).touch()
        return []


def consent_needed(repo: Repo, lane: str) -> Reply | None:
    """Return the reply that makes the screen ask, or None if the operator has agreed already."""
    return None if _marker(repo).exists() else Reply(MISSING_SANDBOX, ok=False, unconfined_lane=lane)


def _marker(repo: Repo) -> Path:
    return repo.state_dir / "no-sandbox-agreed"
