"""A cairn lane's first start asks for its level of autonomy."""

from lanes.layouts import LAYOUTS
from lanes.repo.paths import Repo
from runners.admission.autonomy import level_to_offer
from runners.api.control import LocalControl
from runners.commands.init.new_loop import LoopInitializer
from tests.support.project import LOOP_TUI
from tests.support.screen import drive, until
from tests.support.terminal import Pty


def set_up(project):
    LoopInitializer(project.agent("true").reader(), LAYOUTS["cairn"]).initialize("Fly", (), ())


def level_and_offer(project):
    repo_state = project.reader().read_repo()
    return repo_state.settings_of("main").autonomy, level_to_offer(repo_state, "main")


def test_run_asks_until_it_gets_a_level_and_the_settings_override_it(project):
    set_up(project)
    with Pty([LOOP_TUI, "run", "--once"], project.env, project.root) as terminal:
        terminal.wait_for("Autonomy level [L2]")
        terminal.send("7\n")
        terminal.wait_for("press Enter for L2")
        terminal.send("l0\n")
        project.wait_state("blocked")
        project.wait_stopped()
    assert (level_and_offer(project), project.calls()) == ((0, None), 0)
    assert level_and_offer(project.configure(autonomy="L3")) == (3, None)


def test_the_screen_asks_before_it_shows_the_plan(project):
    set_up(project)

    async def script(pilot):
        await until(pilot, "main")
        await pilot.press("s")
        await until(pilot, "How much may main do on its own?")
        await pilot.press("escape")
        assert level_and_offer(project) == (2, 2)
        await pilot.press("s")
        await until(pilot, "How much may main do on its own?")
        await pilot.press("0")
        await until(pilot, "before each run")

    drive(LocalControl(Repo(project.root)), script)
    assert level_and_offer(project) == (0, None)
