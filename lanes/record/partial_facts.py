"""Reads a few fields of many facts of one kind, which is several times quicker than reading the facts whole."""

from collections.abc import Collection
from typing import TypeVar

import msgspec
from msgspec import Struct

from lanes.record.store import Record


class PartialFact(Struct, gc=False, kw_only=True):
    """The base of a struct that names the fields to read of a fact about a run. It must not be part of a cycle."""

    run: str
    worker: str = ""  # the record has these two beside the fact
    at: float = 0


_Partial = TypeVar("_Partial", bound=PartialFact)


class PartialFactReader:
    """Reads the facts that are dated from one time on, without touching those of other kinds or of earlier times."""

    def __init__(self, record: Record, since: float) -> None:
        self._database, self._since = record.database, since
        rows = self._database.query("SELECT min(+seq) FROM facts WHERE at >= ?", since)  # `+` keeps to the time index
        self._first: int | None = rows[0][0] if rows else None

    def read(self, kind: type[Struct], partial: type[_Partial]) -> list[_Partial]:
        """Return the facts of this kind. Those of one worker are in the order in which they were stored."""
        # Each worker that has facts has a history, and naming the workers lets SQLite use the index of kinds.
        condition = "lane IN (SELECT lane FROM histories) AND kind = ? AND seq >= ? AND +at >= ? ORDER BY lane, seq"
        return self._where(partial, condition, kind.__struct_config__.tag, self._first, self._since)

    def read_of_runs(self, kind: type[Struct], partial: type[_Partial], runs: Collection[str]) -> list[_Partial]:
        """Return these runs' facts of this kind, whatever their time, oldest first. A root has its nested runs'."""
        condition = "run IN (SELECT value FROM json_each(?)) AND kind = ? ORDER BY seq"
        return self._where(partial, condition, msgspec.json.encode(list(runs)).decode(), kind.__struct_config__.tag)

    def _where(self, partial: type[_Partial], condition: str, *values: object) -> list[_Partial]:
        decode, found = msgspec.json.Decoder(partial).decode, []
        rows = self._database.query(f"SELECT lane, at, CAST(body AS BLOB) FROM facts WHERE {condition}", *values)
        try:
            for worker, at, body in rows:
                fact = decode(body)
                fact.worker, fact.at = worker, at
                found.append(fact)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
            raise self._database.flag_damage(f"holds a fact that cannot be read ({error})") from error
        return found
