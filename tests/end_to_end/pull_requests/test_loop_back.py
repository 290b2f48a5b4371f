"""What comes back from the forge: failed CI, comments, conflicts, people's commits, merges and refusals."""

import pytest

from tests.support.forges.gitea import GiteaTeam
from tests.support.forges.proxy import Proxy
from tests.support.plans import item_agent, prompts, states, write_plan


def catch_up(project):
    return project.cli("run", "--once", code=None)


def one_item(project, gitea, script="finish", **settings):
    """Return the team and the pull request of a plan with one item."""
    item_agent(write_plan(project, {1: []}), script, workers=1, **settings)
    team = gitea()
    project.configure(poll_every=60)
    catch_up(project)
    return team, team.pull_of("W-1")


def test_failed_ci_comes_back_three_times_and_a_comment_that_needs_no_change_is_answered(project, gitea):
    team, pull = one_item(project, gitea, 'if [ "$TRY" -lt 5 ]; then finish; else offer; fi')
    for _ in range(4):
        team.report_ci(team.pulls()[0], passed=False, output="red")
        catch_up(project)
    assert len(prompts(project, "W-1")) == 4

    head = team.pulls()[0].head
    team.approve(pull)
    team.comment(pull, "Why is it red?")
    catch_up(project)
    catch_up(project)

    assert len(prompts(project, "W-1")) == 5
    assert "Looks good" not in prompts(project, "W-1")[4]
    assert [each.head for each in team.pulls()] == [head]
    [reply] = team.comments(pull)
    assert f"changed nothing, so the head is still {head}" in reply


def test_a_persons_commit_stays_through_a_revision_and_a_conflict_with_the_base(project, gitea):
    script = """
    if [ "$TRY" = 3 ]; then git rebase -X theirs main; finish both; else finish; fi
    """
    team, pull = one_item(project, gitea, script)
    theirs = team.push(pull.branch, {"theirs.txt": "mine\n"})
    team.pull_of("W-1", lambda each: each.head == theirs)
    team.comment(pull, "Say two")
    catch_up(project)
    assert team.files(pull.branch)["W-1.txt"] == "2\n"

    team.push_to_main({"W-1.txt": "the base's\n"})
    catch_up(project)

    assert "conflicts with main in W-1.txt" in prompts(project, "W-1")[2]
    clone = team.clone(pull.branch)
    for commit in (theirs, "origin/main"):
        project.git("merge-base", "--is-ancestor", commit, "HEAD", cwd=clone)
    team.merge(pull, "merge")
    catch_up(project)
    assert states(project) == {"W-1": "landed"}
    assert (team.files()["W-1.txt"], team.files()["theirs.txt"]) == ("both\n", "mine\n")


def test_held_work_is_pushed_only_when_accepted_and_a_refused_merge_says_why(project, gitea):
    script = 'commit ".github/workflows/$I.yml"; finish'
    item_agent(write_plan(project, {1: [], 2: [1]}), script, workers=1)
    team = gitea()
    team.require_approval()
    project.configure(poll_every=60).start()
    project.wait_stopped()
    assert [each["name"] for each in team.call("GET", "branches")] == ["main"]

    project.cli("accept", "--item", "W-1")
    first = team.pull_of("W-1")
    project.cli("accept", "--item", "W-2")
    second = team.pull_of("W-2")
    assert "W-1, which must land first" in project.cli("accept", "--item", "W-2", code=1).stdout
    assert "approvals" in project.cli("accept", "--item", "W-1", code=1).stdout
    team.approve(first)
    team.merge(first, "rebase", delete_branch=True)
    project.cli("signal", "drain", "--all", "--wait")
    project.cli("run", "--once", "--resume", code=None)

    moved = team.pull_of("W-2", lambda pull: pull.state == "open")
    assert (moved.base, team.changed_files(moved)) == ("main", [".github/workflows/W-2.yml", "W-2.txt"])
    project.cli("reject", "--item", "W-2", "--reason", "Not like this")
    team.pull_of("W-2", lambda _: team.pulls()[second.number - 1].state == "closed")
    assert states(project)["W-1"] == "landed"


@pytest.mark.long
def test_a_lane_without_items_adds_to_one_pull_request_and_is_done_when_that_is_merged(project, gitea):
    project.loop().agent('commit "$N.txt"; [ "$N" = 1 ] || echo Done > DONE.md')
    team = gitea()
    project.configure(poll_every=60)
    catch_up(project)
    catch_up(project)
    [pull] = team.pulls()
    assert team.changed_files(pull) == ["1.txt", "2.txt"]
    catch_up(project)
    assert (project.calls(), (project.root / "DONE.md").exists()) == (2, False)

    team.merge(pull)
    catch_up(project)

    assert (project.lane()["state"], project.verdicts()) == ("done", ["accepted", "accepted"])
    assert "DONE.md" not in team.files()
    run = project.runs()[0]["id"]
    assert "revert that on the forge" in project.cli("undo", "--run", run, code=1).stdout


def test_work_that_is_checked_during_an_outage_is_delivered_after_it(project, gitea_server):
    item_agent(write_plan(project, {1: []}), "barrier work; finish", workers=1)
    with Proxy(gitea_server.url) as proxy:
        team = GiteaTeam(project, gitea_server, proxy.url)
        project.start()
        project.reach("work")
        proxy.may_pass = lambda *_: False
        project.open("work")
        project.wait_until(lambda lane: lane.history.phase and "waits to be pushed" in lane.history.phase.reason)
        assert project.reader().record.repo_history().forge_failure

        proxy.may_pass = lambda *_: True
        team.pull_of("W-1")
        project.wait_until(lambda _: project.reader().record.repo_history().forge_failure is None)
        project.cli("signal", "drain", "--all", "--wait")
    assert len(prompts(project, "W-1")) == 1


@pytest.mark.long
def test_accept_asks_the_forge_first_and_merges_an_unready_pull_request_only_with_yes(project, gitea):
    team, pull = one_item(project, gitea)
    team.call("POST", f"statuses/{pull.head}", {"state": "pending", "context": "tests"})

    assert "not ready: CI running" in project.cli("accept", "--item", "W-1", code=1).stdout
    assert team.pulls()[0].state == "open"
    project.cli("accept", "--item", "W-1", "--yes")
    assert states(project) == {"W-1": "landed"}
