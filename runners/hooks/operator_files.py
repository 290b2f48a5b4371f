"""Lists the operator's files that git could not restore. The list is made before each in-place run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

OPERATOR_FILES = "operator-files.json"  # among the lane's state files


class OperatorFiles(NamedTuple):
    """What was uncommitted in the checkout when the run began, without the lane's notes and its earlier leftovers.

    Paths are relative to the checkout. A folder stands for all that is in it.
    """

    edited: Sequence[str] = ()
    untracked: Sequence[str] = ()
    ignored: Sequence[str] = ()  # without dependencies, caches and build output
    loop_files: Sequence[str] = ()  # the untracked files that direct the loop, which the lane may commit

    @classmethod
    def load(cls, path: Path) -> "OperatorFiles":
        """Read the list. It is empty if no run has begun."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError):
            return cls()

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @property
    def paths(self) -> list[str]:
        return [path for paths in self for path in paths]
