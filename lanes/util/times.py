"""Parses and formats durations and timestamps. A timestamp is in Unix seconds."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LATEST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([dhms])\s*"

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_CLOCK = (
    r"(?:(?<=\d)t|(?<![\d:+]))(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?\(?(?P<zone>z|utc|(?!oct|sept|at)[a-z]{1,3}t)\b\)?)?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?!\d))?"
)
# Hours east of UTC. A name that several zones share, such as IST, BST or CST, is left out.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11}

_viewer_offset: float | None = None


def parse_duration(text: str) -> float | None:
    """Return the seconds in a duration such as `90`, `90s`, `5m` or `1h30m`, or None if it is not one."""
    text = text.strip().lower()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(_PART, text))


def parse_time_of_day(text: str) -> tuple[int, int] | None:
    """Return the hour and minute of a time such as `7:00` or `23:30`, or None if it is not one."""
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)
    return (int(found[1]), int(found[2])) if found else None


def format_duration(seconds: float) -> str:
    """Format a duration roughly, as a person would say it: "45s", "12m", "1h05m", "2d3h"."""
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


def format_exact_duration(seconds: float) -> str:
    """Format a duration, keeping its seconds if it is under an hour. For settings, and for how long a step took."""
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    return format_duration(seconds) + (f"{int(seconds) % 60:02}s" if 60 <= seconds < 3600 and int(seconds) % 60 else "")


def format_optional_iso(timestamp: float | None) -> str | None:
    """Format a timestamp like `format_iso`, passing None through."""
    return None if timestamp is None else format_iso(timestamp)


def format_iso(timestamp: float) -> str:
    """Format a timestamp as ISO 8601 in UTC, with milliseconds."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def is_valid_timestamp(seconds: float) -> bool:
    """Return whether the timestamp can be formatted in every time zone."""
    return 0 <= seconds < _LATEST


def parse_iso(text: str) -> float | None:
    """Parse an ISO 8601 time, or return None if it is not one. A time without a zone is UTC."""
    try:
        parsed = datetime.fromisoformat(text.strip().upper())
        seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds if is_valid_timestamp(seconds) else None


def parse_timestamp(text: str, *, day: date | None = None, local: bool = False) -> float | None:
    """Parse a date, a time or both, as people write them. Returns None if it is neither, or ambiguous like 01/02/2026.

    A time without a date is on `day`. One without a zone is UTC, or in this machine's zone if `local` is set.
    """
    text = " ".join(text[:100].lower().replace("\u2212", "-").split()).strip(" *_`\"'.[]")
    try:
        parsed = _parse_written_time(text, day) or datetime.fromisoformat(text.upper())
        seconds = (parsed if parsed.tzinfo or local else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, KeyError):
        return None
    return seconds if is_valid_timestamp(seconds) else None


def _parse_written_time(text: str, day: date | None) -> datetime | None:
    clock = re.search(_CLOCK, text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(rf"^{_WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b|\b(?:at|of)\b", " ", rest))
    day = _parse_date(words) if words or not clock else day
    if day is None:
        return None
    midnight = datetime(day.year, day.month, day.day)
    if clock is None:
        return midnight
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    second = float((clock["second"] or "0").replace(",", "."))
    parsed = midnight.replace(hour=hour, minute=int(clock["minute"] or 0), second=int(second))
    offset = timedelta(hours=_ZONES[clock["zone"] or "utc"])
    if clock["sign"]:
        offset = int(f"{clock['sign']}1") * timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    zone = timezone(offset) if clock["zone"] or clock["sign"] else None
    return parsed.replace(tzinfo=zone) + timedelta(seconds=second % 1)


def _parse_date(words: list[str]) -> date | None:
    years = [word for word in words if len(word) == 4 and word.isdecimal()]
    if len(words) != 3 or len(years) != 1:
        return None
    first, second = (word for word in words if word != years[0])
    if second.isalpha():
        first, second = second, first
    if first.isalpha():
        named = [number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(first)]
        return date(int(years[0]), named[0], int(second)) if named and len(first) >= 3 else None
    month, day = int(first), int(second)
    if words[0] != years[0]:
        month, day = sorted((month, day))
        if month < day <= 12:
            return None
    return date(int(years[0]), month, day)


def set_viewer_offset(offset: float) -> None:
    """Make `format_clock_time` show another machine's local time, which is `offset` seconds ahead of our UTC.

    For a process that serves a viewer on that machine.
    """
    global _viewer_offset
    _viewer_offset = offset


def format_clock_time(timestamp: float, now: float) -> str:
    """Format a timestamp as local time, with as much of the date as its distance from `now` calls for."""
    distance = abs(timestamp - now)
    pattern = "%H:%M" if distance < 20 * 3600 else "%a %H:%M" if distance < 6 * 86400 else "%Y-%m-%d %H:%M"
    local_time = (
        datetime.fromtimestamp(timestamp)
        if _viewer_offset is None
        else datetime.fromtimestamp(timestamp + _viewer_offset, UTC)
    )
    return local_time.strftime(pattern)


def next_time_of_day(hour: int, minute: int, now: datetime) -> float:
    """Return the next timestamp at which it is this time of day in `now`'s zone."""
    today = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return (today if today > now else today + timedelta(days=1)).timestamp()


def start_of_day(timestamp: float) -> float:
    """Return the local midnight that began the timestamp's day."""
    return datetime.fromtimestamp(timestamp).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
