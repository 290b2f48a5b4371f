"""The hook config, which is all that the hooks know about a run, and the log of what the hooks did."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanes.cues import Cue
from lanes.ownership import Territory

BRIEF, LEDGER = "brief.json", "ledger.jsonl"


class Brief(NamedTuple):
    """The settings and paths that the hooks need, fixed when the run starts and saved in the run's hooks folder."""

    workspace: str
    checkout: str
    base: str | None
    branch: str | None
    branches: Sequence[str]
    territory: Territory
    cues: Sequence[Cue]
    after_edit: Mapping[str, Sequence[str]]
    opening: str = ""  # given to the model at session start; empty while no task is armed
    checks: Sequence[str] = ()  # run by the Stop hook
    check_timeout: float = 0
    task: str = ""
    blocked: Sequence[str] = ()
    wrap_up_at: float | None = None  # on the monotonic clock
    writable: Sequence[str] | None = None  # for a reviewer: all that it may change
    own: Sequence[str] = ()  # globs of the lane's loop files under `.claude/`

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / BRIEF).write_text(json.dumps(self._asdict()))

    @classmethod
    def load(cls, folder: Path) -> "Brief":
        fields = json.loads((folder / BRIEF).read_text())
        fields |= {"territory": Territory(*fields["territory"]), "cues": [Cue(*cue) for cue in fields["cues"]]}
        return cls(**fields)

    def inside(self, path: str) -> str | None:
        """Return the path relative to the workspace, or None if it is outside."""
        return below(path, self.workspace)


def below(path: str, folder: str) -> str | None:
    """Resolve symlinks in `path` and return it relative to `folder`, or None if it is not below that folder."""
    try:
        real = os.path.realpath(path)
    except ValueError:  # no file can have this name
        return None
    return real[len(folder) + 1 :] if real.startswith(folder + os.sep) else None


class Ledger:
    """A log of what the hooks did in one run or session, with flags for things that must happen only once.

    Hooks run concurrently, so the log is append-only, and a flag is a file that is created exclusively.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def first(self, name: str) -> bool:
        """Set the flag `name`, and return whether this call was the first to set it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            (self.folder / f"once-{name}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def happened(self, name: str) -> bool:
        """Return whether the flag `name` has been set by `mark_once`."""
        return (self.folder / f"once-{name}").exists()

    def add(self, what: str, **fields: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / LEDGER).open("a") as file:
            file.write(json.dumps({"what": what, **fields}) + "\n")

    def all(self, what: str) -> list[dict[str, Any]]:
        """Return the rows of one kind, oldest first."""
        path = self.folder / LEDGER
        rows = []
        for line in path.read_text().splitlines() if path.exists() else ():
            try:
                rows.append(json.loads(line))
            except ValueError:
                continue  # a hook was killed while writing
        return [row for row in rows if row["what"] == what]

    def fire(self, cue: Cue, cause: str, agent: str = "") -> bool:
        """Mark a lesson as delivered to an agent, and return whether this is the first time.

        The main agent and each sub-agent get a lesson once, but it is logged as fired only once per run.
        """
        fresh = self.first(_handing(cue, agent))
        if fresh and self.first(f"fired-{cue.id}"):
            self.add("fired", id=cue.id, at=str(time.time()), cause=cause[:200])
        return fresh

    def has_handed(self, cue: Cue, agent: str) -> bool:
        return self.happened(_handing(cue, agent))

    def causes(self) -> dict[str, tuple[float, str]]:
        """Return, by lesson id, when each lesson fired and what triggered it."""
        return {row["id"]: (float(row["at"]), row["cause"]) for row in self.all("fired") if "cause" in row}


def _handing(cue: Cue, agent: str) -> str:
    return f"{cue.id}-to-{''.join(filter(str.isalnum, agent))[:64]}" if agent else cue.id
