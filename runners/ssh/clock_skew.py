"""Converts the timestamps in a value from one machine's clock to another's."""

from typing import Any

from msgspec import Struct, structs

# The names of all Struct fields that hold a timestamp. A test compares this with every float field sent over SSH.
TIMESTAMP_FIELDS = frozenset(
    {
        "at",
        "committed_at",
        "earned",
        "end",
        "ended",
        "known_at",
        "landed_at",
        "missed",
        "retry_at",
        "moment",
        "next",
        "next_before",
        "output_at",
        "refills",
        "sent",
        "settled",
        "since",
        "standing",
        "start",
        "started",
        "until",
    }
)
TOLERANCE = 2.0  # seconds; clocks that agree this well are left alone


def estimate_skew(known: float, sent: float, host_time: float, received: float) -> float:
    """Return how far the remote host's clock is ahead, after one ping. Keep `known` unless it is clearly wrong.

    The result is in whole seconds, so that a timestamp survives a round trip unchanged.
    """
    measured, uncertainty = host_time - (sent + received) / 2, abs(received - sent) / 2
    return round(measured) if abs(measured - known) > TOLERANCE + uncertainty else known


def shift_timestamps(value: Any, seconds: float) -> Any:
    """Return the value with `seconds` added to every timestamp field in it, at any depth."""
    if not seconds:
        return value
    if isinstance(value, Struct):
        fields = {name: _shift_field(name, getattr(value, name), seconds) for name in value.__struct_fields__}
        return structs.replace(value, **fields)
    if isinstance(value, list | tuple):
        return type(value)(shift_timestamps(each, seconds) for each in value)
    if isinstance(value, dict):
        return {key: shift_timestamps(each, seconds) for key, each in value.items()}
    return value


def _shift_field(name: str, value: Any, seconds: float) -> Any:
    if name in TIMESTAMP_FIELDS and isinstance(value, int | float):
        return value and value + seconds  # 0 stands for unknown
    return shift_timestamps(value, seconds)
