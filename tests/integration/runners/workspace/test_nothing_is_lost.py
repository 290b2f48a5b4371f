"""Files of the operator and of a run outlive resets, clean-ups, cancelled landings and a new repository's arrival."""

import pytest

from lanes.repo.paths import Repo
from lanes.util.secret_patterns import is_secret_variable
from runners.git.fast_forward import fast_forward, undo_failed_fast_forward


def beside_workspaces(project, glob):
    return [file.read_text() for file in project.folder.glob(f"state/loop-tui/worktrees/*/{glob}")]


@pytest.mark.long
def test_an_edit_after_git_restore_is_merged_with_the_operators(project):
    project.loop().write({".ai/task.md": project.read(".ai/task.md") + "\n- use tabs\n"})
    project.agent("git restore .; echo '- did it' >> .ai/task.md; commit a").cli("run", "--once")
    assert {"- use tabs", "- did it"} <= {*project.read(".ai/task.md").splitlines()}


def test_uncommitted_lines_that_a_run_removes_are_kept(project):
    project.loop().write({".ai/task.md": project.read(".ai/task.md") + "\n- one\n- two\n- three\n- four\n"})
    project.agent("sed -i '/^- two/d' .ai/task.md; commit a").cli("run", "--once")
    (kept,) = project.root.glob(".git/loop-tui/lanes/main/replaced/*/.ai/task.md")
    assert ("- two" in kept.read_text(), "- two" in project.read(".ai/task.md")) == (True, False)


def test_a_carried_file_that_grows_too_large_is_kept(project):
    project.write(
        {"prd.json": '{"userStories": [{"id": "S1", "title": "one", "passes": false}]}', "progress.txt": "mine\n"}
    )
    project.agent("head -c 9000000 /dev/zero >> progress.txt; commit a").cli("run", "--once")
    assert [len(text) > 9_000_000 for text in beside_workspaces(project, "_kept/*/progress.txt")] == [True]
    assert project.read("progress.txt").startswith("mine\n")


def test_results_in_a_folder_that_set_up_made_outlive_the_workspace(project):
    project.loop().commit({".gitignore": "results/\nbuilt/\n"})
    script = "echo trained > results/model; commit a"
    project.agent(script, setup=["mkdir -p results built; echo x > built/x"], land="review")
    project.cli("run", "--once", code=None)
    project.cli("reject")
    assert beside_workspaces(project, "_kept/*/results/model") == ["trained\n"]
    assert beside_workspaces(project, "_kept/*/built/x") == []


@pytest.mark.long
def test_copy_keeps_a_runs_changes_and_writes_through_no_link(project):
    project.loop().commit({".gitignore": "data\n"})
    project.write({"data/edited": "mine\n", "data/linked": "mine\n", "data/same": "mine\n"})
    (project.scratch / "outside").write_text("outside\n")
    script = f"""
        cat data/edited data/linked > "seen$N"; git add "seen$N"; commit "f$N"
        echo changed > data/edited; ln -sf "$SCRATCH/outside" data/linked; ln -sf "{project.root}/data/same" data/same
    """
    project.agent(script, copy=["data"]).cli("run", "--runs", "2")
    assert (project.read("seen2"), (project.scratch / "outside").read_text()) == ("mine\nmine\n", "outside\n")
    assert {*beside_workspaces(project, "*.aside-*/data/edited")} == {"changed\n"}


@pytest.mark.long
def test_a_cancelled_landing_puts_a_filtered_file_back(project):
    project.commit({".gitattributes": "*.bin filter=slow\n", "data.bin": "old\n"})
    smudge = f'if [ "$PWD" = "{project.root}" ]; then : > "$SCRATCH/at-filter"; sleep 600; fi; cat'
    project.git("config", "filter.slow.smudge", smudge)
    project.loop().agent("echo new > data.bin; git commit -qam Change").start("--once")
    project.reach("filter")
    project.cli("signal", "cancel", "--all", "--wait")
    project.wait_stopped()
    assert (project.read("data.bin"), project.git("status", "--porcelain", "-uno")) == ("old\n", "")


def test_files_that_a_failed_landing_cannot_put_back_are_a_problem(project):
    project.loop().commit({".gitattributes": "z filter=locks\n", "plain": "old\n", "z": "old\n"})
    project.commit({"plain": "new\n", "z": "new\n"})
    old, new = project.git("rev-parse", "HEAD~", "HEAD").split()
    project.git("reset", "--quiet", "--hard", old)
    # The filter kills git, which leaves the index locked.
    project.git("config", "filter.locks.smudge", "kill -9 $PPID")
    repo = Repo(project.root)
    repo.make_state_dir()
    assert fast_forward(repo, project.root, old, new).status
    assert ["plain" in problem for problem in project.status()["problems"]] == [True]
    (project.root / ".git/index.lock").unlink()
    project.git("config", "--unset", "filter.locks.smudge")
    undo_failed_fast_forward(repo)
    assert (project.status()["problems"], project.read("plain"), project.read("z")) == ([], "old\n", "old\n")


@pytest.mark.long
def test_a_new_repository_at_the_old_path_leaves_the_old_one_its_work(project):
    project.loop().agent('[ $N != 1 ] || { commit broken; echo d > draft; exit 1; }; rm -f broken; commit "f$N"')
    project.cli("run", "--once", code=1)
    moved = project.root.rename(project.folder / "moved")
    project.git("clone", "-q", "--no-local", "--single-branch", str(moved), str(project.root), cwd=project.folder)
    project.git("config", "user.name", "Operator")
    project.git("config", "user.email", "operator@example.invalid")
    project.configure()
    project.cli("run", "--once")
    assert (project.landed("f2"), project.landed("draft")) == (True, False)
    project.root = moved
    project.cli("run", "--once")
    assert (project.landed("f2"), project.landed("draft")) == (False, True)


@pytest.mark.long
def test_no_setting_brings_a_login_into_the_clone(project):
    url = "https://me:dummy-token@example.invalid/"
    for key, value in {"branch.main.remote": url, f"url.{url}.insteadOf": "ex:", "submodule.lib.url": url}.items():
        project.git("config", key, value)
    project.loop().agent('git config --list > "$SCRATCH/seen"; commit a').cli("run", "--once")
    seen = (project.scratch / "seen").read_text()
    assert (seen.count("https://example.invalid/"), "dummy-token" in seen) == (3, False)


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("NPM_AUTH", "bWU6cTdMbTJ4", True),
        ("SESSION_COOKIE", "sid=q7Lm2x", True),
        ("DATABASE_URL", "postgres://app:q7Lm2xVb@localhost/app", True),
        ("DATABASE_URL", "postgres://app:q7Lm2xVb@db/app", True),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost/app", False),
        ("USE_AUTH", "true", False),
        ("GIT_AUTHOR_NAME", "An Operator", False),
    ],
)
def test_logins_in_the_environment_look_secret(name, value, is_secret):
    assert is_secret_variable(name, value) == is_secret


@pytest.mark.long
def test_an_agent_that_loses_its_index_deletes_no_tracked_file_that_git_ignores(project):
    project.commit({"prices.db": "1\n"})
    project.commit({".gitignore": "*.db\n"})
    project.loop().agent('echo new > a.txt; rm "$(git rev-parse --git-path index)"').cli("run", "--once")
    assert (project.landed("a.txt"), project.landed("prices.db")) == (True, True)
