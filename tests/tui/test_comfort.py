"""Themes, keys, ASCII, the mouse and the window's size."""

import asyncio
import re

import pytest
from rich.cells import cell_len
from rich.color import Color
from textual.events import MouseScrollDown

import themes
from lanes.util.errors import FileError, SettingsError
from tests.support.night import a_night
from tests.support.screen import row, text_of, until
from tui.app import LoopApp
from tui.keymap import set_key_overrides
from tui.preferences import config_path, load_palette, load_preferences, save_theme
from tui.terminal.glyphs import to_ascii
from widgets.base.canvas import span
from widgets.base.table import Column, Table


@pytest.fixture(autouse=True)
def _usual_keys_afterwards():
    yield
    set_key_overrides({})


def write(name, text):
    path = config_path().parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def watch(project, script, size=(80, 24), **flags):
    async def run(control):
        async with LoopApp(control, preferences=load_preferences(**flags)).run_test(size=size) as pilot:
            await script(pilot)

    with a_night(project) as night:
        asyncio.run(run(night.control()))


def style_at(app, text):
    y, found = next((y, each) for y, each in enumerate(text_of(app).split("\n")) if text in each)
    return app.screen.get_style_at(found.index(text), y)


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


def test_the_picker_shows_themes_live_and_remembers_the_chosen_one(project):
    config = write("config.yaml", "# mine\ntheme: dark  # for now\nmouse: false\n")
    write("themes/broken.yaml", "colours:\n  god: red\n")
    write("themes/paper.yaml", 'base: light\ncolours:\n  background: "#fed"\n')

    def ground_is(pilot, colour):
        return until(pilot, lambda text: "Theme" not in text and style_at(pilot.app, "export").bgcolor.name == colour)

    async def script(pilot):
        await pilot.press("T")
        await until(pilot, "high-contrast")
        await pilot.press("j")
        await until(pilot, lambda _: style_at(pilot.app, "high-contrast").color.name == "#1f2630")
        await pilot.press("escape")
        await ground_is(pilot, "#14171c")
        await pilot.press("T")
        await until(pilot, "high-contrast")
        await pilot.press(*"jjjjj", "enter")
        await until(pilot, "`good`?")
        await pilot.press("j", "enter")
        await ground_is(pilot, "#ffeedd")
        assert style_at(pilot.app, "export").color.name == "#1f2630"

    watch(project, script)
    assert config.read_text() == "# mine\ntheme: paper  # for now\nmouse: false\n"
    assert load_preferences().theme == "paper"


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
    real = write("dotfiles/loop.yaml", before)
    config_path().symlink_to(real)
    save_theme("light")
    assert real.read_bytes() == after.encode()


@pytest.mark.parametrize("text", ["mouse: [\n", "mouse: true\n...\n"])
def test_a_config_that_cannot_be_edited_is_left_alone(text):
    path = write("config.yaml", text)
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
    write("config.yaml", config)
    write("themes/mine.yaml", theme)
    with pytest.raises(SettingsError, match=re.escape(message)):
        load_preferences()


def test_remapped_keys_act_and_are_shown(project):
    write("config.yaml", "keys:\n  down: [k, f5]\n  up: j\n  answer: ctrl+a\n  help: F9\n")

    async def script(pilot):
        footer = (await until(pilot, "ctrl+a answer")).split("\n")[-1]
        assert "F9 help" in footer
        await pilot.press("f5", "?")
        assert row(text_of(pilot.app), "auth")[0] == " "
        await pilot.press("j", "f9")
        await until(pilot, lambda text: re.search(r"ctrl\+a +Answer its question", text))
        await pilot.press("f9", ":", *"answ")
        await until(pilot, lambda text: re.search(r"ctrl\+a +answer +Answer", text))

    watch(project, script)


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


def test_a_click_selects_and_the_wheel_moves(project):
    async def script(pilot):
        lines = (await until(pilot, "export")).split("\n")
        y = lines.index(row("\n".join(lines), "billing"))
        await pilot.click(offset=(5, y))
        await until(pilot, lambda text: "▌billing" in text and "─ billing ─" in text)
        pilot.app.post_message(MouseScrollDown(None, 5, y, 0, 0, 0, False, False, False))
        await until(pilot, lambda text: text.split("\n")[y + 1][0] == "▌")

    watch(project, script, mouse=True)


def test_every_size_is_used_and_dialogs_stay_whole(project):
    async def script(pilot):
        for keys, sign in ((["a"], "Answer auth"), ([":"], "Actions"), (["T"], "Theme"), (["?"], "Keys")):
            await pilot.press(*keys)
            await until(pilot, lambda text, sign=sign: sign in text and "╭" in text and "╯" in text)
            assert pilot.app.screen.query_one("Vertical").max_scroll_y == 0
            if sign != "Keys":
                await pilot.press("escape")
        assert "Quit; lanes go on" not in text_of(pilot.app)
        await pilot.press("G")
        await until(pilot, lambda text: "The selected lane" not in text and " more " not in text)

        await pilot.resize_terminal(59, 15)
        assert "Keys" not in await until(pilot, "Too small: 59x15")
        await pilot.resize_terminal(250, 70)
        await until(pilot, lambda text: "Quit; lanes go on" in text and "Answer its question" in text)
        await pilot.press("escape")
        await until(pilot, lambda text: text.split("\n")[69][:249].endswith("q quit"))
        await pilot.resize_terminal(80, 14)
        assert "auth" not in await until(pilot, "Too small: 80x14")

    watch(project, script, size=(60, 15))
