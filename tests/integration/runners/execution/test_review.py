"""The reviewer: a run of its own, which changes nothing and passes only what it has clearly passed."""

from itertools import pairwise

import pytest

from lanes.layouts.loopkit.texts import PLAN, PROMPT


def reviewed(project, author, reviewer, format="text", **settings):
    """One script plays both parts, so $N counts the reviews too."""
    project.loop().agent(f'if [ "$LOOP_ROLE" = review ]; then\n{reviewer}\nelse\n{author}\nfi', format, **settings)
    return project.configure(reviewer=project.settings["agent"])


def test_a_review_is_a_charged_run_of_its_own_that_sees_the_brief_and_the_diff(project):
    project.commit({"IDEA.md": "Sell teapots.\n"})
    passes = """echo '{"type":"result","subtype":"success","result":"PASS","total_cost_usd":0.25}'"""
    reviewed(project, "commit a.txt spout; result 1", passes, "claude", max_parallel=1).cli("run", "--once")

    work, review = project.runs()
    assert (work["role"], work["verdict"], work["review"]) == ("implement", "accepted", ["PASS"])
    assert (review["role"], review["parent"], review["usd"], review["verdict"]) == ("review", work["id"], 0.25, None)
    lane = project.lane()
    assert (lane["spent"]["usd"], lane["run"]["used"]) == (1.25, 1)
    assert all(part in project.prompt(2) for part in ("Sell teapots.", "Make it work", "+spout"))


def test_a_blocker_sends_the_work_back_and_a_note_lands_under_guesses(project):
    reviewer = "[ $N = 2 ] && echo 'BLOCKER: it leaks' || echo 'NOTE: it drips'"
    reviewed(project, 'echo "writing $N"; commit a.txt', reviewer).cli("run", "--runs", "2")

    assert project.verdicts() == ["failed_checks", None, "accepted", None]
    assert "BLOCKER: it leaks" in project.prompt(3)
    assert "## Guesses\n- (reviewer) it drips" in project.read(".ai/task.md")
    log = project.cli("logs", "--run", project.runs()[0]["id"]).stdout + project.cli("logs").stdout
    places = [log.index(part) for part in ("writing 1", "BLOCKER:", "found a blocker", "writing 3", "NOTE:", "landed")]
    assert places == sorted(places)


@pytest.mark.long
@pytest.mark.parametrize("bad", ["echo PASS; exit 1", "exit 0", "echo Perhaps."])
def test_a_bad_review_passes_nothing_and_a_later_good_one_lands_the_work(project, bad):
    reviewed(project, "[ $N = 3 ] || commit a.txt", f"[ $N = 4 ] || {{ {bad}; exit; }}; echo PASS")
    project.cli("run", "--once", code=1)
    lane = project.lane()
    assert (lane["state"], lane["reason"].startswith("the review"), project.landed("a.txt")) == ("review", True, False)

    project.cli("run", "--once")
    assert (project.verdicts(), project.landed("a.txt")) == (["accepted", None, "accepted", None], True)


@pytest.mark.long
def test_what_a_reviewer_writes_goes_nowhere(project):
    reviewer = 'ls > "$SCRATCH/seen"; commit mine.txt; echo x > a.txt; : > loose; : > BLOCKED.md; echo PASS'
    reviewed(project, "commit a.txt", reviewer).cli("run", "--runs", "2")
    assert project.git("ls-files").split() == [".ai/task.md", "README.md", "a.txt"]
    assert (project.read("a.txt"), project.git("status", "--porcelain")) == ("3\n", "")
    assert (project.scratch / "seen").read_text().split() == ["README.md", "a.txt"]


@pytest.mark.long
def test_a_reviewers_commit_on_the_base_blocks_the_lane(project):
    reviewer = f'cd "{project.root}"; commit mine.txt; echo PASS'
    reviewed(project, "commit a.txt", reviewer, sandbox=False).cli("run", "--once", code=1)
    assert "without a landing" in project.lane()["reason"]


@pytest.mark.long
@pytest.mark.parametrize("named", [None, 0, 1])
def test_cancel_during_a_review_lands_nothing_and_keeps_the_work(project, named):
    reviewed(project, "commit a.txt", "echo PASS; barrier review").start()
    project.reach("review")
    project.signal("cancel", "--wait", *([] if named is None else ["--run", project.runs()[named]["id"]]))

    lane = project.lane()
    assert (lane["state"], lane["unlanded"], lane["active"]) == ("cancelled", "1 pending commit", [])
    assert [(run["outcome"], run["verdict"]) for run in project.runs()] == [("success", None), ("cancelled", None)]
    assert not project.landed("a.txt")


@pytest.mark.long
def test_work_whose_supervisor_died_during_the_review_is_reviewed_again(project):
    reviewed(project, "[ $N = 3 ] || commit a.txt", "echo PASS; [ $N = 4 ] || barrier review").start()
    project.reach("review")
    project.kill(project.lane()["supervisor_pid"])
    assert (project.lane()["state"], project.landed("a.txt")) == ("crashed", False)

    project.cli("run", "--once")
    outcomes = [(run["outcome"], run["verdict"]) for run in project.runs()]
    assert outcomes == [("success", None), ("lost", None), ("success", "accepted"), ("success", None)]
    assert (project.landed("a.txt"), project.lane()["run"]["used"]) == (True, 2)


@pytest.mark.long
def test_two_reviewed_lanes_share_one_slot(project):
    project.loop("api", "web")
    project.agent('[ "$LOOP_ROLE" = review ] && echo PASS || commit "$LOOP_LANE.txt"', max_parallel=1)
    project.configure(reviewer=project.settings["agent"]).cli("run", "--runs", "1")
    runs = sorted(project.reader().record.runs(), key=lambda run: run.started)
    assert (len(runs), project.landed("api.txt"), project.landed("web.txt")) == (4, True, True)
    assert all(earlier.ended <= later.started for earlier, later in pairwise(runs))


@pytest.mark.long
def test_work_that_was_sent_back_is_not_reviewed_again_until_it_changes(project):
    reviewer = {"command": ["sh", "-c", 'echo . >> "$SCRATCH/reviews"; echo "BLOCKER: it leaks"']}
    project.loop().agent("[ $N != 1 ] || commit a.txt", reviewer=reviewer).cli("run", code=1)
    assert (project.calls(), (project.scratch / "reviews").read_text()) == (3, ".\n")
    assert "the same failure 3 times: the reviewer found a blocker: it leaks" in project.lane()["reason"]


@pytest.mark.long
def test_a_verify_runs_finding_is_kept_beside_a_line_that_the_operator_adds_meanwhile(project):
    project.commit({PROMPT: "Paint\n", PLAN: "STATUS: in_progress\n- [ ] Paint\n"})
    verify = f'echo "- FAIL - it drips" >> {PLAN}; barrier verify'
    script = f'if [ "$LOOP_ROLE" = review ]; then {verify}; else commit wall; fi'
    project.agent(script, workspace="in-place").start("--once")
    project.reach("verify")
    with (project.root / PLAN).open("a") as plan:
        plan.write("- [ ] Varnish\n")
    project.open("verify")
    project.wait_stopped()

    assert {"- [ ] Varnish", "- FAIL - it drips"} <= set(project.read(PLAN).splitlines())
