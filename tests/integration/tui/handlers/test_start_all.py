"""Starting all lanes from the screen."""

from lanes.record.facts import SupervisorStopped
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.screen import drive, until


def test_it_says_why_when_only_a_lane_that_starts_by_name_could_start(project):
    project.loop("api")
    project.commit({".ai/lanes/api/BLOCKED.md": "Which database?\n"})
    project.reader().record.add("control", SupervisorStopped("it ran once"))
    control = LocalControl(Repo(project.root))
    workers = control.snapshot().workers
    assert [(each.state, each.on_demand) for each in workers] == [("blocked", False), ("idle", True)]

    async def script(pilot):
        await pilot.press("S")
        await until(pilot, "Cannot start all", timeout=10)

    drive(control, script)
