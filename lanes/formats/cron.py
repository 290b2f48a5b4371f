"""Parses the subset of cron expressions that every scheduler reads the same way."""

import re
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple, cast

from lanes.util.text import one_line

MINUTES, HOURS, DAYS, MONTHS, WEEKDAYS = _RANGES = range(60), range(24), range(1, 32), range(1, 13), range(7)

_NICKNAMES = {"@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_NICKNAMES |= dict.fromkeys(("@daily", "@midnight"), "0 0 * * *") | dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *")
_VALUE = r"(?:\d{1,2}|[a-z]{3})"
_TERM = rf"{_VALUE}(?:-{_VALUE})?(?:/\d{{1,2}})?"
_FIELD = rf"(?a)\*(?:/\d{{1,2}})?|{_TERM}(?:,{_TERM})*"
_PORTABLE = re.compile(r"\*(?:/\d+)?|(?:(?:\d+-\d+(?:/\d+)?|\d+)(?:,|$))+")


class CronDays(NamedTuple):
    """The days of the month and of the week on which a schedule fires. At most one of the two is restricted."""

    of_month: tuple[int, ...] = tuple(DAYS)
    of_week: tuple[int, ...] = tuple(WEEKDAYS)  # Sunday is 0


class Cron(NamedTuple):
    """A parsed cron expression."""

    text: str  # normalised to numbers, which every cron accepts
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    months: tuple[int, ...]
    days: tuple[CronDays, ...]  # a day matches if any of these includes it


@lru_cache
def parse_cron(text: str) -> Cron:
    """Parse a cron expression. Raises ValueError with a message for the operator."""
    from cronsim import CronSim, CronSimError

    def invalid(cause: str) -> ValueError:
        return ValueError(f"`{one_line(text, 60)}` {cause}")

    fields = _NICKNAMES.get(text.strip().lower(), text).lower().split()
    if len(fields) != len(_RANGES):
        raise invalid("must have five fields: minute, hour, day, month and weekday, such as `7 * * * *`")
    if unsupported := next((field for field in fields if not re.fullmatch(_FIELD, field)), None):
        raise invalid(
            f"has `{one_line(unsupported, 20)}`, which not every scheduler reads; use numbers, names and * , - /"
        )
    try:
        parsed = CronSim(" ".join(fields), datetime.now())
    except CronSimError as error:
        raise invalid(f"has a {str(error).lower()}") from None
    if "*" not in (fields[2], fields[4]) and parsed.day_and:
        raise invalid("has both days and weekdays, one with */, on which schedulers disagree; list them instead")
    weekdays = {day % 7 for day in cast(set[int], parsed.weekdays)}
    sets = parsed.minutes, parsed.hours, parsed.days, parsed.months, weekdays
    minutes, hours, days, months, of_week = values = [tuple(sorted(each)) for each in sets]
    is_portable = [bool(_PORTABLE.fullmatch(field)) for field in fields]
    is_portable[4] &= "7" not in fields[4]  # not every cron reads 7 as Sunday
    normalised = (
        field if portable else join_numbers(each)
        for field, portable, each in zip(fields, is_portable, values, strict=True)
    )
    rules = (CronDays(days, of_week),) if parsed.day_and else (CronDays(of_month=days), CronDays(of_week=of_week))
    return Cron(" ".join(normalised), minutes, hours, months, (CronDays(),) if CronDays() in rules else rules)


def join_numbers(values: tuple[int, ...]) -> str:
    return ",".join(map(str, values))


def next_start(cron: str, after: float, utc_offset: int | None) -> float:
    """Return the first time after `after` at which a valid cron expression fires.

    `utc_offset` is in seconds. None means this machine's time zone.
    """
    from cronsim import CronSim

    zone = None if utc_offset is None else timezone(timedelta(seconds=utc_offset))
    starts = (each.timestamp() for each in CronSim(cron, datetime.fromtimestamp(after, zone)))
    return next(start for start in starts if start > after)  # in a repeated DST hour, some are in the past
