"""The lane's workspace: its set-up, and what an agent may do to it."""

import json

import pytest

from tests.support.long_cases import long
from tests.support.programs import require


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("git switch -qc feature; commit a.txt", id="switches branch"),
        long("git switch -q --detach; commit a.txt", id="detaches"),
        long(
            "git switch -qc side; commit a.txt; git switch -q -; commit b.txt; git merge -q --no-ff side", id="merges"
        ),
        long(
            "git switch -qc side; commit a.txt theirs; git switch -q -; commit a.txt; git rebase side; true",
            id="leaves a rebase half done",
        ),
        pytest.param('commit a.txt; rm -rf "$PWD"', id="deletes its workspace"),
        long("commit a.txt; rm -rf .git; git init -q", id="starts a new repository"),
        long("commit a.txt; rm -rf .git/*", id="empties its git folder"),
        long('commit a.txt; touch "$(git rev-parse --git-dir)/index.lock" b.txt', id="leaves a git lock"),
    ],
)
def test_committed_work_lands_whatever_the_agent_does_to_its_workspace(project, script):
    project.loop().agent(script).cli("run", "--once")
    assert project.read("a.txt") == "1\n"
    assert project.git("rev-list", "--merges", "main") == ""
    assert project.git("status", "--short", "--branch", cwd=project.lane()["workdir"]) == "## loop/main/0"


def test_when_an_agent_ends_on_another_head_that_is_saved_and_its_own_branch_lands(project):
    ran = project.loop().agent("commit a.txt; git switch -qc fresh main; commit b.txt").cli("run", "--once")
    assert (project.landed("a.txt"), project.landed("b.txt"), project.saved("b.txt")) == (True, False, {"1"})
    assert "is saved as refs/loop/saved/main/" in ran.stdout


def test_an_agent_that_only_went_to_look_at_the_base_keeps_its_work(project):
    project.loop().agent("commit a.txt; git checkout -q --detach main").cli("run", "--once")
    assert project.landed("a.txt")


@pytest.mark.long
def test_what_set_up_builds_from_the_code_is_built_anew_for_each_check(project):
    project.commit({".gitignore": "dist/\n", "src/price": "5\n"})
    project.loop().agent("commit src/price broken", setup=["rm -rf dist; cp -r src dist"], checks=["grep 5 dist/price"])
    project.cli("run", "--once", code=1)
    assert project.verdicts() == ["failed_checks"]


@pytest.mark.long
def test_work_in_a_folder_that_set_up_made_lands_and_set_ups_own_file_does_not(project):
    project.loop().agent("echo real > data/schema.sql", setup=["mkdir -p data; echo x > data/cache"])
    project.cli("run", "--once")
    assert project.git("ls-tree", "--name-only", "main:data") == "schema.sql"


def test_a_nested_repository_is_red_and_not_an_empty_folder_on_the_base(project):
    project.loop().agent("git init -q lib; cd lib; git config user.name a; git config user.email a@b; commit code.py")
    assert "lib is a nested repository" in project.cli("run", "--once", code=1).stdout
    assert not project.landed("lib")


@pytest.mark.long
def test_a_failed_runs_files_are_carried_onto_the_new_base(project):
    project.loop().agent("[ $N = 2 ] || { echo draft > a.txt; exit 1; }; test -e moved.txt")
    project.cli("run", "--once", code=1)
    assert not project.landed("a.txt")
    project.commit({"moved.txt": ""})
    project.cli("run", "--once")
    assert project.read("a.txt") == "draft\n"


def test_set_up_runs_again_only_when_a_lock_file_changes_and_its_products_never_land(project):
    project.loop().commit({"package-lock.json": "1\n"})
    setup = 'mkdir -p deps; cp package-lock.json deps/; echo "$(basename "$PWD") $(cat deps/*)" >> "$SCRATCH/setups"'
    project.agent("[ $N != 2 ] || commit package-lock.json", setup=[setup], checks=["cmp deps/* package-lock.json"])
    project.cli("run", "--runs", "3")
    assert (project.scratch / "setups").read_text().splitlines() == ["_queue 1", "main-0 1", "_queue 2", "main-0 2"]
    assert project.verdicts() == ["unchanged", "accepted", "unchanged"]
    assert not project.landed("deps")


@pytest.mark.long
def test_copy_and_env_reach_the_agent_and_the_checks(project):
    present = 'grep -q secret config/local.env && [ "$MODE" = test ]'
    project.loop().write({"config/local.env": "secret\n"})
    project.agent(f"{present} && touch config/app.toml", copy=["config/local.env"], env={"MODE": "test"})
    project.configure(checks=[present]).cli("run", "--once")
    assert project.git("ls-tree", "-r", "--name-only", "main", "config") == "config/app.toml"


def test_the_agent_gets_its_variables_and_none_of_an_enclosing_session(project):
    project.env["CLAUDECODE"] = "1"
    project.loop().agent('env > "$SCRATCH/env"').cli("run", "--once")
    env = dict(line.split("=", 1) for line in (project.scratch / "env").read_text().splitlines())
    workdir = project.lane()["workdir"]
    assert "CLAUDECODE" not in env
    assert (env["LOOP_LANE"], env["LOOP_ROLE"], env["LOOP_RUN_ID"]) == ("main", "implement", project.runs()[0]["id"])
    assert (env["PWD"], env["LOOP_TASK_FILE"]) == (workdir, f"{workdir}/.ai/task.md")
    assert workdir.startswith(project.env["XDG_STATE_HOME"])


@pytest.mark.long
def test_set_up_is_detected_from_the_work_so_that_it_can_add_a_dependency(project):
    require("npm")
    package = {"name": "shop", "scripts": {"test": "node -e \"require('pad')\""}}
    project.commit({"package.json": json.dumps(package), "pad/package.json": '{"name": "pad"}', "pad/index.js": ""})
    (project.scratch / "package.json").write_text(json.dumps({**package, "dependencies": {"pad": "file:pad"}}))
    project.loop().agent('cp "$SCRATCH/package.json" .', checks="auto", env={"npm_config_offline": "true"})
    project.cli("run", "--once", "--allow-red")
    assert "file:pad" in project.read("package.json")
