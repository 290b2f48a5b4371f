"""Work that may not land on the checks alone, and commits that went round the merge queue."""

import json

import pytest

from tests.support.long_cases import long

BLUEPRINT = "authoritative_blueprint_write"
TOKEN = "gh" + "p_" + "q7Rz2LmX9vKd4TbW8nHc3JfY6sPg5AeU1oNi"  # made up


def objections(run):
    return {gate["gate"]: gate["decision"] for gate in run["gates"] if gate["decision"] != "passed"}


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ("echo true > check.sh", "check.sh"),
        long("commit .ai/loop.yaml 'max_run: 9h'", ".ai/loop.yaml"),
        long("commit .ai/lanes.json '{}'", ".ai/lanes.json"),
        long("sed -i 's/Make it work/Do less/' .ai/task.md", "Goal"),
        long("sed -i 's|/ 30|/ 99|' .ai/task.md; commit a.txt", "run limit"),
    ],
)
def test_work_that_changes_what_is_pinned_waits_while_the_lane_works_on(project, edit, named):
    project.loop().commit({"check.sh": "test ! -e broken\n"})
    project.agent(f"if [ $N = 1 ]; then {edit}; else commit b.txt; fi", checks=["sh check.sh"])
    base = project.git("rev-parse", "main")
    project.cli("run", "--runs", "2", code=1)

    first, second = project.runs()
    assert (first["verdict"], second["verdict"], project.git("rev-parse", "main")) == ("candidate", "candidate", base)
    assert (objections(first), named in first["reason"]) == ({BLUEPRINT: "held"}, True)
    assert "Work that waits for the operator" in project.prompt(2)
    assert "at most 30" in project.prompt(2)


@pytest.mark.long
def test_accept_waives_the_gates_and_says_so(project):
    project.loop().agent("commit .ai/loop.yaml 'max_run: 9h'").cli("run", "--once", code=1)
    project.cli("accept")
    [run] = project.runs()
    assert (run["verdict"], objections(run)) == ("accepted", {BLUEPRINT: "waived"})
    assert (len(run["gates"]), all(gate["reason"] for gate in run["gates"])) == (9, True)
    assert [check["state"] for check in run["checks"]] == ["passed"]


@pytest.mark.long
def test_accept_holds_the_work_to_checks_that_were_set_since(project):
    project.loop().agent("commit .ai/loop.yaml 'max_run: 9h'; commit a.txt").cli("run", "--once", code=1)
    project.configure(checks=["test ! -e a.txt"]).cli("accept", code=1)
    assert (project.verdicts(), project.landed("a.txt")) == (["failed_checks"], False)


def test_work_cannot_choose_its_own_checks(project):
    project.loop().commit({".ai/loop.yaml": "checks: [test ! -e broken]\n"})
    del project.settings["checks"]
    project.agent("""commit .ai/loop.yaml 'checks: ["true"]'; commit broken""").cli("run", "--once", code=1)
    project.cli("accept", code=1)
    assert (project.verdicts(), project.landed("broken")) == (["failed_checks"], False)


@pytest.mark.long
def test_the_operators_edit_of_the_settings_applies_from_the_next_run(project):
    project.loop().agent("commit $N.txt; barrier work").start("--runs", "2")
    project.reach("work")
    project.configure(checks=["test ! -e 1.txt"], land="review", forbidden=["*.txt"]).open("work")
    project.wait_stopped()
    assert project.verdicts() == ["accepted", "failed_checks"]


@pytest.mark.long
def test_an_ordinary_finish_with_its_retro_lands(project):
    project.loop().commit({".ai/task.md": project.read(".ai/task.md") + "\n## Plan\n- [ ] Write it\n"})
    project.agent("""
        sed -i 's/- \\[ \\]/- [x]/; s/not started/done/' .ai/task.md; git add .ai; commit a.txt
        commit .ai/log.md '2030-01-07 · my own line'; git rm -q .ai/task.md; commit DONE.md
    """).cli("run")
    assert (project.lane()["state"], objections(project.runs()[0])) == ("done", {})
    assert project.read(".ai/log.md") == "2030-01-07 · my own line\n"


def test_a_lane_lands_its_own_and_shared_paths_and_no_others(project):
    lanes = [{"name": name, "owns": [f"{name}/**"]} for name in ("api", "web")]
    project.loop("api", "web").commit({".ai/lanes.json": json.dumps({"lanes": lanes, "shared": ["docs/**"]})})
    project.agent("if [ $N = 1 ]; then commit api/a; commit docs/a; else commit web/a; fi")
    project.cli("run", "--lane", "api", "--runs", "2", code=1)
    own, foreign = project.runs()
    assert (own["verdict"], objections(foreign)) == ("accepted", {"protected_path": "held"})
    assert ("web/a" in project.lane("api")["reason"], project.landed("web/a")) == (True, False)


def test_a_secret_is_held_though_a_later_commit_removes_it(project):
    project.loop().agent(f"commit a.py 'TOKEN = \"{TOKEN}\"'; commit a.py 'TOKEN = None'").cli("run", "--once", code=1)
    [run] = project.runs()
    assert (objections(run), project.landed("a.py")) == ({"secret_exposure": "held"}, False)
    assert TOKEN not in json.dumps([run, project.status()])


@pytest.mark.parametrize(
    "way",
    [
        "commit a.txt; git push -q {root} HEAD:main",
        "commit a.txt; git -C {root} fetch -q $PWD HEAD; git -C {root} update-ref refs/heads/main FETCH_HEAD",
        "cd {root}; commit a.txt",
    ],
)
def test_commits_that_reach_the_base_without_a_landing_block_the_lane(project, way):
    project.git("config", "receive.denyCurrentBranch", "updateInstead")
    project.loop().agent(way.format(root=project.root), sandbox=False).cli("run", "--runs", "2", code=1)
    lane = project.lane()
    assert (lane["state"], project.calls()) == ("blocked", 1)
    assert f"gained 1 commit without a landing, unchecked: {project.git('rev-parse', 'main')[:7]}" in lane["reason"]


@pytest.mark.long
def test_an_earlier_runs_red_commit_put_on_the_base_blocks_the_lane(project):
    project.git("config", "receive.denyCurrentBranch", "updateInstead")
    script = f"if [ $N = 1 ]; then commit broken; else git push -q {project.root} HEAD:main; fi"
    project.loop().agent(script, sandbox=False)
    project.cli("run", "--runs", "3", code=1)
    assert ("without a landing" in project.lane()["reason"], project.calls()) == (True, 2)


@pytest.mark.long
def test_the_operators_commit_and_the_agents_rebase_on_it_block_nothing(project):
    project.loop().agent("commit a.txt; barrier work; git rebase -q main").start("--once")
    project.reach("work")
    project.commit({"mine.txt": ""}, "Help out\n\nLane: main")
    project.open("work")
    project.wait_stopped()
    assert (project.verdicts(), project.lane()["state"]) == (["accepted"], "idle")


def test_work_that_would_replace_a_detected_check_waits(project):
    project.commit({"Makefile": "test:\n\ttest ! -e bad\n"})
    project.loop().agent("""commit package.json '{"scripts": {"test": "true"}}'""", checks="auto")
    project.cli("run", "--once", code=1)
    assert project.verdicts() == ["candidate"]
    assert "`make test`" in project.lane()["reason"]
