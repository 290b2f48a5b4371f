"""Extracts a run's outcome and tokens from Codex's output stream."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from lanes.util.text import last_line, one_line, to_printable
from runners.agents.base import AgentReport
from runners.agents.codex.events import RECONNECTING
from runners.agents.codex.rollout import RolloutReader, parse_tokens
from runners.agents.error_messages import classify_api_error
from runners.agents.json_fields import JsonFields
from runners.agents.stream_meter import StreamMeter
from runners.hooks.registration import DENIAL_PREFIX

_STATUS = re.compile(r"\bstatus:? (\d{3})\b")
# Denied tool calls are missing from the stream; Codex only logs them to stderr.
_DENIAL = re.compile(
    rf"tools::router: error=(?=.*(?:blocked|rejected))(?:.*?{re.escape(DENIAL_PREFIX)})?(.+?)(?:\. |$)", re.MULTILINE
)


class CodexMeter(StreamMeter):
    """The meter for Codex. Codex reports no cost, so the cost is estimated from the tokens."""

    session_field = "thread_id"

    def __init__(self) -> None:
        super().__init__()
        self._last_text = self._reconnecting = ""
        self._failure: str | None = None
        self._usage = JsonFields(None)
        self._rollout = RolloutReader()

    def prints_before_first_call(self, argv: Sequence[str]) -> bool:
        return "--json" in argv  # the stream begins with `thread.started`

    def handle_event(self, kind: str, message: JsonFields) -> None:
        notice = message.text("message") if kind == "error" else ""
        # Only the wait for the network is unbounded. Codex gives up on other retries by itself.
        self._reconnecting = notice if notice.startswith(RECONNECTING) and "waiting for network" in notice else ""
        item = message["item"]
        self.has_responded |= item.text("type") not in ("", "error")
        if item.text("type") == "agent_message":
            self._last_text = item.text("text") or self._last_text
        elif kind == "turn.started":
            self.finished = False
        elif kind == "turn.completed":
            self.finished, self._failure, self._usage = True, None, message["usage"]
        elif kind == "turn.failed":
            self.finished, self._failure = True, message["error"].text("message")

    def read_session_files(self, sessions: Path) -> None:
        self._rollout.read_new_lines(sessions, self.session, self.prices)

    def current_outage(self, stderr: str, now: float) -> AgentReport | None:
        return AgentReport("api_error", one_line(self._reconnecting)) if self._reconnecting else None

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        if not self.finished:
            report = self.report_without_result(status, stderr, now)
        elif self._failure is None:
            report = AgentReport("success", last_line(self._last_text))
        else:
            found = _STATUS.search(self._failure)
            report = classify_api_error(
                self._failure, int(found[1]) if found else 0, now, is_first_call=not self.has_responded
            )
        denials = tuple(dict.fromkeys(map(one_line, _DENIAL.findall(stderr))))
        report = structs.replace(report, denials=denials, final_message=to_printable(self._last_text))
        rollout = self._rollout
        rollout.update_total(parse_tokens(self._usage), self.prices.estimate_total)
        if not (self._usage or rollout.tokens.total):
            return report
        cost = rollout.cost
        return structs.replace(report, tokens=rollout.tokens, usd=cost.usd, usd_estimated=True, guesses=cost.guesses)
