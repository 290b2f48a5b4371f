"""A private clone has what git needs, shares nothing else with the operator, and loses nothing when it goes."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.long_cases import long
from tests.support.programs import require, require_landlock
from tests.support.waiting import wait_for


def test_the_agents_settings_refs_and_stash_stay_in_its_clone(project):
    project.git("tag", "v1")
    project.git("config", "alias.hello", '!echo "hi there"')
    project.hook("pre-commit", "echo hooked > hooked; git add hooked")
    script = """
        git describe --tags --abbrev=0 > seen; git hello >> seen; git add seen; commit a.txt
        git config user.name Robot; git branch stray; git tag -d v1; git update-ref refs/heads/main HEAD
        echo x >> README.md; git stash -q
    """
    project.loop().agent(script, sandbox=False).cli("run", "--once")
    assert (project.read("seen"), project.landed("hooked")) == ("v1\nhi there\n", True)
    assert project.git("config", "user.name") == "Operator"
    assert project.git("for-each-ref", "--format=%(refname:short)").split() == ["loop/main/0", "main", "v1"]
    assert len(project.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(
    "script",
    [
        long("commit own; git checkout -q --detach wip"),
        "commit own; git merge -q wip",
        long("git switch -q wip; git merge -q main; commit own"),
        long("git pull -q --no-rebase origin wip; commit own"),
    ],
)
def test_another_branchs_commits_are_not_the_runs_work(project, script):
    project.loop().git("switch", "-qc", "wip")
    project.commit({"half-done": "x"}, "WIP do not merge")
    project.git("switch", "-q", "main")
    project.commit({"later": "x"})
    project.agent(script).cli("run", "--once")
    assert (project.landed("own"), project.landed("half-done")) == (True, False)
    assert "WIP" not in project.git("log", "main")


def test_what_does_not_belong_in_a_repository_stays_out_is_named_and_outlives_the_workspace(project):
    project.commit({".gitignore": "results/\n__pycache__/\n"})
    script = """
        echo K=1 > .env; ln -s /etc/hostname link; ln -s code inner; head -c 3000000 /dev/zero > dump; git add dump
        mkdir results __pycache__; echo trained > results/model; echo x > __pycache__/a.pyc; echo x > code
    """
    project.loop().agent(script).cli("run", "--once")
    assert project.runs()[0]["reason"].endswith("left out of git: dump, .env, link")
    assert set(project.git("log", "--all", "--format=", "--name-only").split()) >= {"code", "inner"}
    assert not set(project.git("log", "--all", "--format=", "--name-only").split()) & {".env", "link", "dump"}

    workspace = Path(project.lane()["workdir"])
    said = project.cli("clean").stdout
    (kept,) = workspace.parent.glob("_kept/*")
    assert sorted(path.name for path in kept.iterdir()) == [".env", "dump", "link", "results"]
    assert str(kept) in said
    assert not workspace.exists()


def test_reject_gives_the_next_run_a_new_workspace(project):
    script = "[ $N = 2 ] || { echo out/ > .gitignore; mkdir out; echo junk > out/made; commit broken; }; commit f$N"
    project.loop().agent(script).cli("run", "--once", code=1)
    assert "out" in project.cli("reject").stdout
    project.cli("run", "--once")
    assert project.git("ls-tree", "-r", "--name-only", "main").split() == [".ai/task.md", "README.md", "f2"]
    assert [path.read_text() for path in project.folder.glob("state/**/_kept/*/out/made")] == ["junk\n"]


@pytest.mark.long
def test_a_commit_of_the_operators_on_the_lanes_branch_is_taken_in(project):
    project.loop().agent("[ $N = 2 ] || commit broken").cli("run", "--once", code=1)
    project.git("switch", "-q", "loop/main/0")
    project.git("mv", "broken", "mended")
    project.git("commit", "-qm", "Mend it")
    project.git("switch", "-q", "main")
    project.cli("run", "--once")
    assert project.landed("mended")


@pytest.mark.long
def test_a_clone_survives_the_pruning_of_a_branch_that_it_knew(project):
    project.loop().git("switch", "-qc", "old")
    project.commit({"old": "x"})
    project.git("switch", "-q", "main")
    project.agent("commit f$N; git gc -q || exit 1").cli("run", "--once")
    project.git("branch", "-qD", "old")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    project.cli("run", "--once")
    assert [run["outcome"] for run in project.runs()] == ["success", "success"]


def test_a_moved_repository_keeps_its_work_and_a_copy_takes_none(project):
    project.loop().agent("[ $N != 1 ] || { commit broken; echo draft > draft; exit 1; }; git rm -q broken || commit b")
    project.cli("run", "--once", code=1)
    original = project.root
    project.root = Path(shutil.copytree(original, project.folder / "copy", ignore=shutil.ignore_patterns("bell")))
    project.cli("reject")
    assert next(project.folder.glob("state/loop-tui/worktrees/shop-*/*/draft")).exists()

    project.root = original.rename(project.folder / "renamed")
    project.cli("run", "--once")
    assert project.read("draft") == "draft\n"


def test_a_start_in_a_copy_leaves_the_originals_agent_alone(project):
    project.loop().agent('[ $N != 1 ] || barrier 1; commit "f$N"').start("--once")
    project.reach("1")
    original = project.root
    subprocess.run(["cp", "-a", original, project.folder / "copy"], check=True)
    project.root = project.folder / "copy"
    project.cli("run", "--once")
    project.cli("signal", "cancel", "--all", "--wait")
    project.root = original
    project.open("1")
    project.wait_stopped()
    assert [(run["outcome"], run["verdict"]) for run in project.runs()] == [("success", "accepted")]


def test_cancel_ends_a_filter_under_the_engines_own_git(project):
    project.commit({".gitattributes": "*.bin filter=slow\n"})
    smudge = 'if [ -e "$SCRATCH/slow" ]; then : > "$SCRATCH/at-filter"; setsid sleep 600; fi; cat'
    project.git("config", "filter.slow.smudge", smudge)
    project.loop().agent("commit a.bin; mark slow").start("--once")
    project.reach("filter")
    project.cli("signal", "cancel", "--all", "--wait")
    wait_for(lambda: not project.processes(), project.processes)
    assert (project.landed("a.bin"), project.landed("a.bin", "loop/main/0")) == (False, True)


def test_lfs_files_go_in_and_come_out(project):
    require("git-lfs")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.dat filter=lfs -text\n", "old.dat": "old\n"})
    project.loop().agent("cat old.dat old.dat > new.dat", checks=["grep -q '^old' old.dat"]).cli("run", "--once")
    assert project.read("new.dat") == "old\nold\n"
    assert project.git("show", "main:new.dat").startswith("version https://git-lfs")


def test_git_crypt_files_are_clear_in_the_workspace_and_encrypted_on_the_base(project):
    require("git-crypt")
    project.git("crypt", "init")
    project.commit({".gitattributes": "*.sealed filter=git-crypt\n", "old.sealed": "clear\n"})
    project.loop().agent("cp old.sealed new.sealed").cli("run", "--once")
    assert project.read("new.sealed") == "clear\n"
    assert "clear" not in project.git("diff", "--no-textconv", "main^", "main")


def test_commits_are_signed_as_they_land_with_a_key_that_the_agent_cannot_use(project):
    key = Path(project.env["HOME"], ".ssh/id")
    key.parent.mkdir()
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    project.loop()
    for name, value in {"gpg.format": "ssh", "user.signingKey": str(key), "commit.gpgSign": "true"}.items():
        project.git("config", name, value)
    project.agent("commit a; echo x > b").cli("run", "--once")
    project.cli("undo", "--run", project.runs()[0]["id"])
    assert ["gpgsig" in project.git("cat-file", "commit", f"main~{back}") for back in range(3)] == [True] * 3


@pytest.mark.long
@pytest.mark.parametrize("options", [["--depth=1"], ["--filter=blob:none", "--sparse"]])
def test_a_shallow_or_partial_and_sparse_repository_lands_work(project, options):
    project.commit({"far/file": "x"})
    project.loop().git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", *options, project.root.as_uri(), str(project.folder / "second"))
    project.root = project.folder / "second"
    if "--sparse" in options:
        project.git("sparse-checkout", "set", ".ai")
    project.agent("ls > seen; git log --oneline > /dev/null && git add seen", checks=["test -e far/file"])
    project.cli("run", "--once")
    assert ("far" in project.read("seen")) == ("--sparse" not in options)


def test_a_submodule_needs_no_access_to_its_origin(project):
    project.git("clone", "--quiet", ".", str(project.scratch / "lib"))
    project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(project.scratch / "lib"), "lib")
    project.git("commit", "--quiet", "-m", "Add lib")
    shutil.rmtree(project.scratch / "lib")
    project.loop().agent("cp lib/README.md seen", checks=["test -e lib/README.md"]).cli("run", "--once")
    assert project.read("seen") == "# shop\n"


def test_a_token_in_the_repositorys_git_settings_does_not_reach_the_agent(project):
    require_landlock()
    project.git("remote", "add", "origin", "https://me:dummy-one@example.invalid/shop.git")
    project.git("config", "http.https://example.invalid/.extraheader", "AUTHORIZATION: basic dummy-two")
    script = f'{{ git config --list; cat "{project.root}/.git/config"; }} > "$SCRATCH/seen"; commit a'
    project.loop().agent(script).cli("run", "--once")
    seen = (project.scratch / "seen").read_text()
    assert ("example.invalid/shop.git" in seen, "dummy" in seen, project.landed("a")) == (True, False, True)


@pytest.mark.long
def test_a_foreign_commit_that_touches_a_carried_file_stays_foreign(project):
    project.loop().git("switch", "-qc", "wip")
    project.commit({"half-done": "x", ".ai/task.md": project.read(".ai/task.md") + "wip\n"})
    project.git("switch", "-q", "main")
    project.write({".ai/task.md": project.read(".ai/task.md") + "- use tabs\n"})
    project.agent("git restore .; git merge -q wip; commit own").cli("run", "--once")
    assert (project.landed("own"), project.landed("half-done")) == (True, False)


@pytest.mark.long
def test_the_lanes_work_is_kept_apart_from_what_the_operator_does_with_its_branch(project):
    script = """
        case $N in
            1) commit first; commit broken;;
            2) git merge -q hint; git switch -q dev; commit aside; git switch -q -;;
            3) commit last;;
        esac
    """
    project.loop().git("branch", "dev")
    project.agent(script).cli("run", "--once", code=1)
    project.git("switch", "-qc", "hint", "loop/main/0")
    project.commit({"hint": "x"})
    project.git("switch", "-q", "main")
    project.cli("run", "--once", code=1)
    assert [project.landed(name, "loop/main/0") for name in ("first", "hint")] == [True, False]
    assert project.saved("aside") == {"2"}

    project.git("branch", "--force", "loop/main/0", "loop/main/0^")
    project.cli("run", "--once")
    assert [project.landed(name) for name in ("first", "broken", "last")] == [True, False, True]


@pytest.mark.long
def test_saved_work_has_neither_a_known_secret_nor_a_carried_file(project):
    project.loop().write({".ai/private.md": "not for git\n"})
    script = 'commit own; git switch -q --detach main; git add -A; git commit -qm All; echo "$API_TOKEN" >> README.md'
    project.agent(script, env={"API_TOKEN": "Zq8vLm2RtY7wKp4N"}).cli("run", "--once")
    assert project.saved("README.md") == {"# shop\n[secret]"}
    assert "not for git" not in project.git("log", "--all", "--patch")
