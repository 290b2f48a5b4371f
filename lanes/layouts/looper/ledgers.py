"""Reads what another controller has left in Looper's ledgers: its past attempts and the leases that it holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lanes.formats.json_file import json_lines, parse_json
from lanes.layouts.looper import file_names
from lanes.model.types import PastRun, TimedMarker
from lanes.util.errors import FileError
from lanes.util.files import FileCache, modified_time
from lanes.util.text import alnum_key, format_names, one_line
from lanes.util.times import parse_timestamp

DEFAULT_TTL = 60  # minutes, for a lease that names none

RowFields = dict[str, Any]


class LooperLedgerRow(NamedTuple):
    """One JSON object of a ledger, with its line number."""

    line: int
    fields: RowFields


class LooperLedger(NamedTuple):
    """A parsed JSON Lines ledger: its valid rows, and an error message for each invalid line."""

    rows: list[LooperLedgerRow]
    errors: list[str]


def parse_ledger(text: str, name: str) -> LooperLedger:
    ledger = LooperLedger([], [])
    for number, line in json_lines(text):
        try:
            fields = parse_json(line, name, RowFields, number)
            inner = fields.get("looper_log")
            ledger.rows.append(LooperLedgerRow(number, inner if isinstance(inner, dict) else fields))
        except FileError as error:
            ledger.errors.append(str(FileError(name, error.cause, number)))
    return ledger


def parse_leases(text: str, name: str) -> list[RowFields]:
    """Return the lease objects in leases.json, whichever lists or maps they are nested in."""
    return list(_leases_in(parse_json(text, name, object), "", depth=4)) if text.strip() else []


def _leases_in(value: object, key: str, depth: int) -> Iterator[RowFields]:
    if isinstance(value, dict) and value.keys() & {"lease_id", "loop_id", "attempt_id"}:
        yield {"lease_id": key, **value}
    elif depth and isinstance(value, dict | list):
        for name, child in value.items() if isinstance(value, dict) else (("", each) for each in value):
            yield from _leases_in(child, name, depth - 1)


def external_lease(root: Path, loop_id: str, cache: FileCache) -> TimedMarker | None:
    """Return the longest-lasting lease that another controller has on the loop, if any. It may have expired.

    A lease without a start time is dated by the file's modification time.
    """
    markers = []
    with suppress(FileError):  # `doctor` reports it
        for lease in cache.read(root, file_names.LEASES, parse_leases) or ():
            if _is_external_row(lease, loop_id) and alnum_key(str(lease.get("status"))) == "leased":
                since = (
                    _first_timestamp(lease, "heartbeat_at", "leased_at", "created_at")
                    or modified_time(root / file_names.LEASES)
                    or 0
                )
                ttl = str(lease.get("ttl_minutes")).strip()
                minutes = float(ttl) if re.fullmatch(r"[0-9]{1,6}(?:\.[0-9]+)?", ttl) else DEFAULT_TTL
                text = f"another controller holds the lease {one_line(str(lease['lease_id']), 60)}"
                markers.append(
                    TimedMarker(
                        file_names.LEASES,
                        text,
                        since,
                        until=_first_timestamp(lease, "expires_at") or since + minutes * 60,
                    )
                )
    return max(markers, key=lambda marker: marker.until, default=None)


def external_runs(root: Path, loop_id: str, cache: FileCache, *, include_unassigned: bool) -> list[PastRun]:
    """Return a PastRun for each attempt by another controller, built from the attempt's last row.

    A row without a date is dated by the file's modification time. `include_unassigned` adds the rows that name no loop.
    """
    runs: dict[str, PastRun] = {}
    with suppress(FileError):
        ledger = cache.read(root, file_names.EVIDENCE, parse_ledger) or LooperLedger([], [])
        for line, row in ledger.rows:
            attempt = row.get("attempt_id") or row.get("attempt_ref")
            is_unassigned = not row.get("loop_id") and row.get("written_by") != file_names.AUTHOR
            if attempt and (_is_external_row(row, loop_id) or (include_unassigned and is_unassigned)):
                began = _first_timestamp(row, "started_at", "created_at", "recorded_at", "timestamp")
                runs[str(attempt)] = PastRun(
                    source=file_names.EVIDENCE,
                    started=began
                    or (modified_time(root / file_names.EVIDENCE) or 0) - (ledger.rows[-1].line - line) / 1000,
                    ended=_first_timestamp(row, "finished_at", "ended_at"),
                    summary=_summary(str(attempt), row),
                )
    return list(runs.values())


def _is_external_row(row: RowFields, loop_id: str) -> bool:
    """Return whether the row is about this loop and was not written by loop-tui."""
    return row.get("written_by") != file_names.AUTHOR and str(row.get("loop_id")).casefold() == loop_id.casefold()


def _first_timestamp(row: RowFields, *keys: str) -> float | None:
    return next(filter(None, (parse_timestamp(row[key]) for key in keys if isinstance(row.get(key), str))), None)


def _summary(attempt: str, row: RowFields) -> str:
    files = row.get("changed_files")
    parts = {
        "validation": row.get("validation_result"),
        "master": row.get("master_decision") or row.get("master_state"),
        "changed": format_names(list(map(str, files))) if isinstance(files, list) else "",
    }
    return one_line("; ".join([attempt, *(f"{label} {value}" for label, value in parts.items() if value)]))
