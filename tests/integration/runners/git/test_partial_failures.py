"""What a git that fails half-way, or a crash just after it, leaves behind."""

import shutil

import pytest

from lanes.record.database import RecordDamaged
from lanes.record.facts import Signal
from lanes.record.store import Record
from lanes.repo.git import Git, GitError
from lanes.repo.paths import Repo
from runners.git.base_branch import BaseBranch, LandingBlocked
from runners.git.fast_forward import undo_failed_fast_forward
from runners.sandbox.policy import Sandbox
from runners.workspace.lane_clone import CloneWorkspace
from tests.support.clock import FakeClock
from tests.support.waiting import wait_for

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


def before_a_landing(project):
    project.commit(dict.fromkeys(("cut", "gone", "edited", "untouched"), "old\n"))
    old = project.git("rev-parse", "HEAD")
    project.commit(dict.fromkeys(("cut", "gone", "edited", "untouched", "ignored", "[added]"), LONG))
    new = project.git("rev-parse", "HEAD")
    project.git("reset", "--quiet", "--hard", old)
    repo = Repo(project.root)
    repo.make_state_dir()
    return repo, old, new


def stage_and_create(project):
    """Edits that leave the working tree as a failed merge might."""
    project.write({"edited": "staged\n"})
    project.git("add", "edited")
    project.write({"edited": "old\n", "untouched": LONG, "ignored": ""})


@pytest.mark.parametrize("has_merged", [False, True])
def test_a_supervisor_that_dies_at_a_landing_costs_the_operator_no_later_edit(project, monkeypatch, has_merged):
    repo, old, new = before_a_landing(project)
    attempt = Git.try_run

    def die_at_the_merge(git, *args, **options):
        if args[0] != "merge":
            return attempt(git, *args, **options)
        if has_merged:
            attempt(git, *args, **options)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(Git, "try_run", die_at_the_merge)
        with pytest.raises(SystemExit):
            BaseBranch(repo, "main").advance(old, new)
    project.git("reset", "--quiet", "--soft", old)
    stage_and_create(project)
    (project.root / "gone").unlink()
    edits = project.git("status", "--porcelain=2")

    undo_failed_fast_forward(repo)
    with pytest.raises(LandingBlocked):
        BaseBranch(repo, "main").advance(old, new)
    assert project.git("status", "--porcelain=2") == edits


def test_what_the_operator_stages_or_creates_after_a_failed_landing_stays(project, git_that):
    repo, old, new = before_a_landing(project)
    git_that('*" merge "*', f"printf {LONG[:512]} > cut; : > .git/index.lock; exit 128")
    with pytest.raises(LandingBlocked):
        BaseBranch(repo, "main").advance(old, new)
    (project.root / ".git/index.lock").unlink()
    probe, (note,) = project.root / ".git/probe", repo.state_dir.glob("fast-forward*.json")
    wait_for(lambda: probe.touch() or probe.stat().st_mtime_ns > note.stat().st_mtime_ns, "the file system's clock")
    stage_and_create(project)
    (project.root / "edited").unlink()

    undo_failed_fast_forward(repo)
    assert project.git("status", "--porcelain").split() == ["MD", "edited", "M", "untouched", "??", "ignored"]


def test_a_landing_that_fails_half_way_is_taken_back_around_the_operators_edits(project, git_that):
    repo, old, new = before_a_landing(project)
    project.write({"ignored": "", "README.md": "mine\n"})
    half_way = f'printf {LONG[:512]} > cut; rm gone; printf {LONG} > "[added]"; : > .git/index.lock; exit 128'
    git_that('*" merge "*', half_way)

    with pytest.raises(LandingBlocked):
        BaseBranch(repo, "main").advance(old, new)
    assert project.read("cut") == LONG[:512]  # for now, it cannot be put back either

    project.write({"edited": "mine\n"})
    (project.root / ".git/index.lock").unlink()
    undo_failed_fast_forward(repo)
    assert project.git("status", "--porcelain").split() == ["M", "README.md", "M", "edited", "??", "ignored"]
    assert project.read("edited") == "mine\n"

    (project.root / "gone").unlink()
    undo_failed_fast_forward(repo)
    assert not (project.root / "gone").exists()


def test_a_rebase_that_fails_half_way_leaves_no_torn_file_as_the_lanes_work(project, git_that):
    project.loop().commit({"numbers": "1\n"})
    reader = project.reader()
    reader.repo.make_state_dir()
    workspace = CloneWorkspace(
        reader.record,
        reader.read_named_worker("main").spec,
        BaseBranch(reader.repo, "main"),
        Sandbox(is_enabled=False, checkout=project.root),
    )
    workspace.repair(project.git("rev-parse", "HEAD"))
    (workspace.path / "draft").write_text("draft\n")
    project.commit({"numbers": LONG})
    base = project.git("rev-parse", "HEAD")
    git_that('*"read-tree --reset"*', "echo torn > numbers; exit 128")
    with pytest.raises(GitError):
        workspace.sync(base, reader.record.history("main"))

    (project.scratch / "mended").touch()
    workspace.repair(base)
    assert workspace.sync(base, reader.record.history("main"))[1] == []
    assert (workspace.head(), workspace.uncommitted_paths()) == (base, ["draft"])
    assert project.saved("numbers") >= {"torn"}  # it could have been someone's edit


@pytest.mark.long
def test_a_reject_whose_revert_landed_before_the_failure_is_finished_by_the_next(project, monkeypatch):
    project.loop().agent("commit a.txt", workspace="in-place", land="review").supervise(FakeClock(), runs=1, once=True)
    advance = BaseBranch.advance

    def advance_and_fail(*args):
        advance(*args)
        raise OSError("No space left on device")

    monkeypatch.setattr(BaseBranch, "advance", advance_and_fail)
    project.reader().record.add("main", Signal("reject"))
    project.supervise(FakeClock(), runs=0)
    assert (project.verdicts(), project.landed("a.txt")) == (["candidate"], False)

    project.cli("reject")
    assert project.verdicts() == ["rejected"]
    assert project.git("log", "--format=%s").count("Revert") == 1


@pytest.mark.long
def test_a_reject_that_meets_a_damaged_record_half_way_is_finished_by_the_next_start(project, monkeypatch):
    project.loop().agent('commit "file$N"', land="review").supervise(FakeClock(), runs=1, once=True)

    def damaged(record, _):
        raise RecordDamaged(record.path, "a page is torn")

    project.reader().record.add("main", Signal("reject"))
    with monkeypatch.context() as patch:
        patch.setattr(Record, "run", damaged)
        assert "a page is torn" in project.supervise(FakeClock(), runs=0).reason
    assert (project.verdicts(), project.landed("file1", "loop/main/0")) == (["candidate"], False)

    project.configure(land="auto").cli("run", "--once")
    assert project.verdicts() == ["rejected", "accepted"]
