"""Converts the timestamps in a value from one machine's clock to another's."""

from typing import Any

from msgspec import Struct, structs

# The names of all Struct fields that hold a timestamp. A test compares this with every float field sent over SSH.
MOMENTS = frozenset(
    {"at", "earned", "end", "ended", "floor", "known_at", "made", "moment", "output_at", "refills", "rewarded_at"}
    | {"missed", "next", "sent", "settled", "since", "standing", "start", "started", "until"}
)
TOLERANCE = 2.0  # seconds; clocks that agree this well are left alone


def skew_after(known: float, sent: float, far: float, received: float) -> float:
    """Return how far the remote host's clock is ahead, after one ping. Keep `known` unless it is clearly wrong.

    The result is in whole seconds, so that a timestamp survives a round trip unchanged.
    """
    measured, doubt = far - (sent + received) / 2, abs(received - sent) / 2
    return round(measured) if abs(measured - known) > TOLERANCE + doubt else known


def shifted(value: Any, seconds: float) -> Any:
    """Return the value with `seconds` added to every timestamp field in it, at any depth."""
    if not seconds:
        return value
    if isinstance(value, Struct):
        fields = {name: _field(name, getattr(value, name), seconds) for name in value.__struct_fields__}
        return structs.replace(value, **fields)
    if isinstance(value, list | tuple):
        return type(value)(shifted(each, seconds) for each in value)
    if isinstance(value, dict):
        return {key: shifted(each, seconds) for key, each in value.items()}
    return value


def _field(name: str, value: Any, seconds: float) -> Any:
    if name in MOMENTS and isinstance(value, int | float):
        return value and value + seconds  # 0 stands for unknown
    return shifted(value, seconds)
