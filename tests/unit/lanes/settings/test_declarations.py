"""A field of the schema is the whole declaration of a setting."""

from typing import Annotated, Literal

import pytest
from msgspec import Struct

from lanes.formats.yaml_tree import parse_yaml
from lanes.model.spending.budget import Budget
from lanes.settings import values as read
from lanes.settings.agent import AgentSettings
from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings, LaneSection, RepoSettings
from lanes.util.errors import SettingsError


def parse(text):
    return parse_settings({SETTINGS_FILES[0]: text}.get)


@pytest.mark.parametrize(
    ("struct", "containers"),
    [
        (EffectiveSettings, ()),
        (AgentSettings, ()),
        (LaneSection, ("values",)),
        (RepoSettings, ("lane_values", "lanes")),
    ],
)
def test_every_setting_has_a_reader(struct, containers):
    assert set(struct.__struct_fields__) - read.declared_readers(struct).keys() == set(containers)


def test_a_field_is_read_and_refused_by_its_annotation():
    class Declared(Struct):
        pause: Annotated[float, read.duration] = 1
        pace: Literal["slow", "fast"] = "slow"

    def load(text):
        return Declared(**read.fields(parse_yaml(text, "file"), read.declared_readers(Declared)))

    assert load("pause: 2m") == Declared(120, "slow")
    assert load("pace: fast") == Declared(1, "fast")
    with pytest.raises(read.InvalidValue) as refusal:
        load("pause: 1\npace: fats")
    assert (refusal.value.line, refusal.value.key) == (2, "pace")


def test_a_budget_is_the_repositorys_at_the_top_and_the_lanes_in_its_section():
    settings = parse("budget: {usd: 9}\nlanes: {api: {budget: {usd: 2}}}")
    assert settings.budget == Budget({"usd": 9})
    assert settings.settings_of("api").budget == Budget({"usd": 2})
    assert settings.settings_of("web").budget is None


@pytest.mark.parametrize(
    "text", ["owns: [a]", "lane_values: {}", "lanes: {a: {values: {}}}", "lanes: {a: {lanes: {}}}"]
)
def test_a_key_is_refused_outside_its_place(text):
    with pytest.raises(SettingsError):
        parse(text)
