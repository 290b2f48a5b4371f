"""Items with workers of their own: what each owns, and how a lane gets through its plan."""

import pytest

from lanes.record.database import RecordDamaged
from lanes.record.facts import WorkspaceSynced
from lanes.util.errors import LoopError
from runners.context.recorder import Recorder
from runners.process.clock import Clock
from runners.settlement.write_back import LayoutWriter
from tests.support.clock import FakeClock
from tests.support.long_cases import long
from tests.support.operator import Operator
from tests.support.plans import TASK, item_agent, prompts, states, ticked, write_plan
from tests.support.waiting import wait_for

NEEDS = {1: [], 2: [], 3: [], 4: [1], 5: [1, 2], 6: [3], 7: [4, 5], 8: [6], 9: [6], 10: [7, 8], 11: [9], 12: [10, 11]}


def night(project, **options):
    return project.supervise(FakeClock(), **options)


def decide(operator, name, item, **given):
    return operator.decide(name, f"main@{item}", **given)


@pytest.mark.parametrize("count", [5, long(12)])
def test_three_workers_finish_the_items_in_order_and_their_own_ticks_never_land(project, count):
    script = """
        case $I in W-[123]) barrier "$I";; esac
        sed -i 's/- \\[ \\]/- [x]/' "$LOOP_TASK_FILE"; git commit -qam "Tick them all"
        commit "$I.txt"; commit DONE.md
    """
    item_agent(write_plan(project, dict(list(NEEDS.items())[:count])), script, workers=3).start()
    for item in ("W-1", "W-2", "W-3"):
        project.reach(item)
    running = [item for item in project.report("items")["items"] if item["state"] == "running"]
    assert [item["branch"] for item in running] == ["loop/main/W-1", "loop/main/W-2", "loop/main/W-3"]
    assert sorted(run["slot"] for run in project.runs()) == [0, 1, 2]
    for item in ("W-1", "W-2", "W-3"):
        project.open(item)
    project.wait_stopped()

    lane = project.lane()
    assert (lane["state"], lane["landings"], lane["run"]["used"]) == ("done", count + 1, count + 1)
    done = set()
    for commit in project.git("rev-list", "--reverse", "main", "--", TASK).split():
        for item in ticked(project, commit) - done:
            assert project.landed(f"{item}.txt", commit)
            assert {f"W-{each}" for each in NEEDS[int(item[2:])]} <= done
        done = ticked(project, commit)
    assert len(done) == count
    assert [run.item for run in project.reader().record.runs()][-1] == ""
    assert "Every item has landed" in prompts(project, "")[0]
    assert set(project.git("log", f"-{count + 1}", "--format=%(trailers:key=Lane,valueonly)").split()) == {"main"}
    assert project.git("branch", "--list", "loop/main/W-*") == ""
    assert not list(project.reader().repo.workspaces_dir.glob("*W-*"))


@pytest.mark.long
def test_an_item_is_ticked_only_once_it_is_offered_with_work_that_passes_its_own_check(project):
    write_plan(project, {1: [], 2: [1]}, details={1: "Check: `test -e whole.txt`"})
    steps = """1) offer; echo "Tried the cache" >> "$LOOP_TASK_FILE";; 2) commit part.txt;;
        3) commit more.txt; offer;; 4) commit whole.txt;;"""
    item_agent(project, f"case $TRY in {steps} esac", workers=1)
    for verdict, items in (("unchanged", set()), ("accepted", set()), ("failed_checks", set()), ("accepted", {"W-1"})):
        night(project, runs=1)
        assert (project.verdicts()[-1], ticked(project)) == (verdict, items)
        if verdict == "unchanged":
            Operator(project).send("answer", "main@W-1", reason="Build it")
    assert "Tried the cache" in prompts(project, "W-1")[1]
    assert "Tried the cache" not in project.read(TASK)
    assert "its own check fails" in prompts(project, "W-1")[3]


