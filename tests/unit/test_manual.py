"""The manual against the code: its links lead somewhere, and it names every command, option and setting."""

import argparse
import re
from urllib.parse import unquote

from markdown_it import MarkdownIt

from lanes.settings.schema import EffectiveSettings, LaneSection, RepoSettings
from tests import ROOT
from tui.cli.parser import COMMANDS, SIGNALS, build_full_parser

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (token.attrGet("href") or token.attrGet("src") for token in inline)
    return [unquote(target) for target in targets if target and "://" not in target]


def anchors_in(page):
    tokens = tokens_of(page)
    titles = (tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in (README, *PAGES):
        for link in links_in(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.is_file() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
    assert {f"docs/{page.name}" for page in PAGES} <= set(links_in(README))


def test_every_command_signal_and_option_is_named():
    parser = build_full_parser()
    (commands,) = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
    actions = (action for each in (parser, *commands.choices.values()) for action in each._actions)
    options = {option for action in actions for option in action.option_strings if option.startswith("--")}
    assert not options - set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    assert not {*COMMANDS, *SIGNALS} - set(re.findall(r"`([a-z_-]+)", (ROOT / "docs/commands.md").read_text()))


def test_the_tables_of_settings_have_every_setting_and_no_other():
    keys = {name for each in (EffectiveSettings, RepoSettings) for name in each.__struct_fields__} - {"lane_values"}
    tables = (ROOT / "docs/settings.md").read_text().partition("## What is detected")[0]
    first_cells = "".join(re.findall(r"(?m)^\|[^|]*", tables))
    assert set(re.findall(r"`(\w+)`", first_cells)) == keys
    assert all(f"`{name}`" in tables for name in LaneSection.__struct_fields__ if name != "values")


def test_the_architecture_page_names_only_modules_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    assert all((ROOT / path).exists() for path in re.findall(r"`((?:lanes|runners|tui|tests)/[\w/.]*)`", page))
    rows = page.partition("| In `runners` |")[2].partition("\n\n")[0]
    modules = set(re.findall(r"`([a-z_]+)/?`", rows)) - {"accept"}
    assert not modules - {path.stem for path in (ROOT / "runners").iterdir()}
