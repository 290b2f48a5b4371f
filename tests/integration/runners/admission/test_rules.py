"""When a lane may start: stop files, locks, the run budget, the base check and slots."""

import json
import subprocess
import time

import pytest

from lanes.state.status import status_of
from lanes.util.times import format_iso, parse_iso
from runners.snapshot.build import take_snapshot
from tests.support.clock import FakeClock
from tests.support.long_cases import long
from tests.support.project import LOOP_TUI, barrier

TASK = ".ai/task.md"
LOCK = ".ai/session.lock"


@pytest.mark.parametrize("count", [4, long(20)])
def test_simultaneous_starts_give_one_agent(project, count):
    project.loop().agent("barrier working")
    command = [LOOP_TUI, "run", "--detach", "--json"]
    starts = [
        subprocess.Popen(command, cwd=project.root, env=project.env, stdout=subprocess.PIPE) for _ in range(count)
    ]
    results = [json.loads(start.communicate()[0])["lanes"][0] for start in starts]
    project.reach("working")

    holder = project.lane()["supervisor_pid"]
    others = [each["reason"] for each in results if each["result"] == "stood_down"]
    assert [reason.partition(",")[0] for reason in others] == [f"already running as pid {holder}"] * (count - 1)
    assert (project.calls(), len(project.runs())) == (1, 1)


@pytest.mark.parametrize(
    ("name", "state"), [("BLOCKED.md", "blocked"), ("DONE.md", "claimed"), (".ai/PAUSED", "paused")]
)
def test_a_stop_file_stands_the_lane_down_until_it_is_removed(project, name, state):
    project.loop().agent("true").write({name: "Not now\n"})
    (result,) = json.loads(project.cli("run", "--json").stdout)["lanes"]
    assert (result["result"], result["state"], project.calls()) == ("stood_down", state, 0)
    assert name in result["reason"]
    (project.root / name).unlink()
    assert project.lane()["state"] == "idle"


def test_a_stop_file_written_during_set_up_still_stops_the_run(project):
    project.loop().agent("true", setup=[barrier("setup")]).start("--allow-red", "--once")
    project.reach("setup")
    project.write({"BLOCKED.md": "Wait\n"})
    project.open("setup")
    project.wait_stopped()
    assert project.calls() == 0


def test_another_runners_lock_counts_for_ninety_minutes(project):
    project.loop().agent(f'cp "{project.root / LOCK}" "$SCRATCH/lock"')
    fresh = format_iso(time.time() - 80 * 60)
    project.write({LOCK: fresh})
    assert "another runner has held" in project.cli("run").stdout
    assert (project.read(LOCK), project.calls()) == (fresh, 0)

    project.write({LOCK: format_iso(time.time() - 91 * 60)})
    project.cli("run", "--once")

    assert parse_iso((project.scratch / "lock").read_text()) > parse_iso(fresh)
    assert not (project.root / LOCK).exists()


def test_a_paused_supervisor_leaves_another_runners_lock_alone(project):
    project.loop().agent("true", wait="1h").start()
    project.wait_resting(1)
    project.signal("pause", "--wait")
    theirs = format_iso(time.time() - 60)
    project.write({LOCK: theirs})
    project.signal("pause", "--wait")
    project.signal("drain", "--wait")
    assert project.read(LOCK) == theirs


def test_our_lock_is_refreshed_through_a_long_wait(project):
    ages = []
    clock = FakeClock(on_idle=lambda: ages.append(clock.now() - parse_iso(project.read(LOCK))))
    project.loop().agent("true", wait="6m").supervise(clock, runs=2)
    assert (clock.elapsed, max(ages)) == (6 * 60, 5 * 60)


def test_a_live_supervisor_keeps_an_old_lock_and_a_silent_agent_reads_stalled(project):
    project.loop().agent("barrier working").start()
    project.reach("working")
    assert project.git("status", "--porcelain") == ""

    lane = project.reader().read_named_worker("main")
    status = status_of(lane, lane.output_at + 40 * 60 + 1)
    assert (status.state, status.reason, status.needs_you) == ("stalled", "no output for 40m", True)
    (view,) = take_snapshot(project.reader(), time.time() + 3 * 3600).workers
    assert (view.lock.ours, view.lock.stale) == (True, False)


