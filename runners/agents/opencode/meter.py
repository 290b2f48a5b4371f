"""Extracts a run's outcome, tokens and cost from opencode's output stream."""

import re

from msgspec import structs

from lanes.model.types import Tokens
from lanes.util.text import last_line, one_line, to_printable
from lanes.util.times import parse_iso
from runners.agents.base import AgentReport, sum_tokens
from runners.agents.error_messages import classify_api_error
from runners.agents.json_fields import JsonFields
from runners.agents.opencode.events import error_text, timestamp_of, tool_name, tool_subject
from runners.agents.stream_meter import StreamMeter
from runners.hooks.registration import DENIAL_PREFIX

_STREAM_ERROR = re.compile(
    r'timestamp=(\S+) .*message="stream error".* mode=primary .*?error\.error="(?:\w+: )?(.*?)"(?: |$)'
)
_MODEL_NOT_FOUND = re.compile(r'Model not found: [^"\\\n]*')
# How a denied call's error begins, with its remedy. A denial by our hook has named its own.
_REMEDIES = {
    DENIAL_PREFIX: "",
    "The user rejected permission": " (`agent: {permissions: skip}` allows it)",
    "The user has specified a rule": " (a `permission` rule in opencode's settings denies it)",
}


def parse_tokens(used: JsonFields) -> Tokens:
    output, cache = used.count("output") + used.count("reasoning"), used["cache"]
    return Tokens(used.count("input"), output, cache.count("read"), cache.count("write"))


class OpencodeMeter(StreamMeter):
    """The meter for opencode. Its stream has no final event, so the last step decides the outcome."""

    session_field = "sessionID"

    def __init__(self) -> None:
        super().__init__()
        self._steps: list[Tokens] = []
        self._usd = self._active_at = 0.0
        self._finish_reason = ""  # why the last step ended; empty while one is under way
        self._used_subagent = False
        self._step_texts: list[str] = []
        self._denials: list[str] = []
        self._error = self._retry = JsonFields(None)

    def handle_event(self, kind: str, message: JsonFields) -> None:
        part = message["part"]
        self._retry = message if kind == "retry" else JsonFields(None)
        if kind == "retry":
            return
        self._active_at = timestamp_of(message, "timestamp") or self._active_at
        if kind == "step_start":
            self.has_responded, self._finish_reason, self._step_texts, self._error = True, "", [], JsonFields(None)
        elif kind == "text":
            self._step_texts.append(part.text("text"))
        elif kind == "tool_use":
            self._used_subagent |= part.text("tool") == "task"
            for start, remedy in _REMEDIES.items():
                if part["state"].text("error").startswith(start):
                    self._denials.append(one_line(f"{tool_name(part)} {tool_subject(part['state'])}") + remedy)
        elif kind == "step_finish":
            self._steps.append(parse_tokens(part["tokens"]))
            self._usd += part.number("cost") or 0
            self._finish_reason = part.text("reason") or "unknown"
        elif kind == "error" and not self._error:  # a second one only repeats the first, more vaguely
            self._error = message["error"]

    def current_outage(self, stderr: str, now: float) -> AgentReport | None:
        if until := timestamp_of(self._retry, "next"):
            cause = classify_api_error(self._retry.text("message"), 0, now)
            # Only a provider's `retry-after` makes it wait for minutes.
            if until - (timestamp_of(self._retry, "timestamp") or now) > 120:
                return AgentReport("usage_limit", cause.detail, resets_at=until)
            return cause if cause.outcome != "failed" else AgentReport("api_error", cause.detail)
        for found in filter(None, map(_STREAM_ERROR.match, reversed(stderr.split("\n")))):
            if (parse_iso(found[1]) or 0) < self._active_at:
                break
            cause = classify_api_error(found[2], 0, now)
            return cause if cause.outcome != "failed" else AgentReport("rate_limited", cause.detail)
        return None

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        final_message = to_printable("\n".join(self._step_texts))
        report = self._classify_outcome(status, stderr, now, final_message)
        return structs.replace(
            report,
            tokens=sum_tokens(self._steps) if self._steps else None,
            usd=self._usd or None,  # opencode reports 0 for a model whose price it does not know
            # opencode's figures omit sub-agents and interrupted steps.
            usd_estimated=bool(self._usd) and (self._used_subagent or not self._finish_reason),
            denials=tuple(self._denials),
            final_message=final_message,
        )

    def _classify_outcome(self, status: int | None, stderr: str, now: float, final_message: str) -> AgentReport:
        if error := self._error:
            data = error["data"]
            if error.text("name") == "ProviderAuthError":
                return AgentReport("auth_error", one_line(error_text(error)))
            cause = classify_api_error(error_text(error), data.count("statusCode"), now, is_first_call=not self._steps)
            wait = data["responseHeaders"].text("retry-after")
            if cause.outcome == "usage_limit" and re.fullmatch(r"[0-9]{1,7}", wait):
                return structs.replace(cause, resets_at=now + int(wait))
            if cause.outcome == "failed" and error.text("name") == "APIError":
                return AgentReport("api_error", cause.detail)
            if (
                cause.outcome == "failed"
                and not self.has_responded
                and (missing := _MODEL_NOT_FOUND.search(stderr + cause.detail))
            ):
                return AgentReport("launch_error", one_line(missing[0]))
            return cause
        if self._finish_reason == "stop" and status in (0, None):
            return AgentReport("success", last_line(final_message))
        if self._finish_reason == "tool-calls" and status == 0 and self._denials:
            return AgentReport("failed", f"it ended at a refusal: {self._denials[-1]}")
        if self._finish_reason and status == 0:
            return AgentReport("failed", f"it ended early: {one_line(self._finish_reason, 60)}")
        return self.report_without_result(status, stderr, now)
