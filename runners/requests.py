"""What the viewer may ask of a repository. Each is a Struct, and so is its answer: all can be sent as JSON.

A module that defines one is loaded with the screen, so it imports what acts only when it acts.
"""

from typing import Generic, TypeVar

from msgspec import Struct

from lanes.survey import Survey
from lanes.views import Reply

Answer = TypeVar("Answer")


class Query(Struct, Generic[Answer], frozen=True, tag=True):
    """It only reads."""

    lane: str  # on the screen it also says which repository; empty for the repository as a whole

    def answer(self, survey: Survey, now: float) -> Answer:
        raise NotImplementedError


class Request(Struct, frozen=True, tag=True):
    lane: str

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        raise NotImplementedError
