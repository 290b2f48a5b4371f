"""Extracts a run's outcome, tokens and cost from Claude Code's output stream."""

import json
from collections.abc import Iterable, Sequence

from msgspec import structs

from lanes.model.types import Outcome, Tokens
from lanes.util.text import last_line, one_line, to_printable
from runners.agents.base import AgentReport, sum_tokens
from runners.agents.claude.events import describe_hook_failure, is_on_extra_usage, tool_subject
from runners.agents.claude.settings_mismatch import describe_mismatch
from runners.agents.error_messages import OUTCOME_BY_HTTP_STATUS, is_refused_request, match_known_error
from runners.agents.json_fields import JsonFields
from runners.agents.prices import Estimate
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
    "model_not_found": "launch_error",
    "rate_limit": "rate_limited",
    "server_error": "api_error",
}
USAGE_KEYS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_WRITING_TOOLS = ("Bash", "Edit", "Write")
_PRICE_MARGIN = 1.25  # allows for the published prices being out of date


class ClaudeMeter(StreamMeter):
    """The meter for Claude Code. It uses the reported cost, and estimates calls that no result covers yet."""

    session_field = "session_id"
    usage_spellings: tuple[tuple[str, ...], ...] = (USAGE_KEYS,)  # of the counts in a result's `usage`

    def __init__(self) -> None:
        super().__init__()
        self._last_text = ""
        self._init_event = JsonFields(None)
        self._subscription = self._used_extra_usage = False
        self._refused_calls: set[str] = set()  # the ids of the tool calls that its own permissions refused
        self._calls: dict[str, Tokens] = {}  # by message id: usage repeats on each of a message's events
        self._models: dict[str, str] = {}  # by message id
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
            self._used_extra_usage |= is_on_extra_usage(self._rate_limit)
        elif message.text("subtype") == "init":
            self._init_event = message
            is_cloud = message.raw.get("served_by_anthropic") is False
            self._subscription |= message.text("apiKeySource") == "none" and not is_cloud
        elif message.text("subtype") == "permission_denied":
            self._refused_calls.add(message.text("tool_use_id"))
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
        return self._estimate_cost(list(self._calls)[:-1]).known_usd >= cap * _PRICE_MARGIN

    def prints_before_first_call(self, argv: Sequence[str]) -> bool:
        return "stream-json" in argv  # the stream begins with `init`; the other formats print only at the end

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
            self._calls.setdefault(body.text("id"), _read_tokens(body["usage"], USAGE_KEYS))
            self._models[body.text("id")] = body.text("model")

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        models = [JsonFields(usage) for usage in self._last_result["modelUsage"].raw.values()]
        denials = self._last_result.objects("permission_denials")
        unreported_calls = list(self._calls)[self._reported_calls :]
        cost = self._reported_cost() + self._estimate_cost(unreported_calls)
        has_cost = unreported_calls or self._last_result.number("total_cost_usd") is not None
        return structs.replace(
            self._report_from_result(now) if self.finished else self._report_unfinished(status, stderr, now),
            tokens=self._total_tokens(models, unreported_calls),
            usd=cost.usd if has_cost else None,
            guesses=cost.guesses,
            usd_estimated=bool(unreported_calls) or any(usage.text("costBasis") == "unknown" for usage in models),
            subscription=self._subscription and not self._used_extra_usage,  # which is billed
            final_message=to_printable(self._final_message()),
            denials=tuple(map(self._describe_denial, denials)),
        )

    def _final_message(self) -> str:
        if structured := self._outcome_result["structured_output"]:
            return json.dumps(structured.raw, ensure_ascii=False)
        return self._outcome_result.text("result") or self._last_text

    def _describe_denial(self, denial: JsonFields) -> str:
        """Describe a denied call. If Claude Code denied it, add the remedy; a hook's denial has named its own."""
        tool = one_line(denial.text("tool_name"), 100)
        call = one_line(f"{tool} {tool_subject(denial['tool_input'])}")
        if denial.text("tool_use_id") not in self._refused_calls:
            return call
        if tool in _WRITING_TOOLS:  # these are allowed already, except on the paths that it protects
            return f"{call} (`agent: {{permissions: skip}}` allows it)"
        return f"{call} (`agent: {{args: [--allowedTools={tool}]}}` allows it)"

    def _reported_cost(self) -> Estimate:
        """Return the last result's cost. A price that we know replaces one that Claude Code has guessed."""
        cost = Estimate(self._last_result.number("total_cost_usd") or 0)
        for model in (models := self._last_result["modelUsage"]).raw:
            if (usage := models[model]).text("costBasis") == "unknown":
                theirs = min(usage.number("costUSD") or 0, cost.usd)
                ours = self.prices.estimate_total(model, _read_tokens(usage, _MODEL_USAGE_KEYS))
                cost += Estimate(0, {model: theirs}) if ours.guesses else Estimate(ours.usd - theirs)
        return cost

    def _estimate_cost(self, calls: Iterable[str]) -> Estimate:
        return sum((self.prices.estimate(self._models[key], self._calls[key]) for key in calls), Estimate())

    def _total_tokens(self, models: list[JsonFields], unreported_calls: list[str]) -> Tokens | None:
        """Return the last result's token totals plus those of `unreported_calls`, which came after that result."""
        unreported = [self._calls[key] for key in unreported_calls]
        if models:  # `usage` leaves out sub-agents and compaction
            parts = [_read_tokens(usage, _MODEL_USAGE_KEYS) for usage in models] + unreported
        elif self._last_result["usage"]:
            parts = [_read_tokens(self._last_result["usage"], keys) for keys in self.usage_spellings] + unreported
        else:
            parts = list(self._calls.values())
        return sum_tokens(parts) if parts else None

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
        if self._is_at_limit or result.text("api_error") == "usage_limit_reached":
            resets_at = self._resets_at(now) or (known_error.resets_at if known_error else None)
            return AgentReport("usage_limit", detail, resets_at=resets_at)
        if known_error and known_error.outcome == "usage_limit":
            return known_error
        if outcome := _OUTCOME_BY_ERROR.get(self._error) or OUTCOME_BY_HTTP_STATUS.get(
            result.count("api_error_status")
        ):
            return AgentReport(outcome, detail)
        is_refused = reason == "prompt_too_long" or is_refused_request(text, result.count("api_error_status"))
        if result.text("startup_failure_reason") or (is_refused and not self._calls):
            return AgentReport("launch_error", detail or reason)
        return known_error or AgentReport("api_error" if reason == "api_error" else "failed", detail or reason)

    @property
    def _is_at_limit(self) -> bool:
        return self._rate_limit.text("status") == "rejected" and not is_on_extra_usage(self._rate_limit)

    def _resets_at(self, now: float) -> float | None:
        """Return when the usage limit resets, or None if that is unknown or more than a year away.

        Such a distant time is a mistake, and would stop the lanes indefinitely.
        """
        resets_at = self._rate_limit.number("resetsAt")
        return resets_at if resets_at and resets_at < now + 366 * 86400 else None

    def _report_unfinished(self, status: int | None, stderr: str, now: float) -> AgentReport:
        if self._is_at_limit and status != 0:
            return AgentReport("usage_limit", "the usage limit is reached", resets_at=self._resets_at(now))
        return self.report_without_result(status, stderr, now)


def _read_tokens(usage: JsonFields, keys: Iterable[str]) -> Tokens:
    return Tokens(*map(usage.count, keys))
