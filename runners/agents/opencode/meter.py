"""Extracts a run's outcome, tokens and cost from opencode's output stream."""

import re

from msgspec import structs

from lanes.model import Tokens
from lanes.pattern import Pattern
from lanes.text import last_line, one_line, plain
from lanes.times import parse_iso
from runners.agents.base import Report
from runners.agents.complaints import read_api_error
from runners.agents.fields import Fields
from runners.agents.opencode.events import error_text, moment, subject_of, tool_name
from runners.agents.stream import StreamMeter

_STREAM_ERROR = Pattern(
    r'timestamp=(\S+) .*message="stream error".* mode=primary .*?error\.error="(?:\w+: )?(.*?)"(?: |$)'
)
_MISSING = Pattern(r'Model not found: [^"\\\n]*')
_REFUSED = Pattern(r"Denied by loop-tui|The user (?:rejected permission|has specified a rule)")


class OpencodeMeter(StreamMeter):
    """The meter for opencode. Its stream has no final event, so the last step decides the outcome."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: list[Tokens] = []
        self._usd = self._active_at = 0.0
        self._reason = ""  # why the last step ended; empty while one is under way
        self._delegated = False
        self._words: list[str] = []
        self._denials: list[str] = []
        self._error = self._retry = Fields(None)

    def take(self, kind: str, message: Fields) -> None:
        part = message["part"]
        self._retry = message if kind == "retry" else Fields(None)
        if kind == "retry":
            return
        self._active_at = moment(message, "timestamp") or self._active_at
        if kind == "step_start":
            self.working, self._reason, self._words, self._error = True, "", [], Fields(None)
        elif kind == "text":
            self._words.append(part.text("text"))
        elif kind == "tool_use":
            self._delegated |= part.text("tool") == "task"
            if _REFUSED.match(part["state"].text("error")):
                self._denials.append(one_line(f"{tool_name(part)} {subject_of(part['state'])}"))
        elif kind == "step_finish":
            used, cache = part["tokens"], part["tokens"]["cache"]
            output = used.count("output") + used.count("reasoning")
            self._steps.append(Tokens(used.count("input"), output, cache.count("read"), cache.count("write")))
            self._usd += part.number("cost") or 0
            self._reason = part.text("reason") or "unknown"
        elif kind == "error" and not self._error:  # a second one only repeats the first, more vaguely
            self._error = message["error"]

    def outage(self, stderr: str, now: float) -> Report | None:
        if until := moment(self._retry, "next"):
            cause = read_api_error(self._retry.text("message"), 0, now)
            # Only a provider's `retry-after` makes it wait for minutes.
            if until - (moment(self._retry, "timestamp") or now) > 120:
                return Report("usage_limit", cause.detail, resets_at=until)
            return cause if cause.outcome != "failed" else Report("api_error", cause.detail)
        for found in filter(None, map(_STREAM_ERROR.match, reversed(stderr.split("\n")))):
            if (parse_iso(found[1]) or 0) < self._active_at:
                break
            cause = read_api_error(found[2], 0, now)
            return cause if cause.outcome != "failed" else Report("rate_limited", cause.detail)
        return None

    def report(self, status: int | None, stderr: str, now: float) -> Report:
        words = plain("\n".join(self._words))
        ending = self._ending(status, stderr, now, words)
        return structs.replace(
            ending,
            tokens=Tokens(*map(sum, zip(*map(structs.astuple, self._steps), strict=True))) if self._steps else None,
            usd=self._usd or None,  # opencode reports 0 for a model whose price it does not know
            # opencode's figures omit sub-agents and interrupted steps.
            usd_estimated=bool(self._usd) and (self._delegated or not self._reason),
            denials=tuple(self._denials),
            words=words,
        )

    def _ending(self, status: int | None, stderr: str, now: float, words: str) -> Report:
        if error := self._error:
            data = error["data"]
            if error.text("name") == "ProviderAuthError":
                return Report("auth_error", one_line(error_text(error)))
            cause = read_api_error(error_text(error), data.count("statusCode"), now)
            wait = data["responseHeaders"].text("retry-after")
            if cause.outcome == "usage_limit" and re.fullmatch(r"[0-9]{1,7}", wait):
                return structs.replace(cause, resets_at=now + int(wait))
            if cause.outcome == "failed" and error.text("name") == "APIError":
                return Report("api_error", cause.detail)
            if cause.outcome == "failed" and not self.working and (missing := _MISSING.search(stderr + cause.detail)):
                return Report("launch_error", one_line(missing[0]))
            return cause
        if self._reason == "stop" and status in (0, None):
            return Report("success", last_line(words))
        if self._reason == "tool-calls" and status == 0 and self._denials:
            return Report("failed", f"it ended at a refusal: {self._denials[-1]}")
        if self._reason and status == 0:
            return Report("failed", f"it ended early: {one_line(self._reason, 60)}")
        return self.without_result(status, stderr, now)
