from lanes.record.signals.types import SignalKind, signals_where
from runners.signals.receipts import CONDITIONAL_ANSWERS


def test_every_immediate_signal_declares_its_effect_or_has_an_answer():
    without_effect = signals_where(lambda each: each.kind is SignalKind.IMMEDIATE and not each.effect)
    assert set(CONDITIONAL_ANSWERS) == set(without_effect)
