"""A verdict uses the base's settings whatever is checked out, and the proof of all the work that lands."""

import sys

import pytest

from tests.support.clock import FakeClock

TEST = (
    "import os, unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.assertTrue(os.path.exists('%s'))\n"
)


@pytest.mark.long
def test_broken_settings_stop_the_lanes_only_if_they_are_the_bases(project):
    project.commit({".ai/loop.yaml": "never: [forbidden]\n"})
    project.loop().agent("commit file$N").supervise(FakeClock(), runs=1)
    project.git("switch", "-qc", "spike")
    project.commit({".ai/loop.yaml": "checks: [\n"})
    project.cli("run", "--once")
    assert project.landed("file2")
    project.git("switch", "-q", "main")
    project.commit({".ai/loop.yaml": "checks: [\n"})
    project.cli("run", "--once", code=2)


@pytest.mark.long
def test_the_proof_of_a_candidate_counts_when_it_lands_with_later_work(project):
    project.commit({"test_old.py": TEST % "README.md"})
    (project.scratch / "test_new.py").write_text(TEST % "a")
    script = 'if [ $N = 1 ]; then commit a; cp "$SCRATCH/test_new.py" .; else commit b; echo done > DONE.md; fi'
    project.loop().agent(script, checks=[f"{sys.executable} -B -m unittest"], setup=[], land="review")
    project.cli("run", "--once", code=None)
    project.cli("run", "--once", code=None)
    project.cli("accept")
    worker = project.reader().read_named_worker("main")
    assert [run["reason"] for run in project.runs()][:-1] == ["landed with later work"]
    assert (project.runs()[0]["id"] in worker.history.proofs, worker.is_verified) == (True, True)
