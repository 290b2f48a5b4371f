"""Parses prd.json, and reopens a story by changing only the value that says it is done."""

import re

from msgspec import Struct

from lanes.formats.json_edit import JsonValue, members, with_extras_blanked
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import is_placeholder
from lanes.layouts.shared.plans.plan import task_digest
from lanes.model.types import Item, Task
from lanes.util.errors import FileError
from lanes.util.text import alnum_key, one_line

_STORY_LIST_KEYS = ("userstories", "stories")
_OTHER_LIST_KEYS = ("features", "tasks", "items")  # they count only in a file with no stories
_FLAG_KEYS = ("passes", "passed", "passing", "complete", "completed", "iscomplete", "done", "isdone", "finished")
_STATUS_KEYS = ("status", "state")
DEPENDENCY_KEYS = ("dependson", "dependencies", "depends", "blockedby")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "none": False}
_DONE_STATUS = re.compile(r"done|completed?|finished|pass(?:e[sd]|ing)?|closed|implemented|verified|resolved|merged")
_OPEN_STATUS = re.compile(
    r"|open|pending|todo|new|ready|planned|draft|backlog|notstarted|incomplete|inprogress|active|doing|started|wip"
    r"|(?:in)?review|blocked|fail(?:ed|ing)"
)
_DROPPED_STATUS = re.compile(r"skipped|cancell?ed|deferred|dropped|wont(?:do|fix)")
_NAMED_PRIORITIES = {"critical": 0, "highest": 0, "high": 1, "medium": 2, "low": 3, "lowest": 4}


class DoneField(Struct, frozen=True):
    """The field that says whether a story is done: a flag such as `passes`, or a status word."""

    key: str  # as written
    text: str  # its value, as written
    span: slice  # the position of that value in the file's text
    is_status: bool


class UserStory(Struct, frozen=True):
    """One user story in prd.json."""

    id: str
    title: str
    description: str
    criteria: tuple[str, ...]
    notes: str
    needs: tuple[str, ...]
    priority: float
    passes: bool
    done_field: DoneField | None
    written: JsonValue

    @property
    def label(self) -> str:
        return one_line(": ".join(filter(None, (self.id, self.title or self.description))))

    @property
    def is_filled_in(self) -> bool:
        return not is_placeholder(self.title or self.description or self.id)


class Prd(Struct, frozen=True):
    """A parsed prd.json (product requirements document)."""

    project: str
    description: str
    branch: str
    stories: tuple[UserStory, ...]  # in order of priority
    listed: JsonValue  # the list of stories
    written: JsonValue  # the whole file
    dropped_ids: frozenset[str]  # of the stories that are not to be built

    @property
    def is_done(self) -> bool:
        real = [story for story in self.stories if story.is_filled_in]
        return bool(real) and all(story.passes for story in real)

    @property
    def next_story(self) -> UserStory | None:
        """The first open story that depends on no other open story, or else the first open story."""
        waiting = [story for story in self.stories if story.is_filled_in and not story.passes]
        ids = {story.id for story in waiting}
        return next((story for story in waiting if ids.isdisjoint(story.needs)), waiting[0] if waiting else None)

    @property
    def done_mark(self) -> tuple[str, str]:
        """The key, and the value as JSON, with which the next story is to be marked as done."""
        stories = filter(None, (self.next_story, *self.stories))
        field = next((story.done_field for story in stories if story.done_field), None)
        if field is None or not field.is_status:
            return field.key if field else "passes", "true"
        done = (story.done_field for story in self.stories if story.passes)
        return field.key, next((each.text for each in done if each and each.is_status), '"done"')

    @property
    def digest(self) -> str:
        return task_digest([self.description, *(story.label for story in self.stories)])


