"""What a layout is handed when it writes back: the files, and what has happened."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, field

from lanes.facts import CheckResult
from lanes.files import edited, read_bytes, read_text, write_bytes
from lanes.model import Commit, LanePaths, Outcome, Persona, Task, Verdict
from lanes.settings import Policy


class Desk:
    """A lane's files in its workspace. In a worktree the engine commits what is changed here, and never in place."""

    def __init__(self, root: Path, paths: LanePaths, checkout: Path | None = None) -> None:
        self.root, self.paths, self._checkout = root, paths, checkout or root
        self.touched: list[str] = []

    @property
    def local(self) -> "Desk":
        """The operator's checkout, for the files that git ignores."""
        return Desk(self._checkout, self.paths)

    def read(self, name: str) -> str | None:
        return read_text(self.root, name)

    def edit(self, name: str, change: Callable[[str], str]) -> None:
        """Keeps the encoding. `change` sees the line ends as they are, and an empty text for a missing file."""
        self.put(name, edited(read_bytes(self.root, name) or b"", change))

    def write(self, name: str, text: str) -> None:
        self.put(name, text.encode(errors="replace"))

    def put(self, name: str, data: bytes) -> None:
        if data != (read_bytes(self.root, name) or b""):
            write_bytes(self.root / name, data)
            self.touched.append(name)

    def remove(self, name: str) -> None:
        if (self.root / name).is_symlink() or (self.root / name).exists():
            (self.root / name).unlink()
            self.touched.append(name)


class Turn(Struct, frozen=True, kw_only=True):
    """A run, as far as it has come."""

    run: str
    lane: str
    number: int
    policy: Policy
    task: Task  # as the run found it
    started: float
    now: float
    log: Path  # the agent's output
    persona: Persona | None = None
    verifying: bool = False  # it is the verify run that has ended
    earlier: Mapping[str, bytes] = field(
        default_factory=dict
    )  # the task and `reviewer_writes`, as that agent found them
    mail: str = ""  # of its Guidance
    pushes: bool = False  # what lands is pushed
    # From the agent's end.
    outcome: Outcome | None = None
    words: str = ""  # its closing message
    files: tuple[str, ...] = ()  # that it changed
    commits: tuple[Commit, ...] = ()  # that it made, oldest first
    # From the verdict.
    verdict: Verdict | None = None
    reason: str = ""
    checks: tuple[CheckResult, ...] = ()


class Recap(Struct, frozen=True, kw_only=True):
    """Where a lane stands when it stops."""

    now: float
    reason: str
    policy: Policy
    task: Task | None
    commits: tuple[Commit, ...]  # those that count towards a checkpoint, oldest first
    runs: int  # since the count began
    question: str = ""  # that waits for the operator
