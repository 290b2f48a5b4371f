"""The record: facts in SQLite, and beside them a cache of each lane's history."""

import os
import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import msgspec

from lanes.errors import FileError
from lanes.facts import OF_A_SHIFT, Entry, Fact, Started
from lanes.history import History
from lanes.record_copy import RecordCopy, Row, is_gapless
from lanes.repo import Repo
from lanes.run import Run, fold_nested, fold_run
from lanes.text import one_line

# One script for each format version. A released script never changes.
MIGRATIONS = (
    """
    CREATE TABLE facts (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, host TEXT NOT NULL, at REAL NOT NULL,
        lane TEXT NOT NULL, kind TEXT NOT NULL, run TEXT, body TEXT NOT NULL
    );
    CREATE INDEX facts_by_lane ON facts (lane, kind, seq);
    CREATE INDEX facts_by_run ON facts (run) WHERE run IS NOT NULL;
    CREATE TABLE histories (lane TEXT PRIMARY KEY, shape INTEGER NOT NULL, body TEXT NOT NULL)
    """,
    # Reading never migrates, so only what writes may rely on these tables.
    """
    CREATE INDEX facts_by_time ON facts (at);
    CREATE TABLE shared (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE sharing (ledger TEXT NOT NULL, sent INTEGER NOT NULL);
    INSERT INTO sharing VALUES ('', 0)
    """,
)
HISTORY_SHAPE = 6  # raise it when History or its fold changes; a cached one of another shape is folded anew

_SIGNS_OF_DAMAGE = ("no such table", "no such column", "Could not decode", "unsupported file format")
_ROWS_AFTER = "SELECT seq, id, host, at, lane, body FROM facts WHERE seq > ? ORDER BY seq"
_OF_KINDS = "kind IN (SELECT value FROM json_each(?))"
_SINCE = "seq IN (SELECT seq FROM facts WHERE at >= ?)"  # other machines' facts come late, and clocks are set
_UNSHARED = "seq > (SELECT sent FROM sharing) AND id NOT IN shared"

_decode_fact = msgspec.json.Decoder(Fact).decode
_decode_history = msgspec.json.Decoder(History).decode


def _encode(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file name or an argument that was not UTF-8
        import json

        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace").decode()


def _tags(kinds: Iterable[type[msgspec.Struct]]) -> str:
    return _encode([kind.__struct_config__.tag for kind in kinds])


def entry_of(row: Row) -> Entry:
    return Entry(*row[1:5], _decode_fact(row[5]))


def row_of(number: int, entry: Entry) -> Row:
    return number, entry.id, entry.host, entry.at, entry.lane, _encode(entry.fact)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


class Damaged(FileError):
    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, f"{cause}; `loop-tui run` sets it aside and rebuilds it")


