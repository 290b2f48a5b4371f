"""What became of the lessons: which are news, and where they fired. All of it can be sent as JSON."""

from typing import Literal

from msgspec import Struct

from lanes.cues import Cue
from lanes.model import Lesson


class News(Struct, frozen=True):
    what: Literal["learned", "confirmed"]
    at: float | None = None
    lane: str = ""


class Firing(Struct, frozen=True):
    worker: str
    number: int  # of the run
    at: float
    cause: str  # empty in a run from before causes were kept
    result: Literal["helped", "recurred", "not_landed", "in_flight", "untold"]


def answers(lesson: Lesson, query: str, *more: str) -> bool:
    """It has all the words, or would fire on the query: a whole error message may be pasted."""
    triggers = [word for words in lesson.triggers.values() for word in words]
    said = " ".join((lesson.id, lesson.summary, lesson.trigger, lesson.text, lesson.evidence, *triggers, *more))
    kinds = ("errors", "files", "commands", "topics")
    cue, said = Cue(lesson.id, False, "", *(lesson.triggers.get(kind, ()) for kind in kinds)), said.casefold()
    return all(word in said for word in query.casefold().split()) or cue.error_in(query) or cue.concerns_text(query)
