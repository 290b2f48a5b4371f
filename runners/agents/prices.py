"""Token prices, for estimating the cost of runs that report none. docs/agents.md gives their dates and sources."""

import re
from functools import lru_cache
from typing import NamedTuple

from lanes.model.types import Tokens


class Price(NamedTuple):
    """A model's prices, in dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost_of(self, tokens: Tokens) -> float:
        """Return the cost of the tokens in dollars."""
        cached = tokens.cache_read * self.cache_read + tokens.cache_write * self.cache_write
        return (tokens.input * self.input + tokens.output * self.output + cached) / 1e6


_PRICES = {
    r"claude-fable-5-2": Price(8, 40, 0.2, 10),
    r"claude-fable-5": Price(10, 50, 1, 12.5),
    r"claude-opus-5-[56]": Price(4, 20, 0.2, 5),
    r"claude-opus-(4-[5-8]|5)": Price(5, 25, 0.5, 6.25),
    r"claude-sonnet-5-[56]": Price(2, 10, 0.1, 2.5),
    r"claude-sonnet-5": Price(2, 10, 0.2, 2.5),
    r"claude-sonnet-4-[56]": Price(3, 15, 0.3, 3.75),
    r"claude-haiku-5-5": Price(0.1, 0.5, 0.01, 0.125),
    r"claude-haiku-4-5": Price(1, 5, 0.1, 1.25),
    # No price was found for OpenAI cache writes, so the input price is used.
    r"gpt-6-astra": Price(10, 50, 1, 10),
    r"gpt-6\.1-sol": Price(2, 10, 0.1, 2),
    r"gpt-6\.1-terra": Price(1, 5, 0.05, 1),
    r"gpt-6-luna": Price(0.1, 0.5, 0.01, 0.1),
    r"gpt-5\.6-sol": Price(4, 20, 0.4, 4),
    r"gpt-5\.5": Price(5, 30, 0.5, 5),
    r"gpt-5\.4": Price(2.5, 15, 0.25, 2.5),
    r"gpt-5\.4-mini": Price(0.75, 4.5, 0.075, 0.75),
    r"gpt-5\.(2|[23]-codex)": Price(1.75, 14, 0.175, 1.75),
    r"gpt-5(-codex)?": Price(1.25, 10, 0.125, 1.25),
}
FALLBACK_PRICE = Price(10, 50, 1, 12.5)  # for unknown models: at least as high as every price above
_SUFFIXES = r"([-@]\d{4}-?\d\d-?\d\d)?(-v\d[:\d]*)?(\[\w+\])?"  # a date, a cloud's version, a context size


@lru_cache(maxsize=64)
def price_of(model: str) -> Price:
    """Return a model's prices, or FALLBACK_PRICE if it is unknown. The name may have a provider prefix."""
    name = model[-200:].lower()
    known = (price for family, price in _PRICES.items() if re.search(rf"(^|[./]){family}{_SUFFIXES}$", name))
    return next(known, FALLBACK_PRICE)
