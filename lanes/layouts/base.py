"""What the engine needs to know about a loop system's files."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from lanes.files import FileCache
from lanes.model import Count, LaneFiles, LanePaths, LaneSpec


class Roster(Struct, frozen=True):
    lanes: tuple[LaneSpec, ...] = ()
    shared: tuple[str, ...] = ()
    problem: str = ""


class Guidance(Struct, frozen=True):
    """What the repository and its layout have to tell the agent."""

    brief: str
    house_rules: str
    method: str
    stuck: str
    reviewer: str


class Layout(Protocol):
    name: str
    ignored: tuple[str, ...]  # gitignore patterns for what we write into the checkout
    common: tuple[str, ...]  # globs of its knowledge and log, which any lane may touch
    watched: tuple[str, ...]  # folders that hold its files, beside the root

    def roster(self, root: Path, cache: FileCache, configured: Collection[str], known: Collection[str]) -> Roster:
        """The lanes here, including those `configured` in the settings. `known` are those with a history."""

    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles: ...

    def guidance(self, root: Path, lane: LaneSpec) -> Guidance: ...

    def count_in(self, task: bytes) -> Count | None: ...

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        """What the task's own contract says must pass."""

    def contract_terms(self, task: str) -> dict[str, str]:
        """Each part of the contract by name, in a form that only a change of meaning changes."""

    def with_count(self, task: bytes, count: Count) -> bytes: ...

    def with_answer(self, task: bytes, question: str, answer: str, at: float) -> bytes: ...

    def with_guesses(self, task: bytes, guesses: Collection[str]) -> bytes: ...

    def block_text(self, question: str, tried: str, guess: str) -> str: ...

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        """The log's line for a finished task."""

    def paths(self, lane: str | None) -> LanePaths:
        """Where a new lane's files go. None is the sole lane of a repository that names none."""

    def task_text(self, goal: str, checks: Collection[str], root: Path | None = None) -> str:
        """A new task, from the template of the repository at `root` if it has one that we can fill."""

    def common_files(self) -> dict[str, str]:
        """The files of a new loop that belong to no lane, by path."""

    def method_files(self) -> dict[str, str]:
        """The texts that describe the method, by path. The operator may rewrite them."""

    def agent_commands(self) -> dict[str, str]:
        """The commands for an interactive agent, by path."""

    def card(self) -> str:
        """The method in a few lines, for the repository's instructions to its agents."""

    def archive_path(self, root: Path, paths: LanePaths, kind: str) -> str:
        """A free name for the `task` or `done` file of a finished round."""
