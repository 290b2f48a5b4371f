"""What a git that fails half-way, or a crash just after it, leaves behind. The fault suite found each of these."""

import shutil

import pytest

from lanes.facts import Signal
from lanes.git import GitError
from lanes.record import Record
from lanes.record_file import Damaged
from lanes.repo import Repo
from runners.base_branch import BaseBranch, Obstructed
from runners.fast_forward import clear_up_after_fast_forward
from runners.workspace import Workspace
from tests.support.clock import FakeClock

LONG = "x" * 2000


@pytest.fixture
def git_that(project, monkeypatch):
    """Has a shell line stand in for one git command, until the file `mended` is there."""

    def install(words, line):
        shim = project.scratch / "git"
        mended = f'[ -e "{project.scratch}/mended" ]'
        shim.write_text(
            f'#!/bin/sh\n{mended} || case "$*" in {words}) {line};; esac\nexec {shutil.which("git")} "$@"\n'
        )
        shim.chmod(0o755)
        monkeypatch.setenv("PATH", f"{project.scratch}:{project.env['PATH']}")

    return install


def test_a_landing_that_fails_half_way_is_taken_back_around_the_operators_edits(project, git_that):
    project.commit(dict.fromkeys(("cut", "gone", "edited", "untouched"), "old\n"))
    old = project.git("rev-parse", "HEAD")
    project.commit(dict.fromkeys(("cut", "gone", "edited", "untouched", "ignored", "[added]"), LONG))
    new = project.git("rev-parse", "HEAD")
    project.git("reset", "--quiet", "--hard", old)
    project.write({"ignored": "", "README.md": "mine\n"})
    repo = Repo(project.root)
    repo.make_state_dir()
    half_way = f'printf {LONG[:512]} > cut; rm gone; printf {LONG} > "[added]"; : > .git/index.lock; exit 128'
    git_that('*" merge "*', half_way)

    with pytest.raises(Obstructed):
        BaseBranch(repo, "main").advance(old, new)
    assert project.read("cut") == LONG[:512]  # for now, it cannot be put back either

    project.write({"edited": "mine\n"})
    (project.root / ".git/index.lock").unlink()
    clear_up_after_fast_forward(repo)
    assert project.git("status", "--porcelain").split() == ["M", "README.md", "M", "edited", "??", "ignored"]
    assert project.read("edited") == "mine\n"

    (project.root / "gone").unlink()
    clear_up_after_fast_forward(repo)
    assert not (project.root / "gone").exists()


def test_a_rebase_that_fails_half_way_leaves_no_torn_file_as_the_lanes_work(project, git_that):
    project.loop().commit({"numbers": "1\n"})
    survey = project.survey()
    survey.repo.make_state_dir()
    workspace = Workspace(survey.repo, survey.named("main").spec)
    workspace.gather(project.git("rev-parse", "HEAD"))
    (workspace.path / "draft").write_text("draft\n")
    project.commit({"numbers": LONG})
    base = project.git("rev-parse", "HEAD")
    git_that('*"read-tree --reset"*', "echo torn > numbers; exit 128")
    with pytest.raises(GitError):
        workspace.sync(base, survey.record.history("main"))

    (project.scratch / "mended").touch()
    workspace.gather(base)
    assert workspace.sync(base, survey.record.history("main"))[1] == []
    assert (workspace.head(), workspace.uncommitted()) == (base, ["draft"])
    assert project.saved("numbers") >= {"torn"}  # it could have been someone's edit


def test_a_reject_whose_revert_landed_before_the_failure_is_finished_by_the_next(project, monkeypatch):
    project.loop().agent("commit a.txt", workspace="in-place", land="review").supervise(FakeClock(), runs=1, once=True)
    advance = BaseBranch.advance

    def advance_and_fail(*args):
        advance(*args)
        raise OSError("No space left on device")

    monkeypatch.setattr(BaseBranch, "advance", advance_and_fail)
    project.survey().record.add("main", Signal("reject"))
    project.supervise(FakeClock(), runs=0)
    assert (project.verdicts(), project.landed("a.txt")) == (["candidate"], False)

    project.cli("reject")
    assert project.verdicts() == ["rejected"]
    assert project.git("log", "--format=%s").count("Revert") == 1


def test_a_reject_that_meets_a_damaged_record_half_way_is_finished_by_the_next_start(project, monkeypatch):
    project.loop().agent('commit "file$N"', land="review").supervise(FakeClock(), runs=1, once=True)

    def damaged(record, _):
        raise Damaged(record.path, "a page is torn")

    project.survey().record.add("main", Signal("reject"))
    with monkeypatch.context() as patch:
        patch.setattr(Record, "run", damaged)
        assert "a page is torn" in project.supervise(FakeClock(), runs=0).reason
    assert (project.verdicts(), project.landed("file1", "loop/main/0")) == (["candidate"], False)

    project.configure(land="auto").cli("run", "--once")
    assert project.verdicts() == ["rejected", "accepted"]
