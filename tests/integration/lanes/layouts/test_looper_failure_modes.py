"""The failure modes that Looper warns of, and that no other test covers."""

import pytest

from tests.support.clock import FakeClock
from tests.support.samples.looper import OFFER, SIGNALS, looper_repo


@pytest.mark.parametrize("path", ["Docs/looper/LOOP_SPEC.md", SIGNALS])
def test_a_worker_cannot_land_a_change_to_its_spec_or_its_signals(project, path):
    change = f"mkdir -p $(dirname {path}); echo >> {path}; git add -f {path}; commit a.txt; {OFFER}"
    before = looper_repo(project).git("rev-parse", "main")
    project.agent(change).supervise(FakeClock(), "api", runs=1)
    [run] = project.reader().record.runs()
    held = {gate.gate for gate in run.evidence.gates if gate.decision == "held"}
    assert (run.verdict, project.git("rev-parse", "main")) == ("candidate", before)
    assert "authoritative_blueprint_write" in held


def test_review_time_or_disk_can_empty_an_envelope(project):
    budgets = {"read": {"budget": {"human_review_minutes": 5}}, "fill": {"budget": {"disk_gb": 0.001}}}
    project.loop(*budgets).agent('commit "$LOOP_LANE.txt"; head -c 2000000 /dev/zero', lanes=budgets, land="review")
    assert "of 1 MB" in project.supervise(FakeClock(), "fill").reason

    project.supervise(FakeClock(), "read", runs=1, once=True)
    project.cli("accept", "--lane", "read", "--minutes", "7")
    assert "7 review min of 5 review min" in project.supervise(FakeClock(), "read").reason
    assert (project.calls("fill"), project.calls("read")) == (1, 1)
