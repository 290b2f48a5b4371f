"""What a layout is given when it writes back: an editor for the lane's files, and details of the run or the stop."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, field

from lanes.model.types import Commit, LanePaths, Outcome, Persona, Task, Verdict
from lanes.record.facts import CheckResult
from lanes.repo.own_writes import logging_writes
from lanes.settings.schema import EffectiveSettings
from lanes.util.files import edit_text, read_bytes, read_text, write_bytes
from lanes.util.masking import mask_added


class LaneFileEditor:
    """Edits a lane's files in its workspace, and keeps a list of those that changed.

    In a clone the engine commits these changes. In place, it never does.
    """

    def __init__(self, root: Path, paths: LanePaths, checkout: Path | None = None) -> None:
        self.root, self.paths, self._checkout = root, paths, checkout or root
        self.changed_paths: list[str] = []

    @property
    def in_checkout(self) -> "LaneFileEditor":
        """An editor for the operator's checkout, where the files that git ignores are kept."""
        return LaneFileEditor(self._checkout, self.paths)

    def read(self, name: str) -> str | None:
        return read_text(self.root, name)

    def edit(self, name: str, change: Callable[[str], str]) -> None:
        """Apply `change` to a file's text, keeping its encoding.

        `change` receives the original line endings, and an empty string if the file is missing.
        """
        self.write_bytes(name, edit_text(read_bytes(self.root, name) or b"", change))

    def write(self, name: str, text: str) -> None:
        self.write_bytes(name, text.encode(errors="replace"))

    def write_bytes(self, name: str, data: bytes) -> None:
        """Write `data` unless the file already holds it. A missing file counts as empty. New secrets are masked."""
        old = read_bytes(self.root, name) or b""
        if (data := mask_added(old, data)) != old:
            with logging_writes(self.root, name):
                write_bytes(self.root / name, data)
            self.changed_paths.append(name)

    def remove(self, name: str) -> None:
        if (self.root / name).is_symlink() or (self.root / name).exists():
            (self.root / name).unlink()
            self.changed_paths.append(name)


class RunInfo(Struct, frozen=True, kw_only=True):
    """What is known about a run so far. The later fields are filled in as the run proceeds."""

    run: str
    lane: str
    number: int
    settings: EffectiveSettings
    task: Task  # as it was when the run started
    started: float
    now: float
    log_path: Path  # the agent's output
    persona: Persona | None = None
    is_verify_run: bool = False  # the run that has just ended is the verify run
    # The task file and the `reviewer_writes` files, as they were before the latest agent started.
    files_before: Mapping[str, bytes] = field(default_factory=dict)
    pending_messages: str = ""  # those that the run was given in its AgentGuidance
    pushes: bool = False  # landed work is pushed
    # Set when the agent ends.
    outcome: Outcome | None = None
    final_message: str = ""
    changed_files: tuple[str, ...] = ()
    commits: tuple[Commit, ...] = ()  # the agent's commits, oldest first
    # Set at the verdict.
    verdict: Verdict | None = None
    reason: str = ""
    checks: tuple[CheckResult, ...] = ()


class StopInfo(Struct, frozen=True, kw_only=True):
    """A summary of a lane at the moment it stops, for a checkpoint or a handoff."""

    now: float
    reason: str
    settings: EffectiveSettings
    task: Task | None
    commits: tuple[Commit, ...]  # the commits that count towards a checkpoint, oldest first
    runs: int  # how many since the checkpoint count was last reset
    question: str = ""  # the question of the lane's block, if it has one
