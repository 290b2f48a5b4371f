"""Parses prd.json, and reopens a story by changing only its `passes` value."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from lanes.errors import FileError
from lanes.json_file import parse_json
from lanes.layouts.plans.plan import digest_of
from lanes.markdown import is_placeholder
from lanes.model import Item, Task
from lanes.pattern import Pattern
from lanes.text import one_line

_LISTS = ("userstories", "stories")
_TRUTH = {"true": True, "1": True, "false": False, "0": False, "none": False}
_RANKS = {"critical": 0, "highest": 0, "high": 1, "medium": 2, "low": 3, "lowest": 4}
_GAP = Pattern(r"[\s,:]*")


class Story(Struct, frozen=True):
    """One user story in prd.json."""

    id: str
    title: str
    description: str
    criteria: tuple[str, ...]
    notes: str
    needs: tuple[str, ...]
    priority: float
    passes: bool
    passes_at: slice  # the position of the `passes` value in the file's text

    @property
    def label(self) -> str:
        return one_line(": ".join(filter(None, (self.id, self.title or self.description))))

    @property
    def is_real(self) -> bool:
        return not is_placeholder(self.title or self.description or self.id)


class Prd(Struct, frozen=True):
    """A parsed prd.json (product requirements document)."""

    project: str
    description: str
    branch: str
    stories: tuple[Story, ...]  # in order of priority

    @property
    def is_done(self) -> bool:
        real = [story for story in self.stories if story.is_real]
        return bool(real) and all(story.passes for story in real)

    @property
    def next_story(self) -> Story | None:
        """The first open story that depends on no other open story, or else the first open story."""
        waiting = [story for story in self.stories if story.is_real and not story.passes]
        ids = {story.id for story in waiting}
        return next((story for story in waiting if ids.isdisjoint(story.needs)), waiting[0] if waiting else None)

    @property
    def digest(self) -> str:
        return digest_of([self.description, *(story.label for story in self.stories)])


class _Member(Struct, frozen=True):
    """A JSON value and its position in the text."""

    value: Any
    at: slice


def is_prd(text: str, name: str) -> bool:
    """Return whether the text looks like Ralph's prd.json, since other tools use that name too.

    The text is not parsed, so that a broken file is still recognised and its error is shown.
    """
    return bool(re.search(r'(?i)"(?:user_?)?stories"\s*:|\A\s*\[', text) and re.search(r'(?i)"passes"\s*:', text))


def parse_prd(text: str, name: str) -> Prd:
    whole = parse_json(text, name, object)
    start = len(text) - len(text.lstrip())
    top = _fields(text, start) if isinstance(whole, dict) else {"stories": _Member(whole, slice(start, None))}
    lists = [top[key] for key in _LISTS if key in top]
    if len(lists) > 1 and all(each.value for each in lists):
        raise _refusal(text, name, lists[1], "there are both `userStories` and `stories`; keep one list")
    listed = next((each for each in lists if each.value), lists[0] if lists else None)
    if listed is None or not isinstance(listed.value, list):
        raise _refusal(text, name, listed, "expected a list of stories under `userStories`")
    stories = [_story(text, name, member) for member in _members(text, listed.at.start)]
    return Prd(
        project=_words(top, "project") or _words(top, "projectname") or _words(top, "name"),
        description=_words(top, "description"),
        branch=_words(top, "branchname"),
        stories=tuple(sorted(stories, key=lambda story: story.priority)),
    )


def _story(text: str, name: str, member: _Member) -> Story:
    if not isinstance(member.value, dict):
        raise _refusal(text, name, member, "expected a story, with a `title` and `passes`")
    fields = _fields(text, member.at.start)
    passes = fields.get("passes", _Member(False, slice(0, 0)))
    if str(passes.value).lower() not in _TRUTH:
        raise _refusal(text, name, passes, "`passes` must be true or false")
    rank = _words(fields, "priority").strip().lower()
    if number := re.fullmatch(r"p?(-?\d{1,15}(?:\.\d+)?)", rank):
        priority = float(number[1])
    elif rank and rank not in _RANKS:
        raise _refusal(text, name, fields["priority"], "`priority` must be a number; the lowest goes first")
    else:
        priority = _RANKS.get(rank, float("inf"))
    return Story(
        id=_words(fields, "id"),
        title=_words(fields, "title"),
        description=_words(fields, "description"),
        criteria=_each(fields, "acceptancecriteria") or _each(fields, "steps"),
        notes=_words(fields, "notes"),
        needs=_each(fields, "dependson"),
        priority=priority,
        passes=_TRUTH[str(passes.value).lower()],
        passes_at=passes.at,
    )


def _members(text: str, start: int) -> Iterator[_Member]:
    """Yield the members of the valid JSON array or object at `start`. An object yields each key, then its value."""
    import json

    decoder, at = json.JSONDecoder(), start + 1
    while (gap := _GAP.match(text, at)) and text[gap.end()] not in "]}":
        value, at = decoder.raw_decode(text, gap.end())
        yield _Member(value, slice(gap.end(), at))


def _fields(text: str, start: int) -> dict[str, _Member]:
    """Return the fields of the JSON object at `start`, with keys in lower case and without underscores."""
    members = list(_members(text, start))
    return {key.value.replace("_", "").lower(): each for key, each in zip(members[::2], members[1::2], strict=True)}


def _each(fields: dict[str, _Member], key: str) -> tuple[str, ...]:
    """Return a field's value as strings, one for each element if it is a list."""
    value = fields[key].value if key in fields else None
    values = value if isinstance(value, list) else [value]
    # A step may be an object with its own done flag, which changes during the work. Only its strings are kept.
    parts = (
        [part for part in each.values() if isinstance(part, str)] if isinstance(each, dict) else [each]
        for each in values
    )
    texts = (" ".join(str(part) for part in each if part is not None) for each in parts)
    return tuple(each.encode(errors="replace").decode() for each in texts if each)


