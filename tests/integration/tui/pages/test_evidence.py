"""The evidence on the screen, and the keys that act on a done claim."""

import pytest

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.screen import drive, row, until


def watch(project, script):
    drive(LocalControl(Repo(project.root)), script, (110, 36))


@pytest.mark.long
def test_a_false_claim_is_shown_as_such_and_can_be_reopened(project):
    project.loop(used=3).agent("barrier work").commit({"broken": "", "DONE.md": "All done.\n"})

    async def script(pilot):
        assert "V verify" in await until(pilot, "DONE.md says done; not verified")
        await pilot.press("V")
        await until(pilot, lambda screen: "! claimed" in row(screen, "main"))
        await pilot.press("]", "]")
        screen = await until(pilot, "✗ test ! -e broken")
        assert "claimed done, check fails" in row(screen, "main")
        assert "the checks pass · not checked" in screen
        await pilot.press("o")
        await until(pilot, "Reopen main?")
        await pilot.press("y")
        await until(pilot, lambda screen: "idle" in row(screen, "main"))

    watch(project, script)
    assert not project.landed("DONE.md")


@pytest.mark.long
def test_a_repeated_question_is_on_the_first_screen_with_its_age(project):
    project.loop("api", "web").agent("echo 'Should prices include VAT?'").cli("run", "--lane", "web", code=1)

    async def script(pilot):
        first = (await until(pilot, "? question")).split("\n")[4]
        assert first.split()[:3] == ["▌web", "?", "question"]
        assert first.split()[3].endswith("s")
        assert "Should prices include VAT?" in first

    watch(project, script)


@pytest.mark.long
def test_the_diff_tab_follows_the_work_from_held_to_landed(project):
    project.loop().agent(r"""commit 'odd [name].txt' "[/] $(printf '\033')[2Jtext" """, land="review")
    project.cli("run", "--once", code=1)

    async def script(pilot):
        await pilot.press("[", "[")
        screen = await until(pilot, "Not landed yet: 1 commit on loop/main/0")
        assert "▾ odd [name].txt" in screen
        assert "+ [/] text" in screen
        project.cli("accept")
        assert "+ [/] text" in await until(pilot, "Nothing waits. The last landing")

    watch(project, script)
