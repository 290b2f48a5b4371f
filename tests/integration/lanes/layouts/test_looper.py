import json
import os
import re
import subprocess

import pytest

from lanes.record import facts
from tests.support.clock import FakeClock
from tests.support.project import barrier

HIVE = ".b3ehive/looper"
LOOPS, PLAN = f"{HIVE}/loops.yaml", "Docs/Stage1_Blueprint.md"
OFFER = 'sed -i "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" "$LOOP_TASK_FILE"'


def loops(project, *specs):
    project.write({LOOPS: json.dumps(specs)})


def findings(project, level):
    return [each["text"] for each in project.report("doctor", code=None)["findings"] if each["level"] == level]


@pytest.mark.long
def test_from_init_to_done_and_on_to_the_next_goal(project):
    arguments = ("init", "--layout", "looper", "--goal", "Paint the wall", "--check", "test ! -e broken")
    project.agent(f'commit "painted-$N"; {OFFER}')
    project.cli(*arguments)
    spec = project.read("Docs/looper/LOOP_SPEC.md")
    assert "wrote" not in project.cli(*arguments).stdout
    project.cli("run", "--commit-task")

    assert (project.lane()["layout"], project.lane()["state"], project.calls()) == ("looper", "done", 1)
    assert "- [x] ITEM-001: Paint the wall\n" in project.read("Docs/Blueprint.md")
    assert all(words in project.prompt(1) for words in ("`[_]`", "loop-tui note", "loop-tui nested", "Best guess"))
    assert project.git("status", "--porcelain") == ""

    project.cli("init", "--goal", "Paint the door")
    assert "- [ ] ITEM-001: Paint the door\n" in project.read("Docs/Blueprint.md")
    assert (project.read("Docs/looper/LOOP_SPEC.md"), project.lane()["state"]) == (spec, "idle")


@pytest.mark.long
def test_three_workers_finish_a_blueprint_in_order_beside_an_overlapping_loop(project):
    rows = (f"- [ ] W-{n}: Build | Depends: {f'W-{n - 3}' if n > 3 else '—'}\n" for n in range(1, 7))
    project.commit({PLAN: "".join(rows)})
    common = {"owned_paths": ["src/**"], "validators": {"cheap": [{"command": "test ! -e broken"}]}}
    loops(
        project,
        {"loop_id": "LOOP-BUILD", "attach_to": {"dag_node_ids": ["W-1"]}, "max_parallel_attempts": 3} | common,
        {"loop_id": "LOOP-MEND", "trigger": {"any": [{"gate_failed": "unit"}]}} | common,
    )
    script = """
        case $LOOP_ITEM in W-[123]) barrier "$LOOP_ITEM";; esac
        sed -i 's/- \\[ \\]/- [x]/' "$LOOP_TASK_FILE"; git commit -qam "Tick them all"; commit "src/$LOOP_ITEM"
    """
    project.agent(script).start("--lane", "build")
    for step in (project.reach, project.open):
        for item in ("W-1", "W-2", "W-3"):
            step(item)
    project.wait_stopped("build")

    assert project.lane("build")["state"] == "done"
    for commit in project.git("rev-list", "main", "--", PLAN).split():
        ticked = {int(n) for n in re.findall(r"\[x\] W-(\d+)", project.git("show", f"{commit}:{PLAN}"))}
        assert {f"src/W-{n}" for n in ticked} == set(project.git("ls-tree", "--name-only", commit, "src/").split())
        assert all(n <= 3 or n - 3 in ticked for n in ticked)
    assert project.read(PLAN).count("[x]") == 6
    assert project.report("check-lanes")["ok"]
    assert findings(project, "fail") == [
        f"{LOOPS}:1: LOOP-MEND is attached to no bridge surface, bridge metric or item"
    ]
    assert "no worker's own `[x]` has landed (6)" in findings(project, "ok")


