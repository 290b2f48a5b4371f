"""Parses a signals file, which has one JSON object on each line."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from lanes.formats.json_file import json_lines, parse_json
from lanes.model.spending.budget import REVIEW_MINUTES, USD
from lanes.record.facts import Signal
from lanes.record.signal_parsing import make_signal
from lanes.record.signals.types import NAMED_SIGNALS, STORED_NAMES
from lanes.settings.values import suggestion
from lanes.util.errors import FileError, UsageError
from lanes.util.text import one_line
from runners.ledgers.names import is_own_row

PENDING = "pending"
_NEARLY_PENDING = re.compile("pe?n|ped")
_HOLD_ACTION = re.compile("cancel|drain|pause", re.IGNORECASE)
_REFUNDS = {"max_total_usd": USD, "max_human_review_minutes": REVIEW_MINUTES}

RowValue = str | int | float | bool | list[str] | None


class _RawRow(msgspec.Struct):
    signal_id: str | int
    action: str
    target_id: str
    status: str
    target_type: Literal["loop", "lane", "attempt", "nested_run"] | None = None
    created_at: RowValue = None
    reason: str | None = None
    effective_after: Literal["", "immediately", "immediate", "now", "current_attempts_finish"] | None = None
    payload: dict[str, RowValue] | None = None
    refund: dict[str, RowValue] | None = None
    strategy: str | None = None
    new_resource_envelope: dict[str, RowValue] | None = None
    required_strategy_change: list[str] | None = None


class SignalRow(NamedTuple):
    """A valid pending row of the signals file."""

    line: int
    target: str
    signal: Signal


class BadRow(NamedTuple):
    """A row that cannot be used, or a signals file that cannot be read."""

    error: FileError
    may_be_hold: bool  # it may be a cancel, a drain or a pause


def is_hold_action(action: str) -> bool:
    """Return whether the text mentions a cancel, a drain or a pause."""
    return bool(_HOLD_ACTION.search(action))


def pending_rows(text: str, name: str) -> Iterator[SignalRow | BadRow]:
    """Yield the rows that are or may be pending, unless a later row gives their outcome."""
    lines = [(number, line, _parse_leniently(line)) for number, line in json_lines(text)]
    closed = [(number, row) for number, _, row in lines if _is_closed(row)]
    # Our outcome rows name the exact row by its key, because an id may have been used twice.
    handled = {str(row.get("filed")) for _, row in closed if is_own_row(row)}
    resolved = {str(row["signal_id"]): number for number, row in closed if "signal_id" in row and not is_own_row(row)}
    for number, line, row in lines:
        if _is_closed(row) or ("signal_id" in row and resolved.get(str(row["signal_id"]), 0) > number):
            continue
        try:
            signal_row = _to_signal_row(parse_json(line, name, _RawRow), number)
        except (FileError, UsageError) as error:
            cause = error.cause if isinstance(error, FileError) else str(error)
            yield BadRow(FileError(name, cause, number), _may_be_hold(row, line))
        else:
            if signal_row.signal.filed not in handled:
                yield signal_row


def _may_be_hold(row: dict[str, Any], line: str) -> bool:
    """Return whether a bad row may be a cancel, a drain or a pause. An unknown action may be a misspelt one."""
    action = row.get("action")
    if not isinstance(action, str):
        return is_hold_action(line)
    return is_hold_action(action) or action.strip().lower() not in STORED_NAMES


def _parse_leniently(line: str) -> dict[str, Any]:
    try:
        return parse_json(line, "", dict[str, Any])
    except FileError:
        return {}


def _is_closed(row: dict[str, Any]) -> bool:
    """Return whether the row has a status other than `pending`. A likely misspelling of it counts as pending."""
    status = row["status"].strip().lower() if isinstance(row.get("status"), str) else ""
    return bool(status) and not _NEARLY_PENDING.match(unicodedata.normalize("NFKC", status))


def _to_signal_row(row: _RawRow, line: int) -> SignalRow:
    action, name = row.action.strip().lower(), one_line(str(row.signal_id), 200)
    if not (name and row.status.strip().lower() == PENDING):
        raise UsageError("a signal needs a `signal_id`, and the `status` pending")
    if action not in NAMED_SIGNALS:
        advice = suggestion(action, NAMED_SIGNALS)
        raise UsageError(f"`{one_line(row.action, 60)}` is no action for this file; {advice}")
    if action == "cancel" and row.effective_after == "current_attempts_finish":
        action = "drain"
    refund = {_REFUNDS.get(key, key): value for key, value in (row.new_resource_envelope or {}).items()}
    signal = make_signal(
        action,
        reason=row.reason or "",
        values=_as_strings(row.payload or {}),
        refund=_as_strings({key: value for key, value in (refund | (row.refund or {})).items() if value is not None}),
        strategy=row.strategy or "; ".join(row.required_strategy_change or ()),
    )
    # A copied and edited row is a new signal even with the same id, unless only its reason differs.
    identity = [signal.name, row.target_id, row.created_at, signal.values, signal.refund, signal.strategy]
    key = f"{name}@{hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]}"
    return SignalRow(line, row.target_id.strip(), msgspec.structs.replace(signal, filed=key))


def _as_strings(values: dict[str, RowValue]) -> dict[str, str]:
    """Return the values as they would be typed on the command line."""
    return {key: ",".join(value) if isinstance(value, list) else str(value) for key, value in values.items()}
