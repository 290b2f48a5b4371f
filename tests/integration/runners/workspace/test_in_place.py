"""`workspace: in-place`: the agent works in the operator's checkout, and its commits are judged where they lie."""

import pytest

from tests.support.clock import FakeClock


@pytest.fixture
def project(project):
    return project.loop().configure(workspace="in-place")


def run(project, runs=1):
    return project.supervise(FakeClock(), runs=runs, once=True)


def subjects(project):
    return project.git("log", "--format=%s").split("\n")


def test_green_commits_are_accepted_as_they_are_and_the_operators_files_are_saved_first(project):
    project.write({"README.md": "# my edit\n", "scratch.txt": "mine\n"})
    project.agent('pwd > "$SCRATCH/folder"; rm scratch.txt; commit a.txt; git rev-parse HEAD > "$SCRATCH/made"')
    run(project)

    assert (project.scratch / "folder").read_text().strip() == str(project.root)
    made = (project.scratch / "made").read_text().strip()
    [only] = project.reader().record.runs()
    assert (only.verdict, only.commits, project.git("rev-parse", "HEAD")) == ("accepted", (made,), made)
    assert project.git("log", "-1", "--format=%cn") == "Operator"
    assert project.read("README.md") == "# my edit\n"
    assert project.saved("scratch.txt") == {"mine"}
    assert "Run: 1 / 30" in project.read(".ai/task.md")
    assert project.git("branch", "--list", "loop/*") == ""


def test_the_commit_is_checked_and_not_the_files_around_it(project):
    project.agent("commit broken; rm broken")
    run(project)
    lane = project.lane()
    assert project.verdicts() == ["failed_checks"]
    assert (lane["state"], lane["unlanded"]) == ("idle", "1 unaccepted commit, 1 uncommitted file")

    project.agent('git commit -qm "Mend it" broken')
    run(project)
    assert "test ! -e broken" in project.prompt(2)
    assert [len(each.commits) for each in project.reader().record.runs()] == [1, 2]
    assert project.verdicts() == ["failed_checks", "accepted"]
    assert project.lane()["unlanded"] is None


def test_nothing_is_committed_for_the_agent_and_a_claim_on_uncommitted_work_is_taken_back(project):
    before = project.git("rev-parse", "HEAD")
    project.agent("echo x > a.txt; echo done > DONE.md")
    run(project)
    assert project.verdicts() == ["failed_checks"]
    assert project.git("rev-parse", "HEAD") == before
    assert (project.root / "a.txt").exists()
    assert not (project.root / "DONE.md").exists()

    project.agent("commit a.txt; echo done > DONE.md")
    run(project)
    assert project.lane()["state"] == "done"


def test_reject_reverts_the_lanes_commits_alone_and_only_if_the_revert_passes(project):
    operator = 'env -u GIT_REFLOG_ACTION sh -c "echo 1 > theirs.txt; git add theirs.txt; git commit -qm Theirs"'
    project.agent(f"commit a.txt; {operator}; commit CLAUDE.md")
    run(project)
    assert project.lane()["state"] == "review"

    project.configure(checks=["test -e a.txt -o ! -e theirs.txt"])
    refused = project.cli("reject", code=1)
    assert "the revert fails a check" in refused.stdout
    assert project.landed("a.txt")

    project.configure(checks=["true"])
    project.cli("reject", "--reason", "Too broad")
    assert subjects(project)[:4] == ["Revert 2 rejected commits", "Write CLAUDE.md", "Theirs", "Write a.txt"]
    assert sorted(path.name for path in project.root.glob("*.*") if path.is_file()) == ["README.md", "theirs.txt"]
    assert project.verdicts() == ["rejected"]
    assert (project.lane()["state"], project.lane()["unlanded"]) == ("idle", None)


def test_reject_keeps_what_the_operator_had_written_or_may_have_committed(project):
    project.write({"README.md": "# my edit\n", "draft.txt": "mine\n"})
    operator = 'env -u GIT_REFLOG_ACTION sh -c "echo 1 > theirs.txt; git add theirs.txt; git commit -qm Theirs"'
    everything = "echo more >> README.md; echo 1 > a.txt; git add -A; git commit -qm All"
    project.agent(f"if [ $N = 1 ]; then {operator}; else {everything}; fi", land="review")
    run(project, 2)
    assert "not reverted, as you may have made it" in project.cli("reject").stdout
    assert [project.read(name) for name in ("README.md", "draft.txt", "theirs.txt")] == ["# my edit\n", "mine\n", "1\n"]
    assert not project.landed("a.txt")
    assert all(each["verified"] for each in project.runs())


