"""The values into which every backlog is read, and the rules that its formats share."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct, structs

from lanes.util.text import alnum_key, clip

# `dropped`: it is not imported, and dependencies on it are ignored.
# `postponed`: it is not imported, and neither is anything that depends on it.
# `unapproved`: an issue by someone without write access. It has no text until the operator approves it.
EntryState = Literal["open", "started", "done", "dropped", "postponed", "unapproved"]

_STATES: dict[EntryState, str] = {
    "done": "done complete completed closed finished resolved shipped released merged review inreview",
    "dropped": "cancelled canceled dropped wontdo wontfix rejected duplicate obsolete skipped archived",
    "postponed": "deferred blocked onhold draft icebox someday pinned",
    "started": "inprogress doing started",
}
_PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "low": 3}
_MAX_CONTEXT_CHARS = 4000


class Entry(Struct, frozen=True, kw_only=True):
    """One piece of work in a backlog."""

    key: str  # unique in its backlog
    id: str  # as its tool shows it, or "" if it has none
    title: str
    details: str = ""
    state: EntryState = "open"
    depends: tuple[str, ...] = ()  # keys
    parent: str = ""  # the key of the entry of which it is a part
    paths: tuple[str, ...] = ()
    check: str = ""
    digest: str = ""  # of its title, where the ids are positions that may shift
    file: str = ""  # where each entry has a file of its own


class Backlog(Struct, frozen=True, kw_only=True):
    """A backlog as it was read. Its entries are in the order in which to take them."""

    tool: str  # such as "Spec Kit"
    path: str  # of its file or folder, from the repository's root
    name: str  # short, such as the feature's folder
    entries: tuple[Entry, ...]
    brief: str = ""  # what it says besides its entries, or where to read that

    @property
    def open_count(self) -> int:
        return sum(entry.state in ("open", "started") for entry in self.entries)

    @property
    def goal(self) -> str:
        """The goal of a task that consists of this backlog."""
        return self.brief or f"Build the open items of the {self.tool} backlog {self.name}."


def state_of(status: str) -> EntryState:
    """Return the state that a status word means. One that is not known means open."""
    return next((state for state, words in _STATES.items() if alnum_key(status) in words.split()), "open")


def rank_of(priority: str) -> int:
    """Return a number for a priority word. The lowest goes first, and none counts as medium."""
    return _PRIORITIES.get(alnum_key(priority), _PRIORITIES["medium"])


def digest_of(*names: str) -> str:
    """Return a short hash of names, whatever their case and punctuation."""
    return hashlib.sha256("/".join(map(alnum_key, names)).encode(errors="replace")).hexdigest()[:8]


def labelled_texts(*parts: tuple[str, str | None]) -> str:
    """Join the texts that are not empty as paragraphs, each after its label if it has one."""
    texts = ((label, (text or "").strip()) for label, text in parts)
    return "\n\n".join(f"{label}: {text}" if label else text for label, text in texts if text)


def without_parents(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Return the entries that have no parts, since a parent only groups work.

    A part gets its parents' dependencies and text, and a dependency on a parent becomes one on each of its parts.
    """
    by_key = {entry.key: entry for entry in entries}
    parents = {entry.parent for entry in entries if entry.parent != entry.key}
    ancestors = {entry.key: list(_ancestors(entry, by_key)) for entry in entries if entry.key not in parents}
    parts: dict[str, list[str]] = defaultdict(list)
    for key, found in ancestors.items():
        for ancestor in found:
            parts[ancestor.key].append(key)

    def needs(owner: Entry, family: set[str]) -> Iterator[str]:
        inside = set(parts.get(owner.key, ())) if owner.depends else set()
        for key in (key for key in owner.depends if key not in family):
            if key in parts and by_key[key].state != "done":
                yield from (each for each in parts[key] if each not in inside)
            elif key not in parts and key not in inside:
                yield key

    def complete(entry: Entry) -> Entry:
        above = ancestors[entry.key]
        family = {each.key for each in above}
        context = (
            f"It is a part of {each.id or 'this'}: {each.title}\n{clip(each.details, _MAX_CONTEXT_CHARS)}".strip()
            for each in above
        )
        return structs.replace(
            entry,
            details="\n\n".join(filter(None, (entry.details, *context))),
            depends=tuple(dict.fromkeys(key for owner in (entry, *above) for key in needs(owner, family))),
        )

    return tuple(complete(entry) for entry in entries if entry.key in ancestors)


def _ancestors(entry: Entry, by_key: dict[str, Entry]) -> Iterator[Entry]:
    seen = {entry.key}
    while entry.parent in by_key and entry.parent not in seen:
        seen.add(entry.parent)
        entry = by_key[entry.parent]
        yield entry
