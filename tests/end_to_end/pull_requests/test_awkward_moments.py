"""People merge, push and delete at moments that do not suit the lane, and the plan still ends true."""

import pytest

from tests.support.forges.gitea import GiteaTeam
from tests.support.forges.proxy import Proxy
from tests.support.plans import TASK, item_agent, prompts, states, write_plan
from tests.support.waiting import wait_for


def catch_up(project):
    return project.cli("run", "--once", code=None)


@pytest.mark.long
def test_work_that_is_merged_into_its_parent_lands_only_if_that_comes_in_time(project, gitea):
    item_agent(write_plan(project, {1: [], 2: [1], 3: [1]}), "finish", workers=2)
    team = gitea()
    project.configure(poll_every=60)
    catch_up(project)
    catch_up(project)
    parent, early, late = (team.pull_of(f"W-{number}") for number in (1, 2, 3))

    team.merge(early)
    team.merge(parent)
    team.merge(late)
    catch_up(project)

    assert states(project) == {"W-1": "landed", "W-2": "landed", "W-3": "review"}
    again = team.pulls()[3]
    assert (again.base, team.changed_files(again)) == ("main", ["W-3.txt"])


@pytest.mark.long
def test_a_persons_push_takes_no_unjudged_work_along_and_outlives_a_rejection(project, gitea):
    script = "case $N in 1) commit 1.txt;; 2) commit .github/workflows/ci.yml;; 4) commit 4.txt;; esac"
    is_red = project.scratch / "red"
    project.loop().agent(script, checks=[f"test ! -e .github -o ! -e {is_red}"])
    team = gitea()
    project.configure(poll_every=60)
    is_red.touch()
    catch_up(project)
    catch_up(project)
    assert project.verdicts() == ["candidate", "failed_checks"]
    is_red.unlink()
    [pull] = team.pulls()

    theirs = team.push(pull.branch, {"theirs.txt": "mine\n", TASK: "My plan\n"})
    wait_for(lambda: team.pulls()[0].head == theirs, "the push to show")
    catch_up(project)
    assert [each.head for each in team.pulls()] == [theirs]

    project.cli("reject", "--run", project.reader().record.history("main").last_run.id)
    project.wait_stopped()
    catch_up(project)
    assert team.changed_files(pull) == [TASK, "1.txt", "4.txt", "theirs.txt"]


@pytest.mark.long
def test_work_that_is_pushed_just_after_the_merge_gets_a_pull_request_of_its_own(project, gitea_server):
    project.loop(limit=2).agent('commit "$N.txt"', stop_on=["held"])
    with Proxy(gitea_server.url) as proxy:
        team = GiteaTeam(project, gitea_server, proxy.url)
        project.configure(poll_every=60)
        catch_up(project)
        unmerged = team.pulls()

        def merge_before_push(moment, method, path):
            if unmerged and (moment, method) == ("before", "POST") and path.endswith("git-receive-pack"):
                team.merge(unmerged.pop())
            return True

        proxy.may_pass = merge_before_push
        catch_up(project)
        assert project.verdicts() == ["accepted", "candidate"]
        second = team.pulls()[1]
        assert team.changed_files(second) == ["2.txt"]

        team.comment(second, "More, please")
        assert "run budget reached (2 of 2)" in catch_up(project).stdout
        assert project.calls() == 2


@pytest.mark.long
def test_a_conflict_counts_towards_no_pause_and_a_deleted_pull_request_stops_nothing(project, gitea):
    script = '[ $TRY = 3 ] || { git rebase -X theirs main; finish "try $TRY"; }'
    item_agent(write_plan(project, {1: [], 2: []}), script, workers=2)
    team = gitea()
    project.configure(poll_every=60)
    catch_up(project)
    first, second = team.pull_of("W-1"), team.pull_of("W-2")

    team.push_to_main({"W-1.txt": "the base's\n"})
    team.call("DELETE", f"issues/{second.number}")
    catch_up(project)

    assert states(project) == {"W-1": "review", "W-2": "blocked"}
    assert team.files(first.branch)["W-1.txt"] == "try 2\n"
    assert [run.rewarded.counts for run in project.reader().record.runs() if run.item == "W-1"] == [False, False]

    team.push_to_main({"other.txt": "newer\n"})
    team.comment(first, "Thanks")
    catch_up(project)
    catch_up(project)
    [reply] = team.comments(first)
    assert f"changed nothing. {team.pulls()[0].head} is the same work" in reply


@pytest.mark.long
def test_a_revision_that_conflicts_with_a_persons_push_is_made_again_on_top_of_it(project, gitea):
    item_agent(write_plan(project, {1: []}), "[ $TRY != 2 ] || barrier revising; finish", workers=1)
    team = gitea()
    project.configure(poll_every=1).start()
    pull = team.pull_of("W-1")
    project.wait_until(lambda lane: not lane.histories["main@W-1"].awaits_operator)
    project.cli("revise", "--item", "W-1", "Count on")
    project.reach("revising")
    theirs = team.push(pull.branch, {"W-1.txt": "mine\n"})
    project.open("revising")

    team.pull_of("W-1", lambda each: each.head not in (pull.head, theirs))
    project.cli("signal", "drain", "--all", "--wait")
    assert "Count on" in prompts(project, "W-1")[2]
    assert project.git("log", "--format=%H", "-2", cwd=team.clone(pull.branch)).split()[1] == theirs
    assert "2" in project.saved("W-1.txt")
