"""How a run ends, and what follows: deadlines, back-off, usage limits and blocks."""

import pytest

from lanes.record.facts import PhaseChanged, StartOptions
from lanes.util.times import parse_iso
from runners.admission.rules import LIMIT_MARGIN, AdmissionInput, admit
from tests.support.clock import FakeClock
from tests.support.long_cases import long

LIMIT = """echo "You've hit your limit · resets {}"; exit 1"""
FAILED_RESULT = """echo '{"type":"result","is_error":true,"result":"it broke","total_cost_usd":0.42}'; exit 1"""


def starts(project, clock):
    return [run.started - clock.start for run in project.reader().record.runs()]


def test_a_silent_agent_is_ended_at_max_run_with_its_cost_unknown(project):
    project.loop().agent("""echo '{"type":"user"}'; sleep 600""", format="claude", max_run=0.5)
    project.cli("run", "--once", code=1)
    assert [(run["outcome"], run["usd"]) for run in project.runs()] == [("timeout", None)]
    assert project.lane()["spent"]["usd"] is None


@pytest.mark.long
def test_an_agent_that_lingers_after_its_result_keeps_result_and_cost(project):
    project.loop().agent("commit a.txt; result 0.42; sleep 600", format="claude", result_grace=0.1)
    project.cli("run", "--once")
    assert [(run["outcome"], run["usd"], run["verdict"]) for run in project.runs()] == [("success", 0.42, "accepted")]


@pytest.mark.long
def test_a_short_run_fails_only_if_it_changed_nothing(project):
    project.loop().agent("[ $N = 1 ] || commit a.txt", min_run="1h").supervise(FakeClock(), runs=2)
    first, second = project.runs()
    assert (first["outcome"], second["outcome"]) == ("failed", "success")
    assert "min_run" in first["reason"]


def test_failures_back_off_up_to_the_ceiling_then_pause_with_the_spend_counted(project):
    clock = FakeClock()
    stopped = project.loop().agent(FAILED_RESULT, format="claude", fail_wait="5m").supervise(clock)

    assert starts(project, clock) == [0, 60, 180, 420, 720]
    phases = [entry.fact for entry in project.reader().record.facts("main") if isinstance(entry.fact, PhaseChanged)]
    assert [phase.until - clock.start for phase in phases if "waiting after" in phase.reason] == [60, 180, 420, 720]
    lane = project.lane()
    assert (stopped.failed, lane["state"], lane["spent"]["usd"]) == (True, "paused", pytest.approx(2.10))
    assert lane["reason"].startswith("5 runs made no progress")


@pytest.mark.long
def test_a_good_run_ends_the_back_off(project):
    clock = FakeClock()
    project.loop().agent("[ $N = 2 ]", wait=7).supervise(clock, runs=4)
    assert starts(project, clock) == [0, 60, 67, 127]


@pytest.mark.parametrize(("reset", "start"), [long("4am", "03:57"), ("1pm (Asia/Seoul)", "03:58")])
def test_a_usage_limit_is_waited_out_once_and_spends_no_run(project, reset, start):
    clock = FakeClock(f"2030-01-07T{start}:00Z")
    project.loop().agent(f"[ $N = 2 ] || {{ {LIMIT.format(reset)}; }}").supervise(clock, runs=1)

    limited, resumed = project.runs()
    assert (limited["outcome"], resumed["outcome"]) == ("usage_limit", "success")
    assert parse_iso(resumed["started"]) == parse_iso("2030-01-07T04:00:00Z") + LIMIT_MARGIN
    assert project.lane()["run"]["used"] == 1
    assert f"waited {'3m' if start == '03:57' else '2m'} for the usage limit" in project.cli("logs").stdout


def test_one_lanes_limit_holds_all_of_that_agent_and_they_return_staggered(project):
    names, clock = ["a", "b", "c", "d", "e"], FakeClock()
    project.loop(*names, "other").agent(LIMIT.format("4am"), lanes={"other": {"agent": {"command": ["true"]}}})
    project.supervise(clock, "a", runs=1, once=True)

    reader = project.reader()
    rulings = [
        admit(reader.read_named_worker(n), AdmissionInput(StartOptions(), lane_index=i), clock.now())
        for i, n in enumerate(names)
    ]

    assert {(ruling.state, ruling.reason) for ruling in rulings} == {("limited", "usage limit resets 04:00")}
    assert len({ruling.until for ruling in rulings}) == 5
    assert min(ruling.until for ruling in rulings) > clock.now() + 3 * 3600
    assert admit(reader.read_named_worker("other"), AdmissionInput(StartOptions()), clock.now()) is None
    assert len(project.status()["notices"]) == 1


@pytest.mark.long
def test_run_now_under_a_limit_tries_once_and_a_success_frees_the_other_lanes(project):
    project.loop("api", "web").agent(f'[ -e "$SCRATCH/lifted" ] || {{ {LIMIT.format("soon")}; }}', wait="1h")
    project.start("--lane", "api")
    project.wait_resting(1, "limited", "api")
    project.start("--lane", "web")
    project.wait_resting(0, "limited", "web")

    project.signal("run_now", "--wait", lane="api")
    project.wait_resting(2, "limited", "api")
    assert (project.calls("api"), project.calls("web")) == (2, 0)

    (project.scratch / "lifted").touch()
    project.signal("run_now", "--wait", lane="api")
    project.wait_resting(1, name="web")
    assert project.status()["notices"] == []


@pytest.mark.parametrize(
    ("words", "status", "outcome"),
    [
        ("Invalid API key · Please run /login", 1, "auth_error"),
        long("Your usage allocation has been disabled by your admin", 1, "billing_error"),
        long("node: not found", 127, "launch_error"),
    ],
)
def test_what_only_the_operator_can_mend_blocks_at_once_until_resumed(project, words, status, outcome):
    project.loop().agent(f"[ $N = 2 ] || {{ echo '{words}' >&2; exit {status}; }}; barrier again").cli("run", code=1)

    lane = project.lane()
    assert [run["outcome"] for run in project.runs()] == [outcome]
    assert (lane["state"], lane["run"]["used"]) == ("blocked", 0)
    assert words in lane["reason"]
    project.signal("resume")
    project.reach("again")
    assert not (project.root / "BLOCKED.md").exists()


def test_a_missing_program_blocks_with_its_name(project):
    project.loop().configure(agent={"command": ["no-such-agent"]}).cli("run", code=1)
    assert "`no-such-agent` was not found" in project.lane()["reason"]


def test_three_causes_of_exit_1_read_differently(project):
    project.loop("busy", "limit", "crash").agent(f"""
        barrier $LOOP_LANE
        case $LOOP_LANE in
            busy) echo 'API Error: 529 Overloaded';;
            limit) {LIMIT.format("4am")};;
            crash) echo 'TypeError: x is undefined' >&2;;
        esac
        exit 1
    """).start("--once")
    for step in (project.reach, project.open, project.wait_stopped):
        for name in ("busy", "limit", "crash"):
            step(name)
    assert {run["lane"]: run["reason"] for run in project.runs()} == {
        "busy": "api error: API Error: 529 Overloaded",
        "limit": "usage limit: You've hit your limit · resets 4am",
        "crash": "failed: exit 1: TypeError: x is undefined",
    }
