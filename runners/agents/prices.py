"""Estimates what tokens cost, from the operator's `prices:` or else the data that `genai-prices` ships with."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct, structs

from lanes.model.types import Price, Tokens

GUESSED_PRICE = Price(10, 50, 1, 12.5)  # for a model that nobody has a price for; high, so that budgets still bound it
_SHORT_PROMPT = 100_000  # tokens; some models cost more for a longer prompt
_PREFIX = re.compile(r"^(?:.*/)?(?:(?:[a-z-]+\.)?(?:anthropic|openai)\.)?")  # a gateway's, a region's, a cloud's
_SUFFIX = re.compile(r"(?:[-@]\d{4}-?\d\d-?\d\d)?(?:-v\d+:\d+)?(?:\[\w+\])?$")  # a date, a version, a context size


class Estimate(Struct, frozen=True):
    """An estimated cost in dollars."""

    usd: float = 0
    guesses: dict[str, float] = {}  # the parts of `usd` that rest on a guessed price, by model

    @property
    def known_usd(self) -> float:
        """The part that rests on known prices."""
        return self.usd - sum(self.guesses.values())

    def __add__(self, other: "Estimate") -> "Estimate":
        added = {model: self.guesses.get(model, 0) + usd for model, usd in other.guesses.items()}
        return Estimate(self.usd + other.usd, self.guesses | added)


class PriceList(Struct, frozen=True):
    """The prices that apply to one run."""

    own: Mapping[str, Price] = {}  # from `prices:`
    default_model: str = ""  # for output that names no model

    def own_price(self, model: str) -> Price | None:
        """Return the price that the settings give this model, under its full name or its plain one."""
        own = {name.lower(): price for name, price in self.own.items()}
        return own.get(model.lower()) or own.get(_plain_name(model)) if own else None

    def estimate(self, model: str, tokens: Tokens) -> Estimate:
        """Return the cost of one call to the model."""
        model = model or self.default_model
        if price := self.own_price(model):
            return Estimate(price.cost_of(tokens))
        if not tokens.total:
            return Estimate()
        if model and (usd := _published_cost(model, tokens)) is not None:
            return Estimate(usd)
        guess = GUESSED_PRICE.cost_of(tokens)
        return Estimate(guess, {model: guess})

    def estimate_total(self, model: str, tokens: Tokens) -> Estimate:
        """Return the cost of several calls of which only the sum is known, at the price of short prompts."""
        calls = 1 + tokens.total // _SHORT_PROMPT
        shares, rests = zip(*(divmod(count, calls) for count in structs.astuple(tokens)), strict=True)
        one = self.estimate(model, Tokens(*shares))
        all_calls = Estimate(one.usd * calls, {name: usd * calls for name, usd in one.guesses.items()})
        return all_calls + self.estimate(model, Tokens(*rests))


def _plain_name(model: str) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", model[-200:].lower()))


@lru_cache(maxsize=4096)  # a run's calls are priced again each time that its meter is read
def _published_cost(model: str, tokens: Tokens) -> float | None:
    """Return the cost at the provider's published prices, or None if the model is unknown. This needs no network."""
    from genai_prices import Usage, calc_price  # slow to import

    usage = Usage(
        input_tokens=tokens.total - tokens.output,  # it counts the cached ones in
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    for name in dict.fromkeys((_plain_name(model), model[-200:])):
        with suppress(LookupError, ValueError):
            return float(calc_price(usage, name).total_price)
    return None
