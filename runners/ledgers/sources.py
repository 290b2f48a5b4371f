"""Provides the data that a ledger row needs besides its own fact."""

from collections.abc import Collection
from functools import cache, cached_property
from typing import TypeVar

from lanes.crew import lane_of
from lanes.facts import Entry, Fact, NestedStarted, Noted, Retooled, Rewarded, Signal
from lanes.site import Site
from lanes.survey import Survey
from runners.ledgers.names import loop_ids
from runners.looper_log import accepted_logs

Row = dict[str, object]
F = TypeVar("F", bound=Fact)


class Sources:
    """Lookups into the record for building ledger rows. Each is read on first use."""

    def __init__(self, survey: Survey, site: Site, lanes: Collection[str] | None = None) -> None:
        """Cover the given lanes, or else all lanes in the record, including those whose files are gone."""
        self.survey, self.site, self.record = survey, site, survey.record
        self._lanes = None if lanes is None else set(map(lane_of, lanes))
        self._ids = loop_ids(survey, site)
        self.run = cache(self.record.run)

    def covers(self, worker: str) -> bool:
        """Return whether the worker's lane is included in the export."""
        return self._lanes is None or lane_of(worker) in self._lanes

    def loop_id(self, worker: str) -> str:
        return self._ids.get(lane_of(worker), lane_of(worker))

    def facts(self, kind: type[F]) -> list[tuple[Entry, F]]:
        """Return the covered lanes' facts of one kind, each with its stored form."""
        entries = (entry for entry in self.record.entries_of(kind) if self.covers(entry.lane))
        return [(entry, entry.fact) for entry in entries if isinstance(entry.fact, kind)]

    @cached_property
    def signals(self) -> dict[str, tuple[Entry, Signal]]:
        return {entry.id: (entry, signal) for entry, signal in self.facts(Signal)}

    @cached_property
    def nested(self) -> dict[str, tuple[Entry, NestedStarted]]:
        return {started.run: (entry, started) for entry, started in self.facts(NestedStarted)}

    @cached_property
    def nested_in(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for _, started in self.nested.values():
            found.setdefault(started.root, []).append(started.run)
        return found

    @cached_property
    def notes_of(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry, note in self.facts(Noted):
            found.setdefault(note.run, []).append(entry)
        return found

    @cached_property
    def notes_behind(self) -> dict[str, list[Entry]]:
        """The notes that are the evidence for a tool change, by the run that made the change."""
        notes = [note for each in self.notes_of.values() for note in each]
        return {fact.run: [note for note in notes if note.id in fact.logs] for _, fact in self.facts(Retooled)}

    @cached_property
    def accepted_logs(self) -> set[str]:
        return accepted_logs(self.record)

    @cached_property
    def rewards(self) -> list[tuple[Entry, Rewarded]]:
        return self.facts(Rewarded)
