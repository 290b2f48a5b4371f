"""Theme contrast by WCAG 2, the preferences file, and the widths of characters."""

import re

import pytest
from rich.cells import cell_len
from rich.color import Color

import themes
from lanes.util.errors import FileError, SettingsError
from tests.support.preferences import write_preferences
from tui.keymap import set_key_overrides
from tui.preferences import config_path, load_palette, load_preferences, save_theme
from tui.terminal.glyphs import to_ascii
from widgets.base.canvas import span
from widgets.base.table import Column, Table


@pytest.fixture(autouse=True)
def _usual_keys_afterwards():
    yield
    set_key_overrides({})


def contrast(*colours):
    """By WCAG 2. A terminal's colours are taken as xterm has them."""
    xterm = {"black": "#000000", "white": "#e5e5e5", "cyan": "#00cdcd", "bright_black": "#7f7f7f"}

    def luminance(colour):
        parts = (part / 255 for part in Color.parse(xterm.get(colour, colour)).get_truecolor())
        linear = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    low, high = sorted(map(luminance, colours))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize(
    ("name", "least", "least_faint"),
    [("dark", 4.5, 3), ("light", 4.5, 3), ("high-contrast", 7, 7), ("16-colour", 4.5, 4.5)],
)
def test_every_role_is_readable_on_every_background(name, least, least_faint):
    colours = load_palette(name).colours
    for ground in {colours[role] for role in themes.BACKGROUNDS} - {themes.REVERSE}:
        for role in themes.FOREGROUNDS:
            assert contrast(colours[role], ground) >= (least_faint if role == "faint" else least), (role, ground)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "theme: light\n"),
        ("# é\r\nkeys:\r\n  theme: t", "# é\r\nkeys:\r\n  theme: t\r\ntheme: light\r\n"),
        ("\ufeff# 日本\n'theme': \"dark\"\n", "\ufeff# 日本\n'theme': light\n"),
        ("theme:  # none\nmouse: true\n", "theme: light  # none\nmouse: true\n"),
        ('{"mouse": true}', '{theme: light, "mouse": true}'),
    ],
)
def test_remembering_changes_nothing_else_and_keeps_a_link(before, after):
    real = write_preferences("dotfiles/loop.yaml", before)
    config_path().symlink_to(real)
    save_theme("light")
    assert real.read_bytes() == after.encode()


@pytest.mark.parametrize("text", ["mouse: [\n", "mouse: true\n...\n"])
def test_a_config_that_cannot_be_edited_is_left_alone(text):
    path = write_preferences("config.yaml", text)
    with pytest.raises(FileError, match=r"config\.yaml"):
        save_theme("light")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("config", "theme", "message"),
    [
        ("keys:\n  cancle: z\n", "", "config.yaml:2: keys: unknown action `cancle`; did you mean `cancel`?"),
        ("keys:\n  up: F5\n  cancel: p\n", "", "config.yaml:3: keys: `p` is the key of `pause` already; give `pause`"),
        ("keys:\n  cancel: entr\n", "", "config.yaml:2: keys: `entr` is no key; did you mean `enter`?"),
        ("keys:\n  cancel: ctrl+c\n", "", "config.yaml:2: keys: `ctrl+c` always quits"),
        ("keys:\n  help: []\n", "", "config.yaml:2: keys: `help` needs a key"),
        ("\ntheme: ligth\n", "", "config.yaml:2: theme: unknown theme `ligth`; did you mean `light`?"),
        ("mose: true\n", "", "config.yaml:1: unknown setting `mose`; did you mean `mouse`?"),
        ("theme: mine", "colours:\n  good: #00ff00\n", "mine.yaml:2: good: expected a colour; put it in quotes"),
        ("theme: mine", "colours:\n  good: gren\n", "nor a name; did you mean `green`?"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_a_suggestion(config, theme, message):
    write_preferences("config.yaml", config)
    write_preferences("themes/mine.yaml", theme)
    with pytest.raises(SettingsError, match=re.escape(message)):
        load_preferences()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("▌✓ a·b…", ">+ a-b~"), ("日本 café e\u0301", "???? cafe e"), ("✅|👩‍💻|╔", "+ |??|+"), ("\u0301x", "x")],
)
def test_ascii_keeps_widths(text, expected):
    assert to_ascii(text) == expected
    assert len(expected) == cell_len(text)


def test_a_tables_columns_stay_aligned_around_wide_characters():
    table = Table(lambda name: [span(name), span("|")])
    table.show([Column("", 6), Column("")], {name: name for name in ("日本", "a日本語です", "👩‍💻 ok", "cafe\u0301")})
    assert [cell_len(text.plain.partition("|")[0]) for text in table.draw(20, 4)] == [9] * 4
