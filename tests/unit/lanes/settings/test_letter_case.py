"""A setting's word is read in any letter case, and other text keeps its own."""

from lanes.formats.yaml_tree import parse_yaml
from lanes.settings import values as read
from lanes.settings.schema import EffectiveSettings

WORDS = """
agent: {use: claude, permissions: skip}
reviewer: codex
checks: auto
setup: auto
after_edit: auto
workspace: in-place
land: review
stop_on: [red, held]
personas: default
budget: none
wait: 5m
priority: 1e3
"""


def settings(text):
    return read.fields(parse_yaml(text, "loop.yaml"), read.declared_readers(EffectiveSettings))


def test_words_read_alike_in_any_case():
    loud = WORDS.upper()
    for key in (*settings(WORDS), "use", "permissions"):
        loud = loud.replace(f"{key.upper()}:", f"{key}:")
    assert settings(loud) == settings(WORDS)
    assert settings("budget: {usd: 1, period: Day}")["budget"].period == "day"
    assert settings("checks: Make Test\npersonas: Team.json") == {"checks": ("Make Test",), "personas": "Team.json"}
