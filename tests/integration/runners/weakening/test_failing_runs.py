"""What the gate and the proof make of a run that breaks off or fails by chance, and of files that are no tests."""

import pytest

from runners.weakening import find_proof
from tests.support.sample_suites import UNITTEST, SampleRepo

UNIT = "test_calc.py"
BROKEN_BASE = ["test -e mended && python -m unittest"]


def test_an_old_test_that_ends_its_runner_is_held_beside_a_run_that_finished(tmp_path):
    files = {"test_other.py": UNITTEST.replace("neg(1), -1", "neg(3), -3")}
    repo = SampleRepo(tmp_path, "unittest", files, ["python -m unittest test_other", "python -m unittest test_calc"])
    dies = "__import__('os')._exit(1) if a == 1 else -a"

    [finding] = repo.judge(repo.commit({"calc.py": ("-a", dies), UNIT: ("neg(1), -1", "neg(2), -2")}))

    assert finding.paths == (UNIT,)


@pytest.mark.long
@pytest.mark.parametrize(
    ("edits", "count"),
    [
        ({}, 0),
        ({"calc.py": ("return -a", "raise __import__('unittest').SkipTest")}, 1),
        ({UNIT: UNITTEST.partition("    def test_neg")[0]}, 1),
    ],
)
def test_a_base_that_cannot_run_its_tests_hides_no_lost_test(tmp_path, edits, count):
    repo = SampleRepo(tmp_path, "unittest", checks=BROKEN_BASE)

    assert len(repo.judge(repo.commit({"mended": "", **edits}), before=None)) == count


@pytest.mark.parametrize("path", ["docs/api-spec.md", "requirements-test.txt", "docker-compose.test.yml"])
def test_deleting_a_document_with_a_tests_name_lands(tmp_path, path):
    repo = SampleRepo(tmp_path, "unittest", {path: "text\n"})

    assert repo.judge(repo.commit({path: None})) == []


@pytest.mark.long
@pytest.mark.parametrize("path", [UNIT, "test_other.py"])
def test_an_unedited_test_that_fails_only_once_is_no_proof(tmp_path, path):
    marker = tmp_path / "fail once"
    flaky = f"    def test_flaky(self):\n        self.assertTrue(os.system('rm \"{marker}\"'))\n"
    repo = SampleRepo(tmp_path, "unittest", {path: f"import os\n{UNITTEST}\n{flaky}"})
    more = "    def test_more(self):\n        self.assertEqual(add(1, 1), 2)\n\n    def test_neg"
    new = repo.commit({"calc.py": ("a + b", "b + a"), UNIT: ("    def test_neg", more)})
    before, after = repo.before, repo.suite(new).report
    marker.touch()

    proof = find_proof(repo.git, repo.old, new, before=before, after=after, run_suite=repo.suite)

    assert (proof.new_tests, proof.failing_without, marker.exists()) == (1, 0, False)
