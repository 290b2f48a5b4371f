"""Reads a few fields of many facts, which is several times quicker than reading the facts whole."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from lanes.record.store import Record, tags_of

# Each worker that has facts has a history, and naming the workers lets SQLite pick the kinds from its index alone. It
# then visits the rows in the order of the file, and so reads each page once. A `+` rules out another index.
_IN_PERIOD = """+at >= ?2 AND seq IN (
    SELECT seq FROM facts WHERE lane IN (SELECT lane FROM histories) AND kind IN (SELECT value FROM json_each(?1))
    AND seq >= (SELECT min(+seq) FROM facts WHERE at >= ?2)
)"""


class PartialFact(Struct, gc=False, kw_only=True):
    """The base of a struct that names the fields to read of a fact about a run. It must not be part of a cycle."""

    run: str
    worker: str = ""  # the record has these two beside the fact
    at: float = 0


_Partial = TypeVar("_Partial", bound=PartialFact)


class PartialFactReader:
    """Reads the facts of some kinds from one time on, without touching those of other kinds or of earlier times."""

    def __init__(self, record: Record, partials: Mapping[type[Struct], type[PartialFact]], since: float) -> None:
        """`partials` has the struct into which to read each kind of fact."""
        self._database, self._partials = record.database, partials
        self._by_tag = self._where(_IN_PERIOD, tags_of(partials), since)

    def read(self, kind: type[Struct], partial: type[_Partial]) -> list[_Partial]:
        """Return the facts of this kind, in the order in which they were stored."""
        assert self._partials[kind] is partial
        return self._by_tag[kind.__struct_config__.tag]

    def read_of_runs(self, kind: type[Struct], partial: type[_Partial], runs: Collection[str]) -> list[_Partial]:
        """Return these runs' facts of this kind, whatever their time, oldest first. A root has its nested runs'."""
        tag, ids = kind.__struct_config__.tag, msgspec.json.encode(list(runs)).decode()
        return self._where("run IN (SELECT value FROM json_each(?)) AND kind = ?", ids, tag, only={kind: partial})[tag]

    def _where(
        self, condition: str, *values: object, only: Mapping[type[Struct], type[PartialFact]] | None = None
    ) -> dict[object, list[Any]]:
        partials = (only or self._partials).items()
        decoders = {kind.__struct_config__.tag: msgspec.json.Decoder(partial).decode for kind, partial in partials}
        found: dict[object, list[Any]] = {tag: [] for tag in decoders}
        sql = f"SELECT kind, lane, at, CAST(body AS BLOB) FROM facts WHERE {condition} ORDER BY seq"
        try:
            for tag, worker, at, body in self._database.query(sql, *values):
                fact = decoders[tag](body)
                fact.worker, fact.at = worker, at
                found[tag].append(fact)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError, KeyError) as error:
            raise self._database.flag_damage(f"holds a fact that cannot be read ({error})") from error
        return found