@pytest.mark.long
def test_loops_that_name_one_envelope_share_it_and_a_signal_outlasts_the_period(project):
    common = {"resource_envelope_ref": "ENV-WEEKLY", "validators": {"cheap": [{"command": "true"}]}}
    loops(project, *({"loop_id": f"LOOP-{name}", "purpose": "Build it"} | common for name in "AB"))
    envelope = {"envelope_id": "ENV-WEEKLY", "budget": {"usd": 30}, "spent": {"usd": 4}}
    project.write({f"{HIVE}/resource_envelopes.json": json.dumps([envelope])})
    project.agent("commit a; result 2", format="claude").cli("run", "--lane", "a", "--once")
    assert project.lane("b")["budget"]["free"] == {"usd": 24}

    project.signal("change_resource_envelope", "--set", "usd=3", lane="a")
    os.utime(project.root / HIVE / "resource_envelopes.json", (1, 1))
    assert [project.lane(name)["budget"]["limits"] for name in "ab"] == [{"usd": 3}, {"usd": 30}]


def test_a_metric_loop_runs_to_its_target_and_an_identity_change_waits(project):
    project.commit({"score": "0\n"})
    loops(project, {"loop_id": "LOOP-SCORE", "attach_to": {"bridge_metric_ids": ["score"]}, "purpose": "Raise it"})
    project.write(
        {
            f"{HIVE}/bridge_metrics.yaml": "score: {command: cat score, target: 2}\n",
            f"{HIVE}/bridge_surfaces.yaml": "creed: {bridge_level: identity, target_refs: [CREED.md]}\n",
        }
    )
    project.agent("commit score; [ $N != 3 ] || commit CREED.md")
    assert project.supervise(FakeClock(), "score", followed=True).reason == "none of its triggers fires"
    assert (project.calls("score"), project.read("score"), project.lane("score")["state"]) == (2, "2\n", "idle")
    assert "Raise it" in project.prompt(1, "score")

    project.write({f"{HIVE}/bridge_metrics.yaml": "score: {command: cat score, target: 3}\n"})
    project.supervise(FakeClock(), "score", runs=1)
    assert (project.lane("score")["state"], project.landed("CREED.md")) == ("review", False)
    project.cli("accept", "--lane", "score")
    project.wait_until(lambda lane: not lane.history.candidates, "score")
    assert project.landed("CREED.md")


def test_a_loop_waits_for_its_preconditions_and_its_trigger(project):
    loop = {"loop_id": "MEND", "trigger": {"any": [{"gate_failed": "unit"}]}, "preconditions": ["owned_paths_declared"]}
    loops(project.agent("git rm -q broken; git commit -qm Mend"), loop)
    assert "owned_paths_declared is not met" in project.supervise(FakeClock(), "mend", followed=True).reason
    loops(project, loop | {"owned_paths": ["broken"]})
    assert project.supervise(FakeClock(), "mend", followed=True).reason == "none of its triggers fires"
    project.commit({"broken": "yes"})
    project.supervise(FakeClock(), "mend", followed=True)
    assert (project.calls("mend"), project.landed("broken")) == (1, False)


@pytest.mark.long
def test_offers_that_another_controller_left_are_tested_and_accepted(project):
    project.commit({PLAN: "- [_] W-1: Sand\n- [_] W-2: Paint | Depends: W-1\n", "wall": "painted"})
    project.write({".b3ehive/config": ""})
    project.agent("""[ $N != 2 ] || { sed -i 's/\\[_\\]/[ ]/' "$LOOP_TASK_FILE"; git commit -qam "Not yet"; }""")
    project.supervise(FakeClock(), runs=3)
    assert project.verdicts() == ["accepted", "unchanged", "accepted"]
    assert (project.lane()["state"], project.read(PLAN).count("[x]")) == ("done", 2)
    assert project.reader().record.runs()[0].rewarded.reward == "primary"


def test_its_own_cron_is_watched_and_left_alone(project):
    loops(project.agent("true"), {"loop_id": "LOOP-MEND"})
    project.write({".cron/looper_guard.sh": f'[ -z "$1" ] || codex exec --model big\n{barrier("asleep")}\n'})
    guard = subprocess.Popen(["sh", ".cron/looper_guard.sh"], cwd=project.root, env=project.env)
    project.reach("asleep")
    assert project.lane("mend")["state"] == "running"
    assert "looper_guard.sh" in project.supervise(FakeClock(), "mend").reason
    assert any("codex" in text for text in findings(project, "warn"))
    project.open("asleep")
    guard.wait()
    assert project.calls("mend") == 0


