"""The command line's help and defaults, which come from the table of commands."""

import pytest

from lanes.layouts import LAYOUTS
from lanes.record.signals.types import NAMED_SIGNALS, SIGNAL_TYPES, STORED_NAMES
from lanes.settings.agent_programs import OUTPUT_FORMATS
from tui.cli.commands import COMMANDS
from tui.cli.parser import parse


def help_of(command, capsys):
    with pytest.raises(SystemExit):
        parse([command, "--help"])
    return capsys.readouterr().out


def test_the_help_says_what_each_signal_does(capsys):
    lines = help_of("signal", capsys).splitlines()
    for name in NAMED_SIGNALS:
        [line] = [line for line in lines if line.endswith(SIGNAL_TYPES[STORED_NAMES[name]].help)]
        assert name in line.replace(",", " ").split()


@pytest.mark.parametrize(("command", "registry"), [("init", LAYOUTS), ("nested", OUTPUT_FORMATS)])
def test_the_help_lists_all_that_is_registered(command, registry, capsys):
    assert set(registry) <= set(help_of(command, capsys).replace(",", " ").split())


def test_a_default_list_is_not_shared_between_calls():
    parse(["signal", "drain", "--all"]).values.append("usd=5")
    assert parse(["signal", "drain", "--all"]).values == []


@pytest.mark.parametrize("arguments", [["--help"], ["-h", "status"]])
def test_the_main_help_begins_with_a_first_night_and_lists_each_command_once(arguments, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit):
        parse(arguments)
    lines = capsys.readouterr().out.splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ") and line.split()[0] in COMMANDS]
    assert listed[:6] == ["demo", "init", "plan", "run", "status", "brief"]
    assert sorted(listed) == sorted(COMMANDS)
    assert max(map(len, lines)) < 80
