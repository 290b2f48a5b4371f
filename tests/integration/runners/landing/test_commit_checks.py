"""Nothing that is left from another commit or try decides a verdict, and no flaw or hanging test goes unseen."""

import sys

import pytest

from runners.landing.unlandable import find_flaw
from tests.support.sample_suites import PYTHON, UNITTEST, SampleRepo

RUN_TESTS = f"{sys.executable} -B -m unittest"
MARKERS = "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"


@pytest.mark.long
@pytest.mark.parametrize("make", ["mkdir -p", "mkdir"])
def test_a_set_up_that_installs_a_copy_runs_again_for_the_work(project, make):
    project.commit({"app/code": "good\n", ".gitignore": ".venv\n"})
    install = f'{{ test ! -e .venv || touch "$SCRATCH/kept"; }} && {make} .venv && cp app/* .venv/'
    project.loop().agent("commit app/code bad", setup=[install], checks=["grep good .venv/code"])
    project.cli("run", "--once", code=1)
    assert project.runs()[0]["reason"].startswith("check fails")
    assert "grep good" in project.runs()[0]["reason"]
    assert (project.scratch / "kept").exists()


@pytest.mark.long
def test_a_done_check_that_needs_the_checks_build_is_no_proof(project):
    project.commit({".gitignore": "built\n"})
    project.loop().agent("commit a; commit DONE.md", checks=["touch built"], done_when=["test -e built"])
    project.cli("run", "--once")
    worker = project.reader().read_named_worker("main")
    assert (worker.is_done, worker.is_verified) == (True, False)


@pytest.mark.long
def test_a_test_that_the_operator_adds_during_the_run_cannot_be_switched_off(project):
    project.commit({"calc.py": PYTHON, "test_calc.py": UNITTEST})
    skip = "@unittest.skipIf(hasattr(__import__('calc'), 'OFF'), 'off')\nclass More"
    project.loop().agent("barrier working; echo 'OFF = 1' >> calc.py", checks=[RUN_TESTS], setup=[]).start("--once")
    project.reach("working")
    project.commit({"test_more.py": UNITTEST.replace("class Calc", skip)})
    project.open("working")
    project.wait_stopped()
    assert "test_more.py" in project.runs()[0]["reason"]
    assert "OFF" not in project.read("calc.py")


@pytest.mark.long
def test_old_tests_that_time_out_beside_a_runner_that_finished_are_a_finding(project):
    project.commit({"calc.py": PYTHON, "test_calc.py": UNITTEST, "tests/input": "0\n"})
    hangs = "! { test -e slow && grep 0 tests/input; } || sleep 60"
    project.loop().agent("commit slow; commit tests/input 1", checks=[RUN_TESTS, hangs], setup=[])
    project.configure(check_timeout="3s").cli("run", "--once", code=1)
    assert "tests/input" in project.runs()[0]["reason"]


@pytest.mark.long
def test_a_check_that_fixes_a_submodules_files_fails_twice(project):
    (project.scratch / "lib").mkdir()
    library = SampleRepo(project.scratch / "lib", "shell")
    project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library.root), "lib")
    project.git("commit", "-qm", "Add lib")
    fixer = "test ! -e a || test -e lib/new || grep fixed lib/calc.sh || ! echo fixed | tee lib/new lib/calc.sh"
    setup = ["git -c protocol.file.allow=always submodule update --init"]
    project.loop().agent("commit a", checks=[fixer], setup=setup).cli("run", "--once", code=1)
    assert (project.verdicts(), project.landed("a")) == (["failed_checks"], False)


@pytest.mark.parametrize(("content", "is_flaw"), [(MARKERS, True), (f"\0\n{MARKERS}", False)])
def test_conflict_markers_are_found_in_a_text_file_that_is_marked_no_diff(tmp_path, content, is_flaw):
    repo = SampleRepo(tmp_path, "shell", {".gitattributes": "made -diff\n"})
    assert bool(find_flaw(repo.git, repo.old, repo.commit({"made": content}))) == is_flaw


@pytest.mark.parametrize(("path", "is_flaw"), [("lib", True), ("vendor/library", False)])
def test_only_a_submodules_own_path_is_no_nested_repository(tmp_path, path, is_flaw):
    repo = SampleRepo(tmp_path, "shell", {".gitmodules": '[submodule "x"]\npath = vendor/library\n'})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.old},{path}")
    repo.git("commit", "-qm", "Add", env=repo.git.fallback_identity)
    assert bool(find_flaw(repo.git, repo.old, repo.git.resolve("HEAD"))) == is_flaw