@pytest.mark.parametrize("private", [long(False), True])
def test_held_items_are_built_on_three_deep_and_decided_one_by_one(project, private):
    write_plan(project, {1: [], 2: [1], 3: [2], 4: [3], 5: [4], 6: []}, private=private)
    script = 'ls W-* > "$SCRATCH/saw-$I-$TRY"; finish'
    stopped = night(item_agent(project, script, workers=2, land="review"))

    assert states(project) == dict.fromkeys(("W-1", "W-2", "W-3", "W-4", "W-6"), "review") | {"W-5": "waiting"}
    assert (project.scratch / "saw-W-4-1").read_text().split() == ["W-1.txt", "W-2.txt", "W-3.txt"]
    assert stopped.failed

    operator = Operator(project)
    assert "W-1" in decide(operator, "accept", "W-2").reason
    assert decide(operator, "accept", "W-6").state == "in_effect"
    assert (project.landed("W-6.txt"), project.landed("W-1.txt")) == (True, False)
    assert "W-3, W-4" in decide(operator, "reject", "W-2", reason="Use pence").reason
    assert [states(project)[f"W-{each}"] for each in (1, 2, 3, 4)] == ["review", "ready", "waiting", "waiting"]

    assert decide(operator, "accept", "W-1").state == "in_effect"
    project.supervise(operator.clock)
    assert [item for item in states(project) if "Use pence" in prompts(project, item)[-1]] == ["W-2"]
    for item in ("W-2", "W-3", "W-4", "W-5"):
        operator.send("accept", f"main@{item}")
    project.supervise(operator.clock)

    assert set(states(project).values()) == {"landed"}
    assert [project.read(f"W-{each}.txt") for each in (1, 2, 3)] == ["1\n", "2\n", "2\n"]
    assert project.git("status", "--porcelain") == ""
    assert project.landed(".ai") is not private


@pytest.mark.long
def test_held_work_whose_rebase_was_not_recorded_leaves_the_old_version_of_its_dependency_behind(project, monkeypatch):
    script = '[ "$TRY" = 1 ] || git reset -q --hard main; finish'
    night(item_agent(write_plan(project, {1: [], 2: [1]}), script, workers=1, land="review"))
    operator, add = Operator(project), Recorder.add
    decide(operator, "revise", "W-1", reason="Say two")
    operator.run()
    decide(operator, "accept", "W-1")

    def crash_after_the_rebase(recorder, fact):
        if isinstance(fact, WorkspaceSynced) and fact.moved:
            raise LoopError("as if it had crashed")
        return add(recorder, fact)

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "add", crash_after_the_rebase)
        assert decide(operator, "accept", "W-2").state == "refused"

    assert decide(operator, "accept", "W-2").state == "in_effect"
    assert (project.read("W-1.txt"), project.read("W-2.txt")) == ("2\n", "1\n")


@pytest.mark.long
def test_work_built_on_a_gates_hold_lands_after_it_and_nothing_is_built_on_a_secret(project):
    write_plan(project, {1: [], 2: [1], 3: [], 4: [3]})
    script = """
        case $I in W-1) commit vendor/lib.txt;; W-3) commit key.txt "key=AKIA$(echo Q3EGRIJ4ZK7TW2XB)";; esac
        finish
    """
    night(item_agent(project, script, workers=2, forbidden=["vendor/**"]))
    assert states(project) == {"W-1": "review", "W-2": "waiting", "W-3": "review", "W-4": "waiting"}
    assert (len(prompts(project, "W-2")), len(prompts(project, "W-4"))) == (1, 0)

    decide(Operator(project), "accept", "W-1")
    assert ticked(project) == {"W-1", "W-2"}


