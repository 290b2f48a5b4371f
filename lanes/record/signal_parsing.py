"""Builds and validates a signal from the operator's input: a command line, a dialog or a row in a file."""

from collections.abc import Iterable, Mapping

from lanes.model.spending.budget import DIMENSIONS
from lanes.record.facts import Signal
from lanes.record.signals.types import SIGNAL_TYPES, STORED_NAMES, signals_where
from lanes.record.signals.values import parse_refund
from lanes.settings.values import suggestion
from lanes.util.errors import UsageError
from lanes.util.text import one_line


def parse_pairs(words: Iterable[str]) -> dict[str, str]:
    """Parse KEY=VALUE words. Raises UsageError for any other word, or for a key with two different values."""
    found: dict[str, str] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if not (key and equals):
            raise UsageError(f"`{one_line(word, 60)}`: expected KEY=VALUE, such as usd=5")
        if found.setdefault(key, value) != value:
            raise UsageError(f"`{one_line(key, 60)}` is given twice")
    return found


def make_signal(
    name: str,
    *,
    run: str = "",
    reason: str = "",
    values: Mapping[str, str] = {},
    refund: Mapping[str, str] = {},
    strategy: str = "",
) -> Signal:
    """Return a signal with its values normalised. Raises UsageError if the name or a value is invalid."""
    if name not in STORED_NAMES:
        raise UsageError(f"there is no signal `{one_line(name, 60)}`; {suggestion(name, SIGNAL_TYPES)}")
    stored_name = STORED_NAMES[name]
    declared = SIGNAL_TYPES[stored_name]
    if declared.needs_text and not reason.strip():
        raise UsageError("the text is empty")
    if (refund or strategy) and not declared.takes_refund:
        raise UsageError(
            f"--refund and --strategy go with {' or '.join(signals_where(lambda each: each.takes_refund))}"
        )
    if strategy and not any(map(str.isalnum, strategy)):
        raise UsageError("the new approach is empty")
    if declared.keys is not None:
        _require_known(values, declared.keys, stored_name)
    parsed = declared.parse_values(values)
    _require_known(refund, DIMENSIONS, "a budget")
    return Signal(stored_name, run, reason, values=parsed, refund=parse_refund(refund), strategy=strategy.strip())


def _require_known(values: Mapping[str, str], known: tuple[str, ...], what: str) -> None:
    for key in values:
        if key not in known:
            advice = f"; {suggestion(key, known)}" if known else ""
            raise UsageError(f"{what} takes no `{one_line(key, 60)}`{advice}")
