"""Several workers on one checklist."""

from lanes.formats.checklist import read_marks
from lanes.record.facts import Signal
from lanes.record.history import WorkerHistory
from runners.signals.send import send_to_lane
from tests.support.clock import FakeClock
from tests.support.operator import Operator

TASK = ".ai/task.md"
NEEDS = {1: [], 2: [], 3: [], 4: [1], 5: [1, 2], 6: [3], 7: [4, 5], 8: [6], 9: [6], 10: [7, 8], 11: [9], 12: [10, 11]}
MARK = 'sed -i "s/\\[ \\] $LOOP_ITEM:/[{mark}] $LOOP_ITEM:/" "$LOOP_TASK_FILE"'


def checklist(project, needs):
    rows = (
        f"- [ ] W-{number}: Build it\n  Depends: {', '.join(f'W-{each}' for each in needed) or 'none'}\n"
        for number, needed in needs.items()
    )
    project.loop().commit({TASK: project.read(TASK) + "\n## Plan\n" + "".join(rows)})


def ticked(project, commit="main"):
    return {item for item, mark in read_marks(project.git("show", f"{commit}:{TASK}").encode()).items() if mark == "x"}


def test_three_workers_finish_twelve_items_in_order_and_their_own_ticks_never_land(project):
    checklist(project, NEEDS)
    script = """
        [ -n "$LOOP_ITEM" ] || { commit DONE.md; exit; }
        case $LOOP_ITEM in W-[123]) barrier "$LOOP_ITEM";; esac
        sed -i 's/- \\[ \\]/- [x]/' "$LOOP_TASK_FILE"; git commit -qam "Tick them all"
        commit "$LOOP_ITEM.txt"
    """
    project.agent(script, workers=3).start()
    for item in ("W-1", "W-2", "W-3"):
        project.reach(item)
    assert len({run.workdir for run in project.reader().record.runs()}) == 3
    for item in ("W-1", "W-2", "W-3"):
        project.open(item)
    for worker in ("main", "main.2", "main.3"):
        project.wait_stopped(worker)

    assert project.lane()["state"] == "done"
    done = set()
    for commit in project.git("rev-list", "--reverse", "main", "--", TASK).split():
        for item in ticked(project, commit) - done:
            assert project.landed(f"{item}.txt", commit)
            assert {f"W-{each}" for each in NEEDS[int(item[2:])]} <= done
        done = ticked(project, commit)
    assert len(done) == 12
    assert sorted(run.item for run in project.reader().record.runs() if run.item) == sorted(done)
    assert set(project.git("log", "-13", "--format=%(trailers:key=Lane,valueonly)").split()) == {"main"}


def test_an_item_is_ticked_only_once_it_is_offered_with_work_that_passes(project):
    checklist(project, {1: [], 2: [1]})
    offer = MARK.format(mark="_")
    steps = f"1) {offer};; 2) commit part.txt;; 3) commit broken; {offer};; 4) git rm -q broken; commit whole.txt;;"
    project.agent(f"case $N in {steps} esac", workers=1)
    for verdict, items in (("unchanged", set()), ("accepted", set()), ("failed_checks", set()), ("accepted", {"W-1"})):
        project.supervise(FakeClock(), runs=1)
        assert (project.verdicts()[-1], ticked(project)) == (verdict, items)
    assert "W-1: Build it" in project.prompt(4)


def test_an_item_is_never_free_between_a_red_verdict_and_the_next_run(project):
    checklist(project, {1: []})
    project.agent("commit broken", workers=1).supervise(FakeClock(), runs=1)
    history, in_hand = WorkerHistory(), []
    for entry in project.reader().record.facts("main"):
        history.apply(entry)
        in_hand += [history.current_item] * history.runs
    assert project.verdicts() == ["failed_checks"]
    assert set(in_hand) == {"W-1"}


def test_signals_reach_the_worker_that_they_concern_and_its_work_is_the_lanes_own(project):
    checklist(project, {1: [], 2: []})
    script = "case $N in 1) commit a; echo 'Which port?' > BLOCKED.md;; esac"
    project.agent(script, workers=2).supervise(FakeClock(), "main.2", runs=1)
    [run] = project.runs()
    operator = Operator(project)
    operator.send("freeze_scope", run=run["id"])
    assert project.lane()["frozen"]
    sent_signals = send_to_lane(
        project.reader(), "main", Signal("answer", text="8080"), operator.clock.now(), restart=False
    )
    assert list(sent_signals) == ["main.2"]


def test_a_cycle_is_refused_by_name(project):
    checklist(project, {1: [3], 2: [1], 3: [2], 4: []})
    refused = project.agent("true", workers=2).cli("run", code=1)
    assert "the dependencies form a cycle: W-1 needs W-3 needs W-2 needs W-1" in refused.stdout
    assert project.calls() == 0