def test_a_question_a_stuck_item_and_a_message_concern_that_item_alone(project):
    write_plan(project, {1: [], 2: [], 3: [], 4: [], 5: [2]})
    script = """
        case $I-$TRY in W-[13]-1) echo "Which port for $I?" > BLOCKED.md;; W-2-*) commit broken;; *) finish;; esac
    """
    item_agent(project, script, workers=1)
    operator = Operator(project)
    operator.send("steer", "main@W-4", reason="Keep it short")
    for rule in ("No new dependencies", *(f"Mind rule {number}" for number in range(10))):
        operator.send("steer", reason=rule)
    project.supervise(operator.clock)
    assert states(project) == {"W-1": "blocked", "W-2": "blocked", "W-3": "blocked", "W-4": "landed", "W-5": "waiting"}

    assert "W-1, W-3" in project.cli("answer", "8080", code=2).stderr.replace("W-2, ", "")
    operator.send("answer", "main@W-3", reason="Use 8080")
    operator.send("skip_item", "main@W-2")
    project.supervise(operator.clock)

    assert states(project) == {"W-1": "blocked", "W-2": "skipped", "W-3": "landed", "W-4": "landed", "W-5": "landed"}
    for text, readers in (
        ("Use 8080", {"W-3"}),
        ("Keep it short", {"W-4"}),
        ("No new dependencies", {*states(project)}),
    ):
        assert {item for item in states(project) if any(text in each for each in prompts(project, item))} == readers
    assert project.saved("broken")

    operator.send("retry_item", "main@W-1")
    project.supervise(operator.clock)
    assert project.lane()["state"] == "done"
    assert project.report("clean", "--dry-run")["causes"] == []


@pytest.mark.long
def test_items_start_by_the_operators_order_then_the_longest_chain_and_not_on_the_same_paths(project):
    details = {1: "Paths: src/cart", 2: "Paths: `src/cart/tax.py`, docs/"}
    write_plan(project, {1: [], 2: [], 3: [], 4: [], 5: [4], 6: []}, details=details)
    item_agent(project, "finish", workers=4, land="review")
    Operator(project).send("move_up", "main@W-6")
    night(project, runs=1, once=True)
    by_slot = sorted(project.reader().record.runs(), key=lambda run: run.slot)
    assert [run.item for run in by_slot] == ["W-6", "W-4", "W-1", "W-3"]


def test_one_item_is_cancelled_alone_and_a_crash_loses_no_message(project):
    write_plan(project, {1: [], 2: []})
    item_agent(project, 'commit "$I-$TRY.part"; barrier "$I-$TRY"; finish', workers=2).start()
    project.reach("W-1-1")
    project.reach("W-2-1")
    project.cli("signal", "cancel", "--item", "w-1", "--wait")
    assert states(project) == {"W-1": "blocked", "W-2": "running"}

    project.cli("steer", "--item", "W-2", "Mind the tax")
    project.kill(project.lane()["supervisor_pid"])
    project.start()
    project.reach("W-2-2")
    assert "Mind the tax" in prompts(project, "W-2")[1]
    project.cli("item", "retry", "W-1")
    project.reach("W-1-2")
    assert "Mind the tax" not in prompts(project, "W-1")[1]

    project.signal("cancel", "--wait")
    wait_for(lambda: not project.processes(), "every process to end")
    project.open("W-1-3")
    project.open("W-2-3")
    project.cli("run", "--resume")
    assert all(project.landed(f"W-{item}-{run}.part") for item in (1, 2) for run in (1, 2, 3))


@pytest.mark.long
def test_the_items_go_on_while_the_operator_has_a_branch_without_the_plan(project):
    project.git("branch", "older")
    item_agent(write_plan(project, {1: [], 2: [1]}), 'barrier "$I"; finish', workers=1).start()
    project.reach("W-1")
    project.git("checkout", "--quiet", "older")
    project.open("W-1")
    project.open("W-2")
    wait_for(lambda: not project.processes(), "the lane to finish")
    assert (ticked(project), project.landed("DONE.md")) == ({"W-1", "W-2"}, True)


