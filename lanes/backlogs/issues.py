"""Turns a forge's open issues into a backlog. Text by someone without write access needs the operator's approval."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping

from msgspec import structs

from lanes.backlogs.entries import Backlog, Entry
from lanes.backlogs.sources import ISSUES, Source
from lanes.model.planning.issue import ID_PREFIX, Issue
from lanes.util.errors import LoopError
from lanes.util.files import with_lf
from lanes.util.masking import mask
from lanes.util.text import with_invisible_shown


def backlog_of_issues(label: str, issues: Iterable[Issue], approved: Mapping[int, str]) -> Backlog:
    """Return the issues as a backlog. `approved` has the `digest_of_text` of each that the operator has approved.

    Raises LoopError if one of those has been edited since.
    """
    brief = "Resolve the issues that are the items of the plan. Each item has the whole text of its issue."
    entries = tuple(_to_entry(each, approved) for each in issues)
    return Backlog(tool="Issues", path=ISSUES, name=f"issues {label}", entries=entries, brief=brief)


def as_shown(issue: Issue) -> Issue:
    """Return the issue with all its text visible. This is what the operator reads, and what an agent then gets."""
    lines = (with_invisible_shown(line).rstrip(" ") for line in with_lf(mask(issue.body)).expandtabs(4).split("\n"))
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(lines))  # many blank lines would push the text out of view
    title = " ".join(with_invisible_shown(mask(issue.title)).split())
    return structs.replace(issue, title=title, body=body.strip("\n"), author=with_invisible_shown(issue.author))


def digest_of_text(shown: Issue) -> str:
    """Return a hash of an issue `as_shown`, which ties an approval to the text that was read."""
    return hashlib.sha256(f"{shown.title}\n{shown.body}".encode()).hexdigest()


def number_of(source: Source | None) -> int | None:
    """Return the number of the issue that a source names, or None if it names none."""
    return int(source.key) if source and source.path == ISSUES and re.fullmatch(r"[0-9]{1,18}", source.key) else None


def issues_to_approve(issues: Iterable[Issue], keys: Collection[str]) -> tuple[Issue, ...]:
    """Return the issues whose entries have these keys, as the operator is to see them."""
    return tuple(as_shown(each) for each in issues if str(each.number) in keys)


def _to_entry(issue: Issue, approved: Mapping[int, str]) -> Entry:
    entry = Entry(key=str(issue.number), id=f"{ID_PREFIX}{issue.number}", title="", state="unapproved")
    if issue.number in approved:
        if digest_of_text(issue := as_shown(issue)) != approved[issue.number]:
            raise LoopError(f"issue #{issue.number} has been edited since you read it; take the issues again")
    elif not issue.may_write:
        return entry
    return structs.replace(entry, title=issue.title, details=issue.body, state="open")
