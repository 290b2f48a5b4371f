"""The base classes of the viewer's queries and requests. They and their answers are all serialisable.

Modules that define them are loaded with the screen, so they import the code that acts only when it is needed.
"""

from typing import Generic, TypeVar

from msgspec import Struct

from lanes.survey import RepoReader
from lanes.views import Reply

Answer = TypeVar("Answer")


class Query(Struct, Generic[Answer], frozen=True, tag=True):
    """A read-only question about a repository, whose answer has the type `Answer`."""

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
