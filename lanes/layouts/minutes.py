"""A time to the minute, as the loops' own files give one."""

from lanes.times import stamp


def minute(at: float) -> str:
    return f"{stamp(at)[:16].replace('T', ' ')} UTC"
