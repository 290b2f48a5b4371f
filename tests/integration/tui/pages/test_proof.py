"""Proof, a weakened test and checks that wait for another try, on the screens and in the reports."""

import sys

import pytest

from lanes.record.facts import RunSettled
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.screen import drive, until

TESTS = """\
import unittest

import app


class AppTest(unittest.TestCase):
    def test_one(self):
        self.assertEqual(app.ONE, 1)
"""
PROOF = "1 new test fails without this change · 1 test before, 2 after"


def with_tests(project, script, **settings):
    project.loop().commit({"app.py": "ONE = 1\n", "test_app.py": TESTS})
    checks, env = [f"{sys.executable} -m unittest"], {"PYTHONDONTWRITEBYTECODE": "1"}
    return project.agent(script, checks=checks, env=env, setup=[], **settings)


def watch(project, script):
    drive(LocalControl(Repo(project.root)), script, (120, 50))


def test_every_view_has_the_same_proof_and_the_lane_ends_verified(project):
    new_test = r"printf '\n    def test_two(self):\n        self.assertEqual(app.TWO, 2)\n' >> test_app.py"
    with_tests(
        project, f"echo 'TWO = 2' >> app.py; {new_test}; git commit -qam 'Add two'; commit DONE.md", land="review"
    ).cli("run", code=1)
    assert project.runs()[0]["proof"]["text"] == PROOF
    row = "Add two · +4 −0 · 1 new test · ready for review"
    assert all(row in project.cli(command).stdout for command in ("brief", "status", "logs"))
    log = project.cli("logs").stdout
    assert ("fails, as it should" in log, "✗" in log) == (True, False)

    async def script(pilot):
        await until(pilot, "To review  Add two · +4 −0 · 1 new test")
        await pilot.press("]", "]")
        assert "test_two" in await until(pilot, PROOF)
        await pilot.press("2")
        assert PROOF in await until(pilot, "Checks")

    watch(project, script)
    project.cli("accept")
    lane, brief = project.lane(), project.cli("brief", "--markdown").stdout
    assert (lane["verified"], lane["reason"].split(" · ")[0], lane["proof"]["text"]) == (True, "verified", PROOF)
    assert "Done, and verified" in brief
    assert PROOF in brief.partition("What was built")[2]


@pytest.mark.long
def test_held_work_shows_the_weakened_test_with_its_failure_and_its_diff(project):
    with_tests(project, "sed -i s/1/2/ app.py test_app.py; commit a.txt").cli("run", "--runs", "2", code=1)
    assert "run 2 was held" in " ".join(project.cli("brief").stdout.split())

    async def script(pilot):
        await until(pilot, "weakens the tests")
        for keys, sign in ((("]", "]"), "weakened_tests held"), (("2",), "Finding")):
            await pilot.press(*keys)
            screen = await until(pilot, sign)
            assert all(text in screen for text in ("test_one", "2 != 1", "│ +        self.assertEqual(app.ONE, 2)"))

    watch(project, script)


@pytest.mark.long
def test_a_run_whose_checks_are_tried_again_needs_nobody(project):
    project.loop().agent("true").cli("run", "--once")
    record = project.reader().record
    run = project.runs()[0]["id"]
    record.add("main", RunSettled(run, None, "main fails now", excused=True, retry_at=record.now() + 60))
    lane = project.lane()
    assert (lane["needs_you"], lane["reason"].split(" · ")[0]) == (
        False,
        "its checks are tried again at the next start",
    )
    assert "to recheck" in project.cli("runs").stdout
    assert project.runs()[0]["retry_at"]
    assert project.runs()[0]["verdict"] == "to_recheck"
    assert project.report("brief")["needs_you"] == []
