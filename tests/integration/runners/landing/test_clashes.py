"""A clash only puts a verdict off: the review, the operator's approval and the counts of failures outlast it."""

import pytest

from lanes.record.facts import Receipt, Signal
from runners.admission.check_retry import DELAYS
from tests.support.clock import FakeClock
from tests.support.plans import item_agent, write_plan
from tests.support.waiting import wait_for

FREE = 'test ! -e "$SCRATCH/held"'


def freeing(project):
    """Return a clock that ends the clash once the supervisor waits to check the work again."""

    def free():
        if reader.record.histories()["main"].check_retry:
            (project.scratch / "held").unlink(missing_ok=True)

    reader = project.reader()
    return FakeClock(on_idle=free)


def history(project, name="main"):
    return project.reader().read_named_worker(name).history


def with_review(project, says, **settings):
    script = f'if [ "$LOOP_ROLE" = review ]; then echo "{says}"; else commit a; mark held; fi'
    return project.loop().agent(script, checks=[FREE], **settings)


def test_work_is_reviewed_after_a_clash(project):
    with_review(project, "PASS").configure(reviewer=project.settings["agent"]).supervise(freeing(project), runs=1)
    assert (project.landed("a"), project.calls(), project.runs()[0]["review"]) == (True, 2, ["PASS"])


@pytest.mark.long
def test_a_blocker_of_the_verify_run_outlasts_a_clash(project):
    with_review(project, "BLOCKER: it leaks", verify_run=True).supervise(freeing(project), runs=1)
    assert (project.landed("a"), project.calls(), project.verdicts()[0]) == (False, 2, "failed_checks")


@pytest.mark.long
@pytest.mark.parametrize("other_work", ["true", "commit web/b"])
def test_a_lane_with_other_checks_does_not_make_a_clash_red(project, other_work):
    script = f'if [ "$LOOP_LANE" = web ]; then {other_work}; else barrier api; commit api/a; mark held; fi'
    project.loop("api", "web").agent(script, checks=[FREE], lanes={"web": {"checks": ["true"]}})
    project.start("--once", "--lane", "api")
    project.reach("api")
    project.cli("run", "--once", "--lane", "web", code=None)
    project.open("api")
    project.wait_until(lambda lane: lane.history.last_run, "api")
    assert (bool(history(project, "api").check_retry), project.status()["problems"]) == (True, [])


@pytest.mark.long
def test_accept_outlasts_a_clash_and_a_rebase_and_lands_only_what_was_accepted(project):
    project.loop("api", "web").agent("commit $LOOP_LANE/$N", checks=[FREE], land="review")
    for _ in range(2):
        project.cli("run", "--once", "--lane", "api", code=None)
    first = project.runs("api")[0]["id"]
    project.git("commit", "--allow-empty", "-qm", "Move the base")
    project.cli("run", "--once", "--lane", "web", code=None)  # the moved base passes
    (project.scratch / "held").touch()
    project.cli("accept", "--lane", "api", "--run", first)
    project.wait_stopped("api")
    assert (history(project, "api").check_retry.run, project.landed("api/1")) == (first, False)
    (project.scratch / "held").unlink()
    project.commit({"other": "x"})
    project.supervise(FakeClock(), "api", runs=0)
    assert project.verdicts("api") == ["accepted", "candidate"]
    assert (project.landed("api/1"), project.landed("api/2")) == (True, False)


@pytest.mark.long
def test_run_now_spends_one_try(project):
    project.loop().agent("commit a; mark held", checks=[FREE]).supervise(FakeClock(), runs=1, once=True)
    tries = history(project).check_retry.tries
    record = project.reader().record
    record.add("main", Signal("run_now"))
    record.add("main", Receipt(history(project).pending_signals()[0].id, "in_effect", ""))
    project.supervise(clock := FakeClock(), runs=1, until=clock.now() + 20)  # before the next try is due
    assert (history(project).check_retry.tries, project.calls()) == (tries + 1, 1)


@pytest.mark.long
def test_work_that_is_red_after_a_clash_counts_as_failed_and_unproductive(project):
    project.loop().agent("commit broken; [ $N = 1 ] || mark held", checks=[FREE, "test ! -e broken"])
    project.supervise(freeing(project), runs=2)
    after = history(project)
    assert (project.verdicts(), after.consecutive_failures, len(after.unproductive_runs)) == (
        ["failed_checks"] * 2,
        2,
        2,
    )


@pytest.mark.long
def test_accepted_work_waits_for_a_base_that_the_operator_broke_and_stays_accepted(project):
    project.loop().agent("commit a", checks=["test ! -e broken"], land="review").cli("run", "--once", code=None)
    project.commit({"broken": ""})
    project.cli("accept")
    project.wait_stopped()
    project.supervise(clock := FakeClock(), until=clock.now() + 3000)
    assert history(project).check_retry.tries > len(DELAYS)
    assert (project.calls(), len(project.status()["problems"])) == (1, 1)

    project.git("revert", "--no-edit", "HEAD")
    project.supervise(clock, runs=0)
    assert (project.verdicts(), project.calls(), project.landed("a")) == (["accepted"], 1, True)


@pytest.mark.long
def test_with_allow_red_an_agent_may_fix_the_base_for_which_accepted_work_waits(project):
    script = "[ $N = 1 ] && commit a || { git rm -q broken; git commit -qm Mend; }"
    project.loop().agent(script, checks=["test ! -e broken"], land="review").cli("run", "--once", code=None)
    project.commit({"broken": ""})
    project.cli("accept")
    project.wait_stopped()
    project.cli("run", "--once", "--allow-red", code=None)
    assert (project.calls(), project.verdicts()[-1]) == (2, "candidate")
    project.cli("accept")
    assert (project.landed("a"), project.landed("broken")) == (True, False)


@pytest.mark.long
def test_an_accepted_item_lands_as_soon_as_the_base_is_fixed(project):
    write_plan(project, {1: [], 2: []})
    script = '[ "$I" = W-1 ] || barrier never; finish'
    item_agent(project, script, checks=["test ! -e broken"], workers=2, land="review").start()
    wait_for(lambda: history(project, "main@W-1").candidates, "W-1 to be held")
    project.commit({"broken": ""})
    project.cli("accept", "--item", "W-1")
    project.git("revert", "--no-edit", "HEAD")
    wait_for(lambda: project.landed("W-1.txt"), "W-1 to land")
    assert [run["verdict"] for run in project.runs() if run["item"] == "W-1"] == ["accepted"]


@pytest.mark.long
def test_a_finished_item_waits_for_a_base_that_the_operator_broke(project):
    write_plan(project, {1: [], 2: [1]})
    item_agent(
        project, '[ "$I" = W-1 ] && barrier go || barrier never; finish', checks=["test ! -e broken"], workers=2
    ).start()
    project.reach("go")
    project.commit({"broken": ""})
    project.open("go")
    wait_for(lambda: history(project, "main@W-1").check_retry, "the verdict to be put off")
    project.git("revert", "--no-edit", "HEAD")
    project.reach("never")
    assert [run["verdict"] for run in project.runs() if run["item"] == "W-1"] == ["accepted"]
