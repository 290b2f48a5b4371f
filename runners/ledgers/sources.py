"""Provides the data that a ledger row needs besides its own fact."""

import math
from collections.abc import Collection
from functools import cache, cached_property
from typing import TypeVar

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import (
    Fact,
    NestedRunStarted,
    NoteLogged,
    RunRewarded,
    RunStarted,
    Signal,
    StoredFact,
    ToolChangeApproved,
)
from lanes.record.run import Run
from runners.ledgers.names import loop_ids
from runners.logs.notes import accepted_note_ids

LedgerRow = dict[str, object]
F = TypeVar("F", bound=Fact)


class LedgerSources:
    """Lookups into the record for building ledger rows. Each is read on first use."""

    def __init__(self, reader: RepoReader, repo_state: RepoState, lanes: Collection[str] | None = None) -> None:
        """Cover the given lanes, or else all lanes in the record, including those whose files are gone."""
        self.reader, self.repo_state, self.record = reader, repo_state, reader.record
        self._lanes = None if lanes is None else set(map(lane_of, lanes))
        self._loop_ids = loop_ids(reader, repo_state)
        self.run = cache(self._read_run)

    def _read_run(self, name: str) -> Run | None:
        run = self.record.run(name)
        return run and self.repo_state.as_it_stands(run)

    def covers(self, worker: str) -> bool:
        """Return whether the worker's lane is included in the export."""
        return self._lanes is None or lane_of(worker) in self._lanes

    def loop_id(self, worker: str) -> str:
        return self._loop_ids.get(lane_of(worker), lane_of(worker))

    def slot_of(self, stored: StoredFact, run: str = "") -> int:
        """Return the slot of this run, or else of the last run that the fact's worker had begun by then."""
        if named := run and self.run(run):
            return named.slot
        last = self.record.last_fact_before(stored.lane, math.nextafter(stored.at, math.inf), RunStarted)
        return last.fact.slot if last and isinstance(last.fact, RunStarted) else 0

    def facts(self, kind: type[F]) -> list[tuple[StoredFact, F]]:
        """Return the covered lanes' facts of one kind, each with its stored form."""
        stored_facts = (stored for stored in self.record.facts_of_kind(kind) if self.covers(stored.lane))
        return [(stored, stored.fact) for stored in stored_facts if isinstance(stored.fact, kind)]

    @cached_property
    def signals(self) -> dict[str, tuple[StoredFact, Signal]]:
        return {stored.id: (stored, signal) for stored, signal in self.facts(Signal)}

    @cached_property
    def nested_runs(self) -> dict[str, tuple[StoredFact, NestedRunStarted]]:
        return {started.run: (stored, started) for stored, started in self.facts(NestedRunStarted)}

    @cached_property
    def nested_by_root(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for _, started in self.nested_runs.values():
            found.setdefault(started.root, []).append(started.run)
        return found

    @cached_property
    def notes_by_run(self) -> dict[str, list[StoredFact]]:
        found: dict[str, list[StoredFact]] = {}
        for stored, note in self.facts(NoteLogged):
            found.setdefault(note.run, []).append(stored)
        return found

    @cached_property
    def notes_by_tool_change(self) -> dict[str, list[StoredFact]]:
        """The notes that are the evidence for a tool change, by the run that made the change."""
        notes = [note for each in self.notes_by_run.values() for note in each]
        return {
            fact.run: [note for note in notes if note.id in fact.logs] for _, fact in self.facts(ToolChangeApproved)
        }

    @cached_property
    def accepted_note_ids(self) -> set[str]:
        return accepted_note_ids(self.record)

    @cached_property
    def rewards(self) -> list[tuple[StoredFact, RunRewarded]]:
        return self.facts(RunRewarded)
