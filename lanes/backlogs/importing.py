"""Works out which entries of a backlog a plan lacks, and turns them into items."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from lanes.backlogs.entries import Backlog, Entry
from lanes.backlogs.sources import PASTED, Source, match_entries, shown_path, source_of
from lanes.formats.plans.checklist import describe_cycle, describe_unknown, find_cycle, require_item_count
from lanes.formats.plans.rows import free_ids, is_valid_id
from lanes.model.planning.new_item import ImportedItem
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.text import format_count, format_names, one_line


class Import(NamedTuple):
    """What importing a backlog adds to a plan, and what it leaves."""

    path: str  # the backlog's
    items: tuple[ImportedItem, ...]
    known: int  # open entries that the plan has already, or that have landed
    left_out: tuple[str, ...]  # the names of the entries that are optional or postponed, or wait for such a one
    unapproved: tuple[str, ...] = ()  # the keys of the issues that are left out until the operator approves them

    @property
    def summary(self) -> str:
        """One line for the operator."""
        origin = shown_path(self.path)
        parts = [f"{format_count(len(self.items), 'new item') if self.items else 'no new item'} from {origin}"]
        if self.known:
            parts.append(f"{self.known} imported before")
        if self.left_out:
            parts.append(f"left out as optional or postponed, or waiting for such: {format_names(self.left_out)}")
        if self.unapproved:
            numbers = format_names([f"#{key}" for key in self.unapproved], 10)
            parts.append(f"left out, as by people without write access and not approved at a terminal: {numbers}")
        return "; ".join(parts)


def plan_import(backlog: Backlog, rows: Collection[Item], landed: Iterable[Source] = ()) -> Import:
    """Return the items to add to a plan that has these rows. `landed` are entries that earlier plans have built.

    Raises FileError for a dependency on an unknown entry, a cycle, or more items than a plan takes.
    """
    sources = ((source, row) for row in rows if (source := source_of(row)) and _is_of(backlog, source))
    in_plan = {_as_landed(source) if row.done else source: row.id for source, row in sources}
    earlier = (_as_landed(source) for source in landed if _is_of(backlog, source))
    matched = match_entries([*in_plan, *earlier], backlog.entries)
    known = {entry.key for entry in matched.values()}
    missing = [each for each in backlog.entries if each.key not in known and each.state not in ("done", "dropped")]
    left_out = _postponed_keys(missing)
    new = [entry for entry in missing if entry.key not in left_out and entry.state != "unapproved"]
    require_item_count(len(new), shown_path(backlog.path))
    _validate(backlog, new)
    ids = {entry.key: in_plan[source] for source, entry in matched.items() if source in in_plan}
    ids |= _choose_ids(backlog, new, [row.id for row in rows], set(in_plan.values()))
    items = (
        ImportedItem(
            ids[entry.key],
            entry.title if entry.title.strip() else one_line(entry.details, 80) or ids[entry.key],
            entry.details,
            tuple(ids[key] for key in entry.depends if key in ids),
            entry.paths,
            entry.check,
            source=str(_source_for(backlog, entry)),
        )
        for entry in new
    )
    return Import(
        backlog.path,
        tuple(items),
        sum(entry.key in known and entry.state != "done" for entry in backlog.entries),
        tuple(one_line(entry.id or entry.title, 30) for entry in missing if entry.key in left_out),
        tuple(entry.key for entry in missing if entry.state == "unapproved"),
    )


def _source_for(backlog: Backlog, entry: Entry) -> Source:
    """Return the entry's source. Two pasted lists may have the same ids, so only a title tells their entries apart."""
    return Source(entry.file or backlog.path, entry.key if entry.id and backlog.path != PASTED else "", entry.digest)


def _as_landed(source: Source) -> Source:
    """Drop the source's key if it has a digest. A rewritten list starts at 1 again, so its keys get reused."""
    return source._replace(key="") if source.digest else source


def _is_of(backlog: Backlog, source: Source) -> bool:
    return source.path == backlog.path or source.path.startswith(f"{backlog.path}/")


def _postponed_keys(entries: Sequence[Entry]) -> set[str]:
    """Return the keys of the entries that are postponed, and of all that depend on one of those."""
    dependents = defaultdict(list)
    for entry in entries:
        for key in entry.depends:
            dependents[key].append(entry.key)
    found: set[str] = set()
    waiting = [entry.key for entry in entries if entry.state == "postponed"]
    while waiting:
        if (key := waiting.pop()) not in found:
            found.add(key)
            waiting += dependents[key]
    return found


def _validate(backlog: Backlog, new: Sequence[Entry]) -> None:
    names = {entry.key: entry.id or entry.title for entry in backlog.entries}
    for entry in new:
        if unknown := next((key for key in entry.depends if key not in names), None):
            raise FileError(shown_path(entry.file or backlog.path), describe_unknown(names[entry.key], unknown))
    if cycle := find_cycle({entry.key: entry.depends for entry in new}):
        raise FileError(shown_path(backlog.path), describe_cycle([names[key] for key in cycle]))


def _choose_ids(backlog: Backlog, new: Sequence[Entry], taken: Sequence[str], own: set[str]) -> Mapping[str, str]:
    """Return an id for each new entry, by key. `own` are those among the plan's ids that come from this backlog.

    An entry keeps its own id. If any id clashes with one from elsewhere, all get the backlog's name as a prefix.
    """
    used, foreign = {each.lower() for each in taken}, {each.lower() for each in taken if each not in own}
    collides = any(entry.id.lower() in foreign for entry in backlog.entries)
    words = re.findall(r"[a-z0-9]+", re.sub(r"^\d+-(?=[A-Za-z])", "", backlog.name).lower())
    prefix = f"{'-'.join(words)[:20].strip('-') or 'list'}-" if collides else ""
    ids: dict[str, str] = {}
    for entry in (entry for entry in new if is_valid_id(f"{prefix}{entry.id}-99") and is_valid_id(entry.id)):
        choices = (prefix + entry.id + (f"-{number}" if number > 1 else "") for number in count(1))
        ids[entry.key] = next(each for each in choices if each.lower() not in used)
        used.add(ids[entry.key].lower())
    numbered = (
        each for each in free_ids([each for each in taken if each.startswith("W-")]) if each.lower() not in used
    )
    return ids | {entry.key: next(numbered) for entry in new if entry.key not in ids}
