"""What each of the thirteen signals does to the next run."""

import json

import pytest

from tests.support.long_cases import long_except
from tests.support.operator import Operator

TASK = ".ai/task.md"
WORK = 'commit "file-$N.txt"'
ADD_ITEM = f'echo "- [ ] Idea $N" >> {TASK}; git add {TASK}; {WORK}'
METRICS = {"files": {"command": "ls | wc -l", "target": 2}}


def stops_the_next_run(project, operator, name, state):
    project.agent(WORK)
    operator.run()
    operator.send(name)
    assert operator.run().reason.startswith(f"{state} since")
    assert project.calls() == 1


def cancel(project, operator):
    stops_the_next_run(project, operator, "cancel", "cancelled")


def drain(project, operator):
    stops_the_next_run(project, operator, "drain", "drained")


def pause_after_current(project, operator):
    project.agent(WORK, wait=60)
    signals, calls = ["pause", *[""] * 30, "resume"], []

    def on_idle():
        calls.append(project.calls())
        if name := signals.pop(0):
            operator.send(name)

    operator.clock.on_idle = on_idle
    operator.run(2)
    assert (set(calls), signals, project.calls()) == ({1}, [], 2)
    assert operator.clock.elapsed > 120


def resume(project, operator):
    stops_the_next_run(project, operator, "pause", "paused")
    operator.send("resume")
    operator.run()
    assert project.landed("file-2.txt")


def replan(project, operator):
    project.agent(f"case $N in 1) commit broken;; 2) git reset -q --hard main; commit .ai/plan.md;; *) {WORK};; esac")
    operator.run()
    operator.send("replan", reason="The schema is wrong")
    operator.run(2)
    assert all(words in project.prompt(2) for words in ("change only the plan", "The schema is wrong", "run 1: "))
    assert "change only the plan" not in project.prompt(3)
    assert project.landed(".ai/plan.md")
    assert project.landed("file-3.txt")

    operator.send("replan")
    assert "it was to change only the plan, and changes file-4.txt" in operator.run().reason
    assert not project.landed("file-4.txt")


def force_sync(project, operator):
    project.agent(f'ls > "$SCRATCH/saw-$N"; {WORK}', land="review")
    upstream = project.folder / "upstream"
    project.git("clone", "--quiet", ".", str(upstream))
    project.git("remote", "add", "origin", str(upstream))
    (upstream / "theirs.txt").write_text("news")
    project.git("add", ".", cwd=upstream)
    project.git("-c", "user.name=Other", "-c", "user.email=other@example.com", "commit", "-qm", "News", cwd=upstream)
    operator.run()
    operator.send("force_sync")
    operator.run()
    assert "theirs.txt" not in (project.scratch / "saw-1").read_text()
    assert {"theirs.txt", "file-1.txt"} <= set((project.scratch / "saw-2").read_text().split())


def freeze_scope(project, operator):
    project.agent(f"if [ $N = 1 ]; then {WORK}; else {ADD_ITEM}; fi")
    operator.send("freeze_scope")
    assert "the scope is frozen, and it adds 1 item: Idea 2" in operator.run(2).reason
    assert "The scope is frozen" in project.prompt(1)
    assert project.verdicts() == ["accepted", "candidate"]
    assert "Idea" not in project.read(TASK)


def unfreeze_scope(project, operator):
    project.agent(ADD_ITEM)
    operator.send("freeze_scope")
    operator.send("unfreeze_scope")
    operator.run()
    assert "The scope is frozen" not in project.prompt(1)
    assert "- [ ] Idea 1" in project.read(TASK)


def escalate_to_master(project, operator):
    project.agent(f"[ $N = 1 ] || {WORK}")
    operator.send("escalate_to_master")
    operator.run(2)
    assert project.verdicts() == ["unchanged", "candidate"]
    operator.send("accept")
    operator.run()
    assert project.verdicts() == ["unchanged", "accepted", "accepted"]


def retire_loop(project, operator):
    stops_the_next_run(project, operator, "retire_loop", "retired")
    assert operator.send("resume").reason == "the lane is retired"
    operator.run()
    assert (project.calls(), project.lane()["state"], len(project.runs("main"))) == (1, "retired", 1)


def split_loop(project, operator):
    project.commit({TASK: project.read(TASK) + "## Plan\n- [ ] Tidy web/app.js\n- [ ] Tidy api/app.py\n"})
    script = 'cp "$LOOP_TASK_FILE" "$SCRATCH/task"; commit api/app.py; result 1'
    project.agent(script, "claude", lanes={"main": {"budget": {"usd": 7}}})
    operator.run()
    operator.send("split_loop", values={"api": "api/**", "web": "web/**"})
    assert operator.run().reason.startswith("retired since")

    project.agent(script.replace("app.py", "more.py"), "claude")
    operator.run(lane="api")
    assert "Tidy api/app.py" in (task := (project.scratch / "task").read_text())
    assert "web/app.js" not in task
    assert "Your lease is $3.00" in project.prompt(1, "api")
    assert (project.calls(), project.landed("api/more.py")) == (1, True)


def change_resource_envelope(project, operator):
    project.agent(f"{WORK}; result 1", "claude", lanes={"main": {"budget": {"usd": 10}}})
    operator.run()
    operator.send("resume", refund={"usd": "5"})
    operator.send("change_resource_envelope", values={"usd": "2"})
    assert "its budget is spent ($2.00 of $2.00)" in operator.run(5).reason
    assert [run.lease.amounts["usd"] for run in project.reader().record.runs()] == [10, 1]


