"""Reads why a `git push` failed, and whether the same push can ever pass."""

import re
from typing import NamedTuple

from lanes.util.secret_patterns import redact_secrets
from lanes.util.text import one_line

# Git never translates these marks. A push that is only out of date is marked `[rejected]`.
_REMOTE_REJECTION = re.compile(r"^ ! \[remote rejected\] .*?\((.*)\)\s*$", re.MULTILINE)
_REMOTE_MESSAGE = re.compile(r"^remote: +(?:error: )?(.*\w.*)", re.MULTILINE)
# A lost race, a fault of the server, or a ref that only failed with the others of an atomic push.
_PASSING_REASON = re.compile(
    r"atomic|lock ref|failed to (lock|update|write)|old value|already exists|unpack|missing necessary|migrate objects"
    r"|server error|try again|timed? ?out|^fail(ed|ure)$",
    re.IGNORECASE,
)
_NO_RIGHT_TO_PUSH = re.compile(
    r"permission to \S+ denied|write access .* not granted|not allowed to push|repository was archived", re.IGNORECASE
)


class PushError(NamedTuple):
    """Why a push failed."""

    text: str
    is_lasting: bool = False  # a rule of the remote refused it, so no retry helps until someone changes that


def read_push_error(output: str) -> PushError:
    """Return the cause of a failed push, given what git printed."""
    reasons = [reason for reason in _REMOTE_REJECTION.findall(output) if not _PASSING_REASON.search(reason)]
    if not (reasons or _NO_RIGHT_TO_PUSH.search(output)):
        return PushError(summarise_git_error(output))
    cause = "; ".join(dict.fromkeys(each.strip() for each in (*reasons[:1], *_REMOTE_MESSAGE.findall(output)[:3])))
    return PushError(one_line(redact_secrets(cause), 300) or summarise_git_error(output), is_lasting=True)


def summarise_git_error(errors: str) -> str:
    """Return git's first error lines as one line with secrets masked. Its last lines are less informative."""
    return one_line(redact_secrets(" ".join(errors.split("\n")[:3])).removeprefix("fatal: "), 200) or "git failed"