def test_a_file_that_the_operator_edits_during_a_run_holds_the_done_claim_and_spends_no_more(project):
    project.agent("commit a.txt; echo x > theirs.txt; echo done > DONE.md")
    project.supervise(FakeClock())
    assert (project.calls(), project.lane()["state"]) == (2, "review")
    project.cli("accept")
    assert (project.lane()["state"], project.read("theirs.txt")) == ("done", "x\n")


def test_edits_that_vanish_during_a_run_are_warned_of(project):
    project.write({"README.md": "# my edit\n"})
    project.agent("git checkout -q README.md; commit a.txt")
    run(project)
    assert "your uncommitted edits to README.md went during a run" in project.status()["problems"][0]


def test_a_crash_leaves_no_claim_standing_and_no_loosened_check_in_force(project):
    project.agent("""commit broken; commit DONE.md; echo 'checks: ["true"]' >> .ai/loop.yaml; barrier held""").start()
    project.reach("held")
    project.kill(project.lane()["supervisor_pid"])
    assert "the settings changed during a run" in project.cli("run", code=None).stdout
    assert (project.calls(), project.lane()["state"], (project.root / "DONE.md").exists()) == (1, "paused", False)


def test_accept_waives_the_gate_and_only_then_is_the_branch_pushed(project):
    remote = project.folder / "remote.git"
    project.git("init", "--quiet", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.agent("if [ $N = 1 ]; then commit CLAUDE.md; else commit a.txt; fi", push=True)
    run(project, 2)
    assert project.verdicts() == ["candidate", "candidate"]
    assert project.git("for-each-ref", cwd=remote) == ""

    project.cli("accept")
    assert project.verdicts() == ["accepted", "accepted"]
    assert project.git("rev-parse", "main", cwd=remote) == project.git("rev-parse", "HEAD")


def test_committing_what_the_operator_wrote_trips_no_gate(project):
    project.write({"IDEA.md": "A shop\n", "CLAUDE.md": "Be brief\n"})
    project.agent('echo 1 > a.txt; git add -A; git commit -qm "All of it"')
    run(project)
    assert project.verdicts() == ["accepted"]


@pytest.mark.parametrize(
    ("script", "question"),
    [
        ("git checkout -qb other; commit a.txt", "was left on other"),
        ("git reset -q --soft HEAD^; commit a.txt", "main lost 1 commit"),
    ],
)
def test_a_run_that_leaves_the_branch_or_rewrites_it_blocks_the_lane(project, script, question):
    project.agent(script)
    run(project)
    lane = project.lane()
    assert (lane["state"], "accepted" in project.verdicts()) == ("blocked", False)
    assert question in lane["reason"]


def test_a_change_to_the_settings_during_a_run_pauses_the_lane(project):
    project.agent("""commit a.txt; echo 'checks: ["true"]' > .ai/loop.yaml""")
    stopped = project.supervise(FakeClock())
    assert "the settings changed during a run" in stopped.reason
    assert (project.calls(), project.lane()["state"], project.lane()["needs_you"]) == (1, "paused", True)


def test_it_does_not_start_on_another_branch(project):
    project.agent("commit a.txt", base="main")
    project.git("checkout", "--quiet", "-b", "feature")
    assert "not on main" in run(project).reason
    assert project.calls() == 0


def test_one_run_at_a_time_has_the_checkout_and_a_crash_keeps_its_work(project):
    project.git("rm", "--quiet", ".ai/task.md")
    project.git("commit", "--quiet", "-m", "Use named lanes")
    project.loop("api", "web").agent('commit "$LOOP_LANE.txt"; [ "$LOOP_LANE" = web ] || barrier held')
    project.start("--lane", "api", "--once")
    project.reach("held")
    project.start("--lane", "web", "--once")
    project.wait_until(lambda lane: lane.history.phase and "for the checkout" in lane.history.phase.reason, "web")
    assert project.calls("web") == 0
    project.signal("drain", "--wait", lane="web")

    project.kill(project.lane("api")["supervisor_pid"])
    project.signal("cancel", "--wait", lane="api")
    [lost] = project.runs("api")
    assert (lost["outcome"], lost["verdict"], len(lost["commits"])) == ("lost", None, 1)
    assert project.lane("api")["unlanded"] == "1 unaccepted commit"
