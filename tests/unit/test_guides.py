"""The examples in the README, the start pages and the guides are ones that the program takes."""

import re
import shlex

import pytest
from markdown_it import MarkdownIt

from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES
from tests import ROOT
from tui.cli.parser import parse

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/start/*.md")), *sorted(ROOT.glob("docs/guides/*.md"))]
EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


@EACH_PAGE
def test_each_example_of_settings_is_valid(page):
    for text in blocks(page, "yaml"):
        parse_settings({SETTINGS_FILES[0]: text}.get)


@EACH_PAGE
def test_each_example_of_a_command_is_valid(page):
    in_blocks = re.findall(r"(?m)^loop-tui (.+)", "".join(blocks(page, "sh")))
    for line in (*in_blocks, *re.findall(r"`loop-tui ([^`]+)`", page.read_text())):
        parse(shlex.split(line, comments=True))
