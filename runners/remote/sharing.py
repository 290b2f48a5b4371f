"""Tracks which of the record's facts the remote's ledger already has."""

from collections.abc import Iterable

import msgspec

from lanes.record.facts import SUPERVISOR_FACTS, StoredFact, SupervisorStarted
from lanes.record.store import OF_KINDS, Record, tags_of

_UNSHARED = "seq > (SELECT sent FROM sharing) AND id NOT IN shared"


class SharedFactIndex:
    """Reads and updates the record's `shared` and `sharing` tables."""

    def __init__(self, record: Record) -> None:
        self._record, self._query = record, record.database.query

    def imported_tip(self) -> str:
        """Return the commit of the remote's ledger up to which its facts have been imported."""
        with self._record.transaction():
            return str(self._query("SELECT ledger FROM sharing")[0][0])

    def unsent(self, *kinds: type[msgspec.Struct]) -> list[StoredFact]:
        """Return the facts of these kinds that the remote lacks."""
        with self._record.transaction():
            return self._record.facts_where(f"{OF_KINDS} AND {_UNSHARED}", tags_of(kinds))

    def mark_sent(self, ledger_tip: str, stored_facts: Iterable[StoredFact], upto: int) -> None:
        """Note that the ledger has these facts, and every shareable fact up to the sequence number `upto`."""
        with self._record.transaction():
            self._mark_shared(ledger_tip, stored_facts)
            self._query("UPDATE sharing SET sent = ?", upto)

    def import_facts(self, ledger_tip: str, stored_facts: list[StoredFact], *, reset: bool) -> set[str]:
        """Store facts from the remote, and return the lanes that got new ones.

        Pass `reset` for a ledger that does not continue the one that we knew.
        """
        with self._record.transaction():
            if reset:
                self._query("DELETE FROM shared")
                self._query("UPDATE sharing SET sent = 0")
            self._mark_shared(ledger_tip, stored_facts)
            new = self._record.store(*stored_facts)
            for lane in {stored.lane for stored in new if isinstance(stored.fact, SupervisorStarted)}:
                superseded = f"SELECT id FROM facts WHERE lane = ? AND {OF_KINDS} AND {_UNSHARED}"
                self._query(f"INSERT INTO shared {superseded}", lane, tags_of(SUPERVISOR_FACTS))
        return {stored.lane for stored in new}

    def _mark_shared(self, ledger_tip: str, stored_facts: Iterable[StoredFact]) -> None:
        ids = msgspec.json.encode([stored.id for stored in stored_facts]).decode()
        self._query("INSERT OR IGNORE INTO shared SELECT value FROM json_each(?)", ids)
        self._query("UPDATE sharing SET ledger = ?", ledger_tip)
