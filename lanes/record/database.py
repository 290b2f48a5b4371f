"""Opens, creates and migrates the record's SQLite file, and recognises when it is damaged."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from lanes.record.backup import RecordBackup
from lanes.repo.paths import Repo
from lanes.util.errors import FileError
from lanes.util.text import one_line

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
# SQLite reports these with its generic error code or with none, so only its message tells them apart.
_SIGNS_OF_DAMAGE = ("no such table", "no such column", "Could not decode", "unsupported file format")


class RecordDamaged(FileError):
    """The record's database is corrupt, empty or missing, and must be rebuilt."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, f"{cause}; `loop-tui run` sets it aside and rebuilds it")


class RecordDatabase:
    """The record's SQLite database. It connects on first use, and again if the file is replaced."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.path = repo.state_dir / "record.db"
        self.backup = RecordBackup(repo.state_dir)
        # Created by whoever runs into damage, because a quick check may not find it again.
        self.suspect_marker = repo.state_dir / "record.suspect"
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @property
    def in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run a write transaction, first creating or migrating the database if needed."""
        if not self.path.exists():
            self._create()
        self.query("BEGIN IMMEDIATE")
        assert self._connection
        try:
            _migrate(self._connection, self._check_version(self._connection))
            yield
            self.query("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self._connection.rollback()

    def flag_damage(self, cause: str) -> RecordDamaged:
        """Mark the record as suspect, and return the error for the caller to raise."""
        with suppress(OSError):
            self.suspect_marker.touch()
        return RecordDamaged(self.path, cause)

    def query(self, sql: str, *values: object) -> list[Any]:
        """Run one SQL statement and return its rows, or none if there is no database yet."""
        try:
            connection = self._connect()
            return connection.execute(sql, values).fetchall() if connection else []
        except UnicodeDecodeError as error:  # SQLite's error message quoted damaged bytes
            raise self.flag_damage("its schema cannot be read") from error
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError or str(error).startswith(_SIGNS_OF_DAMAGE):
                raise self.flag_damage(f"the record is damaged ({one_line(str(error), 80)})") from error
            raise FileError(self.path, f"the record cannot be used: {error}") from error

    def _connect(self) -> sqlite3.Connection | None:
        if self._connection and self._connection.in_transaction:
            return self._connection
        try:
            inode = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            inode = 0
        if inode != self._inode:
            self.close()
        # Look for the database again after the backup: another process may have just created both, in that order.
        if not inode and self.backup.size() and not self.path.exists():
            raise RecordDamaged(self.path, "the record is missing")
        if self._connection is None and inode:
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            try:
                self._check_version(connection)
                connection.execute("PRAGMA cache_size = -256")  # KiB; the system caches the file for all processes
            except BaseException:
                connection.close()
                raise
            self._connection, self._inode = connection, inode
        return self._connection

    def _check_version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version < 1:
            raise RecordDamaged(self.path, "the record is empty")
        if version > len(MIGRATIONS):
            raise FileError(self.path, f"was written by a newer loop-tui (format {version}); upgrade to read it")
        return version

    def _create(self) -> None:
        """Build the database under a temporary name and link it into place, so that no one sees it half made."""
        self.repo.make_state_dir()
        temporary = self.path.with_name(f"record-{uuid.uuid4().hex}.tmp")
        try:
            with closing(sqlite3.connect(temporary, isolation_level=None)) as connection:
                _migrate(connection, 0)
                connection.execute("PRAGMA journal_mode = WAL")
            os.link(temporary, self.path)
        except FileExistsError:
            pass
        except sqlite3.Error as error:
            raise FileError(self.path, f"cannot be created: {error}") from error
        finally:
            temporary.unlink(missing_ok=True)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        for statement in script.split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
