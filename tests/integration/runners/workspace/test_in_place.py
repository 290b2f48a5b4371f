"""`workspace: in-place`: the agent works in the operator's checkout, and its commits are judged where they lie."""

import subprocess

import pytest

from runners.notify.events import current_events
from runners.snapshot.build import take_snapshot
from tests.support.clock import FakeClock
from tests.support.long_cases import long_except
from tests.support.waiting import wait_for


@pytest.fixture
def project(project):
    return project.loop().configure(workspace="in-place")


def run(project, runs=1):
    return project.supervise(FakeClock(), runs=runs, once=True)


def subjects(project):
    return project.git("log", "--format=%s").split("\n")


def kept(project, name, lane="main"):
    """Return the contents of the copies of a file that are kept for good."""
    return [path.read_text() for path in project.folder.glob(f"**/_kept/{lane}-*/{name}")]


def with_origin(project):
    remote = project.folder / "remote.git"
    project.git("init", "--quiet", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    return remote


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
    assert (project.saved("README.md"), project.saved("scratch.txt")) == ({"# my edit"}, set())
    assert kept(project, "scratch.txt") == ["mine\n"]
    assert "your untracked scratch.txt went during a run" in project.status()["problems"][0]
    assert "Run: 1 / 30" in project.read(".ai/task.md")
    assert project.git("branch", "--list", "loop/*") == ""


def test_the_commit_is_checked_and_not_the_files_around_it(project):
    project.agent("commit broken; rm broken")
    run(project)
    lane = project.lane()
    assert project.verdicts() == ["failed_checks"]
    assert (lane["state"], lane["unlanded"]) == ("idle", "1 unaccepted commit, 1 uncommitted file")
    assert lane["needs_you"]
    assert "failing work is on the base: check fails" in project.cli("status", "--check", code=1).stdout
    assert [(each.event, each.cause) for each in current_events(project.reader().read_named_worker("main"), 0)] == [
        ("needs_you", "red")
    ]
    [worker] = take_snapshot(project.reader(), 0).workers
    assert [item.kind for item in worker.inbox_items] == ["red"]

    project.agent('git commit -qm "Mend it" broken')
    run(project)
    assert "test ! -e broken" in project.prompt(2)
    assert [len(each.commits) for each in project.reader().record.runs()] == [1, 2]
    assert project.verdicts() == ["failed_checks", "accepted"]
    assert project.lane()["unlanded"] is None
    project.cli("status", "--check")


@pytest.mark.long
def test_a_red_commit_needs_the_operator_until_it_passes_or_is_reverted(project):
    project.agent("commit broken")
    run(project)
    assert "check fails" in project.cli("accept", code=1).stdout
    project.git("commit", "--quiet", "--amend", "-m", "Reworded")
    assert "takes back the changes to broken" in project.cli("reject").stdout
    project.cli("status", "--check")

    run(project)
    project.cli("status", "--check", code=1)
    project.git("rm", "--quiet", "broken")
    project.git("commit", "--quiet", "-m", "Mend it")
    project.cli("accept")
    project.cli("status", "--check")


REWRITES = {
    "rebase": "git checkout -qb team HEAD~2; mine team.txt; git checkout -q main; git rebase -q team",
    "cherry-pick": "old=$(git rev-parse HEAD); git reset -q --hard HEAD~2; mine team.txt; git cherry-pick $old^ $old",
    "squash": "git reset -q --soft HEAD~2; echo t > team.txt; git add team.txt; git commit -qm 'All in one'",
}


@pytest.mark.parametrize("how", long_except(REWRITES, "rebase"))
def test_held_work_stays_held_and_unpushed_when_the_operator_rewrites_it(project, how):
    remote = with_origin(project)
    project.agent("if [ $N = 1 ]; then commit CLAUDE.md; commit a.txt; else commit b.txt; fi", push=True)
    run(project)
    script = f"set -e; mine() {{ echo t > $1; git add $1; git commit -qm Team; }}; git stash -q; {REWRITES[how]}"
    subprocess.run(["sh", "-c", f"{script}; git stash pop"], cwd=project.root, env=project.env, check=True)
    run(project)
    assert project.verdicts() == ["candidate", "candidate"]
    assert project.git("for-each-ref", cwd=remote) == ""

    project.cli("reject")
    assert [name for name in ("CLAUDE.md", "a.txt", "b.txt", "team.txt") if project.landed(name)] == ["team.txt"]


@pytest.mark.long
def test_a_commit_that_the_operator_rewrites_during_its_run_is_still_judged(project):
    project.agent("commit a.txt; commit CLAUDE.md; env -u GIT_REFLOG_ACTION git commit -q --amend -m Reworded")
    run(project)
    assert project.verdicts() == ["candidate"]
    project.git("reset", "--quiet", "--keep", "HEAD~2")
    project.agent("commit b.txt")
    run(project)
    assert project.verdicts() == ["rejected", "accepted"]


def test_untracked_files_enter_no_saved_ref_and_are_neither_accepted_unseen_nor_pushed(project):
    remote = with_origin(project)
    project.commit({".gitignore": "*.db\n"})
    project.write({"customers.csv": "private\n", "staged.csv": "private\n", "dev.db": "rows\n", "README.md": "edit\n"})
    (project.root / "customers.csv").chmod(0o600)
    project.git("add", "staged.csv")
    project.agent("echo 1 > a.txt; git add a.txt; git commit -qm A a.txt", push=True)
    run(project)
    assert (project.verdicts(), "private" in project.git("log", "--all", "-p")) == (["accepted"], False)
    pushed = project.git("rev-parse", "main", cwd=remote)

    project.agent("echo 1 > b.txt; git add -A; git add -f dev.db; git commit -qm All")
    run(project)
    assert "it has committed your untracked customers.csv, dev.db, staged.csv" in project.lane()["reason"]
    said = project.cli("reject").stdout
    assert "takes back the changes to b.txt; your customers.csv, dev.db, staged.csv stays" in said
    assert (project.read("customers.csv"), project.read("dev.db")) == ("private\n", "rows\n")
    assert (project.landed("customers.csv"), (project.root / "customers.csv").stat().st_mode & 0o777) == (False, 0o600)

    project.agent("commit c.txt")
    run(project)
    assert (project.verdicts()[-1], project.git("rev-parse", "main", cwd=remote)) == ("accepted", pushed)
    assert "with private content" in project.status()["problems"][0]


@pytest.mark.long
def test_what_the_operator_writes_during_a_run_survives_an_agent_without_hooks(project):
    project.agent("barrier editing; git restore .; git clean -fdq; commit a.txt").start("--once")
    project.reach("editing")
    project.write({"README.md": "an hour of work\n"})
    project.write({"new.txt": "another hour\n"})
    wait_for(lambda: list(project.folder.glob("**/_kept/*/new.txt")), "the next scan")
    project.open("editing")
    project.wait_stopped()
    assert "an hour of work" in project.saved("README.md")
    assert (kept(project, "new.txt"), project.saved("new.txt")) == (["another hour\n"], set())


@pytest.mark.long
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


@pytest.mark.long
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
    assert subjects(project)[:4] == [
        'Revert "Write a.txt" and 1 more commit',
        "Write CLAUDE.md",
        "Theirs",
        "Write a.txt",
    ]
    assert sorted(path.name for path in project.root.glob("*.*") if path.is_file()) == ["README.md", "theirs.txt"]
    assert project.verdicts() == ["rejected"]
    assert (project.lane()["state"], project.lane()["unlanded"]) == ("idle", None)


@pytest.mark.long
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


@pytest.mark.long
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


@pytest.mark.long
def test_accept_waives_the_gate_and_only_then_is_the_branch_pushed(project):
    remote = with_origin(project)
    project.agent("if [ $N = 1 ]; then commit CLAUDE.md; else commit a.txt; fi", push=True)
    run(project, 2)
    assert project.verdicts() == ["candidate", "candidate"]
    assert project.git("for-each-ref", cwd=remote) == ""

    project.cli("accept")
    assert project.verdicts() == ["accepted", "accepted"]
    assert project.git("rev-parse", "main", cwd=remote) == project.git("rev-parse", "HEAD")


@pytest.mark.long
def test_committing_what_the_operator_wrote_trips_no_gate(project):
    project.commit({"CLAUDE.md": "Be kind\n"})
    project.write({"IDEA.md": "A shop\n", "CLAUDE.md": "Be brief\n"})
    project.agent('echo 1 > a.txt; git add -A; git commit -qm "All of it"')
    run(project)
    assert project.verdicts() == ["accepted"]

    project.write({"draft.txt": "mine\n"})
    project.agent('echo 1 > CLAUDE.md; git add -A; git commit -qm "All of it"')
    run(project)
    assert "your untracked draft.txt; touches CLAUDE.md" in project.lane()["reason"]


@pytest.mark.long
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


@pytest.mark.long
def test_one_run_at_a_time_has_the_checkout_and_a_crash_keeps_its_work(project):
    project.git("rm", "--quiet", ".ai/task.md")
    project.git("commit", "--quiet", "-m", "Use named lanes")
    project.loop("api", "web").agent(
        'commit "$LOOP_LANE.txt"; echo half > half.txt; [ "$LOOP_LANE" = web ] || barrier held'
    )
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
    assert project.lane("api")["unlanded"] == "1 unaccepted commit, 1 uncommitted file"
    assert (kept(project, "half.txt", "api"), project.saved("half.txt")) == (["half\n"], set())