def test_the_run_budget_is_seeded_from_the_task_and_an_answer_extends_it(project):
    project.loop(used=4, limit=5).agent("[ $N = 1 ] || barrier again; commit a.txt")

    assert "run budget reached (5 of 5)" in project.cli("run", code=1).stdout

    assert "Run: 5 / 5" in project.read(TASK)
    assert project.lane()["state"] == "blocked"
    assert "answer it" in project.signal("resume", code=1)["reason"]
    project.cli("answer", "Go on")
    project.reach("again")
    assert project.lane()["run"] == {"used": 6, "limit": 35}


def test_the_operators_edit_resets_the_count_and_lifts_its_block(project):
    project.loop(used=5, limit=5).agent("true").cli("run")
    assert (project.root / "BLOCKED.md").exists()
    project.commit({TASK: project.read(TASK).replace("5 / 5", "0 / 5")})
    project.cli("run", "--once")
    assert project.lane()["run"] == {"used": 1, "limit": 5}
    assert not (project.root / "BLOCKED.md").exists()


def test_a_limit_raised_during_a_run_survives_its_landing_and_the_agents_edit_does_not(project):
    project.loop().agent("""
        sed -i 's|^Run: .*|Run: 17 / 30|' "$LOOP_TASK_FILE"; git commit -qam Count
        commit a.txt; barrier working
    """).start("--once")
    project.reach("working")
    project.commit({TASK: project.read(TASK).replace("0 / 30", "0 / 50")})
    project.open("working")
    project.wait_stopped()
    assert project.verdicts() == ["accepted"]
    assert "Run: 1 / 50" in project.read(TASK)
    assert project.lane()["run"] == {"used": 1, "limit": 50}


def test_an_edit_to_the_count_alone_is_no_change(project):
    project.loop().agent("""sed -i 's|^Run: .*|Run: 9 / 99|' "$LOOP_TASK_FILE"; git commit -qam Count""")
    before = project.git("rev-parse", "main")
    project.cli("run", "--once")
    assert (project.verdicts(), project.git("rev-parse", "main")) == (["unchanged"], before)
    assert project.lane()["run"] == {"used": 1, "limit": 30}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        long({"checks": []}, "no checks were found"),
        ({"checks": ["echo 2 failed; false"]}, "2 failed"),
        long({"checks": ["sleep 600"], "check_timeout": 0.1}, "timed out"),
        long({"setup": ["echo no such package; false"]}, "no such package"),
    ],
)
def test_a_base_that_cannot_pass_is_reported_before_any_spend(project, settings, complaint):
    project.loop().agent("true", **settings)
    assert complaint in project.cli("run", code=1).stdout
    lane = project.lane()
    assert (lane["state"], lane["needs_you"], project.calls()) == ("blocked", True, 0)
    project.cli("run", "--once", "--allow-red")
    assert project.calls() == 1


def test_an_unfilled_template_is_refused(project):
    project.loop(goal="<what should be true>").agent("true")
    assert "is still a template" in project.cli("run", code=1).stdout


def test_uncommitted_task_edits_are_committed_alone_on_request(project):
    project.loop().agent("true").write({TASK: project.read(TASK).replace("it work", "it fast"), "README.md": "mine"})
    project.git("add", "README.md")
    project.cli("run", "--once", "--commit-task")
    assert "Make it fast" in project.prompt(1)
    assert project.git("status", "--porcelain") == "M  README.md"


def test_an_unreadable_lane_stops_no_other(project):
    project.loop("api", "web").agent("true").commit({".ai/lanes/web/task.md": "Run: many\n"})
    assert ".ai/lanes/web/task.md:1" in project.cli("run", "--once", code=1).stdout
    assert (project.calls("api"), project.lane("web")["state"]) == (1, "unreadable")


@pytest.mark.long
def test_max_parallel_makes_a_lane_wait_for_a_slot(project):
    project.loop("api", "web").agent("barrier $LOOP_LANE", max_parallel=1).start("--lane", "api", "--once")
    project.reach("api")
    project.start("--lane", "web", "--once")
    project.wait_until(lambda lane: "free agent" in lane.history.phase.reason, "web")
    assert project.calls("web") == 0
    project.open("api")
    project.reach("web")


def test_no_run_starts_after_until(project):
    clock = FakeClock()
    stopped = project.loop().agent("true", wait="40s").supervise(clock, until=clock.now() + 60)
    assert (stopped.reason, project.calls(), clock.elapsed) == ("it is past 01:01", 2, 60)
