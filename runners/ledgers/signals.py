"""Builds the ledger rows about the operator's signals and how each was handled."""

from collections.abc import Iterator

from lanes.model.worker_names import item_label
from lanes.record.facts import Receipt, Signal, StoredFact
from lanes.util.times import format_optional_iso
from runners.ledgers.sources import LedgerRow, LedgerSources

_STATUS = {"requested": "pending", "acknowledged": "acknowledged", "in_effect": "applied", "refused": "refused"}
_AFTER_THE_RUN = ("drain", "pause_after_current", "retire_loop", "split_loop", "force_sync", "replan")


def signal_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield the signal's row with its status, if the fact is a signal or a receipt."""
    fact = stored.fact
    if not isinstance(fact, Signal | Receipt):
        return
    receipt = fact if isinstance(fact, Receipt) else None
    sent, signal = sources.signals[receipt.signal if receipt else stored.id]
    yield {
        "ticket": sent.id,
        "signal_id": signal.filed.rpartition("@")[0] or f"OP-{sent.id[:12]}",
        "created_at": format_optional_iso(sent.at),
        "target_type": "attempt" if signal.run else "loop",
        "target_id": signal.run or sources.loop_id(sent.lane),
        "slot": sources.slot_of(sent, signal.run),
        "item": item_label(sent.lane) or None,
        "action": signal.name,
        "reason": signal.text,
        "payload": signal.values,
        "refund": signal.refund,
        "strategy": signal.strategy,
        "effective_after": "current_attempts_finish" if signal.name in _AFTER_THE_RUN else "immediately",
        "requires_master_ack": False,
        "status": _STATUS[receipt.state if receipt else "requested"],
        "handled_at": format_optional_iso(stored.at) if receipt else None,
        "outcome": receipt.reason if receipt else "",
        "filed": signal.filed or None,
    }


def outcome_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield the signal's row only once it is applied or refused.

    The file gets no pending rows from us, because another controller would carry them out a second time.
    """
    if isinstance(stored.fact, Receipt) and stored.fact.state in ("in_effect", "refused"):
        yield from signal_rows(sources, stored)


def signal_evidence_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield an evidence row for the outcome of a signal from the file. A typed signal has its receipt elsewhere."""
    for row in outcome_rows(sources, stored):
        if row["filed"]:
            yield {
                "evidence_id": f"EV-{row['ticket']}",
                "created_at": row["handled_at"],
                "loop_id": sources.loop_id(stored.lane),
                "attempt_id": None,
                "operator_signal_ref": row["signal_id"],
                **{name: row[name] for name in ("action", "status", "outcome")},
            }
