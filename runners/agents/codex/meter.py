"""Extracts a run's outcome and tokens from Codex's output stream."""

import re
from pathlib import Path

from msgspec import structs

from lanes.pattern import Pattern
from lanes.text import last_line, one_line, plain
from runners.agents.base import Report
from runners.agents.codex.events import RECONNECTING
from runners.agents.codex.rollout import Rollout, tokens_in
from runners.agents.complaints import read_api_error
from runners.agents.fields import Fields
from runners.agents.stream import StreamMeter

_STATUS = Pattern(r"\bstatus:? (\d{3})\b")
# Denied tool calls are missing from the stream; Codex only logs them to stderr.
_REFUSAL = Pattern(
    r"tools::router: error=(?=.*(?:blocked|rejected))(?:.*?Denied by loop-tui: )?(.+?)(?:\. |$)", re.MULTILINE
)


class CodexMeter(StreamMeter):
    """The meter for Codex. Codex reports no cost, so the cost is estimated from the tokens."""

    def __init__(self) -> None:
        super().__init__()
        self._words = self._reconnecting = self._thread = ""
        self._failure: str | None = None
        self._usage = Fields(None)
        self._rollout = Rollout()

    def take(self, kind: str, message: Fields) -> None:
        notice = message.text("message") if kind == "error" else ""
        # Only the wait for the network is unbounded. Codex gives up on other retries by itself.
        self._reconnecting = notice if notice.startswith(RECONNECTING) and "waiting for network" in notice else ""
        item = message["item"]
        self.working |= item.text("type") not in ("", "error")
        if item.text("type") == "agent_message":
            self._words = item.text("text") or self._words
        elif kind == "thread.started":
            self._thread = message.text("thread_id")
        elif kind == "turn.started":
            self.finished = False
        elif kind == "turn.completed":
            self.finished, self._failure, self._usage = True, None, message["usage"]
        elif kind == "turn.failed":
            self.finished, self._failure = True, message["error"].text("message")

    def consult(self, sessions: Path) -> None:
        self._rollout.catch_up(sessions, self._thread)

    def outage(self, stderr: str, now: float) -> Report | None:
        return Report("api_error", one_line(self._reconnecting)) if self._reconnecting else None

    def report(self, status: int | None, stderr: str, now: float) -> Report:
        if not self.finished:
            ending = self.without_result(status, stderr, now)
        elif self._failure is None:
            ending = Report("success", last_line(self._words))
        else:
            found = _STATUS.search(self._failure)
            ending = read_api_error(self._failure, int(found[1]) if found else 0, now)
        denials = tuple(dict.fromkeys(map(one_line, _REFUSAL.findall(stderr))))
        ending, used = structs.replace(ending, denials=denials, words=plain(self._words)), self._rollout
        used.reach(tokens_in(self._usage))
        if not (self._usage or used.tokens.total):
            return ending
        return structs.replace(ending, tokens=used.tokens, usd=used.usd, usd_estimated=True)
