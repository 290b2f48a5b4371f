"""Moves a damaged record aside and rebuilds it from its backup copy."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from lanes.reader.repo_reader import RepoReader
from lanes.record.backup import FactRow, is_gapless
from lanes.record.database import RecordDamaged
from lanes.record.facts import REPOSITORY, EnginePaused, LockStamped
from lanes.record.store import Record, decode_row, encode_row
from lanes.repo.paths import LAST_STAMP_FILE
from lanes.util.errors import FileError
from lanes.util.files import read_tail
from lanes.util.locks import Lock

LOST_FACTS_REASON = "the record was damaged, and some of what was spent may be lost; check the budget, then resume"


def repair_record(reader: RepoReader, *, thorough: bool = True) -> str | None:
    """Rebuild the record if it is damaged. Return a description of the repair, or None if none was needed.

    Without `thorough`, only damage that prevents reading is found.
    """
    record = reader.record
    if _is_intact(record, thorough):
        return None
    with Lock(reader.repo.state_dir / "rescue.lock").acquired():
        return None if _is_intact(record, thorough) else _rebuild(reader)


def _is_intact(record: Record, thorough: bool) -> bool:
    try:
        record.check_integrity(thorough=thorough)
    except RecordDamaged:
        return False
    except FileError:  # a newer format or an inaccessible file is not damage; the command reports it later
        pass
    return True


def _rebuild(reader: RepoReader) -> str:
    record, copy = reader.record, reader.record.backup
    record.close()
    stamp, rows = time.strftime("%Y%m%d-%H%M%S", time.gmtime()) + f"-{time.time_ns() % 10**6:06}", copy.read()
    is_copy_complete = is_gapless(rows) and copy.last_sequence() == max(rows)
    try:
        stored_facts = [decode_row(row) for row in rows.values()]
    except msgspec.DecodeError:
        raise FileError(record.path, "holds facts of a newer loop-tui; upgrade to read it") from None
    if not is_copy_complete:
        rows = _salvage(record.path) | rows
        stored_facts = [decode_row(rows[number]) for number in sorted(rows)]
        repo_state = reader.read_repo()
        workers = dict.fromkeys([*repo_state.specs, *repo_state.workers, *(each.lane for each in stored_facts)])
        workers.pop(REPOSITORY, None)
        stored_facts += [record.draft(worker, EnginePaused("record", LOST_FACTS_REASON)) for worker in workers]
        stamps = {worker: read_tail(reader.repo.worker_file(worker, LAST_STAMP_FILE), 100) for worker in workers}
        stored_facts += [record.draft(worker, LockStamped(text)) for worker, text in stamps.items() if text]
        if copy.path.exists():  # link, do not move: a record without its copy would look like a new one
            copy.path.with_name(f"record.damaged-{stamp}.copy").hardlink_to(copy.path)
        copy.replace([encode_row(number, stored) for number, stored in enumerate(stored_facts, 1)])
    damaged_path = record.path.with_name(f"record.damaged-{stamp}.db")
    was_there = record.path.exists()
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{record.path}{suffix}").rename(f"{damaged_path}{suffix}")
    record.database.suspect_marker.unlink(missing_ok=True)
    with record.transaction():
        pass  # opening a transaction recreates the record from the copy
    what = f"was damaged, and is set aside as {damaged_path}" if was_there else "was missing"
    how = (
        "nothing is lost"
        if is_copy_complete
        else "its copy was not whole either, so the lanes are paused until you resume them"
    )
    return f"the record {what}. It is rebuilt: {how}"


def _salvage(path: Path) -> dict[int, FactRow]:
    """Return the facts that can still be read, without changing the file."""
    rows: dict[int, FactRow] = {}
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        for row in connection.execute("SELECT seq, id, host, at, lane, body FROM facts ORDER BY seq"):
            with suppress(msgspec.DecodeError):
                decode_row(valid_row := msgspec.convert(row, FactRow))
                rows[row[0]] = valid_row
    return rows
