"""Only a commit that passed the checks lands, and never over the operator's own work."""

import subprocess
from contextlib import contextmanager

import pytest

from runners.git import base_branch
from tests.support.clock import FakeClock
from tests.support.long_cases import long_except
from tests.support.project import barrier


def test_green_work_lands_with_its_trailer_and_leftovers_are_committed(project):
    project.loop().agent("commit a.txt; echo draft > b.txt").cli("run", "--once")
    (run,) = project.runs()
    assert run["commits"] == project.git("rev-list", "--reverse", "-2", "main").split()
    assert project.git("log", "-2", "--format=%(trailers:key=Lane,valueonly)").split() == ["main", "main"]
    assert (project.read("b.txt"), project.git("status", "--porcelain")) == ("draft\n", "")
    assert project.lane()["unlanded"] is None


def test_red_work_stays_on_its_branch_until_the_next_run_mends_it(project):
    script = "if [ $N = 1 ]; then commit a.txt; commit broken; else git rm -q broken; git commit -qm Mend; fi"
    project.loop().agent(script, checks=["[ ! -e broken ] || { echo test_tax failed; false; }"])
    project.cli("run", "--once", code=1)
    assert not project.landed("a.txt")
    project.cli("run", "--once")
    assert project.verdicts() == ["failed_checks", "accepted"]
    assert "test_tax failed" in project.prompt(2).partition("Mend this first")[2].partition("\n## ")[0]
    assert project.landed("a.txt")


def test_an_ignored_file_cannot_make_the_checks_pass(project):
    project.loop().commit({".gitignore": "helper\n"})
    project.agent("touch helper; commit a.txt", checks=["[ ! -e a.txt ] || [ -e helper ]"]).cli("run", "--once", code=1)
    assert project.verdicts() == ["failed_checks"]


def test_a_conflict_becomes_the_next_runs_job(project):
    project.loop().agent("""
        if [ $N = 1 ]; then commit README.md agent; barrier working; exit; fi
        git rebase main || { echo both > README.md; git add README.md; git rebase --continue; }
    """).start("--runs", "2")
    project.reach("working")
    project.commit({"README.md": "operator\n"})
    project.open("working")
    project.wait_stopped()
    assert project.verdicts() == ["conflict", "accepted"]
    assert "conflicts with main in README.md" in project.prompt(2)
    assert project.read("README.md") == "both\n"


def test_work_is_checked_again_when_the_base_moves_during_the_checks(project):
    check = f"[ ! -e a.txt ] || {{ {barrier('check')}; [ ! -e clash.txt ]; }}"
    project.loop().agent("commit a.txt", checks=[check]).start("--once")
    project.reach("check")
    project.commit({"clash.txt": ""})
    project.open("check")
    project.wait_stopped()
    assert project.verdicts() == ["failed_checks"]


@pytest.mark.long
def test_work_lands_on_the_remembered_base_while_another_branch_is_checked_out(project):
    project.loop().agent("[ $N != 2 ] || commit a.txt").cli("run", "--once")
    project.git("switch", "--quiet", "-c", "mine")
    project.supervise(FakeClock(), runs=2)  # as a resume or a scheduler starts it; the operator's `run` moves the base
    assert project.landed("a.txt")
    assert not (project.root / "a.txt").exists()
    assert project.git("status", "--porcelain") == ""
    project.git("switch", "--quiet", "main")
    assert project.lane()["run"]["used"] == 3


@pytest.mark.long
def test_the_operators_edits_are_untouched_and_the_landing_retries_by_itself(project):
    project.loop().agent("commit README.md agent", wait="1h").write({"README.md": "mine\n", "notes.txt": "mine\n"})
    project.git("config", "merge.autoStash", "true")
    project.start()
    project.wait_resting(1)
    assert "your uncommitted edits to README.md" in project.lane()["reason"]
    assert (project.read("README.md"), project.git("stash", "list")) == ("mine\n", "")

    project.git("checkout", "README.md")

    project.wait_until(lambda lane: lane.history.landings)
    assert (project.read("README.md"), project.read("notes.txt"), project.calls()) == ("agent\n", "mine\n", 1)


def test_the_operators_ignored_file_is_not_overwritten(project):
    project.loop().write({".git/info/exclude": "local.cfg\n", "local.cfg": "mine"})
    project.agent("echo agent > local.cfg; git add -f local.cfg; git commit -qm Add").cli("run", "--once", code=1)
    assert (project.verdicts(), project.read("local.cfg")) == (["candidate"], "mine")


@pytest.mark.long
def test_nothing_lands_during_the_operators_rebase(project):
    project.loop().agent("commit a.txt", base="main")
    before = project.git("rev-parse", "main")
    project.git("-c", "sequence.editor=sed -i 1s/pick/edit/", "rebase", "-i", "HEAD^")
    assert "your rebase of main" in project.cli("run", "--once", code=1).stdout
    assert project.git("rev-parse", "main") == before

    project.git("rebase", "--continue")
    project.agent("true").cli("run", "--once")
    assert project.verdicts() == ["accepted", "unchanged"]