def _words(fields: dict[str, _Member], key: str) -> str:
    return "\n".join(_each(fields, key))


def _refusal(text: str, name: str, member: _Member | None, cause: str) -> FileError:
    return FileError(name, cause, text.count("\n", 0, member.at.start) + 1 if member else 1)


def task_of(prd: Prd) -> Task:
    """Build the lane's Task from its stories."""
    story = prd.next_story
    details = {"Branch": prd.branch and f"{one_line(prd.branch)} (named in the file; not switched to)"}
    return Task(
        title=one_line(prd.description or prd.project),
        goal=prd.description or prd.project,
        done_when=story.criteria if story else (),
        items=tuple(Item(each.label, each.passes) for each in prd.stories),
        next_step=story.label if story else "",
        unfilled="" if any(each.is_real for each in prd.stories) else "its stories are not filled in",
        details=tuple((label, words) for label, words in details.items() if words),
    )


def terms_of(prd: Prd) -> str:
    """Return the stories' labels and criteria in a form that does not depend on their order."""
    return "\n".join(sorted(" ".join(" ".join([each.label, *each.criteria]).split()) for each in prd.stories))


def without_claim(text: str, name: str, earlier: str | None) -> str:
    """If every story passes, reopen those that have passed since `earlier`, or else the last one."""
    prd = parse_prd(text, name)
    if not prd.is_done:
        return text
    new = [] if earlier is None else _passed_since(prd, parse_prd(earlier, name))
    return _failing(text, new or [story for story in prd.stories if story.is_real][-1:])


def without_ticks(text: str, name: str, earlier: str) -> str:
    """Reopen the stories that have passed since `earlier`."""
    return _failing(text, _passed_since(parse_prd(text, name), parse_prd(earlier, name)))


def _passed_since(prd: Prd, earlier: Prd) -> list[Story]:
    known = {story.label for story in earlier.stories if story.passes}
    return [story for story in prd.stories if story.is_real and story.passes and story.label not in known]


def _failing(text: str, stories: list[Story]) -> str:
    """Return the text with `passes` set to false for these stories."""
    pieces, at = [], 0
    for place in sorted((story.passes_at for story in stories), key=lambda place: place.start):
        pieces += [text[at : place.start], "false"]
        at = place.stop
    return "".join(pieces) + text[at:]
