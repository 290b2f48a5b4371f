"""The screen over a loop that its own harness runs."""

import subprocess
import time

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.samples.improvement import DAY, RESULT, assistant_line, improvement_loop, log_name, table_row
from tests.support.screen import drive, row, until


def test_its_agent_is_watched_live(project):
    improvement_loop(project)
    with (project.root / "improvement/SUCCINCT-CHANGELOG.md").open("a") as table:
        table.write(table_row(11, "Tester", DAY, "Covered the tax"))
    harness = subprocess.Popen(["sh", "improvement/loop.sh"], cwd=project.root, env=project.env)
    project.reach("harness")
    log = log_name(time.time())

    async def script(pilot):
        screen = await until(pilot, "Covered the tax")
        assert "unverified run 11 · Tester" in screen
        assert f"loop.sh pid {harness.pid}" in screen
        assert [cell for cell in row(screen, "main").split() if cell in ("running", "12", "?")] == [
            "running",
            "12",
            "?",
        ]

        project.write({log: assistant_line("Reading the cart")})
        await until(
            pilot, lambda screen: "Reading the cart" in row(screen, "main") and screen.count("Reading the") == 2
        )
        await pilot.press("x")
        await until(pilot, "Another runner has main")
        await pilot.press("n")
        await pilot.press("]")
        screen = await until(pilot, log)
        assert "Layout    improvement" in screen
        assert "Latest    11 (Tester)" in screen

        with (project.root / log).open("a") as file:
            file.write(RESULT)
        await until(pilot, lambda screen: "another loop" in row(screen, "main"))

    drive(LocalControl(Repo(project.root)), script)
    lane, in_place = project.lane(), project.configure(workspace="in-place").lane()
    project.write({"stop.txt": ""})
    harness.wait()
    assert (lane["run"], lane["spent"]["usd"]) == ({"used": 12, "limit": None}, None)
    assert (lane["branch"], in_place["branch"]) == (None, "main")  # a clone has no branch before our first run


def test_the_first_start_is_whole_on_a_small_screen(project, monkeypatch):
    (project.scratch / "claude").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{project.scratch}:{project.env['PATH']}")
    improvement_loop(project).configure(verify_run=True, checkpoint={"pause": 3, "stop": 5})
    project.write({".github/workflows/night.yml": "run: improvement/loop.sh\n"})

    async def script(pilot):
        await until(pilot, "Press s")
        await pilot.press("s")
        screen = await until(pilot, "Go on (y)")
        for setting in ("agent: {model: opus}", "agent: {model: opus, permissions: skip}", "push: true", "wait: 2m"):
            assert f"  {setting}  " in screen
        await pilot.press("y")
        screen = await until(pilot, "Start (y)")
        assert "night.yml:1" in screen
        assert "by default: $0.00 of $50" in screen
        await pilot.press("n")

    drive(LocalControl(Repo(project.root)), script)
    assert project.runs() == []
