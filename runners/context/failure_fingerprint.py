"""Normalises failure output, so that two failures compare equal despite timings, temporary paths and addresses."""

import hashlib
import re

from lanes.util.text import one_line

_NOISE = re.compile(
    r"""
      \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?  # dates and times
    | \b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?\b
    | \b\d+(?:[.,]\d+)?\ ?(?:[nµum]?s|secs?|seconds?|milliseconds?|m|mins?|minutes?)\b  # timings
    | duration_ms:?\ [\d.]+
    | (?:/private)?/(?:var/)?(?:tmp|folders)/[^\s'":)]*  # temporary paths
    | \b0x[0-9a-f]{4,}\b  # addresses
    | \b(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|\[::1?\]):\d+
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b(?:pid|process|seed)[\ =:]+\d+
    | \[\ *\d+%\]  # how far the suite had come
    | \b\d+\ (?:passed|passing|skipped|warnings?|total|tests?)\b  # what passes is no part of a failure
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FAILURE_LINE = re.compile(r"fail|error|assert|exception|panic|expected|not ok|^E |[✗✕×]", re.IGNORECASE)
_PASSING_LINE = re.compile(
    r"^(?:ok|PASS|PASSED|[✓✔])[ :]| (?:PASSED|\.\.\. ok)$|\.py \.+$"
)  # even a test named "error"


def failure_lines(output: str, *folders: str) -> frozenset[str]:
    """Return the normalised lines that describe the failure, or all lines if none does.

    `folders`, the paths in which the command ran, are removed from the output. So are lines about passing tests.
    """
    for folder in folders:
        output = output.replace(folder, "")
    lines = [" ".join(_NOISE.sub("", line).replace(",", " ").strip("=_- ").split()) for line in output.split("\n")]
    lines = [line for line in lines if not _PASSING_LINE.search(line)]
    return frozenset(filter(_FAILURE_LINE.search, lines)) or frozenset(filter(None, lines))


def summarise_failure(output: str) -> str:
    """Return the last line that describes the failure, or else the very last line.

    The very last line is often useless, because some tools end with a timing or their own version.
    """
    lines = [line.strip("=# \t") for line in output.strip().split("\n")[-60:]]
    return one_line(next((line for line in reversed(lines) if _FAILURE_LINE.search(line)), lines[-1]), 160)


def fingerprint(*parts: str) -> str:
    """Return a short digest of `parts` that does not depend on their order."""
    return hashlib.sha256("\n".join(sorted(parts)).encode(errors="replace")).hexdigest()[:16]
