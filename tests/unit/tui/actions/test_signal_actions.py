import pytest

from lanes.record.signals.types import SIGNAL_TYPES
from tui.actions import ACTIONS, lanes
from tui.handlers import ActionHandlers


@pytest.mark.parametrize("name", SIGNAL_TYPES)
def test_the_screen_has_an_action_for_every_signal(name):
    declared = SIGNAL_TYPES[name]
    assert (declared.label, declared.help) in [(action.label, action.help) for action in ACTIONS]


@pytest.mark.parametrize("action_id", [action.id for action in lanes.ACTIONS if action.is_mutating])
def test_every_action_that_changes_a_lane_has_a_handler(action_id):
    assert callable(getattr(ActionHandlers, action_id))
