"""Serialisable views of which lessons are new and where they fired, and the lesson search."""

from typing import Literal

from msgspec import Struct

from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.types import Lesson


class LessonUpdate(Struct, frozen=True):
    """When a lesson was learned or confirmed, and by which worker."""

    kind: Literal["learned", "confirmed"]
    at: float | None = None
    worker: str = ""


class LessonFiring(Struct, frozen=True):
    """One occasion on which a lesson was shown to an agent, and whether it helped."""

    worker: str
    number: int  # of the run
    at: float
    cause: str  # empty if the run's record holds no causes
    result: Literal["helped", "recurred", "not_landed", "in_flight", "untold"]


def lesson_matches(lesson: Lesson, query: str, *extra_text: str) -> bool:
    """Return whether the lesson contains every word of the query, or the query would trigger it.

    The second test lets the user paste a whole error message. `extra_text` is searched along with the lesson's.
    """
    triggers = [word for words in lesson.triggers.values() for word in words]
    text = " ".join((lesson.id, lesson.summary, lesson.trigger, lesson.text, lesson.evidence, *triggers, *extra_text))
    kinds = ("errors", "files", "commands", "topics")
    trigger = LessonTrigger(lesson.id, False, "", *(lesson.triggers.get(kind, ()) for kind in kinds))
    text = text.casefold()
    return (
        all(word in text for word in query.casefold().split())
        or trigger.matches_error(query)
        or trigger.matches_text(query)
    )
