"""Reads a Beads backlog. Its file is an export of a database, so it must not be written."""

from msgspec import Struct, structs

from lanes.backlogs.entries import Entry, EntryState, labelled_texts, state_of, without_parents
from lanes.formats.json_file import json_lines, parse_json
from lanes.util.errors import FileError
from lanes.util.text import alnum_key

TOOL, PATH = "Beads", ".beads/issues.jsonl"


class _Dependency(Struct):
    depends_on_id: str
    type: str = "blocks"


class _Issue(Struct):
    id: str
    title: str | None = None
    description: str | None = None
    design: str | None = None
    acceptance_criteria: str | None = None
    notes: str | None = None
    status: str = "open"
    issue_type: str = ""
    priority: int | None = None  # the lowest goes first
    dependencies: tuple[_Dependency, ...] | None = None

    @property
    def is_epic(self) -> bool:
        return alnum_key(self.issue_type) == "epic"

    def linked(self, kind: str) -> list[str]:
        return [each.depends_on_id for each in self.dependencies or () if alnum_key(each.type) == alnum_key(kind)]


def parse_entries(text: str, name: str) -> tuple[Entry, ...]:
    """Return the issues by priority, without epics, which only group work, and deleted issues (`tombstone`)."""
    issues = {key: each for key, each in _parse_issues(text, name).items() if alnum_key(each.status) != "tombstone"}
    in_order = sorted(issues.values(), key=lambda each: (each.priority is None, each.priority))
    entries = without_parents([_to_entry(each, issues) for each in in_order])
    # An epic that has no issues yet cannot be finished here, so what it blocks has to wait.
    empty = {each.key: each.state for each in entries if issues[each.key].is_epic}
    return tuple(
        structs.replace(
            each,
            depends=tuple(key for key in each.depends if key not in empty and key != each.key),
            state="postponed"
            if each.state == "open" and any(empty.get(key, "done") != "done" for key in each.depends)
            else each.state,
        )
        for each in entries
        if each.key not in empty
    )


def _parse_issues(text: str, name: str) -> dict[str, _Issue]:
    """Return the issues by id. Of two lines with one id, as a merge leaves them, the later one counts."""
    issues = {}
    for number, line in json_lines(text):
        try:
            issue = parse_json(line, name, _Issue)
        except FileError as error:
            raise FileError(name, error.cause, number) from None
        issues[issue.id] = issue
    return issues


def _to_entry(issue: _Issue, issues: dict[str, _Issue]) -> Entry:
    """Convert an issue. What blocks its parent blocks it too, and an id that is not in the file is ignored."""
    parents = [issues[key] for key in issue.linked("parent-child") if key in issues]
    blocked = (issue, *(each for each in parents if not each.is_epic))
    blockers = tuple(key for each in blocked for key in each.linked("blocks") if key in issues)
    state: EntryState = state_of(issue.status)
    if alnum_key(issue.status) == "blocked" and any(state_of(issues[key].status) != "done" for key in blockers):
        state = "open"
    return Entry(
        key=issue.id,
        id=issue.id,
        title=issue.title or "",
        details=labelled_texts(
            ("", issue.description),
            ("Design", issue.design),
            ("Acceptance criteria", issue.acceptance_criteria),
            ("Notes", issue.notes),
        ),
        state=state,
        depends=blockers,
        parent=next((each.id for each in parents if each.is_epic), ""),
    )
