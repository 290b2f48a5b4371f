"""Reads Codex's rollout file for a thread. Unlike the stream, it has the model and the tokens after each call."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import structs

from lanes.model.types import Tokens
from runners.agents.json_fields import JsonFields
from runners.agents.prices import Estimate, PriceList
from runners.process.logfile import file_size, read_lines

_WINDOW = 2**20


def sessions_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"), "sessions")


def parse_tokens(usage: JsonFields) -> Tokens:
    """Convert a Codex usage object to Tokens. Codex's input count includes cached tokens, so subtract them."""
    read, written = usage.count("cached_input_tokens"), usage.count("cache_write_input_tokens")
    return Tokens(max(0, usage.count("input_tokens") - read - written), usage.count("output_tokens"), read, written)


def tokens_added(earlier: Tokens, later: Tokens) -> Tokens:
    """Return the tokens that were used between two of a thread's running totals."""
    pairs = zip(structs.astuple(earlier), structs.astuple(later), strict=True)
    return Tokens(*(max(0, after - before) for before, after in pairs))


def find_rollout(sessions: Path, thread_id: str) -> Path | None:
    return next(sessions.glob(f"*/*/*/rollout-*-{thread_id}.jsonl"), None)


class RolloutReader:
    """Reads one thread's rollout file incrementally, and keeps its token totals and estimated cost."""

    def __init__(self) -> None:
        self.tokens, self.cost = Tokens(), Estimate()
        self.model = ""
        self._path: Path | None = None
        self._offset = 0

    def read_new_lines(self, sessions: Path, thread_id: str, prices: PriceList) -> None:
        """Find the thread's file under `sessions`, and read the lines added since the last call."""
        if self._path is None and thread_id:
            self._path = find_rollout(sessions, thread_id)
        while self._path and (start := self._offset) < file_size(self._path):
            lines, self._offset = read_lines(self._path, start, start + _WINDOW, max_length=_WINDOW, closed=False)
            for line in lines:
                self.handle_record(JsonFields.parse(line.data), prices)
            if self._offset == start:
                break

    def update_total(self, total: Tokens, estimate: Callable[[str, Tokens], Estimate]) -> None:
        """Advance to a cumulative token total, pricing the increase at the current model. Ignore repeated totals."""
        if total.total > self.tokens.total:
            self.cost += estimate(self.model, tokens_added(self.tokens, total))
            self.tokens = total

    def handle_record(self, record: JsonFields, prices: PriceList) -> None:
        kind, payload = record.text("type"), record["payload"]
        if kind in ("turn_context", "token_usage_record"):
            self.model = payload.text("model") or self.model
        # `thread_token_usage` arrives with the model's response; `total_token_usage` only after its tools finish.
        total = parse_tokens(payload["thread_token_usage"] or payload["info"]["total_token_usage"])
        self.update_total(total, prices.estimate)
