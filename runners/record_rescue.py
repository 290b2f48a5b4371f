"""Moves a damaged record aside and rebuilds it from its backup copy."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from lanes.errors import FileError
from lanes.facts import REPOSITORY, Held, Stamped
from lanes.files import read_tail
from lanes.locks import Lock
from lanes.record import Record, entry_of, row_of
from lanes.record_copy import Row, is_gapless
from lanes.record_file import Damaged
from lanes.survey import Survey
from runners.session_lock import LAST_STAMP

LOST = "the record was damaged, and some of what was spent may be lost; check the budget, then resume"


def rescue_record(survey: Survey, *, thorough: bool = True) -> str:
    """Rebuild the record if it is damaged. Return a description of the repair, or "" if none was needed.

    Without `thorough`, only damage that prevents reading is found.
    """
    record = survey.record
    if _is_sound(record, thorough):
        return ""
    with Lock(survey.repo.state_dir / "rescue.lock").held():
        return "" if _is_sound(record, thorough) else _rescue(survey)


def _is_sound(record: Record, thorough: bool) -> bool:
    try:
        record.examine(thorough=thorough)
    except Damaged:
        return False
    except FileError:  # a newer format or an inaccessible file is not damage; the command reports it later
        pass
    return True


def _rescue(survey: Survey) -> str:
    record, copy = survey.record, survey.record.copy
    record.close()
    stamp, rows = time.strftime("%Y%m%d-%H%M%S", time.gmtime()) + f"-{time.time_ns() % 10**6:06}", copy.read()
    is_whole = is_gapless(rows) and copy.last() == max(rows)
    try:
        entries = [entry_of(row) for row in rows.values()]
    except msgspec.DecodeError:
        raise FileError(record.path, "holds facts of a newer loop-tui; upgrade to read it") from None
    if not is_whole:
        rows = _salvage(record.path) | rows
        entries = [entry_of(rows[number]) for number in sorted(rows)]
        site = survey.site()
        workers = dict.fromkeys([*site.specs, *site.workers, *(each.lane for each in entries)])
        entries += [record.draft(worker, Held("record", LOST)) for worker in workers if worker != REPOSITORY]
        stamps = {worker: read_tail(survey.repo.lane_file(worker, LAST_STAMP), 100) for worker in workers}
        entries += [record.draft(worker, Stamped(text)) for worker, text in stamps.items() if text]
        if copy.path.exists():  # link, do not move: a record without its copy would look like a new one
            copy.path.with_name(f"record.damaged-{stamp}.copy").hardlink_to(copy.path)
        copy.replace([row_of(number, entry) for number, entry in enumerate(entries, 1)])
    aside = record.path.with_name(f"record.damaged-{stamp}.db")
    was_there = record.path.exists()
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{record.path}{suffix}").rename(f"{aside}{suffix}")
    record.file.suspicion.unlink(missing_ok=True)
    with record.transaction():
        pass  # opening a transaction recreates the record from the copy
    what = f"was damaged, and is set aside as {aside}" if was_there else "was missing"
    how = (
        "nothing is lost"
        if is_whole
        else "its copy was not whole either, so the lanes are paused until you resume them"
    )
    return f"the record {what}. It is rebuilt: {how}"


def _salvage(path: Path) -> dict[int, Row]:
    """Return the facts that can still be read, without changing the file."""
    rows: dict[int, Row] = {}
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        for row in connection.execute("SELECT seq, id, host, at, lane, body FROM facts ORDER BY seq"):
            with suppress(msgspec.DecodeError):
                entry_of(sound := msgspec.convert(row, Row))
                rows[row[0]] = sound
    return rows