def looks_like_prd(text: str, name: str) -> bool:
    """Return whether the text looks like Ralph's prd.json, since other tools use that name too.

    The text is not parsed, so that a broken file is still recognised and its error is shown.
    """
    keys = {alnum_key(key) for key in re.findall(r'"([\w-]{1,20})"\s*:', text)}
    has_list = not keys.isdisjoint((*_STORY_LIST_KEYS, *_OTHER_LIST_KEYS)) or re.match(r"(?:\s|//.*+)*+\[", text)
    return bool(has_list) and not keys.isdisjoint((*_FLAG_KEYS, *_STATUS_KEYS))


def parse_prd(text: str, name: str) -> Prd:
    document = parse_json(text, name, object)
    text = with_extras_blanked(text)
    start = len(text) - len(text.lstrip())
    written = JsonValue(document, slice(start, len(text.rstrip())))
    top = _fields(text, start) if isinstance(document, dict) else {"stories": written}
    lists = [top[key] for key in _STORY_LIST_KEYS if key in top]
    if len(lists) > 1 and all(each.value for each in lists):
        raise _error_at(text, name, lists[1], "there are both `userStories` and `stories`; keep one list")
    lists = lists or [top[key] for key in _OTHER_LIST_KEYS if key in top]
    listed = next((each for each in lists if each.value), lists[0] if lists else None)
    if listed is None or not isinstance(listed.value, list):
        raise _error_at(text, name, listed, "expected a list of stories under `userStories`")
    parsed = [(member, _parse_story(text, name, member)) for member in members(text, listed.span.start)]
    stories = (story for _, story in parsed if story)
    return Prd(
        project=_field_text(top, "project") or _field_text(top, "projectname") or _field_text(top, "name"),
        description=_field_text(top, "description"),
        branch=_field_text(top, "branchname"),
        stories=tuple(sorted(stories, key=lambda story: story.priority)),
        listed=listed,
        written=written,
        dropped_ids=frozenset(_field_text(_fields(text, each.span.start), "id") for each, story in parsed if not story),
    )


def _parse_story(text: str, name: str, member: JsonValue) -> UserStory | None:
    """Parse one story. Return None for one whose status says that it is not to be built."""
    if not isinstance(member.value, dict):
        raise _error_at(text, name, member, "expected a story, with a `title` and `passes`")
    fields = _fields(text, member.span.start)
    passes, done_field = False, None
    if key := next((key for key in (*_FLAG_KEYS, *_STATUS_KEYS) if _can_say_done(fields, key)), None):
        field, word = fields[key], alnum_key(_field_text(fields, key))
        done_field = DoneField(field.key, text[field.span], field.span, is_status=key in _STATUS_KEYS)
        if not done_field.is_status:
            if str(field.value).lower() not in _BOOLEANS:
                raise _error_at(text, name, field, f"`{field.key}` must be true or false")
            passes = _BOOLEANS[str(field.value).lower()]
        elif _DROPPED_STATUS.fullmatch(word):
            return None
        elif not ((passes := bool(_DONE_STATUS.fullmatch(word))) or _OPEN_STATUS.fullmatch(word)):
            cause = f"the status {one_line(done_field.text, 40)} is not understood; write `done` or `pending`"
            raise _error_at(text, name, field, cause)
    rank = _field_text(fields, "priority").strip().lower()
    if number := re.fullmatch(r"p?(-?\d{1,15}(?:\.\d+)?)", rank):
        priority = float(number[1])
    elif rank and rank not in _NAMED_PRIORITIES:
        raise _error_at(text, name, fields["priority"], "`priority` must be a number; the lowest goes first")
    else:
        priority = _NAMED_PRIORITIES.get(rank, float("inf"))
    return UserStory(
        id=_field_text(fields, "id"),
        title=_field_text(fields, "title") or ("" if "description" in fields else _field_text(fields, "name")),
        description=_field_text(fields, "description"),
        criteria=_field_texts(fields, "acceptancecriteria") or _field_texts(fields, "steps"),
        notes=_field_text(fields, "notes"),
        needs=tuple(each for key in DEPENDENCY_KEYS for each in _field_texts(fields, key)),
        priority=priority,
        passes=passes,
        done_field=done_field,
        written=member,
    )


