"""Stores and queries the facts, and keeps a cache of each worker's history beside them."""

import json
import math
import os
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import msgspec

from lanes.model.worker_names import is_item_worker
from lanes.record.backup import FactRow, is_gapless
from lanes.record.database import RecordDamaged, RecordDatabase
from lanes.record.facts import REPOSITORY, Fact, RunSettled, StoredFact
from lanes.record.histories.repo import RepoHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run, fold_nested, fold_run
from lanes.repo.paths import Repo
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.masking import mask_fields

HISTORY_SHAPE = 67  # raise it when a history's fields or its fold change, so that cached histories are rebuilt

_ROWS_AFTER = "SELECT seq, id, host, at, lane, body FROM facts WHERE seq > ? ORDER BY seq"
OF_KINDS = "kind IN (SELECT value FROM json_each(?))"
_SINCE = "seq IN (SELECT seq FROM facts WHERE at >= ?)"  # `at` is not in order: facts sync late, clocks change

_decode_fact = msgspec.json.Decoder(Fact).decode
_Fact = TypeVar("_Fact", bound=Fact)
_History = TypeVar("_History", WorkerHistory, RepoHistory)


def _encode(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file name or an argument that was not UTF-8
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace").decode()


def tags_of(kinds: Iterable[type[msgspec.Struct]]) -> str:
    """Return the tags of these fact types as a JSON array, which is the parameter of OF_KINDS."""
    return _encode([kind.__struct_config__.tag for kind in kinds])


def decode_row(row: FactRow) -> StoredFact:
    return StoredFact(*row[1:5], _decode_fact(row[5]))


def encode_row(number: int, stored: StoredFact) -> FactRow:
    return number, stored.id, stored.host, stored.at, stored.lane, _encode(stored.fact)


def masked_fact(fact: _Fact) -> _Fact:
    """Return the fact as the record stores it: with its known secrets masked, except in settings that are read back."""
    return mask_fields(fact, keep=("checks", "variables", "given"))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class Record:
    """A repository's append-only store of facts.

    Reading never creates the database. An instance must not be used by two threads at once.
    """

    def __init__(self, repo: Repo, now: Callable[[], float] = time.time) -> None:
        self.repo = repo
        self.database = RecordDatabase(repo)
        self.path, self.backup, self._query = self.database.path, self.database.backup, self.database.query
        self.changed_path = repo.state_dir / "changed"
        self.now = now
        self._changed = False
        self._history_cache = FileCache()
        self._items_at_rest: dict[str, tuple[str, WorkerHistory]] = {}  # by worker, each with its stored form

    def close(self) -> None:
        self.database.close()

    def history(self, worker: str) -> WorkerHistory:
        """Return a worker's history, which is empty if the worker has no facts."""
        return self._history_of(WorkerHistory, worker)

    def histories(self) -> dict[str, WorkerHistory]:
        """Return the history of each worker that has facts. Copy one before changing it, since it may be reused."""
        rows = self._query("SELECT lane, shape, body FROM histories WHERE lane != ?", REPOSITORY)
        return {row[0]: self._reused_history(*row) for row in rows}

    def _reused_history(self, worker: str, shape: int, body: str) -> WorkerHistory:
        """Load a history, but decode that of an item at rest only once: a plan may have thousands."""
        known_body, history = self._items_at_rest.get(worker, (None, None))
        if history is None or known_body != body:
            history = self._load_history(WorkerHistory, worker, shape, body)
            if is_item_worker(worker) and not (history.supervisor or history.pending_signals()):
                self._items_at_rest[worker] = body, history
        return history

    def repo_history(self) -> RepoHistory:
        return self._history_of(RepoHistory, REPOSITORY)

    def runs(self, worker: str | None = None) -> list[Run]:
        """Return one worker's runs, or all workers' runs, oldest first."""
        return self._runs_where("run IS NOT NULL AND lane = coalesce(?, lane)", worker)

    def runs_since(self, worker: str, timestamp: float) -> list[Run]:
        """Return the worker's runs that started at or after this time, oldest first."""
        return self._runs_where(
            "run IN (SELECT run FROM facts WHERE lane = ? AND kind = 'runstarted' AND at >= ?)", worker, timestamp
        )

    def run(self, run: str) -> Run | None:
        return next(iter(self._runs_where("run = ?", run)), None)

    def adjacent_run(self, worker: str, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the worker's run before or after this one. With no run, return its last or its first."""
        side, order = ("<", "DESC") if earlier else (">", "ASC")
        start = "(SELECT min(seq) FROM facts WHERE run = ?2)"
        rows = self._query(
            f"SELECT run FROM facts WHERE lane = ?1 AND kind = 'runstarted' AND (?2 IS NULL OR seq {side} {start})"
            f" ORDER BY seq {order} LIMIT 1",
            worker,
            run,
        )
        return rows[0][0] if rows else None

    def facts(self, worker: str) -> list[StoredFact]:
        """Return all of a worker's facts, oldest first."""
        return self.facts_where("lane = ?", worker)

    def facts_of_kind(self, *kinds: type[msgspec.Struct], after: str = "", since: float = 0) -> list[StoredFact]:
        """Return the facts of these kinds for all workers, oldest first.

        With `after`, return only those stored after the fact with that id. With `since`, only those from that time on.
        """
        condition = f"{OF_KINDS} AND seq > coalesce((SELECT seq FROM facts WHERE id = ?), 0)"
        if since:
            return self.facts_where(f"{condition} AND {_SINCE}", tags_of(kinds), after, since)
        return self.facts_where(condition, tags_of(kinds), after)

    def last_sequence(self) -> int:
        """Return the sequence number of the last fact, or 0 if there is none."""
        return next((row[0] or 0 for row in self._query("SELECT max(seq) FROM facts")), 0)

    def facts_since(self, timestamp: float, *, upto: float = math.inf) -> list[StoredFact]:
        """Return the facts dated at or after this time, up to the sequence number `upto`."""
        return self.facts_where(f"{_SINCE} AND +seq <= ?", timestamp, upto)

    def last_fact_before(self, worker: str, timestamp: float, *kinds: type[msgspec.Struct]) -> StoredFact | None:
        """Return the worker's last fact of any of these kinds that is dated before this time."""
        last = "SELECT seq FROM facts WHERE lane = ? AND kind = ? AND +at < ? ORDER BY seq DESC LIMIT 1"
        found = [row[0] for kind in kinds for row in self._query(last, worker, kind.__struct_config__.tag, timestamp)]
        return next(iter(self.facts_where("seq = ?", max(found, default=0))), None)

    def runs_before(self, timestamp: float, limit: int) -> list[Run]:
        """Return the last `limit` runs of all workers that started before this time, oldest first."""
        latest = "SELECT run FROM facts WHERE at < ? AND kind = 'runstarted' ORDER BY at DESC, seq DESC LIMIT ?"
        return self._runs_where(f"run IN ({latest})", timestamp, limit)

    def runs_by_id(self, ids: Collection[str]) -> list[Run]:
        return self._runs_where("run IN (SELECT value FROM json_each(?))", _encode(list(ids)))

    def verdict_times(self, ids: Collection[str]) -> dict[str, float]:
        """Return when each of these runs got its latest verdict."""
        sql = "SELECT run, at FROM facts WHERE run IN (SELECT value FROM json_each(?)) AND kind = ? ORDER BY seq"
        return dict(self._query(sql, _encode(list(ids)), RunSettled.__struct_config__.tag))

    def add(self, worker: str, fact: Fact) -> StoredFact:
        """Store a new fact and return it with its id and time."""
        stored = self.draft(worker, fact)
        self.store(stored)
        return stored

    def draft(self, worker: str, fact: Fact) -> StoredFact:
        """Give a fact an id, this host and the current time, and mask its secrets, without storing it."""
        fact = masked_fact(fact)
        return StoredFact(uuid.uuid4().hex, os.uname().nodename, self.now(), worker, _decode_fact(_encode(fact)))

    def store(self, *stored_facts: StoredFact) -> list[StoredFact]:
        """Store the facts and update the cached histories. Returns the facts that were not stored already."""
        histories: dict[str, WorkerHistory | RepoHistory] = {}
        new = []
        with self.transaction():
            for stored in stored_facts:
                fact, worker = stored.fact, stored.lane
                if worker not in histories:
                    histories[worker] = self.repo_history() if worker == REPOSITORY else self.history(worker)
                if not self._query("SELECT 1 FROM facts WHERE id = ?", stored.id):
                    histories[worker].apply(stored)
                    new.append(stored)
                    self._query(
                        "INSERT INTO facts (id, host, at, lane, kind, run, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
                        *(stored.id, stored.host, stored.at, worker, fact.__struct_config__.tag),
                        getattr(fact, "root", "") or getattr(fact, "run", "") or None,  # a nested run is under its root
                        _encode(fact),
                    )
            for worker, history in histories.items():
                body = _encode(history)
                self._query("REPLACE INTO histories VALUES (?, ?, ?)", worker, HISTORY_SHAPE, _checksum(body) + body)
            self._changed |= bool(new)
        return new

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock, so that what is read inside stays true until what is added inside is committed.

        Transactions may nest. New facts are appended to the backup before the commit.
        """
        if self.database.in_transaction:
            yield
            return
        size = None
        try:
            with self.database.transaction():
                backed_up = self._sync_with_backup()
                yield
                if rows := self._query(_ROWS_AFTER, backed_up):
                    size = self.backup.size()
                    self.backup.append(rows)
            size = None
        finally:
            if size is not None:
                self.backup.truncate(size)
        if self._changed:
            # Watchers wait on this file, because the database's own file events fire before a commit can be read.
            self.changed_path.write_bytes(b"\n")
            self._changed = False

    def check_integrity(self, *, thorough: bool) -> None:
        """Raise RecordDamaged if the record is damaged. With `thorough`, read the whole file."""
        self.repo_history()
        self.histories()
        if (self.backup.last_sequence() or 0) > self.last_sequence():
            with self.transaction():
                pass  # opening a transaction restores the facts that only the backup has
        is_suspect = self.database.suspect_marker.exists()
        if (thorough or is_suspect) and self._query("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise RecordDamaged(self.path, "its pages do not fit together")
        if is_suspect:
            if self._query("PRAGMA integrity_check(1)") not in ([], [("ok",)]):
                raise RecordDamaged(self.path, "an index does not fit its table")
            for worker in (REPOSITORY, *self.histories()):
                self.facts(worker)
            self.database.suspect_marker.unlink(missing_ok=True)

    def _sync_with_backup(self) -> int:
        """Copy the facts that only the database or only the backup has to the other. Return the last one's number."""
        backed_up, latest = self.backup.last_sequence(), self.last_sequence()
        if backed_up == latest:
            return latest
        rows = self.backup.read() if not latest or (backed_up or 0) > latest else {}
        if (backed_up or 0) > latest or (backed_up is None and not latest):
            if not (is_gapless(rows) and backed_up == max(rows)):
                raise self.database.flag_damage("it lacks facts, and its copy is not whole")
            try:
                self.store(*(decode_row(rows[number]) for number in sorted(rows) if number > latest))
            except msgspec.DecodeError as error:
                raise FileError(self.backup.path, f"holds a fact of a newer loop-tui: {error}") from error
        if backed_up != self.last_sequence():
            self.backup.append(
                self._query(_ROWS_AFTER, backed_up if backed_up and backed_up < latest else 0), atomic=False
            )
        return self.last_sequence()

    def _history_of(self, kind: type[_History], worker: str) -> _History:
        rows = self._query("SELECT lane, shape, body FROM histories WHERE lane = ?", worker)
        return self._load_history(kind, *rows[0]) if rows else kind()

    def _load_history(self, kind: type[_History], worker: str, shape: int, body: str) -> _History:
        """Decode a cached history, or fold it from the facts if its shape or its checksum is wrong."""
        if shape == HISTORY_SHAPE and isinstance(body, str) and body[:8] == _checksum(body[8:]):
            with suppress(msgspec.DecodeError):  # only a cache
                return msgspec.json.decode(body[8:], type=kind)
        # Cached in memory: reading stores nothing, so after an upgrade every refresh would fold every history again.
        last = self._query("SELECT max(seq), id FROM facts WHERE lane = ?", worker)
        folded = self._history_cache.get_or_compute(worker, last[0], lambda: _encode(self._fold(kind(), worker)))
        return msgspec.json.decode(folded, type=kind)

    def _fold(self, history: _History, worker: str) -> _History:
        for stored in self.facts(worker):
            history.apply(stored)
        return history

    def _runs_where(self, condition: str, *values: object) -> list[Run]:
        runs: dict[str, Run] = {}
        for stored in self.facts_where(condition, *values):
            fold_run(runs, stored)
            fold_nested(runs, stored)
        return list(runs.values())

    def facts_where(self, condition: str, *values: object) -> list[StoredFact]:
        """Return the facts that match an SQL condition, in the order in which they were stored."""
        rows = self._query(f"SELECT id, host, at, lane, body FROM facts WHERE {condition} ORDER BY seq", *values)
        try:
            return [
                StoredFact(fact_id, host, at, worker, _decode_fact(body)) for fact_id, host, at, worker, body in rows
            ]
        except (msgspec.DecodeError, TypeError) as error:
            raise self.database.flag_damage(f"holds a fact that cannot be read ({error})") from error
