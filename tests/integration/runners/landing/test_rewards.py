"""A run's reward comes from its evidence, and a lane that earns none pauses."""

import pytest

from tests.support.clock import FakeClock
from tests.support.operator import Operator

LESSON = "---\\nid: K-0001\\nstatus: confirmed\\nevidence: seen\\ntriggers: {topics: [tax]}\\n---\\nRound per line."
USAGE_LIMIT = 'echo "You\'ve hit your limit"; exit 1'


def play(project, *scripts, **settings):
    """Each script is one run. Returns the runs."""
    cases = " ".join(f"{number}) {script};;" for number, script in enumerate(scripts, 1))
    project.agent(f"case $N in {cases} esac", **settings).supervise(FakeClock(), runs=len(scripts))
    return project.reader().record.runs()


def rewards(runs):
    return [run.rewarded.reward for run in runs]


def drought(project):
    return project.reader().read_named_worker("main").lane_history.spend_since_reward.get("attempts", 0)


def test_each_class_is_derived_from_what_landed_and_never_from_what_was_said(project):
    project.loop().commit({"old.py": "x = 1\n"})
    runs = play(
        project,
        "commit app.py one",
        "echo 'I have fixed everything, and all tests pass'",
        "commit .ai/notes.md 'A summary of great work'",
        "commit old.py '  x  =  1'",
        "git rm -q app.py; git commit -qm Undo",
        "commit tests/test_app.py 'assert 1'",
        f"mkdir -p .ai/knowledge; printf -- '{LESSON}' > .ai/knowledge/K-0001.md",
        no_reward={"attempts": 9},
        setup=[],
    )
    assert rewards(runs) == ["primary", "none", "none", "none", "none", "secondary", "secondary"]
    assert drought(project) == 1
    first = runs[0].rewarded.evidence
    assert (first.files[-1], first.commands, first.validation) == ("app.py", ("test ! -e broken",), "passed")


@pytest.mark.long
def test_a_new_failure_is_weak_the_same_one_is_nothing_and_a_false_claim_is_negative(project):
    check = 'test ! -e broken || { echo "Error: $(cat broken)"; false; }'
    scripts = ("commit broken a", "commit other.py", "commit broken b", "git rm -q broken other.py; commit DONE.md")
    runs = play(project.loop(), *scripts, checks=[check])
    assert rewards(runs) == ["weak", "none", "weak", "negative"]
    assert drought(project) == pytest.approx(3.6)
    assert project.reader().read_named_worker("main").lane_history.latest_roi.roi == (1 + 1 - 8) / 1


def test_a_limit_or_an_outage_does_not_count_against_the_lane(project):
    outage = 'echo "API Error: 529 Overloaded"; exit 1'
    project.loop().agent(f"case $N in 1) {USAGE_LIMIT};; 2) {outage};; esac", fail_wait=10)
    project.supervise(FakeClock(), runs=2)
    runs = project.reader().record.runs()
    assert [(run.outcome, run.rewarded.counts) for run in runs] == [
        ("usage_limit", False),
        ("api_error", False),
        ("success", True),
    ]
    assert drought(project) == 1


def test_held_work_and_its_delta_earn_nothing_until_the_operator_decides(project):
    surfaces = {"guide": {"paths": ["docs/**"], "level": "handoff"}}
    held, gated = play(project.loop(), "commit docs/guide.md", "commit CLAUDE.md", land="review", surfaces=surfaces)
    [delta] = held.rewarded.evidence.deltas
    blob = project.git("rev-parse", "loop/main/0:docs/guide.md")
    assert (delta.level, delta.before_ref, delta.after_ref) == (
        "handoff",
        f"docs/guide.md@{'0' * 12}",
        f"docs/guide.md@{blob[:12]}",
    )
    assert (rewards([held, gated]), drought(project)) == ([None, "negative"], 0)

    project.signal("drain")
    project.cli("accept", "--run", held.id, "--minutes", "6")
    project.cli("reject")
    assert (rewards(project.reader().record.runs()), drought(project)) == (["primary", "negative"], 1)
    assert project.reader().record.history("main").spend.total["human_review_minutes"] == 6


@pytest.mark.long
def test_runs_that_add_nothing_to_held_work_count_and_do_not_share_its_reward(project):
    scripts = ("commit app.py 'x = 1'", "commit .ai/notes.md", "commit app.py ' x  =  1'")
    assert rewards(play(project.loop(), *scripts, land="review")) == [None, "none", "none"]
    assert drought(project) == 2

    assert Operator(project).decide("accept").state == "in_effect"
    assert (rewards(project.reader().record.runs()), drought(project)) == (["primary", "none", "none"], 0)


@pytest.mark.long
def test_a_noisy_metric_does_not_keep_an_idle_lane_going(project):
    reading = "echo $((50 + $(git rev-list --count HEAD -- .ai/notes.md) % 2))"
    scripts = [f"commit .ai/notes.md {number}" for number in range(4)]
    runs = play(project.loop(), *scripts, metrics={"speed": {"command": reading, "target": 90}})
    assert any(before < after for run in runs[1:] for before, after in run.rewarded.evidence.metrics.values())
    assert rewards(runs[1:]) == ["none"] * 3


@pytest.mark.long
def test_a_metric_that_moves_toward_its_target_is_primary_even_where_a_patch_is_not(project):
    project.loop().commit({"score": "3\n"})
    metrics = {"score": {"command": 'echo "score: $(cat score)"', "target": 10}}
    runs = play(project, "commit score 5", "commit score 4", metrics=metrics, rewards={"accepted_patch": "none"})
    assert [(run.rewarded.reward, run.rewarded.evidence.metrics) for run in runs] == [
        ("primary", {"score": (3, 5)}),
        ("none", {"score": (5, 4)}),
    ]
    assert "score: now 5, target 10 or higher" in project.prompt(2)


def test_at_the_threshold_the_lane_pauses_with_a_report(project):
    project.loop().agent("result 0.75", "claude", no_reward={"usd": 2})
    stopped = project.supervise(FakeClock())
    lane = project.reader().read_named_worker("main")
    assert (project.calls(), stopped.failed, project.lane()["state"]) == (3, True, "paused")
    assert lane.lane_history.latest_roi.decision == "paused_no_reward"
    for part in ("after $2.00 without", "$2.25, 3 runs", "Run 3: changed nothing", "--strategy TEXT"):
        assert part in lane.history.hold.engine_pause.report
    assert "made no progress" in project.cli("run", "--resume", code=1).stdout
    assert project.calls() == 3
