"""Serialisable views of which lessons are new and where they fired, and the lesson search."""

from typing import Literal

from msgspec import Struct

from lanes.cues import Cue
from lanes.model import Lesson


class News(Struct, frozen=True):
    """When a lesson was learned or confirmed, and by which lane."""

    what: Literal["learned", "confirmed"]
    at: float | None = None
    lane: str = ""


class Firing(Struct, frozen=True):
    """One occasion on which a lesson was shown to an agent, and whether it helped."""

    worker: str
    number: int  # of the run
    at: float
    cause: str  # empty if the run's record holds no causes
    result: Literal["helped", "recurred", "not_landed", "in_flight", "untold"]


def answers(lesson: Lesson, query: str, *more: str) -> bool:
    """Return whether the lesson contains every word of the query, or the query would trigger it.

    The second test lets the user paste a whole error message. `more` is extra text to search along with the lesson's.
    """
    triggers = [word for words in lesson.triggers.values() for word in words]
    said = " ".join((lesson.id, lesson.summary, lesson.trigger, lesson.text, lesson.evidence, *triggers, *more))
    kinds = ("errors", "files", "commands", "topics")
    cue, said = Cue(lesson.id, False, "", *(lesson.triggers.get(kind, ()) for kind in kinds)), said.casefold()
    return all(word in said for word in query.casefold().split()) or cue.error_in(query) or cue.concerns_text(query)
