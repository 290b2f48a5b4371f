import pytest

from lanes.model.spending.budget import Budget
from lanes.record.signal_parsing import make_signal, parse_pairs
from lanes.record.signals.values import apply_budget_values, parse_split_children
from lanes.util.errors import UsageError


@pytest.mark.parametrize(
    ("name", "given", "complaint"),
    [
        ("replann", {}, "did you mean `replan`?"),
        ("drain", {"refund": {"usd": "5"}}, "go with resume or change_bridge_target"),
        ("drain", {"values": {"usd": "5"}}, "drain takes no `usd`"),
        ("resume", {"strategy": " ?! "}, "the new approach is empty"),
        ("resume", {"refund": {"token": "5"}}, "did you mean `tokens`?"),
        *(("resume", {"refund": {"usd": value}}, "usd=") for value in ("0", "-1", "nan", "inf", "1e999", "five", "")),
        ("change_resource_envelope", {}, "needs a value"),
        *(("change_resource_envelope", {"values": {"usd": value}}, "usd=") for value in ("-3", "nan", "lots")),
        ("change_resource_envelope", {"values": {"period": "weekly"}}, "did you mean `week`?"),
        ("change_bridge_target", {"values": {"target": "3"}}, "needs --set metric=ID"),
        ("change_bridge_target", {"values": {"metric": "a"}}, "needs --set metric=ID"),
        ("change_bridge_target", {"values": {"metric": "a", "surface": "b", "target": "3"}}, "needs --set metric=ID"),
        *(("change_bridge_target", {"values": {"metric": "a", "target": value}}, "target=") for value in ("up", "nan")),
        ("split_loop", {}, "two lanes or more"),
        ("split_loop", {"values": {"children": "a,a"}}, "two lanes or more"),
        *(
            ("split_loop", {"values": {"children": f"a,{name}"}}, "a lane's name is")
            for name in ("../b", "B", "b.2", "control")
        ),
        ("accept", {"values": {"human_review_minutes": "-1"}}, "minutes=-1"),
    ],
)
def test_bad_input_is_refused_with_the_cause(name, given, complaint):
    with pytest.raises(UsageError) as refusal:
        make_signal(name, **given)
    assert complaint in str(refusal.value)


@pytest.mark.parametrize("words", [["usd"], ["=5"], ["usd=1", "usd=2"]])
def test_a_word_is_one_key_with_one_value(words):
    with pytest.raises(UsageError):
        parse_pairs(words)


def test_a_value_may_hold_an_equals_sign():
    assert parse_pairs([" target = a=b "]) == {"target": "a=b"}


def test_a_refund_is_kept_as_numbers():
    signal = make_signal("resume", refund={"usd": "2.5", "tokens": "1000"}, strategy=" Bisect ")
    assert (signal.refund, signal.strategy) == ({"usd": 2.5, "tokens": 1000}, "Bisect")


def test_a_new_envelope_keeps_what_it_does_not_name():
    budget = Budget({"usd": 5, "attempts": 3}, "week")
    assert apply_budget_values(budget, {"usd": "9"}) == Budget({"usd": 9, "attempts": 3}, "week")
    assert apply_budget_values(budget, {"usd": "none", "period": "None"}) == Budget({"attempts": 3})


def test_children_are_named_with_or_without_paths():
    values = {"children": "api, web", "web": "web/**, *.css", "docs": "docs/**"}
    assert parse_split_children(values) == {"api": (), "web": ("web/**", "*.css"), "docs": ("docs/**",)}
