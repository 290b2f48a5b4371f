from lanes.record.histories.worker import DECISION_SIGNALS
from runners.decisions.apply import HANDLERS


def test_every_declared_decision_has_a_handler_and_nothing_else_has():
    assert set(HANDLERS) == set(DECISION_SIGNALS)
