"""Formats a time to the minute, as the loop systems' own files do."""

from lanes.util.times import format_iso


def format_minute(at: float) -> str:
    """Format a timestamp as `YYYY-MM-DD HH:MM UTC`."""
    return f"{format_iso(at)[:16].replace('T', ' ')} UTC"