def test_an_item_that_needs_no_change_asks_at_once_and_leaves_a_private_plan_as_it_is(project):
    plan = write_plan(project, {1: []}, private=True).read(TASK)
    night(item_agent(project, 'offer; echo "A note" >> "$LOOP_TASK_FILE"', workers=1))
    assert (states(project), project.verdicts(), project.read(TASK)) == ({"W-1": "blocked"}, ["unchanged"], plan)
    assert "`loop-tui item skip W-1` closes it" in project.cli("logs").stdout


def test_a_cycle_is_refused_by_name(project):
    write_plan(project, {1: [3], 2: [1], 3: [2], 4: []})
    refused = project.agent("true", workers=2).cli("run", code=1)
    assert "the dependencies form a cycle: W-1 needs W-3 needs W-2 needs W-1" in refused.stdout
    assert project.calls() == 0


@pytest.mark.parametrize("failing_try", [1, long(2, id="after a red run that marked it")])
def test_an_item_stays_open_while_a_failed_run_has_left_some_of_its_work_uncommitted(project, failing_try):
    write_plan(project, {1: []})
    script = f"""
        if [ $TRY -lt {failing_try} ]; then commit broken; else git rm -q --ignore-unmatch broken; fi
        finish; [ $TRY != {failing_try} ] || {{ echo rest > rest.txt; exit 1; }}
    """
    item_agent(project, script, workers=2, fail_wait=0).cli("run", "--runs", "3", code=None)
    assert (project.landed("rest.txt"), ticked(project)) == (True, {"W-1"})


@pytest.mark.long
def test_an_item_is_closed_although_an_error_follows_its_landing(project, monkeypatch):
    def fail_after_landing(writer, settled):
        if settled.verdict == "accepted":
            raise LoopError("the record is damaged")

    monkeypatch.setattr(LayoutWriter, "write_verdict", fail_after_landing)
    write_plan(project, {1: []})
    item_agent(project, '[ "$TRY" = 1 ] && commit broken || git rm -q broken\nfinish', workers=1)
    project.supervise(Clock(), runs=2)
    assert project.verdicts("main@W-1") == ["failed_checks", "accepted"]
    assert not project.reader().record.history("main@W-1").has_unlanded_work
    assert "main@W-1" not in [lane["name"] for lane in project.status()["lanes"] if lane["needs_you"]]


@pytest.mark.long
@pytest.mark.parametrize("when", ["between runs", "during the last run"])
def test_an_item_of_a_private_plan_is_built_again_after_a_reset_has_dropped_it(project, when):
    write_plan(project, {1: []}, private=True)
    item_agent(project, "finish", workers=1)
    if when == "between runs":
        project.cli("run", "--once")
        project.git("reset", "--quiet", "--hard", "HEAD^")
        project.start()
    else:
        script = project.scratch / "agent"
        script.write_text(script.read_text().replace("\nresult()", "\n[ $N != 2 ] || barrier last\nresult()", 1))
        project.start()
        project.reach("last")
        project.git("reset", "--quiet", "--hard", "HEAD^")
        project.open("last")
    project.wait_stopped()
    assert (project.lane()["state"], project.landed("W-1.txt")) == ("done", True)


@pytest.mark.long
def test_a_lane_stops_when_only_its_item_finds_the_record_damaged(project, monkeypatch):
    def fail(thread, reader, clock):
        raise RecordDamaged(reader.repo.state_dir / "record.db", "the record is empty")

    monkeypatch.setattr("runners.supervisor.item_threads._ItemThread._supervise", fail)
    item_agent(write_plan(project, {1: []}), "finish", workers=1)
    with pytest.raises(RecordDamaged):
        project.supervise(Clock())


@pytest.mark.long
def test_work_that_waited_for_the_checkout_gets_its_verdict_after_the_repository_has_moved(project):
    item_agent(write_plan(project, {1: []}), "finish", workers=1).write({"W-1.txt": "mine"})
    project.cli("run", "--once", code=None)
    assert project.verdicts() == ["candidate"]
    project.commit({"W-1.txt": "mine"})
    project.root = project.root.rename(project.root.with_name("moved"))
    project.cli("run", "--once", code=None)
    assert project.verdicts()[0] == "conflict"