def _can_say_done(fields: dict[str, JsonValue], key: str) -> bool:
    """Return whether the story has this field. A `completed` that holds a date leaves the answer to its status."""
    if key not in fields:
        return False
    is_other_flag = key in _FLAG_KEYS[1:] and not fields.keys().isdisjoint(_STATUS_KEYS)
    return not is_other_flag or isinstance(fields[key].value, bool)


def _fields(text: str, start: int) -> dict[str, JsonValue]:
    """Return the fields of the JSON object at `start`, with keys in lower case and without punctuation."""
    found = list(members(text, start))
    pairs = zip(found[::2], found[1::2], strict=True)
    return {alnum_key(key.value): JsonValue(each.value, each.span, one_line(key.value)) for key, each in pairs}


def _field_texts(fields: dict[str, JsonValue], key: str) -> tuple[str, ...]:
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


def _field_text(fields: dict[str, JsonValue], key: str) -> str:
    return "\n".join(_field_texts(fields, key))


def _error_at(text: str, name: str, member: JsonValue | None, cause: str) -> FileError:
    return FileError(name, cause, text.count("\n", 0, member.span.start) + 1 if member else 1)


def build_task(prd: Prd) -> Task:
    """Build the lane's Task from its stories."""
    story = prd.next_story
    details = {"Branch": prd.branch and f"{one_line(prd.branch)} (named in the file; not switched to)"}
    return Task(
        title=one_line(prd.description or prd.project),
        goal=prd.description or prd.project,
        done_when=story.criteria if story else (),
        items=tuple(Item(each.label, each.passes) for each in prd.stories),
        next_step=story.label if story else "",
        next_step_id=story.id if story else None,
        unfilled=None if any(each.is_filled_in for each in prd.stories) else "its stories are not filled in",
        details=tuple((label, words) for label, words in details.items() if words),
    )


def contract_text(prd: Prd) -> str:
    """Return the stories' labels and criteria in a form that does not depend on their order."""
    return "\n".join(sorted(" ".join(" ".join([each.label, *each.criteria]).split()) for each in prd.stories))


def without_done_claim(text: str, name: str, earlier: str | None) -> str:
    """If every story passes, reopen those that have passed since `earlier`, or else the last one."""
    prd = parse_prd(text, name)
    if not prd.is_done:
        return text
    before = () if earlier is None else parse_prd(earlier, name).stories
    new = [] if earlier is None else _passed_since(prd, before)
    return _with_reopened(text, new or [story for story in prd.stories if story.is_filled_in][-1:], before)


def with_items_reopened(text: str, name: str, earlier: str) -> str:
    """Reopen the stories that have passed since `earlier`."""
    before = parse_prd(earlier, name).stories
    return _with_reopened(text, _passed_since(parse_prd(text, name), before), before)


def _passed_since(prd: Prd, earlier: tuple[UserStory, ...]) -> list[UserStory]:
    known = {story.label for story in earlier if story.passes}
    return [story for story in prd.stories if story.is_filled_in and story.passes and story.label not in known]


def _with_reopened(text: str, stories: list[UserStory], earlier: tuple[UserStory, ...]) -> str:
    """Return the text with these stories open: a flag becomes false, and a status what it was `earlier`."""
    was = {story.label: story.done_field for story in earlier if not story.passes}
    edits = []
    for story in stories:
        assert story.done_field  # nothing else makes a story pass
        old = was.get(story.label)
        status = old.text if old and old.is_status else '"pending"'
        edits.append((story.done_field.span, status if story.done_field.is_status else "false"))
    pieces, at = [], 0
    for span, value in sorted(edits, key=lambda edit: edit[0].start):
        pieces += [text[at : span.start], value]
        at = span.stop
    return "".join(pieces) + text[at:]