def change_bridge_target(project, operator):
    project.agent(WORK, metrics=METRICS, triggers={"metric_below_target": "files"})
    assert project.supervise(operator.clock, followed=True).reason == "none of its triggers fires"
    assert project.calls() == 1
    operator.send("change_bridge_target", values={"metric": "files", "target": "3"})
    project.supervise(operator.clock, followed=True)
    assert "files: now 2, target 3 or higher" in project.prompt(2)
    assert project.calls() == 2


EFFECTS = [
    cancel,
    drain,
    pause_after_current,
    resume,
    replan,
    force_sync,
    freeze_scope,
    unfreeze_scope,
    escalate_to_master,
    retire_loop,
    split_loop,
    change_resource_envelope,
    change_bridge_target,
]


# CI has other tests of the rest.
IN_CI = (
    replan,
    force_sync,
    freeze_scope,
    escalate_to_master,
    retire_loop,
    change_resource_envelope,
    change_bridge_target,
)


@pytest.mark.parametrize("effect", long_except(EFFECTS, *IN_CI), ids=lambda effect: effect.__name__)
def test_the_next_run(project, effect):
    effect(project.loop(), Operator(project))


def test_a_lane_without_reward_goes_on_only_with_a_refund_and_a_new_strategy(project):
    operator, refund = Operator(project), {"attempts": "2"}
    project.loop().agent("true", no_reward={"attempts": 2}, lanes={"main": {"budget": {"attempts": 2}}})
    assert operator.run(9).reason.startswith("2 runs made no progress")

    for given in ({}, {"refund": refund}, {"strategy": "Bisect it"}):
        sent = operator.send("resume", **given)
        assert (sent.state, "needs a new approach and more budget" in sent.reason) == ("refused", True)
    assert operator.send("run_now").state == "refused"
    assert "--refund attempts=2" in project.cli("run", "--resume", code=None).stdout
    assert project.calls() == 2

    operator.send("resume", refund=refund, strategy="Bisect it")
    assert operator.run(9).reason.startswith("2 runs made no progress")
    assert ["Bisect it" in project.prompt(number) for number in (2, 3, 4)] == [False, True, True]

    assert "has been tried already" in operator.send("resume", refund=refund, strategy="bisect  it!").reason
    operator.run()
    assert project.calls() == 4
    operator.send("resume", refund=refund, strategy="Read the log")
    operator.run()
    assert project.prompt(5).index("Read the log") < project.prompt(5).index("earned nothing:\n```\nBisect it")


@pytest.mark.long
def test_a_new_strategy_alone_lifts_the_pause_of_a_lane_that_has_no_budget(project):
    operator = Operator(project)
    project.loop().agent("true", no_reward={"attempts": 2})
    paused, refused = operator.run(9), operator.send("resume")
    assert (refused.state, "--strategy" in refused.reason) == ("refused", True)
    assert "refund" not in paused.reason + refused.reason

    assert operator.send("resume", strategy="Bisect it").state == "in_effect"
    assert operator.run(9).reason.startswith("2 runs made no progress")
    assert (project.calls(), "Bisect it" in project.prompt(3)) == (4, True)


@pytest.mark.long
@pytest.mark.parametrize("at_once", [True, False])
def test_a_new_target_is_a_resume_event(project, at_once):
    operator, funds = Operator(project), {"refund": {"usd": "1"}, "strategy": "Add files"}
    project.loop().agent("true", no_reward={"attempts": 1}, metrics=METRICS, resume_when=["bridge_target_changed"])
    operator.run(9)
    assert "resumes only on bridge_target_changed" in operator.send("resume", **funds).reason

    operator.send("change_bridge_target", values={"metric": "files", "target": "5"}, **(funds if at_once else {}))
    if not at_once:
        operator.run()
        assert project.calls() == 1
        operator.send("resume", **funds)
    operator.run()
    assert all(words in project.prompt(2) for words in ("target 5 or higher", "Add files"))


@pytest.mark.long
@pytest.mark.parametrize("first", ["drain", "change_bridge_target"])
def test_no_other_signal_opens_a_way_round_the_lanes_resume_events(project, first):
    operator, funds = Operator(project), {"refund": {"usd": "1"}, "strategy": "Add files"}
    project.loop().agent("true", no_reward={"attempts": 1}, metrics=METRICS, resume_when=["new_validator_added"])
    operator.run(9)
    operator.send(first, **({} if first == "drain" else {"values": {"metric": "files", "target": "5"}, **funds}))
    operator.send("resume", **funds)
    operator.run()
    assert project.calls() == 1

    project.configure(checks=[*project.settings["checks"], "true"])
    operator.send("resume", **funds)
    operator.run()
    assert project.calls() == 2


def test_bad_values_on_the_command_line_store_no_signal(project):
    project.loop().agent(WORK, metrics=METRICS)
    assert "did you mean `usd`?" in project.cli("signal", "resume", "--all", "--refund", "usd=1,uds=2", code=2).stderr
    assert "expected KEY=VALUE" in project.cli("signal", "split_loop", "--all", "--set", "a", code=2).stderr
    assert project.lane()["signals"] == []

    values = ("--set", "metric=file", "--set", "target=3")
    [receipt] = json.loads(project.cli("signal", "change_bridge_target", "--all", *values, "--json", code=1).stdout)[
        "signals"
    ]
    assert receipt["reason"] == "the lane has no metric `file`; did you mean `files`?"
