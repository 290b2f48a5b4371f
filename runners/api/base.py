"""The Control protocol, and the base classes of queries and requests, which are serialisable, as their answers are.

The modules that the first frame loads import the code that acts only when it is needed.
"""

from collections.abc import Callable
from typing import ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from lanes.model.events import EventPage, LogCursor
from lanes.reader.repo_reader import RepoReader
from lanes.views.snapshot import Reply, Snapshot

Answer = TypeVar("Answer")


class Query(Struct, Generic[Answer], frozen=True, tag=True):
    """A read-only question about a repository, whose answer has the type `Answer`."""

    # It is quick, given what the snapshots' reader has cached, and so uses that reader although snapshots must wait.
    shares_reader: ClassVar[bool] = False

    lane: str  # on the screen, its prefix selects the repository; empty for the repository as a whole

    def answer(self, reader: RepoReader, now: float) -> Answer:
        """Compute the answer. An override must annotate its return type, which SSH uses to decode the answer."""
        raise NotImplementedError


class Request(Struct, frozen=True, tag=True):
    """An action that changes a repository or its lanes."""

    lane: str

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        """Perform the action, and return the messages to show to the operator."""
        raise NotImplementedError


class Control(Protocol):
    """All that the viewer can do with one repository, whether it is on this machine or reached over SSH."""

    name: str  # short, for the screen
    identity: str  # the same in every session, and different for every repository
    read_only: bool
    now: Callable[[], float]

    def snapshot(self, *, commits: bool = True, since: float | None = None, output_only: bool = False) -> Snapshot:
        """Return all that the screen shows of the repository."""

    def read_before(self, worker: str, cursor: LogCursor | None, count: int, *, raw: bool = False) -> EventPage:
        """Return the page of the worker's activity that ends at the cursor."""

    def read_after(self, worker: str, cursor: LogCursor | None, *, raw: bool = False) -> EventPage:
        """Return the page of the worker's activity that follows the cursor."""

    def query(self, query: Query[Answer]) -> Answer:
        """Answer a read-only query."""

    def execute(self, request: Request) -> list[Reply]:
        """Execute a request, and return the messages for the operator."""
