"""The command line's choice of ASCII, its tables and its shell completion."""

import pytest

from tui.cli.common import print_table
from tui.cli.main import main
from tui.terminal.glyphs import locale_lacks_unicode


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, False),
        ({"LANG": "POSIX"}, True),
        ({"LANG": "de_DE.ISO-8859-1"}, True),
        ({"LANG": "C", "LC_ALL": "en_GB.utf8"}, False),
        ({"LANG": "en_GB.UTF-8", "LC_ALL": "C"}, True),
    ],
)
def test_the_locale_decides_on_ascii(monkeypatch, variables, expected):
    for name in ("LANG", "LC_CTYPE", "LC_ALL"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert locale_lacks_unicode() == expected


def test_a_commands_table_aligns_wide_characters(capsys):
    print_table([["日本語", "円", "a"], ["abc", "100", "b"]], right_aligned=[1])
    assert capsys.readouterr().out == "日本語   円  a\nabc     100  b\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_the_commands_and_ask_for_lanes(shell, capsys):
    assert main(["completion", shell]) == 0
    script = capsys.readouterr().out
    assert "check-lanes" in script
    assert "loop-tui _complete lanes" in script
