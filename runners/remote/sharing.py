"""Tracks which of the record's facts the remote's ledger already has."""

from collections.abc import Iterable

import msgspec

from lanes.facts import OF_A_SHIFT, Entry, Started
from lanes.record import OF_KINDS, Record, tags_of

_UNSHARED = "seq > (SELECT sent FROM sharing) AND id NOT IN shared"


class Sharing:
    """Reads and updates the record's `shared` and `sharing` tables."""

    def __init__(self, record: Record) -> None:
        self._record, self._query = record, record.file.query

    def ledger(self) -> str:
        """Return the commit of the remote's ledger up to which its facts have been imported."""
        with self._record.transaction():
            return str(self._query("SELECT ledger FROM sharing")[0][0])

    def unsent(self, *kinds: type[msgspec.Struct]) -> list[Entry]:
        """Return the facts of these kinds that the remote lacks."""
        with self._record.transaction():
            return self._record.entries_where(f"{OF_KINDS} AND {_UNSHARED}", tags_of(kinds))

    def mark_sent(self, ledger: str, entries: Iterable[Entry], upto: int) -> None:
        """Note that the ledger has these facts, and every shareable fact up to the sequence number `upto`."""
        with self._record.transaction():
            self._mark(ledger, entries)
            self._query("UPDATE sharing SET sent = ?", upto)

    def take_in(self, ledger: str, entries: list[Entry], *, anew: bool) -> set[str]:
        """Store facts from the remote, and return the lanes that got new ones.

        Pass `reset` for a ledger that does not continue the one that we knew.
        """
        with self._record.transaction():
            if anew:
                self._query("DELETE FROM shared")
                self._query("UPDATE sharing SET sent = 0")
            self._mark(ledger, entries)
            new = self._record.store(*entries)
            for lane in {entry.lane for entry in new if isinstance(entry.fact, Started)}:
                void = f"SELECT id FROM facts WHERE lane = ? AND {OF_KINDS} AND {_UNSHARED}"
                self._query(f"INSERT INTO shared {void}", lane, tags_of(OF_A_SHIFT))
        return {entry.lane for entry in new}

    def _mark(self, ledger: str, entries: Iterable[Entry]) -> None:
        ids = msgspec.json.encode([entry.id for entry in entries]).decode()
        self._query("INSERT OR IGNORE INTO shared SELECT value FROM json_each(?)", ids)
        self._query("UPDATE sharing SET ledger = ?", ledger)
