"""What is derived from the signals' declarations."""

import msgspec
import pytest

from lanes.record.facts import Fact, Signal
from lanes.record.signal_parsing import make_signal
from lanes.record.signals.types import NAMED_SIGNALS, SIGNAL_TYPES, SignalKind
from lanes.util.errors import UsageError

# Records hold these names, so none may go or change.
RELEASED_NAMES = """
    cancel drain pause_after_current resume run_now accept reject verify reopen undo answer steer replan edit_task
    force_sync freeze_scope unfreeze_scope escalate_to_master retire_loop split_loop change_resource_envelope
    change_bridge_target
"""


def decode_signal(name):
    return msgspec.json.decode(msgspec.json.encode({"kind": "signal", "name": name}), type=Fact)


@pytest.mark.parametrize("name", sorted({*RELEASED_NAMES.split(), *SIGNAL_TYPES}))
def test_a_released_or_declared_name_is_read_from_the_record(name):
    assert decode_signal(name) == Signal(name)


@pytest.mark.parametrize("name", ["explode", "pause", ""])
def test_an_unknown_name_or_an_alias_is_not_read_from_the_record(name):
    with pytest.raises(msgspec.ValidationError):
        decode_signal(name)


def test_an_alias_is_stored_under_the_signals_name():
    assert make_signal("pause") == Signal("pause_after_current")


@pytest.mark.parametrize(("name", "declared"), SIGNAL_TYPES.items(), ids=list(SIGNAL_TYPES))
def test_a_declaration_has_only_the_fields_of_its_kind(name, declared):
    assert (declared.hold is not None) == (declared.kind is SignalKind.HOLD)
    assert declared.effect is None or declared.kind is SignalKind.IMMEDIATE


def test_a_file_can_neither_decide_on_work_nor_speak_for_the_operator():
    assert not {"accept", "reject", "undo", "verify", "reopen", "answer", "steer", "edit_task"} & set(NAMED_SIGNALS)


@pytest.mark.parametrize("name", ["answer", "steer"])
def test_a_message_needs_text(name):
    with pytest.raises(UsageError, match="the text is empty"):
        make_signal(name, reason=" \n")
