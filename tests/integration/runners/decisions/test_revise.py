"""Requesting changes to held work, and commenting on work that has landed."""

import json

from tests.support.plans import TASK, item_agent, prompts, states, write_plan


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
