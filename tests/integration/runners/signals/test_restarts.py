"""A decision starts a stopped lane again only if it takes effect, and accepted work lifts a no-reward pause."""

import time

import pytest

from lanes.record.facts import StartOptions
from lanes.util.times import format_iso
from runners.commands.launch import reason_not_to_start
from tests.support.clock import FakeClock
from tests.support.plans import item_agent, states, write_plan
from tests.support.project import barrier

CHECK = "test ! -e a.txt || test ! -e clash"


@pytest.mark.long
def test_an_accept_that_the_checks_refuse_starts_no_run_and_does_not_swallow_a_start(project):
    script = "[ $N = 1 ] && commit a.txt && commit DONE.md || barrier run"
    project.loop().agent(script, land="review", checks=[CHECK]).supervise(FakeClock())
    project.commit({"clash": ""})
    said = project.cli("accept", code=1).stdout
    project.wait_stopped()
    assert "starts again" not in said
    assert (project.calls(), project.verdicts()) == (1, ["failed_checks"])
    assert "`accept` was refused" in project.reader().record.history("main").last_stop.reason

    starts = project.reader().record.history("main").since
    for command in (["reopen"], ["answer", "yes"], ["undo", "--run", project.runs()[0]["id"]]):
        project.cli(*command, code=1)
    assert project.reader().record.history("main").since == starts

    project.configure(checks=[f"{barrier('check')}; {CHECK}"]).cli("accept", "--detach")
    project.reach("check")
    assert reason_not_to_start(project.reader().read_named_worker("main"), StartOptions(), time.time()) is None
    project.open("check")
    project.start()
    project.reach("run")


@pytest.mark.long
def test_a_refused_accept_of_one_item_starts_no_item(project):
    item_agent(write_plan(project, {1: []}), "commit a.txt; offer", workers=2, land="review", checks=[CHECK])
    project.supervise(FakeClock("2020-01-07T01:00:00Z"))
    project.commit({"clash": ""})
    project.cli("accept", "--item", "W-1", code=1)
    project.wait_stopped()
    assert (project.calls(), states(project)) == (1, {"W-1": "ready"})
    assert project.reader().record.history("main").last_stop.summary == "`accept` was refused, so no run was started"


@pytest.mark.long
@pytest.mark.parametrize("has_items", [False, True])
def test_accepted_work_lifts_a_no_reward_pause(project, has_items):
    script = "case $N in 1) commit a.txt; [ -z $LOOP_ITEM ] || offer;; 2) ;; *) barrier run;; esac"
    settings = {"land": "review", "no_reward": {"attempts": 1}}
    if has_items:
        item_agent(write_plan(project, {1: [], 2: []}), script, workers=1, **settings)
    else:
        project.loop().agent(script, **settings)
    project.supervise(FakeClock(start=format_iso(time.time() - 3600)))
    assert (project.calls(), project.reader().record.history("main").hold.cause) == (2, "no_reward")
    project.cli("accept")
    project.reach("run")
    assert project.landed("a.txt")
    assert project.reader().record.history("main").hold is None
