"""What some layouts have by default, and any lane may set."""

import json

import pytest

from lanes.record.facts import Signal
from runners.signals.send import send_to_worker
from tests.support.clock import FakeClock

WORK = 'commit "file-$N.txt"'


def resume(project, clock, **values):
    return send_to_worker(project.reader(), "main", Signal("resume", values=values), clock.now(), restart=False)


def test_a_checkpoint_pauses_and_the_stop_holds_until_a_reset_or_a_new_day(project):
    project.loop().agent(WORK, checkpoint={"pause": 1, "stop": 2})
    clock = FakeClock()
    assert "checkpoint at 1 commit" in project.supervise(clock).reason
    assert (project.lane()["state"], project.lane()["needs_you"]) == ("paused", True)

    resume(project, clock)
    assert "2-commit hard stop" in project.supervise(clock).reason
    assert resume(project, clock).state == "refused"
    assert project.calls() == 2

    clock.elapsed += 86400
    assert resume(project, clock).state == "in_effect"
    assert "checkpoint at 1 commit" in project.supervise(clock).reason
    assert project.calls() == 3


def test_personas_take_turns_and_their_list_is_read_for_every_run(project):
    def personas(*ids):
        listed = [{"id": each, "name": each, "instructions": [f"Be {each}"], "showGlobalHistory": 5} for each in ids]
        project.write({"team.json": json.dumps(listed)})

    personas("ant", "bee")
    project.loop().agent(WORK, personas="team.json")
    project.supervise(FakeClock(), runs=2)
    personas("ant", "bee", "cat")
    project.supervise(FakeClock(), runs=1)

    assert [run.persona for run in project.reader().record.runs()] == ["ant", "bee", "cat"]
    assert "Be cat" in project.prompt(3)
    assert "bee 2: Write file-2.txt; landed on main" in project.prompt(3)


def test_at_l0_the_lane_asks_before_each_run(project):
    project.loop().agent(WORK, autonomy="L0")
    assert "it asks first" in project.supervise(FakeClock()).reason
    assert (project.calls(), project.lane()["state"]) == (0, "blocked")

    send_to_worker(project.reader(), "main", Signal("answer", text="Yes, go"), 0, restart=False)
    assert "it asks first" in project.supervise(FakeClock()).reason
    assert project.verdicts() == ["accepted"]
    assert "Yes, go" in project.prompt(1)

    send_to_worker(project.reader(), "main", Signal("answer", text="No, not that."), 0, restart=False)
    assert "you declined" in project.supervise(FakeClock()).reason
    assert project.calls() == 1


def test_only_l4_pushes(project):
    remote = project.folder / "remote.git"
    project.git("init", "--quiet", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.loop().agent(WORK, autonomy="L3", push=True, allow=["push"])
    project.supervise(FakeClock(), runs=1)
    assert project.reader().read_named_worker("main").settings.allow == ()
    assert project.git("for-each-ref", cwd=remote) == ""

    project.configure(autonomy="L4").supervise(FakeClock(), runs=1)
    assert project.git("rev-parse", "main", cwd=remote) == project.git("rev-parse", "main")


@pytest.mark.long
def test_stop_on_red_pauses_at_the_first_failure_and_a_resume_goes_past_it(project):
    project.loop().agent("commit broken", stop_on=["red"])
    clock = FakeClock()
    assert project.supervise(clock).reason.startswith("gate failure: check fails")
    resume(project, clock)
    project.supervise(clock)
    assert project.calls() == 2


@pytest.mark.long
def test_a_flat_back_off_waits_all_of_fail_wait_at_once(project):
    project.loop().agent("exit 1", back_off="flat", fail_wait="2m")
    project.supervise(FakeClock(), runs=2)
    first, second = project.reader().record.runs()
    assert 120 <= second.started - first.ended < 180
