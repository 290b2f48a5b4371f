"""Formats a time to the minute, as the loop systems' own files do."""

from lanes.times import stamp


def minute(at: float) -> str:
    """Format a timestamp as `YYYY-MM-DD HH:MM UTC`."""
    return f"{stamp(at)[:16].replace('T', ' ')} UTC"