class Record:
    """Reading never creates the record. Not for use by two threads at once."""

    def __init__(self, repo: Repo, now: Callable[[], float] = time.time) -> None:
        self.repo = repo
        self.path = repo.state_dir / "record.db"
        self.copy = RecordCopy(repo.state_dir)
        self.suspicion = repo.state_dir / "record.suspect"  # left by whoever meets damage, which may be hard to find
        self.now = now
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._changed = False

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def history(self, lane: str) -> History:
        rows = self._query("SELECT lane, shape, body FROM histories WHERE lane = ?", lane)
        return self._history(*rows[0]) if rows else History()

    def histories(self) -> dict[str, History]:
        return {row[0]: self._history(*row) for row in self._query("SELECT lane, shape, body FROM histories")}

    def runs(self, lane: str | None = None) -> list[Run]:
        """Oldest first."""
        return self._runs("run IS NOT NULL AND lane = coalesce(?, lane)", lane)

    def runs_since(self, lane: str, moment: float) -> list[Run]:
        return self._runs(
            "run IN (SELECT run FROM facts WHERE lane = ? AND kind = 'runstarted' AND at >= ?)", lane, moment
        )

    def run(self, run: str) -> Run | None:
        return next(iter(self._runs("run = ?", run)), None)

    def neighbour(self, lane: str, run: str | None, *, earlier: bool) -> str | None:
        """The lane's run before or after this one. With no run, its last or its first."""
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
        return self._entries("lane = ?", lane)

    def entries_of(self, *kinds: type[msgspec.Struct], after: str = "", since: float = 0) -> list[Entry]:
        """The facts of these kinds in all lanes, oldest first. `after` is the id of the last that is not wanted."""
        condition = f"{_OF_KINDS} AND seq > coalesce((SELECT seq FROM facts WHERE id = ?), 0)"
        return self._entries(condition + f" AND {_SINCE}" * bool(since), _tags(kinds), after, *[since] * bool(since))

    def latest(self) -> int:
        """A number that grows with every fact."""
        return next((row[0] or 0 for row in self._query("SELECT max(seq) FROM facts")), 0)

    def entries_since(self, moment: float) -> list[Entry]:
        return self._entries(_SINCE, moment)

    def last_before(self, lane: str, moment: float, *kinds: type[msgspec.Struct]) -> Entry | None:
        last = "SELECT seq FROM facts WHERE lane = ? AND kind = ? AND +at < ? ORDER BY seq DESC LIMIT 1"
        found = [row[0] for kind in kinds for row in self._query(last, lane, kind.__struct_config__.tag, moment)]
        return next(iter(self._entries("seq = ?", max(found, default=0))), None)

    def runs_before(self, moment: float, most: int) -> list[Run]:
        """The latest of all lanes that began before then, oldest first."""
        latest = "SELECT run FROM facts WHERE at < ? AND kind = 'runstarted' ORDER BY at DESC, seq DESC LIMIT ?"
        return self._runs(f"run IN ({latest})", moment, most)

    def runs_named(self, names: Collection[str]) -> list[Run]:
        return self._runs("run IN (SELECT value FROM json_each(?))", _encode(list(names)))

    def add(self, lane: str, fact: Fact) -> Entry:
        entry = self.draft(lane, fact)
        self.store(entry)
        return entry

    def draft(self, lane: str, fact: Fact) -> Entry:
        return Entry(uuid.uuid4().hex, os.uname().nodename, self.now(), lane, _decode_fact(_encode(fact)))

    def store(self, *entries: Entry) -> list[Entry]:
        """Returns those that were not there yet."""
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
                        getattr(fact, "root", "") or getattr(fact, "run", "") or None,  # nested runs go with theirs
                        _encode(fact),
                    )
            for lane, history in histories.items():
                body = _encode(history)
                self._query("REPLACE INTO histories VALUES (?, ?, ?)", lane, HISTORY_SHAPE, _checksum(body) + body)
            self._changed |= bool(new)
        return new

    def shared_ledger(self) -> str:
        """The commit of the remote's ledger up to which its facts are here."""
        with self.transaction():
            return str(self._query("SELECT ledger FROM sharing")[0][0])

    def unshared(self, *kinds: type[msgspec.Struct]) -> list[Entry]:
        with self.transaction():
            return self._entries(f"{_OF_KINDS} AND {_UNSHARED}", _tags(kinds))

    def mark_shared(self, ledger: str, entries: Iterable[Entry], upto: int) -> None:
        """The ledger has these, and all that it should of the facts up to that number."""
        with self.transaction():
            self._mark(ledger, entries)
            self._query("UPDATE sharing SET sent = ?", upto)

    def take_in(self, ledger: str, entries: list[Entry], *, anew: bool) -> set[str]:
        """Returns the lanes that have news. `anew` is for a ledger that does not continue the one that we knew."""
        with self.transaction():
            if anew:
                self._query("DELETE FROM shared")
                self._query("UPDATE sharing SET sent = 0")
            self._mark(ledger, entries)
            new = self.store(*entries)
            for lane in {entry.lane for entry in new if isinstance(entry.fact, Started)}:
                void = f"SELECT id FROM facts WHERE lane = ? AND {_OF_KINDS} AND {_UNSHARED}"
                self._query(f"INSERT INTO shared {void}", lane, _tags(OF_A_SHIFT))
        return {entry.lane for entry in new}

    def _mark(self, ledger: str, entries: Iterable[Entry]) -> None:
        ids = _encode([entry.id for entry in entries])
        self._query("INSERT OR IGNORE INTO shared SELECT value FROM json_each(?)", ids)
        self._query("UPDATE sharing SET ledger = ?", ledger)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is read inside stays true until what is added inside is stored."""
        if self._connection and self._connection.in_transaction:
            yield
            return
        if not self.path.exists():
            self._create()
        self._query("BEGIN IMMEDIATE")
        size = None
        try:
            self._migrate()
            copied = self._agree_with_copy()
            yield
            if rows := self._query(_ROWS_AFTER, copied):
                size = self.copy.size()
                self.copy.append(rows)
            self._query("COMMIT")
            size = None
        finally:
            if size is not None:
                self.copy.cut_back(size)
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()
        if self._changed:
            # The database's own file events fire before a commit can be read.
            (self.repo.state_dir / "changed").write_bytes(b"\n")
            self._changed = False

    def examine(self, *, thorough: bool) -> None:
        """Raises Damaged. A `thorough` look reads the whole file."""
        self.histories()
        if (self.copy.last() or 0) > self.latest():
            with self.transaction():
                pass  # which takes in what only the copy has
        is_suspect = self.suspicion.exists()
        if (thorough or is_suspect) and self._query("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise Damaged(self.path, "its pages do not fit together")
        if is_suspect:
            if self._query("PRAGMA integrity_check(1)") not in ([], [("ok",)]):
                raise Damaged(self.path, "an index does not fit its table")
            for lane in self.histories():
                self.entries(lane)
            self.suspicion.unlink(missing_ok=True)

    def _agree_with_copy(self) -> int:
        """Either may lack facts that the other has. Returns the number of the last, which both then have."""
        copied, latest = self.copy.last(), self.latest()
        if copied == latest:
            return latest
        rows = self.copy.read() if not latest or (copied or 0) > latest else {}
        if (copied or 0) > latest or (copied is None and not latest):
            if not (is_gapless(rows) and copied == max(rows)):
                raise self._damaged("it lacks facts, and its copy is not whole")
            try:
                self.store(*(entry_of(rows[number]) for number in sorted(rows) if number > latest))
            except msgspec.DecodeError as error:
                raise FileError(self.copy.path, f"holds a fact of a newer loop-tui: {error}") from error
        if copied != self.latest():
            self.copy.append(self._query(_ROWS_AFTER, copied if copied and copied < latest else 0), at_once=False)
        return self.latest()

    def _damaged(self, cause: str) -> Damaged:
        with suppress(OSError):
            self.suspicion.touch()
        return Damaged(self.path, cause)

    def _history(self, lane: str, shape: int, body: str) -> History:
        if shape == HISTORY_SHAPE and isinstance(body, str) and body[:8] == _checksum(body[8:]):
            with suppress(msgspec.DecodeError):  # only a cache
                return _decode_history(body[8:])
        history = History()
        for entry in self.entries(lane):
            history.apply(entry)
        return history

    def _runs(self, condition: str, *values: object) -> list[Run]:
        runs: dict[str, Run] = {}
        for entry in self._entries(condition, *values):
            fold_run(runs, entry)
            fold_nested(runs, entry)
        return list(runs.values())

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        rows = self._query(f"SELECT id, host, at, lane, body FROM facts WHERE {condition} ORDER BY seq", *values)
        try:
            return [Entry(fact_id, host, at, lane, _decode_fact(body)) for fact_id, host, at, lane, body in rows]
        except (msgspec.DecodeError, TypeError) as error:
            raise self._damaged(f"holds a fact that cannot be read ({error})") from error

    def _query(self, sql: str, *values: object) -> list[Any]:
        try:
            connection = self._connect()
            return connection.execute(sql, values).fetchall() if connection else []
        except UnicodeDecodeError as error:  # in SQLite's own complaint
            raise self._damaged("its schema cannot be read") from error
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError or str(error).startswith(_SIGNS_OF_DAMAGE):
                raise self._damaged(f"the record is damaged ({one_line(str(error), 80)})") from error
            raise FileError(self.path, f"the record cannot be used: {error}") from error

    def _connect(self) -> sqlite3.Connection | None:
        if self._connection and self._connection.in_transaction:
            return self._connection
        inode = self.path.stat().st_ino if self.path.exists() else 0
        if inode != self._inode:
            self.close()
        # In this order, because a new record comes before its copy.
        if not inode and self.copy.size() and not self.path.exists():
            raise Damaged(self.path, "the record is missing")
        if self._connection is None and inode:
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            self._check_version(connection)
            self._connection, self._inode = connection, inode
        return self._connection

    def _check_version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version < 1:
            raise Damaged(self.path, "the record is empty")
        if version > len(MIGRATIONS):
            raise FileError(self.path, f"was written by a newer loop-tui (format {version}); upgrade to read it")
        return version

    def _migrate(self) -> None:
        assert self._connection
        _upgrade(self._connection, self._check_version(self._connection))

    def _create(self) -> None:
        """Build it aside and link it in, so that racing starts never meet half a database."""
        self.repo.make_state_dir()
        draft = self.path.with_name(f"record-{uuid.uuid4().hex}.tmp")
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                _upgrade(connection, 0)
                connection.execute("PRAGMA journal_mode = WAL")
            os.link(draft, self.path)
        except FileExistsError:
            pass
        except sqlite3.Error as error:
            raise FileError(self.path, f"cannot be created: {error}") from error
        finally:
            draft.unlink(missing_ok=True)


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        for statement in script.split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
