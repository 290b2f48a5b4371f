"""Requesting changes to held work, and commenting on work that has landed."""

import json
from unittest.mock import patch

import pytest

from lanes.model.review import LineComment, Review
from runners.api.control import LocalControl
from runners.api.work.changes import GetRunChanges
from runners.api.work.review import RequestChanges, SaveDraft
from runners.process.clock import Clock
from runners.signals.review_drafts import read_draft
from tests.support.plans import TASK, item_agent, prompts, states, write_plan
from tests.support.waiting import wait_for


def held(project, worker):
    return list(project.reader().record.history(worker).candidates.values())


def test_an_item_is_revised_at_once_after_the_night_and_shows_what_changed_since(project):
    write_plan(project, {1: [], 2: [], 3: []})
    script = """
        case $TRY in
            1) printf 'one\\ntwo\\nthree\\n' > "$I.py"; git add "$I.py"; finish;;
            2) sed -i s/two/2/ "$I.py"; git commit -qa --amend --no-edit;;
        esac
    """
    item_agent(project, script, workers=2, land="review").cli("run", "--once", code=1)
    project.cli("accept", "--item", "W-2")

    for comment, cause in [("W-1.py:4:x", "ends at line 3"), ("no.py:1:x", "no file"), ("W-1.py", "PATH:LINE:TEXT")]:
        assert cause in project.cli("revise", "--item", "W-1", "--comment", comment, code=2).stderr
    project.cli("revise", "--item", "W-1", "--comment", "W-1.py:2-3:Use digits: `2`", "Keep the rest")
    project.wait_stopped()

    assert states(project) == {"W-1": "review", "W-2": "landed", "W-3": "ready"}
    assert "W-1.py:2-3\n> two\n> three\nUse digits: `2`" in prompts(project, "W-1")[1]
    assert "Keep the rest" in prompts(project, "W-1")[1]
    [candidate] = held(project, "main@W-1")
    assert project.git("show", "--format=", "--numstat", candidate.since_review, "--", "W-*") == "1\t1\tW-1.py"

    project.cli("accept", "--item", "W-1")
    assert project.git("show", "main:W-1.py") == "one\n2\nthree"
    assert not project.git("for-each-ref", "refs/loop/reviewed")
    assert states(project)["W-3"] == "ready"

    added = json.loads(project.cli("revise", "--item", "W-1", "--comment", "W-1.py:1:Why one?", "--json").stdout)
    assert added["items"] == ["W-4"]
    assert all(text in project.read(TASK) for text in ("W-4: Follow up: Build part 1", "> one", "Why one?"))


@pytest.mark.long
def test_a_finished_lanes_work_is_revised_and_held_again_though_no_gate_holds_it(project):
    script = """
        case $N in
            1) commit a.txt; commit vendor/lib.txt; commit DONE.md;;
            2) commit broken;;
            3) git reset -q --hard main; commit a.txt; commit DONE.md;;
        esac
    """
    project.loop(limit=1).agent(script, forbidden=["vendor/**"]).cli("run", "--once", code=1)
    project.cli("revise", "Leave vendor alone")
    project.wait_stopped()

    assert project.verdicts() == [None, "failed_checks", "candidate"]
    assert all("Leave vendor alone" in project.prompt(number) for number in (2, 3))
    assert not project.landed("a.txt")
    project.cli("accept")
    assert (project.landed("a.txt"), project.lane()["state"]) == (True, "done")
    assert "waits for your review" in project.cli("revise", "More", code=1).stdout


@pytest.mark.long
def test_the_second_look_has_the_later_runs_that_were_not_read_and_the_comments_on_them(project):
    project.loop().agent("commit $N.txt", land="review").cli("run", "--runs", "2", code=1)
    control, (first, later) = LocalControl(project.reader().repo), project.reader().record.history("main").candidates
    unsent = Review("", (LineComment("2.txt", 1, "Why?"),))
    control.execute(SaveDraft("main", later, unsent))
    project.cli("revise", "--run", first, "Add one more")
    project.wait_stopped()

    [revised] = project.reader().record.history("main").candidates  # `--runs 2` starts nothing else
    [changes] = control.query(GetRunChanges("main", revised))
    assert [file.path for file in changes.files if not file.is_notes] == ["2.txt", "3.txt"]
    assert (changes.is_since_review, changes.draft) == (True, unsent)


@pytest.mark.long
def test_a_revision_starts_beside_an_item_with_its_paths_and_outlasts_a_failure_and_a_question(project):
    write_plan(project, {1: [], 2: []}, details=dict.fromkeys((1, 2), "Paths: `shop/`"))
    script = """
        case $I-$TRY in
            W-1-2) commit half.txt; exit 1;;
            W-1-3) echo Which one? > BLOCKED.md;;
            W-2-1) barrier other;;
            *) finish;;
        esac
    """
    item_agent(project, script, workers=2, land="review").start()
    project.reach("other")
    project.cli("revise", "--item", "W-1", "Use digits")
    wait_for(lambda: states(project) == {"W-1": "waiting", "W-2": "running"}, lambda: str(states(project)))
    project.signal("run_now")
    wait_for(lambda: states(project) == {"W-1": "blocked", "W-2": "running"}, lambda: str(states(project)))
    project.cli("answer", "--item", "W-1", "The first")
    wait_for(lambda: states(project)["W-1"] == "review", lambda: str(states(project)))

    assert project.verdicts("main@W-1") == [None, None, None, "candidate"]
    assert all(text in prompts(project, "W-1")[3] for text in ("Use digits", "The first"))


@pytest.mark.long
def test_refused_comments_come_back_and_a_revision_that_waited_ends_when_the_work_is_taken_out(project):
    project.loop().agent("[ $N = 1 ] && commit a.txt || git reset -q --hard main", land="review")
    project.cli("run", "--once", code=1)
    repo, [run] = project.reader().repo, project.reader().record.history("main").candidates
    project.signal("pause")
    with patch("runners.signals.send.DetachedSupervisor"):  # so that both wait for the next supervisor
        for text in ("Take it out", "Too late"):
            assert LocalControl(repo).execute(RequestChanges("main", run, text))[0].ok
    project.supervise(Clock(), runs=0)
    assert (read_draft(repo, run), project.calls()) == (Review("Too late"), 1)

    project.signal("resume")
    project.wait_until(lambda lane: lane.history.runs > 1 and not lane.is_supervised)
    assert project.verdicts() == [None, "unchanged"]
