import random

from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tests.support.terminal import Terminal
from tui.terminal.screen_diff import ScreenDiffer

WIDTH, HEIGHT = 40, 12
STYLES = [None, *map(Style.parse, ("red", "bold red on blue", "underline #102030 on #405060", "reverse", "on green"))]
WORDS = ("tax", "total", "7s", "8s", "日本語", "e\u0301", "──", " ", "   ")


def row(*segments):
    return list(Strip(segments).adjust_cell_length(WIDTH - 1)) + [Segment("|")]  # noqa: RUF005


def any_row(chance):
    return row(*(Segment(chance.choice(WORDS), chance.choice(STYLES)) for _ in range(chance.randrange(9))))


def changed(rows, chance):
    """A part scrolls, a word or its style changes, and a row is new."""
    rows = list(rows)
    top, bottom = chance.randrange(3), HEIGHT - chance.randrange(3)
    fresh = [any_row(chance) for _ in range(chance.randrange(3))]
    part = rows[top:bottom]
    rows[top:bottom] = chance.choice([(part + fresh)[len(fresh) :], (fresh + part)[: len(part)]])
    index = chance.randrange(HEIGHT)
    swap = chance.choice([lambda each: (each.text.replace("t", "T"), each.style), lambda each: (each.text, STYLES[1])])
    rows[index] = [Segment(*swap(each)) if chance.random() < 0.4 else each for each in rows[index]]
    rows[chance.randrange(HEIGHT)] = any_row(chance)
    return rows


def test_a_real_terminal_shows_the_same_as_if_every_row_were_sent_whole(tmp_path):
    chance, mirror, console = random.Random(1), ScreenDiffer(ColorSystem.TRUECOLOR), Console(color_system="truecolor")
    rows, steps = [any_row(chance) for _ in range(HEIGHT)], []
    for step in range(25):
        sent = ""
        for _ in range(3):
            before, rows = rows, changed(rows, chance)
            sent += mirror.update({y: each for y, each in enumerate(rows) if each != before[y] or not (step or sent)})
        # Below them, the same rows as Textual would send them.
        whole = "".join(f"\x1b[{HEIGHT + y + 1}H{Strip(each).render(console)}" for y, each in enumerate(rows))
        (tmp_path / str(step)).write_text(f"{sent}{whole}\x1b[{2 * HEIGHT + 1}Hstep {step}.")
        steps.append(sent)
    assert "\x1bM" in "".join(steps)
    assert "\n" in "".join(steps)

    script = 'stty -echo; n=0; while cat "$n"; do read -r _; n=$((n + 1)); done'
    with Terminal(["sh", "-c", script], {"PATH": "/usr/bin:/bin"}, tmp_path, (WIDTH, 2 * HEIGHT + 1)) as terminal:
        for step in range(len(steps)):
            terminal.wait_for(f"step {step}.")
            assert terminal.styled(0, HEIGHT) == terminal.styled(HEIGHT, 2 * HEIGHT)
            terminal.press("Enter")


def test_only_what_differs_is_sent():
    mirror = ScreenDiffer(ColorSystem.TRUECOLOR)
    log = [row(Segment(f"line {number} of the log, 7s ago")) for number in range(11)]
    mirror.update(dict(enumerate(log[:10])))
    assert mirror.update(dict(enumerate(log[:10]))) == ""
    scrolled = mirror.update(dict(enumerate(log[1:])))
    assert scrolled.count("of the log") == 1
    assert "line 10" in scrolled
    assert mirror.update({9: row(Segment("line 10 of the log, 8s ago"))}) == "\x1b[10;21H8"
    mirror.invalidate([0])
    assert "line 1 of the log" in mirror.update({0: log[1]})
