"""Classifies the error messages of agents that report the cause of a failure only as prose."""

import re
import signal
from datetime import UTC, datetime, timedelta, tzinfo

from lanes.model.types import Outcome
from lanes.util.text import one_line
from lanes.util.times import next_time_of_day
from runners.agents.base import AgentReport

# Common phrases count only at the start of a line: a failing test may also print "not logged in".
_LINE_START = r"^\W*(?:error: )?"
# The first match wins. Billing comes first: a disabled allocation also mentions usage, but waiting will not fix it.
_ERROR_PATTERNS: dict[Outcome, str] = {
    "billing_error": r"credit balance is too low|(usage|allocation)\b.{0,60}\bdisabled by (an|your) (\w+ )?admin"
    r"|(usage allocation|(your|this) organization) (has been|is|was) disabled",
    "usage_limit": r"you(\Wve| have) (hit|reached) your (?!context|(max|output) )[\w -]{0,30}limit"
    rf"|{_LINE_START}(\w+ ){{0,2}}(usage|weekly|session|\d+-hour) limit reached|out of extra usage"
    r"|you(\Wve| have) exhausted your (daily quota|capacity)",
    "auth_error": rf"{_LINE_START}(invalid api key|not logged in|api error: 401)|please run /login"
    r"|oauth token has (expired|been revoked)",
    "rate_limited": rf'"rate_limit_error"|{_LINE_START}api error.{{0,30}}\b429\b',
    "api_error": rf'"overloaded_error"|{_LINE_START}(overloaded\W*$|api error)',
}
OUTCOME_BY_HTTP_STATUS: dict[int, Outcome] = {
    401: "auth_error",
    402: "billing_error",
    403: "auth_error",
    429: "rate_limited",
}
# The provider refuses the request itself. If it was a run's first, it will refuse that of every other run.
_REFUSED_REQUEST_STATUSES = (400, 404, 413, 422)
_TOO_LONG = re.compile(r"prompt is too long|context.(length|window)|input token count", re.IGNORECASE)
# For text that is known to be a provider's error, where common phrases count at any position.
_API_ERROR_PATTERNS: dict[Outcome, str] = {
    "billing_error": r"insufficient.(quota|balance|credits)|check your plan and billing|out of credits",
    "usage_limit": r"usage.limit|spend(ing)? cap",
    "launch_error": r"model.?not.?found|\bmodels?\b.{0,80}\b(does not exist|is not (found|supported))"
    r"|requested entity was not found",
    "auth_error": r"missing environment variable|api.key\b.{0,20}(missing|not valid)|(log|sign) in again",
    "rate_limited": r"rate.limit|too many requests|resource.exhausted",
    "api_error": r"overloaded|at capacity|high demand|stream disconnected|connection (failed|refused|reset)"
    r"|(cannot|unable to) connect|timed out",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_RESET = re.compile(
    r"(?:resets?|try again) (?:at |on )?"
    rf"(?:(?P<weekday>{'|'.join(_WEEKDAYS)})\w*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? (?:\d{{4}},? )?)?(?:at )?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_RESET_AFTER = re.compile(
    r"(?:resets?|try again) (?:in|after) ((?:\d{1,3} ?[dhms][a-z]*,? ?(?:and )?)+)", re.IGNORECASE
)
# By the start of a unit's name. The first match wins.
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "mo": 30 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_RESET_DATE = re.compile(
    r"(?:resets?|try again|regain access) (?:at |on )?(?P<date>\d{4}-\d\d-\d\d)"
    r"(?:(?: at |[ T])(?P<time>\d\d:\d\d(?::\d\d)?))? ?(?P<utc>UTC|Z)?",
    re.IGNORECASE,
)
# A reset time that passed less than this long ago means today, not tomorrow.
_RESET_TOLERANCE = timedelta(minutes=10)


def match_known_error(text: str, now: float) -> AgentReport | None:
    """Return a report for a known error message in the last three non-blank lines of `text`, or None."""
    lines = [one_line(line) for line in text.split("\n") if line.strip()][-3:]
    for outcome, pattern in _ERROR_PATTERNS.items():
        for line in reversed(lines):
            if re.search(pattern, line, re.IGNORECASE):
                resets_at = parse_reset_time(" ".join(lines), now) if outcome == "usage_limit" else None
                return AgentReport(outcome, line, resets_at=resets_at)
    return None


def is_refused_request(text: str, status: int) -> bool:
    """Return whether the provider's error is about the request itself, so that the same request can never pass."""
    return status in _REFUSED_REQUEST_STATUSES or bool(_TOO_LONG.search(text))


def classify_api_error(text: str, status: int, now: float, *, is_first_call: bool = False) -> AgentReport:
    """Classify the provider error that made an agent give up. `status` is its HTTP status, or 0 if unknown."""
    detail = one_line(text)
    known_error = match_known_error(text, now)
    matched_outcome = next(
        (outcome for outcome, pattern in _API_ERROR_PATTERNS.items() if re.search(pattern, detail, re.IGNORECASE)), None
    )
    for outcome in (known_error.outcome if known_error else None, matched_outcome):
        if outcome in ("billing_error", "usage_limit"):  # both have the same HTTP status as a rate limit
            return AgentReport(
                outcome, detail, resets_at=parse_reset_time(text, now) if outcome == "usage_limit" else None
            )
    outcome = OUTCOME_BY_HTTP_STATUS.get(status) or (known_error.outcome if known_error else matched_outcome)
    if outcome is None and is_first_call and is_refused_request(text, status):
        outcome = "launch_error"
    return AgentReport(outcome or ("api_error" if status >= 500 else "failed"), detail or "it gave no cause")


def parse_reset_time(text: str, now: float) -> float | None:
    """Return the time at which a usage limit resets according to `text`, or None if it gives no valid time."""
    if epoch := re.search(r"\|(\d{10})\b", text):
        return float(epoch[1])
    if wait := _RESET_AFTER.search(text):
        parts = re.findall(rf"(\d+) ?({'|'.join(_UNIT_SECONDS)})", wait[1].lower())
        return now + sum(int(count) * _UNIT_SECONDS[unit] for count, unit in parts)
    if dated := _RESET_DATE.search(text):
        try:
            written = datetime.fromisoformat(f"{dated['date']} {dated['time'] or '00:00'}")
            return written.replace(tzinfo=UTC if dated["utc"] else None).timestamp()
        except (ValueError, OverflowError):  # no such day or hour
            return None
    found = _RESET.search(text)
    if found is None:
        return None
    from zoneinfo import ZoneInfo  # imported late, as few commands need it

    try:
        zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else None
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
        recently = datetime.fromtimestamp(now, zone) - _RESET_TOLERANCE
        reset = datetime.fromtimestamp(next_time_of_day(hour, minute, recently), zone)
        if found["month"]:
            month, day = _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
            reset = reset.replace(year=recently.year + (month < recently.month - 6), month=month, day=day)
        elif found["weekday"]:
            reset += timedelta(days=(_WEEKDAYS.index(found["weekday"].lower()) - reset.weekday()) % 7)
    except (ValueError, LookupError, OSError):  # no such zone, day or hour
        return None
    return reset.timestamp()


def describe_exit(status: int | None) -> str:
    """Describe an exit status. A negative status is a signal, and None means that the keeper was killed."""
    if status is None:
        return "its keeper was killed"
    return f"exit {status}" if status >= 0 else f"ended by signal {-status} ({signal.strsignal(-status)})"
