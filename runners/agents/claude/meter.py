"""Extracts a run's outcome, tokens and cost from Claude Code's output stream."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from lanes.model import Outcome, Tokens
from lanes.text import last_line, one_line, plain
from runners.agents.base import Report
from runners.agents.claude.events import broken_hook, subject_of
from runners.agents.claude.substitution import substitution
from runners.agents.complaints import BY_STATUS, read_complaint
from runners.agents.fields import Fields
from runners.agents.prices import CAUTIOUS, Price, price_of
from runners.agents.stream import StreamMeter

_BY_ENDING: dict[str, Outcome] = {
    "max_turns": "max_turns",
    "error_max_turns": "max_turns",
    "budget_exhausted": "max_budget",
    "error_max_budget_usd": "max_budget",
}
_BY_ERROR: dict[str, Outcome] = {
    "authentication_failed": "auth_error",
    "billing_error": "billing_error",
    "rate_limit": "rate_limited",
    "server_error": "api_error",
}
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_LEEWAY = 1.25  # allows for our price table being out of date


class ClaudeMeter(StreamMeter):
    """The meter for Claude Code. It uses the reported cost, and estimates calls that no result covers yet."""

    def __init__(self) -> None:
        super().__init__()
        self._words = ""
        self._init = Fields(None)
        self._subscription = False
        self._calls: dict[str, Tokens] = {}  # by message id: usage repeats on each of a message's events
        self._prices: dict[str, Price] = {}  # by message id
        self._reported = 0  # how many of the calls came before the last result
        self._error = ""
        self._limit = Fields(None)
        self._ending = Fields(None)  # the result event that decides the outcome
        self._totals = Fields(None)  # the last result; its figures include the earlier ones

    def take(self, kind: str, message: Fields) -> None:
        if kind == "assistant":
            self._on_assistant(message)
        elif kind == "stream_event" and message["event"].text("type") == "message_delta":
            if call := self._calls.get(key := message.text("api_message_id")):
                self._calls[key] = structs.replace(call, output=message["event"]["usage"].count("output_tokens"))
        elif kind == "rate_limit_event":
            self._limit = message["rate_limit_info"]
            self._subscription = True
        elif message.text("subtype") == "init":
            self._init = message
            self._subscription |= message.text("apiKeySource") == "none"
        elif broken := broken_hook(message):
            self.broken_hook = broken
        elif kind == "result":
            # Stopping a process that stays alive after its result must not replace that result with "aborted".
            if not (self.finished and message.text("terminal_reason").startswith("aborted")):
                self._ending = message
            self._totals, self._reported, self.finished = message, len(self._calls), True

    def overshot(self, cap: float) -> bool:
        """Return whether the estimated cost of all calls but the latest is clearly above the cap.

        Claude Code stops only after the call that exceeds the cap, so the latest call does not count. Neither do calls
        to models whose price is unknown.
        """
        earlier = list(self._calls)[:-1]
        return self._estimate(key for key in earlier if self._prices[key] is not CAUTIOUS) >= cap * _LEEWAY

    def substitution(self, argv: Sequence[str]) -> str:
        return substitution(argv, self._init.text("model"), self._init.text("permissionMode"))

    def _on_assistant(self, message: Fields) -> None:
        self.finished, self._error = False, message.text("error")
        body = message["message"]
        self.working = True
        if not message.text("parent_tool_use_id"):
            self._words = "\n".join(filter(None, (block.text("text") for block in body.each("content")))) or self._words
        if body["usage"] and body.text("model") != "<synthetic>":
            self._calls.setdefault(body.text("id"), _sum([body["usage"]], _USAGE))
            self._prices[body.text("id")] = price_of(body.text("model"))

    def report(self, status: int | None, stderr: str, now: float) -> Report:
        models = [Fields(usage) for usage in self._totals["modelUsage"].raw.values()]
        denials = self._totals.each("permission_denials")
        usd, later = self._totals.number("total_cost_usd"), list(self._calls)[self._reported :]
        return structs.replace(
            self._by_result(now) if self.finished else self._cut_short(status, stderr, now),
            tokens=self._tokens(models, later),
            usd=(usd or 0) + self._estimate(later) if later else usd,
            usd_estimated=bool(later) or any(usage.text("costBasis") == "unknown" for usage in models),
            subscription=self._subscription,
            words=plain(self._ending.text("result") or self._words),
            denials=tuple(one_line(f"{each.text('tool_name')} {subject_of(each['tool_input'])}") for each in denials),
        )

    def _estimate(self, calls: Iterable[str]) -> float:
        return sum(self._prices[key].of(self._calls[key]) for key in calls)

    def _tokens(self, models: list[Fields], later: list[str]) -> Tokens | None:
        """Return the last result's token totals plus those of `unreported_calls`, which came after that result."""
        if models:  # `usage` leaves out sub-agents and compaction
            parts = [_sum(models, _MODEL_USAGE), *(self._calls[key] for key in later)]
        elif self._totals["usage"]:
            parts = [_sum([self._totals["usage"]], _USAGE), *(self._calls[key] for key in later)]
        else:
            parts = list(self._calls.values())
        return Tokens(*map(sum, zip(*map(structs.astuple, parts), strict=True))) if parts else None

    def _by_result(self, now: float) -> Report:
        """Classify the outcome from the result event.

        Neither the exit status nor `subtype` is enough: both indicate success for some failures.
        """
        result = self._ending
        ending = result.text("terminal_reason") or result.text("subtype")
        text = result.text("result") or "\n".join(result.texts("errors"))
        detail = one_line(text)
        if outcome := _BY_ENDING.get(ending):
            return Report(outcome, detail)
        if not (result.flag("is_error") or result.text("subtype").startswith("error")):
            return Report("success", last_line(text))
        if ending.startswith("aborted"):
            return Report("failed", "interrupted")
        complaint = read_complaint(text, now)
        if complaint and complaint.outcome == "billing_error":
            return complaint
        if self._limit.text("status") == "rejected" or result.text("api_error") == "usage_limit_reached":
            resets_at = self._resets_at(now) or (complaint.resets_at if complaint else None)
            return Report("usage_limit", detail, resets_at=resets_at)
        if complaint and complaint.outcome == "usage_limit":
            return complaint
        if outcome := _BY_ERROR.get(self._error) or BY_STATUS.get(result.count("api_error_status")):
            return Report(outcome, detail)
        if result.text("startup_failure_reason"):
            return Report("launch_error", detail)
        return complaint or Report("api_error" if ending == "api_error" else "failed", detail or ending)

    def _resets_at(self, now: float) -> float | None:
        """Return when the usage limit resets, or None if that is unknown or more than a year away.

        Such a distant time is a mistake, and would stop the lanes indefinitely.
        """
        moment = self._limit.number("resetsAt")
        return moment if moment and moment < now + 366 * 86400 else None

    def _cut_short(self, status: int | None, stderr: str, now: float) -> Report:
        if self._limit.text("status") == "rejected" and status != 0:
            return Report("usage_limit", "the usage limit is reached", resets_at=self._resets_at(now))
        return self.without_result(status, stderr, now)


def _sum(usages: Iterable[Fields], keys: Iterable[str]) -> Tokens:
    usages = list(usages)
    return Tokens(*(sum(usage.count(key) for usage in usages) for key in keys))