def test_validate_only_lists_each_fault_and_starts_nothing(project):
    project.agent("true").cli("init", "--layout", "looper", "--goal", "Paint")
    assert findings(project, "fail") == []
    token = "ghp_" + "aB3dE9fGh1" * 4
    project.write(
        {
            "Docs/looper/NOTES.md": f"# Notes\nSee /home/kim/plan.md\n{token}\nFalcon\n",
            f"{HIVE}/private_denylist.local.txt": "falcon\n",
            f"{HIVE}/bridge_signals.yaml": "signal_id: shine\nsignal_type: qualitative\n",
            f"{HIVE}/bridge_delta_ledger.jsonl": '{"before_ref": "a@1"}\n{oops\n',
            f"{HIVE}/nested_run_ledger.jsonl": '{"nested_run_id": "N-1"}\n',
            f"{HIVE}/leases.json": '{"lease_id": "L-1", "loop_id": "X", "attempt_id": "A", "status": "released"}',
            ".ops/install_looper_cron.sh": f': > "$SCRATCH/ran"\nfi {token}\n',
        }
    )
    expected = [
        f"{HIVE}/bridge_signals.yaml:1: signal shine has no failure_signal",
        f"{HIVE}/leases.json: the lease `L-1` has no ttl_minutes, workspace",
        f"{HIVE}/bridge_delta_ledger.jsonl:2: not valid JSON: Missing a name for object member",
        f"{HIVE}/bridge_delta_ledger.jsonl:1: it has no after_ref",
        f"{HIVE}/nested_run_ledger.jsonl:1: it has no parent_lease_id",
        ".ops/install_looper_cron.sh:2: `bash -n` finds a syntax error",
        "Docs/looper/NOTES.md:2: an absolute local path",
        "Docs/looper/NOTES.md:3: a GitHub token",
        "Docs/looper/NOTES.md:4: what line 1 of private_denylist.local.txt names",
    ]
    assert findings(project, "fail") == expected
    project.env["VALIDATE_ONLY"] = "1"
    printed = project.cli("run", "--commit-task", code=1).stdout
    assert (expected[0] in printed, token in printed) == (True, False)
    assert (project.calls(), (project.scratch / "ran").exists(), project.landed("Docs")) == (0, False, False)


def test_doctor_finds_a_broken_promise_in_the_record(project):
    loops(project.agent("true"), {"loop_id": "LOOP-MAIN"})
    record = project.reader().record
    for fact in (
        facts.EnginePaused("no_reward", "no reward"),
        facts.Signal("drain"),
        facts.RunStarted("r1", 1, 0, str(project.root), "agent", "text"),
        facts.NestedRunStarted("n1", "r1", "r1", 1, "agent", "text", {}),
    ):
        record.add("main", fact)
    assert {
        "run r1 had no lease",
        "nested run n1 has no parent lease",
        "run r1 was leased while a signal to stop main waited",
        "run r1 began while main was paused for lack of reward",
    } <= set(findings(project, "fail"))


def test_owned_paths_confine_their_own_loop_and_no_other(project):
    loops(project, {"loop_id": "API", "owned_paths": ["src/**"]}, {"loop_id": "ANY"})
    site = project.reader().read_repo()

    def may_write(lane, path):
        return not site.path_rules(site.specs[lane]).denial_for(path, on_base=True)

    assert (may_write("api", "src/a"), may_write("api", "README.md"), may_write("any", "src/a")) == (True, False, True)


def test_a_loop_whose_spec_is_broken_is_not_called_missing(project):
    project.write({LOOPS: "loop_id: A\npurpose: [\n"})
    for command in ("status", "doctor", "check-lanes"):
        result = project.cli(command, code=2)
        said = result.stdout + result.stderr
        assert (f"{LOOPS}:3" in said, "no loop" in said) == (True, False)
