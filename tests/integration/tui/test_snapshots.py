"""Each screen and dialog as a picture. `make snapshots` draws them anew."""

import pytest

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.long_cases import long
from tests.support.samples.history import NOW, costly_history, sample_history
from tests.support.samples.items import item_history
from tests.support.screen import WaitingPilot, until
from tui.app import LoopApp

SIZES = pytest.mark.parametrize("size", [(80, 24), long((140, 40))], ids=["80x24", "140x40"])
# The keys to press, and what shows that the screen has settled.
VIEWS = {
    "blocked": ([], "asked a question"),
    "review": (["j"], "48 passed"),
    "activity": (["j", "j"], "fixing that first"),
    "raw": (["j", "j", "v"], '"tool_use"'),
    "zoomed": (["j", "j", "enter"], "fixing that first"),
    "task": (["j", "j", "]", "enter"], "Add reduced rates"),
    "checks": (["j", "]", "]"], "other"),
    "budget": (["j", "j", "]", "]", "]", "enter"], "Spent on"),
    "diff": (["j", "[", "["], "Not landed"),
    "accept": (["j", "A"], "Accept the work"),
    "signals": (["j", "j", "["], "no longer paused"),
    "inbox": (["2", "j"], "CREATE INDEX"),
    "runs": (["3"], "landed"),
    "spend": (["5"], "SHARE"),
    "knowledge": (["4"], "Evidence"),
    "start": (["j", "j", "j", "j", "s"], "Start export?"),
    "cancel": (["j", "j", "x"], "Cancel billing?"),
    "answer": (["a"], "Answer auth"),
    "help": (["?"], "Keys"),
    "palette": ([":", "a", "l", "l"], "Drain all"),
}
ITEM_VIEWS = {
    "plan": (["6", "j"], "once the payment"),
    "lanes": (["j"], "Reading the code"),
    "inbox": (["2", "j"], "def charge"),
    "comment": (["2", "j", "enter", "c", *"Why?", "enter"], "Your comment"),
}
COSTLY_VIEWS = {
    "workers": (["G", "k", "]", "]", "]"], "Spent on"),
    "no_reward": (["r"], "feeds made no progress"),
    "set_budget": (["j", ":", *"budget", "enter", "x", "enter"], "usd=2x"),
}


@pytest.fixture(autouse=True)
def _agent_on_path(project, monkeypatch):
    """Only looked up, for the start dialog. Nothing runs, so the pictures are the same on a kernel without Landlock."""
    monkeypatch.setattr("runners.sandbox.landlock.is_available", lambda: True)
    (project.scratch / "claude").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{project.scratch}:{project.env['PATH']}")


def settle(keys, sign):
    async def script(plain_pilot):
        pilot = WaitingPilot(plain_pilot.app)
        # The app is already running, so the pilot does not know of the first queries. Only a dialog's worker may stay.
        dialog_worker = pilot.app.main_screen._await_showing_errors.__name__

        def has_no_queries(_):
            return all(worker.name == dialog_worker for worker in pilot.app.workers)

        if keys:  # behind a dialog that opens sooner, the screen is not laid out
            await until(pilot, "q quit")
        await until(pilot, has_no_queries)
        await pilot.press(*keys)
        await until(pilot, sign)
        await until(pilot, has_no_queries)
        for _ in range(2):  # a pane's height follows from the layout before, and the clock would redraw at any time
            pilot.app.main_screen.redraw()
            await pilot.wait_until_idle()

    return script


@SIZES
@pytest.mark.parametrize("view", VIEWS)
def test_screen(project, snap_compare, view, size):
    with sample_history(project) as sample:
        assert snap_compare(LoopApp(sample.control()), terminal_size=size, run_before=settle(*VIEWS[view]))


@pytest.mark.parametrize("view", COSTLY_VIEWS)
def test_budget_screen(project, snap_compare, view):
    with costly_history(project) as sample:
        assert snap_compare(LoopApp(sample.control()), terminal_size=(80, 24), run_before=settle(*COSTLY_VIEWS[view]))


@pytest.mark.parametrize(
    ("view", "size"),
    [*((view, (80, 24)) for view in ITEM_VIEWS), ("plan", (160, 48)), ("plan", (112, 27))],
    ids=["plan", "lanes", "inbox", "comment", "plan-160x48", "readme"],
)
def test_item_screen(project, snap_compare, view, size):
    with item_history(project) as sample:
        assert snap_compare(LoopApp(sample.control()), terminal_size=size, run_before=settle(*ITEM_VIEWS[view]))


@SIZES
def test_first_screen(project, snap_compare, size):
    project.commit({"package.json": '{"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}}'})
    project.commit({"package-lock.json": "{}"})
    app = LoopApp(LocalControl(Repo(project.root), now=lambda: NOW))
    assert snap_compare(app, terminal_size=size, run_before=settle([], "Begin a loop"))
