"""Recovers, from the messages in facts that release 0.1 stored, the values that facts now have fields for.

No other code may parse a fact's message. Each function returns the field if it is set.
"""

from lanes.record.facts import RunSettled


def earlier_failure(fact: RunSettled) -> str:
    """Return the failure that came before a run that ended badly, or "" if there was none."""
    return fact.earlier_failure or fact.failure.partition("\n\nBefore that: ")[2]
