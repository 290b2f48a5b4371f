"""Themes, keys, ASCII, the mouse and the window's size."""

import re

import pytest
from textual.events import MouseScrollDown

from tests.support.preferences import write_preferences
from tests.support.samples.history import sample_history
from tests.support.screen import drive, row, text_of, until
from tui.keymap import set_key_overrides
from tui.preferences import load_preferences


@pytest.fixture(autouse=True)
def _usual_keys_afterwards():
    yield
    set_key_overrides({})


def watch(project, script, size=(80, 24), **flags):
    with sample_history(project) as sample:
        drive(sample.control(), script, size, preferences=load_preferences(**flags))


def style_at(app, text):
    y, found = next((y, each) for y, each in enumerate(text_of(app).split("\n")) if text in each)
    return app.screen.get_style_at(found.index(text), y)


def test_the_picker_shows_themes_live_and_remembers_the_chosen_one(project):
    config = write_preferences("config.yaml", "# mine\ntheme: dark  # for now\nmouse: false\n")
    write_preferences("themes/broken.yaml", "colours:\n  god: red\n")
    write_preferences("themes/paper.yaml", 'base: light\ncolours:\n  background: "#fed"\n')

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


def test_remapped_keys_act_and_are_shown(project):
    write_preferences("config.yaml", "keys:\n  down: [k, f5]\n  up: j\n  answer: ctrl+a\n  help: F9\n")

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


def test_a_click_selects_and_the_wheel_moves(project):
    async def script(pilot):
        lines = (await until(pilot, "export")).split("\n")
        y = lines.index(row("\n".join(lines), "billing"))
        await pilot.click(offset=(5, y))
        await until(pilot, lambda text: "▌billing" in text and "─ billing ─" in text)
        pilot.app.post_message(MouseScrollDown(None, 5, y, 0, 0, 0, False, False, False))
        await until(pilot, lambda text: text.split("\n")[y + 1][0] == "▌")

    watch(project, script, mouse=True)


@pytest.mark.long
def test_every_size_is_used_and_dialogs_stay_whole(project):
    async def script(pilot):
        for keys, sign in ((["a"], "Answer auth"), ([":"], "Actions"), (["T"], "Theme"), (["?"], "Keys")):
            await pilot.press(*keys)
            await until(pilot, lambda text, sign=sign: sign in text and "╭" in text and "╯" in text)
            assert pilot.app.screen.query_one("Vertical").max_scroll_y == 0
            if sign != "Keys":
                await pilot.press("escape")
        assert "Quit; lanes keep running" not in text_of(pilot.app)
        await pilot.press("G")
        await until(pilot, lambda text: "The selected lane" not in text and " more " not in text)

        await pilot.resize_terminal(59, 15)
        assert "Keys" not in await until(pilot, "Too small: 59x15")
        await pilot.resize_terminal(250, 70)
        await until(pilot, lambda text: "Quit; lanes keep running" in text and "Answer its question" in text)
        await pilot.press("escape")
        await until(pilot, lambda text: text.split("\n")[69][:249].endswith("q quit"))
        await pilot.resize_terminal(80, 14)
        assert "auth" not in await until(pilot, "Too small: 80x14")

    watch(project, script, size=(60, 15))