@contextmanager
def open_commit(project, paused_in):
    """Keep a `git commit` of the operator's paused in its editor or its pre-commit hook. It must succeed afterwards."""
    env = project.env | {"GIT_EDITOR": "echo Mine >"}
    if paused_in == "editor":
        env["GIT_EDITOR"] = f"{barrier('commit')}; echo Mine >"
    else:
        project.hook("pre-commit", f'[ -z "$IS_OPERATOR" ] || {{ {barrier("commit")}; }}')
    argv = ["git", "commit", "-q", "--allow-empty"]
    with subprocess.Popen(argv, cwd=project.root, env=env | {"IS_OPERATOR": "1"}) as commit:
        try:
            project.reach("commit")
            yield
        finally:
            project.open("commit")
    assert commit.returncode == 0


@pytest.mark.parametrize("paused_in", long_except(["editor", "pre-commit hook"], "pre-commit hook"))
def test_nothing_lands_while_the_operator_commits(project, paused_in):
    project.loop().agent("commit a.txt")
    with open_commit(project, paused_in):
        assert "waits for your commit to end" in project.cli("run", "--once", code=1).stdout

    project.agent("true").cli("run", "--once")
    assert project.landed("a.txt")


@pytest.mark.long
def test_a_commit_that_the_operator_begins_while_a_landing_is_pushed_succeeds(machines):
    project = machines.set_up("commit a.txt")
    project.hook("pre-push", f"if grep -q refs/heads/main; then {barrier('push')}; fi")
    project.start("--once")
    project.reach("push")
    with open_commit(project, "editor"):
        project.open("push")
        project.wait_stopped()
    assert (project.verdicts(), "a.txt" in machines.files()) == (["accepted"], True)


@pytest.mark.long
def test_work_that_the_operator_took_off_the_base_does_not_come_back(project):
    project.loop().agent("commit file-$N.txt").cli("run", "--once")
    project.git("reset", "--quiet", "--hard", "HEAD^")
    project.cli("run", "--once")
    assert (project.landed("file-1.txt"), project.landed("file-2.txt")) == (False, True)


def test_a_refusing_commit_hook_is_a_red_check(project):
    project.loop().agent("echo draft > a.txt").hook("pre-commit", "echo lint says no; exit 1")
    assert "lint says no" in project.cli("run", "--once", code=1).stdout
    assert (project.verdicts(), project.lane()["unlanded"]) == (["failed_checks"], "1 uncommitted file")


@pytest.mark.long
def test_work_lands_without_a_git_identity(project):
    project.loop().agent("commit a.txt; touch b.txt")
    project.git("config", "--remove-section", "user")
    project.git("config", "user.useConfigOnly", "true")
    project.cli("run", "--once")
    assert project.git("log", "-2", "--format=%an %cn").split() == ["loop-tui"] * 4


@pytest.mark.long
def test_lanes_that_finish_together_all_land_in_a_line(project):
    names = ("api", "docs", "web")
    project.loop(*names).agent("commit $LOOP_LANE.txt; mark at-$LOOP_LANE; barrier all").start("--once")
    for name in names:
        project.reach(name)
    project.open("all")
    for name in names:
        project.wait_stopped(name)
    assert project.verdicts() == ["accepted"] * 3
    assert sorted(project.git("log", "-3", "--format=%s").split("\n")) == [f"Write {name}.txt" for name in names]


@pytest.mark.long
@pytest.mark.parametrize("reachable", [True, False])
def test_push_follows_a_landing_and_its_failure_undoes_nothing(project, reachable):
    remote = project.folder / "remote.git"
    project.git("remote", "add", "origin", str(remote))
    if reachable:
        subprocess.run(["git", "init", "--quiet", "--bare", remote], env=project.env, check=True)
    project.loop().agent("commit a.txt", push=True).cli("run", "--once")
    assert project.landed("a.txt")
    if reachable:
        assert project.git("rev-parse", "main", cwd=remote) == project.git("rev-parse", "main")
    else:
        assert "could not push main to origin" in project.status()["problems"][0]


@pytest.mark.long
def test_a_landing_counts_if_the_operator_rewrites_it_at_once(project, monkeypatch):
    def fast_forward_and_amend(*args):
        result = fast_forward(*args)
        project.git("commit", "--quiet", "--amend", "-m", "In my words")
        return result

    fast_forward = base_branch.fast_forward
    monkeypatch.setattr(base_branch, "fast_forward", fast_forward_and_amend)
    project.loop().agent("commit a.txt").supervise(FakeClock(), runs=1)
    assert [run["verdict"] for run in project.runs()] == ["accepted"]


@pytest.mark.long
def test_a_landing_counts_if_the_operator_rewrites_it_between_a_crash_and_the_next_start(project):
    project.hook("post-merge", barrier("landed"))
    project.loop().agent("commit a.txt; commit b.txt").start("--once")
    project.reach("landed")
    project.kill(project.lane()["supervisor_pid"])
    project.git("commit", "--quiet", "--amend", "-m", "In my words")
    project.agent("true").cli("run", "--once")
    assert [run["verdict"] for run in project.runs()] == ["accepted", "unchanged"]
