"""Landed work counts only while it is on the base, whatever the operator does to the history."""

import subprocess

import pytest

from lanes.repo.git import Git

# Run 2 makes two commits and replaces the line of run 1. Run 4 claims that the task is done.
FOUR_RUNS = """
    case $N in
    1) commit a.txt first ;;
    2) commit a.txt second; commit b.txt ;;
    3) commit c.txt ;;
    *) commit d.txt; echo Finished > DONE.md; git add DONE.md; git commit -q --amend --no-edit ;;
    esac
"""
REBASE = "git checkout -q --detach $START; echo x > x.txt; git add x.txt; git commit -qm Team; git rebase -q HEAD main"
SQUASH = "git reset -q --soft $START; git commit -qm 'The night'"
REVERT = "git revert --no-edit"
# What the operator does, and which runs are on the base afterwards.
OPERATIONS = {
    "echo changed > c.txt; git commit -qam Later": [1, 2, 3, 4],
    "git reset -q --hard HEAD~2": [1, 2],
    "git reset -q --hard HEAD~3": [1],
    "git reset -q --hard $START": [],
    "git commit -q --amend -m Reworded": [1, 2, 3, 4],
    "echo better > d.txt; git commit -qa --amend --no-edit": [1, 2, 3, 4],
    "git rm -q d.txt; git commit -q --amend --no-edit": [1, 2, 3],
    f"{REVERT} HEAD": [1, 2, 3],
    f"{REVERT} --reference HEAD": [1, 2, 3],
    f"{REVERT} HEAD; {REVERT} HEAD": [1, 2, 3, 4],
    "git revert -n HEAD; git commit -qm 'Not this'": [1, 2, 3],
    "git rm -q c.txt; git commit -qm 'Not that'": [1, 2, 4],
    REBASE: [1, 2, 3, 4],
    f"{REBASE}; {REVERT} HEAD": [1, 2, 3],
    f"{REVERT} HEAD; {REBASE}": [1, 2, 3],
    f"{REVERT} HEAD; {REVERT} HEAD; {REBASE}": [1, 2, 3, 4],
    "git rebase -q -X theirs --onto HEAD~2 HEAD~1": [1, 2, 4],
    SQUASH: [1, 2, 3, 4],
    f"git rm -q c.txt; {SQUASH}": [1, 2, 4],
    f"{SQUASH}; {REVERT} HEAD": [],
    "git checkout -q -b other $START": [1, 2, 3, 4],
}


def landed_runs(project):
    """Return the numbers of the runs that have landed, on which `status`, `brief` and `runs` must agree."""
    numbers = [run["number"] for run in project.report("brief")["landed"]]
    assert [run["number"] for run in project.runs() if run["verdict"] == "accepted"] == numbers
    assert project.status()["totals"]["landings"] == len(numbers)
    return numbers


def operate(project, script, **variables):
    subprocess.run(
        ["sh", "-ec", script], cwd=project.root, env=project.env | variables, check=True, capture_output=True
    )


def state_files(project):
    files = (project.root / ".git/loop-tui").rglob("*")
    return {file: file.read_bytes() for file in files if file.is_file() and not file.name.startswith("record.db-")}


@pytest.mark.long
def test_only_work_that_is_on_the_base_counts_and_no_run_is_given_back(project, monkeypatch):
    start = project.loop().git("rev-parse", "HEAD")
    project.agent(FOUR_RUNS).cli("run", "--runs", "4")
    end, before, watcher = project.git("rev-parse", "HEAD"), state_files(project), project.reader()
    with monkeypatch.context() as patch:
        patch.setattr(Git, "start_process", lambda *args: pytest.fail(f"it started git: {args}"))
        assert (project.lane()["landings"], project.lane()["state"]) == (4, "done")

    for script, expected in OPERATIONS.items():
        operate(project, script, START=start)
        lane, watched = project.lane(), watcher.read_named_worker("main")
        assert (landed_runs(project), lane["run"]["used"]) == (expected, 4), script
        assert (lane["state"] == "done") == (len(expected) == 4), script
        assert (watched.history.landings, watched.is_done) == (len(expected), len(expected) == 4), script
        operate(project, f"git checkout -qf -B main {end}")
    assert state_files(project) == before


@pytest.mark.long
def test_runs_whose_changes_cancel_out_are_kept_by_a_squash_and_lost_by_a_reset(project):
    start = project.loop().git("rev-parse", "HEAD")
    project.agent("case $N in 3) git rm -q 2.txt; git commit -qm Tidy ;; *) commit $N.txt ;; esac").cli(
        "run", "--runs", "3"
    )
    operate(project, SQUASH, START=start)
    assert landed_runs(project) == [1, 2, 3]
    project.git("reset", "-q", "--hard", start)
    assert landed_runs(project) == []
    assert project.lane()["reason"] == "last run: its work is no longer on the base"


def test_the_engine_keeps_the_count_takes_back_the_reward_and_lets_the_operator_edit_the_count(project):
    project.loop(limit=3).agent("commit a.txt same").cli("run", "--once")
    first = project.git("rev-parse", "HEAD")
    project.git("reset", "-q", "--hard", "HEAD^")
    project.cli("run", "--once")
    project.git("commit", "-q", "--amend", "-m", "Reworded")

    assert landed_runs(project) == [2]  # the same work again does not bring the first run back
    assert [run["reward_withdrawn"] for run in project.runs()] == ["primary", None]
    assert "Run: 2 / 3" in project.read(".ai/task.md")
    project.commit({".ai/task.md": project.read(".ai/task.md").replace("Run: 2", "Run: 0")})
    assert project.lane()["run"]["used"] == 0

    project.git("reset", "-q", "--hard", first)
    assert (landed_runs(project), project.lane()["run"]["used"]) == ([1], 2)
    project.agent("commit b.txt").cli("run", "--once", code=None)
    assert (landed_runs(project), project.lane()["run"]["used"]) == ([1, 3], 3)


@pytest.mark.long
def test_a_claim_whose_work_is_gone_is_not_done_and_starts_no_new_run_budget(project):
    project.write({"PROMPT.md": "Work through the plan.\n", "IMPLEMENTATION_PLAN.md": "- [ ] Fly\n"})
    project.agent("commit a.txt; echo '- [x] Fly' > IMPLEMENTATION_PLAN.md", max_runs=5).cli("run", "--once")
    assert project.lane()["state"] == "done"

    project.git("reset", "-q", "--hard", "HEAD^")  # the loop's files are not in git, so the claim stays
    assert (project.lane()["state"], project.lane()["needs_you"]) == ("claimed", True)
    project.cli("verify", code=1)
    assert project.lane()["state"] == "claimed"
    project.write({"IMPLEMENTATION_PLAN.md": "- [ ] Fly\n"})
    assert project.lane()["run"] == {"used": 1, "limit": 5}
