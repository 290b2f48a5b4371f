"""Stores and queries the facts, and keeps a cache of each worker's history beside them."""

import math
import os
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from lanes.errors import FileError
from lanes.facts import Entry, Fact
from lanes.files import FileCache
from lanes.history import History
from lanes.record_copy import Row, is_gapless
from lanes.record_file import Damaged, RecordFile
from lanes.repo import Repo
from lanes.run import Run, fold_nested, fold_run

HISTORY_SHAPE = 7  # raise it when WorkerHistory or its fold changes, so that cached histories are rebuilt

_ROWS_AFTER = "SELECT seq, id, host, at, lane, body FROM facts WHERE seq > ? ORDER BY seq"
OF_KINDS = "kind IN (SELECT value FROM json_each(?))"
_SINCE = "seq IN (SELECT seq FROM facts WHERE at >= ?)"  # `at` is not in order: facts sync late, clocks change

_decode_fact = msgspec.json.Decoder(Fact).decode
_decode_history = msgspec.json.Decoder(History).decode


def _encode(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file name or an argument that was not UTF-8
        import json

        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace").decode()


def tags_of(kinds: Iterable[type[msgspec.Struct]]) -> str:
    """Return the tags of these fact types as a JSON array, which is the parameter of OF_KINDS."""
    return _encode([kind.__struct_config__.tag for kind in kinds])


def entry_of(row: Row) -> Entry:
    return Entry(*row[1:5], _decode_fact(row[5]))


def row_of(number: int, entry: Entry) -> Row:
    return number, entry.id, entry.host, entry.at, entry.lane, _encode(entry.fact)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class Record:
    """A repository's append-only store of facts.

    Reading never creates the database. An instance must not be used by two threads at once.
    """

    def __init__(self, repo: Repo, now: Callable[[], float] = time.time) -> None:
        self.repo = repo
        self.file = RecordFile(repo)
        self.path, self.copy, self._query = self.file.path, self.file.copy, self.file.query
        self.changed_path = repo.state_dir / "changed"
        self.now = now
        self._changed = False
        self._folded = FileCache()

    def close(self) -> None:
        self.file.close()

    def history(self, lane: str) -> History:
        """Return a worker's history, which is empty if the worker has no facts."""
        rows = self._query("SELECT lane, shape, body FROM histories WHERE lane = ?", lane)
        return self._history(*rows[0]) if rows else History()

    def histories(self) -> dict[str, History]:
        return {row[0]: self._history(*row) for row in self._query("SELECT lane, shape, body FROM histories")}

    def runs(self, lane: str | None = None) -> list[Run]:
        """Return one worker's runs, or all workers' runs, oldest first."""
        return self._runs("run IS NOT NULL AND lane = coalesce(?, lane)", lane)

    def runs_since(self, lane: str, moment: float) -> list[Run]:
        """Return the worker's runs that started at or after this time, oldest first."""
        return self._runs(
            "run IN (SELECT run FROM facts WHERE lane = ? AND kind = 'runstarted' AND at >= ?)", lane, moment
        )

    def run(self, run: str) -> Run | None:
        return next(iter(self._runs("run = ?", run)), None)

    def neighbour(self, lane: str, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the worker's run before or after this one. With no run, return its last or its first."""
        side, order = ("<", "DESC") if earlier else (">", "ASC")
        start = "(SELECT min(seq) FROM facts WHERE run = ?2)"
        rows = self._query(
            f"SELECT run FROM facts WHERE lane = ?1 AND kind = 'runstarted' AND (?2 IS NULL OR seq {side} {start})"
            f" ORDER BY seq {order} LIMIT 1",
            lane,
            run,
        )
        return rows[0][0] if rows else None

    def entries(self, lane: str) -> list[Entry]:
        """Return all of a worker's facts, oldest first."""
        return self.entries_where("lane = ?", lane)

    def entries_of(self, *kinds: type[msgspec.Struct], after: str = "", since: float = 0) -> list[Entry]:
        """Return the facts of these kinds for all workers, oldest first.

        With `after`, return only those stored after the fact with that id. With `since`, only those from that time on.
        """
        condition = f"{OF_KINDS} AND seq > coalesce((SELECT seq FROM facts WHERE id = ?), 0)"
        if since:
            return self.entries_where(f"{condition} AND {_SINCE}", tags_of(kinds), after, since)
        return self.entries_where(condition, tags_of(kinds), after)

    def latest(self) -> int:
        """Return the sequence number of the last fact, or 0 if there is none."""
        return next((row[0] or 0 for row in self._query("SELECT max(seq) FROM facts")), 0)

    def entries_since(self, moment: float, *, upto: float = math.inf) -> list[Entry]:
        """Return the facts dated at or after this time, up to the sequence number `upto`."""
        return self.entries_where(f"{_SINCE} AND +seq <= ?", moment, upto)

    def last_before(self, lane: str, moment: float, *kinds: type[msgspec.Struct]) -> Entry | None:
        """Return the worker's last fact of any of these kinds that is dated before this time."""
        last = "SELECT seq FROM facts WHERE lane = ? AND kind = ? AND +at < ? ORDER BY seq DESC LIMIT 1"
        found = [row[0] for kind in kinds for row in self._query(last, lane, kind.__struct_config__.tag, moment)]
        return next(iter(self.entries_where("seq = ?", max(found, default=0))), None)

    def runs_before(self, moment: float, most: int) -> list[Run]:
        """Return the last `limit` runs of all workers that started before this time, oldest first."""
        latest = "SELECT run FROM facts WHERE at < ? AND kind = 'runstarted' ORDER BY at DESC, seq DESC LIMIT ?"
        return self._runs(f"run IN ({latest})", moment, most)

    def runs_named(self, names: Collection[str]) -> list[Run]:
        return self._runs("run IN (SELECT value FROM json_each(?))", _encode(list(names)))

    def add(self, lane: str, fact: Fact) -> Entry:
        """Store a new fact and return it with its id and time."""
        entry = self.draft(lane, fact)
        self.store(entry)
        return entry

    def draft(self, lane: str, fact: Fact) -> Entry:
        """Give a fact an id, this host and the current time, without storing it."""
        return Entry(uuid.uuid4().hex, os.uname().nodename, self.now(), lane, _decode_fact(_encode(fact)))

    def store(self, *entries: Entry) -> list[Entry]:
        """Store the facts and update the cached histories. Returns the facts that were not stored already."""
        histories: dict[str, History] = {}
        new = []
        with self.transaction():
            for entry in entries:
                fact, lane = entry.fact, entry.lane
                history = histories[lane] = histories.get(lane) or self.history(lane)
                if not self._query("SELECT 1 FROM facts WHERE id = ?", entry.id):
                    history.apply(entry)
                    new.append(entry)
                    self._query(
                        "INSERT INTO facts (id, host, at, lane, kind, run, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
                        *(entry.id, entry.host, entry.at, lane, fact.__struct_config__.tag),
                        getattr(fact, "root", "") or getattr(fact, "run", "") or None,  # a nested run is under its root
                        _encode(fact),
                    )
            for lane, history in histories.items():
                body = _encode(history)
                self._query("REPLACE INTO histories VALUES (?, ?, ?)", lane, HISTORY_SHAPE, _checksum(body) + body)
            self._changed |= bool(new)
        return new

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock, so that what is read inside stays true until what is added inside is committed.

        Transactions may nest. New facts are appended to the backup before the commit.
        """
        if self.file.in_transaction:
            yield
            return
        size = None
        try:
            with self.file.transaction():
                copied = self._agree_with_copy()
                yield
                if rows := self._query(_ROWS_AFTER, copied):
                    size = self.copy.size()
                    self.copy.append(rows)
            size = None
        finally:
            if size is not None:
                self.copy.cut_back(size)
        if self._changed:
            # Watchers wait on this file, because the database's own file events fire before a commit can be read.
            self.changed_path.write_bytes(b"\n")
            self._changed = False

    def examine(self, *, thorough: bool) -> None:
        """Raise RecordDamaged if the record is damaged. With `thorough`, read the whole file."""
        self.histories()
        if (self.copy.last() or 0) > self.latest():
            with self.transaction():
                pass  # opening a transaction restores the facts that only the backup has
        is_suspect = self.file.suspicion.exists()
        if (thorough or is_suspect) and self._query("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise Damaged(self.path, "its pages do not fit together")
        if is_suspect:
            if self._query("PRAGMA integrity_check(1)") not in ([], [("ok",)]):
                raise Damaged(self.path, "an index does not fit its table")
            for lane in self.histories():
                self.entries(lane)
            self.file.suspicion.unlink(missing_ok=True)

    def _agree_with_copy(self) -> int:
        """Copy the facts that only the database or only the backup has to the other. Returns the last sequence
        number.
        """
        copied, latest = self.copy.last(), self.latest()
        if copied == latest:
            return latest
        rows = self.copy.read() if not latest or (copied or 0) > latest else {}
        if (copied or 0) > latest or (copied is None and not latest):
            if not (is_gapless(rows) and copied == max(rows)):
                raise self.file.damaged("it lacks facts, and its copy is not whole")
            try:
                self.store(*(entry_of(rows[number]) for number in sorted(rows) if number > latest))
            except msgspec.DecodeError as error:
                raise FileError(self.copy.path, f"holds a fact of a newer loop-tui: {error}") from error
        if copied != self.latest():
            self.copy.append(self._query(_ROWS_AFTER, copied if copied and copied < latest else 0), at_once=False)
        return self.latest()

    def _history(self, lane: str, shape: int, body: str) -> History:
        """Decode a cached history, or fold it from the facts if its shape or its checksum is wrong."""
        if shape == HISTORY_SHAPE and isinstance(body, str) and body[:8] == _checksum(body[8:]):
            with suppress(msgspec.DecodeError):  # only a cache
                return _decode_history(body[8:])
        # Cached in memory: reading stores nothing, so after an upgrade every refresh would fold every history again.
        last = self._query("SELECT max(seq), id FROM facts WHERE lane = ?", lane)
        return _decode_history(self._folded.derive(lane, last[0], lambda: _encode(self._fold(lane))))

    def _fold(self, lane: str) -> History:
        history = History()
        for entry in self.entries(lane):
            history.apply(entry)
        return history

    def _runs(self, condition: str, *values: object) -> list[Run]:
        runs: dict[str, Run] = {}
        for entry in self.entries_where(condition, *values):
            fold_run(runs, entry)
            fold_nested(runs, entry)
        return list(runs.values())

    def entries_where(self, condition: str, *values: object) -> list[Entry]:
        """Return the facts that match an SQL condition, in the order in which they were stored."""
        rows = self._query(f"SELECT id, host, at, lane, body FROM facts WHERE {condition} ORDER BY seq", *values)
        try:
            return [Entry(fact_id, host, at, lane, _decode_fact(body)) for fact_id, host, at, lane, body in rows]
        except (msgspec.DecodeError, TypeError) as error:
            raise self.file.damaged(f"holds a fact that cannot be read ({error})") from error
