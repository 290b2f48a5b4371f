"""Extracts a run's outcome, tokens and cost from Claude Code's output stream."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from lanes.model.types import Outcome, Tokens
from lanes.util.text import last_line, one_line, to_printable
from runners.agents.base import AgentReport
from runners.agents.claude.events import describe_hook_failure, tool_subject
from runners.agents.claude.settings_mismatch import describe_mismatch
from runners.agents.error_messages import OUTCOME_BY_HTTP_STATUS, match_known_error
from runners.agents.json_fields import JsonFields
from runners.agents.prices import FALLBACK_PRICE, Price, price_of
from runners.agents.stream_meter import StreamMeter

_OUTCOME_BY_REASON: dict[str, Outcome] = {
    "max_turns": "max_turns",
    "error_max_turns": "max_turns",
    "budget_exhausted": "max_budget",
    "error_max_budget_usd": "max_budget",
}
_OUTCOME_BY_ERROR: dict[str, Outcome] = {
    "authentication_failed": "auth_error",
    "billing_error": "billing_error",
    "rate_limit": "rate_limited",
    "server_error": "api_error",
}
_USAGE_KEYS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_PRICE_MARGIN = 1.25  # allows for our price table being out of date


class ClaudeMeter(StreamMeter):
    """The meter for Claude Code. It uses the reported cost, and estimates calls that no result covers yet."""

    def __init__(self) -> None:
        super().__init__()
        self._last_text = ""
        self._init_event = JsonFields(None)
        self._subscription = False
        self._calls: dict[str, Tokens] = {}  # by message id: usage repeats on each of a message's events
        self._prices: dict[str, Price] = {}  # by message id
        self._reported_calls = 0  # how many of the calls came before the last result
        self._error = ""
        self._rate_limit = JsonFields(None)
        self._outcome_result = JsonFields(None)  # the result event that decides the outcome
        self._last_result = JsonFields(None)  # the last result; its figures include the earlier ones

    def handle_event(self, kind: str, message: JsonFields) -> None:
        if kind == "assistant":
            self._on_assistant(message)
        elif kind == "stream_event" and message["event"].text("type") == "message_delta":
            if call := self._calls.get(key := message.text("api_message_id")):
                self._calls[key] = structs.replace(call, output=message["event"]["usage"].count("output_tokens"))
        elif kind == "rate_limit_event":
            self._rate_limit = message["rate_limit_info"]
            self._subscription = True
        elif message.text("subtype") == "init":
            self._init_event = message
            self._subscription |= message.text("apiKeySource") == "none"
        elif failure := describe_hook_failure(message):
            self.hook_failure = failure
        elif kind == "result":
            # Stopping a process that stays alive after its result must not replace that result with "aborted".
            if not (self.finished and message.text("terminal_reason").startswith("aborted")):
                self._outcome_result = message
            self._last_result, self._reported_calls, self.finished = message, len(self._calls), True

    def exceeded_cap(self, cap: float) -> bool:
        """Return whether the estimated cost of all calls but the latest is clearly above the cap.

        Claude Code stops only after the call that exceeds the cap, so the latest call does not count. Neither do calls
        to models whose price is unknown.
        """
        earlier = list(self._calls)[:-1]
        return (
            self._estimate_cost(key for key in earlier if self._prices[key] is not FALLBACK_PRICE)
            >= cap * _PRICE_MARGIN
        )

    def settings_mismatch(self, argv: Sequence[str]) -> str | None:
        return describe_mismatch(argv, self._init_event.text("model"), self._init_event.text("permissionMode"))

    def _on_assistant(self, message: JsonFields) -> None:
        self.finished, self._error = False, message.text("error")
        body = message["message"]
        self.has_responded = True
        if not message.text("parent_tool_use_id"):
            self._last_text = (
                "\n".join(filter(None, (block.text("text") for block in body.objects("content")))) or self._last_text
            )
        if body["usage"] and body.text("model") != "<synthetic>":
            self._calls.setdefault(body.text("id"), _sum_tokens([body["usage"]], _USAGE_KEYS))
            self._prices[body.text("id")] = price_of(body.text("model"))

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        models = [JsonFields(usage) for usage in self._last_result["modelUsage"].raw.values()]
        denials = self._last_result.objects("permission_denials")
        usd, unreported_calls = self._last_result.number("total_cost_usd"), list(self._calls)[self._reported_calls :]
        return structs.replace(
            self._report_from_result(now) if self.finished else self._report_unfinished(status, stderr, now),
            tokens=self._total_tokens(models, unreported_calls),
            usd=(usd or 0) + self._estimate_cost(unreported_calls) if unreported_calls else usd,
            usd_estimated=bool(unreported_calls) or any(usage.text("costBasis") == "unknown" for usage in models),
            subscription=self._subscription,
            final_message=to_printable(self._outcome_result.text("result") or self._last_text),
            denials=tuple(one_line(f"{each.text('tool_name')} {tool_subject(each['tool_input'])}") for each in denials),
        )

    def _estimate_cost(self, calls: Iterable[str]) -> float:
        return sum(self._prices[key].cost_of(self._calls[key]) for key in calls)

    def _total_tokens(self, models: list[JsonFields], unreported_calls: list[str]) -> Tokens | None:
        """Return the last result's token totals plus those of `unreported_calls`, which came after that result."""
        if models:  # `usage` leaves out sub-agents and compaction
            parts = [_sum_tokens(models, _MODEL_USAGE_KEYS), *(self._calls[key] for key in unreported_calls)]
        elif self._last_result["usage"]:
            parts = [
                _sum_tokens([self._last_result["usage"]], _USAGE_KEYS),
                *(self._calls[key] for key in unreported_calls),
            ]
        else:
            parts = list(self._calls.values())
        return Tokens(*map(sum, zip(*map(structs.astuple, parts), strict=True))) if parts else None

    def _report_from_result(self, now: float) -> AgentReport:
        """Classify the outcome from the result event.

        Neither the exit status nor `subtype` is enough: both indicate success for some failures.
        """
        result = self._outcome_result
        reason = result.text("terminal_reason") or result.text("subtype")
        text = result.text("result") or "\n".join(result.texts("errors"))
        detail = one_line(text)
        if outcome := _OUTCOME_BY_REASON.get(reason):
            return AgentReport(outcome, detail)
        if not (result.flag("is_error") or result.text("subtype").startswith("error")):
            return AgentReport("success", last_line(text))
        if reason.startswith("aborted"):
            return AgentReport("failed", "interrupted")
        known_error = match_known_error(text, now)
        if known_error and known_error.outcome == "billing_error":
            return known_error
        if self._rate_limit.text("status") == "rejected" or result.text("api_error") == "usage_limit_reached":
            resets_at = self._resets_at(now) or (known_error.resets_at if known_error else None)
            return AgentReport("usage_limit", detail, resets_at=resets_at)
        if known_error and known_error.outcome == "usage_limit":
            return known_error
        if outcome := _OUTCOME_BY_ERROR.get(self._error) or OUTCOME_BY_HTTP_STATUS.get(
            result.count("api_error_status")
        ):
            return AgentReport(outcome, detail)
        if result.text("startup_failure_reason"):
            return AgentReport("launch_error", detail)
        return known_error or AgentReport("api_error" if reason == "api_error" else "failed", detail or reason)

    def _resets_at(self, now: float) -> float | None:
        """Return when the usage limit resets, or None if that is unknown or more than a year away.

        Such a distant time is a mistake, and would stop the lanes indefinitely.
        """
        resets_at = self._rate_limit.number("resetsAt")
        return resets_at if resets_at and resets_at < now + 366 * 86400 else None

    def _report_unfinished(self, status: int | None, stderr: str, now: float) -> AgentReport:
        if self._rate_limit.text("status") == "rejected" and status != 0:
            return AgentReport("usage_limit", "the usage limit is reached", resets_at=self._resets_at(now))
        return self.report_without_result(status, stderr, now)


def _sum_tokens(usages: Iterable[JsonFields], keys: Iterable[str]) -> Tokens:
    usages = list(usages)
    return Tokens(*(sum(usage.count(key) for usage in usages) for key in keys))
