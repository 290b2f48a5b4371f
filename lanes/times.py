"""Reading and spelling durations and moments. A moment is Unix seconds."""

import re
from datetime import UTC, datetime, timedelta

_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LATEST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([dhms])\s*"


def parse_duration(text: str) -> float | None:
    """Seconds for `90`, `90s`, `5m` or `1h30m`."""
    text = text.strip().lower()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(_PART, text))


def span(seconds: float) -> str:
    """A length of time, as coarse as a person would say it."""
    whole = max(0, int(seconds))
    if whole < 60:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m"
    if whole < 86400:
        hours, minutes = divmod(whole // 60, 60)
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    days, hours = divmod(whole // 3600, 24)
    return f"{days}d{hours}h" if hours and days < 100 else f"{days}d"


def exact_span(seconds: float) -> str:
    """A length of time with its seconds, for settings and for how long a step took."""
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    return span(seconds) + (f"{int(seconds) % 60:02}s" if 60 <= seconds < 3600 and int(seconds) % 60 else "")


def iso(moment: float | None) -> str | None:
    return None if moment is None else stamp(moment)


def stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_iso(text: str) -> float | None:
    """A time without a zone is UTC. One that could not be spelled again in every zone is no time."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < _LATEST else None


def clock_time(moment: float, now: float) -> str:
    """Local time, with as much of the date as is needed to place it."""
    distance = abs(moment - now)
    pattern = "%H:%M" if distance < 20 * 3600 else "%a %H:%M" if distance < 6 * 86400 else "%Y-%m-%d %H:%M"
    return datetime.fromtimestamp(moment).strftime(pattern)


def next_time_of_day(hour: int, minute: int, now: datetime) -> float:
    """When the clock of `now`'s zone next shows this time."""
    today = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return (today if today > now else today + timedelta(days=1)).timestamp()
