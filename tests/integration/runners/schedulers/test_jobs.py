"""Which jobs there are, when they start and how long they may take."""

import json
import time

import pytest

from tests.support.clock import FakeClock
from tests.support.samples.looper import OFFER, looper_repo
from tests.support.schedules import error_output, schedule_files


def crons(project, *args, kind="cron"):
    return {job["name"]: job["cron"] for job in project.report("schedule", kind, *args)["jobs"]}


def test_a_lanes_own_cron_wins_and_the_others_keep_clear_of_it(project):
    declared = [{"name": "api", "cron": "1 1 * * *"}, {"name": "docs", "cron": "31 2 * * mon"}, {"name": "web"}]
    project.loop("api", "docs", "web").commit({".ai/lanes.json": json.dumps({"lanes": declared})})
    project.configure(lanes={"api": {"cron": "@daily"}})
    assert crons(project) == {"api": "0 0 * * *", "docs": "31 2 * * 1", "web": "32 * * * *"}
    assert crons(project, "--lane", "web", "--lane", "control") == {"web": "32 * * * *", "control": "43 */3 * * *"}


def test_a_bad_cron_is_refused_with_its_file_and_line(project, capsys):
    project.loop("api").agent("true").commit({".ai/lanes.json": '{"lanes": [{"name": "api",\n"cron": "7 25 * * *"}]}'})
    message = ".ai/lanes.json:2: the cron of lane `api`: `7 25 * * *` has a bad hour"
    assert message in error_output(project, capsys, "schedule", "cron")
    assert {"level": "warn", "subject": "api", "text": message} in project.report("doctor")["findings"]
    project.write({".ai/loop.yaml": "lanes:\n  api:\n    cron: hourly\n"})
    assert ".ai/loop.yaml:3: cron: `hourly` must have five fields" in error_output(project, capsys, "schedule", "cron")


@pytest.mark.parametrize(
    ("arguments", "cron", "cause"),
    [
        ("schedule launchd", "1-50 1-22 * * *", "over 1000 entries"),
        (
            "schedule windows",
            "1,2,4,8,16,32,33,37 0,1,3,4,6,7,9,10,12,13,15,16,18,19,21,22,23 * * *",
            "up to 48 triggers",
        ),
        ("schedule routine", "*/30 * * * *", "at most once an hour"),
        ("schedule routine --install", None, "on the web"),
        ("schedule cron --source ./here", None, "--source does nothing for cron"),
        ("schedule cron --lane apu", None, "did you mean `api`?"),
        ("run --timeout 1h", None, "add --once"),
        ("run --once --scheduled cron daily", None, "five fields"),
    ],
)
def test_what_a_scheduler_cannot_do_is_refused(project, capsys, arguments, cron, cause):
    project.loop("api").agent("true", lanes={"api": {"cron": cron}})
    assert cause in error_output(project, capsys, *arguments.split())


@pytest.mark.long
def test_looper_is_ticked_but_only_after_a_tick_by_hand(project, capsys):
    looper_repo(project, items=2).agent(f'commit "$LOOP_ITEM.txt"; {OFFER}', lanes={"api": {"budget": {"attempts": 9}}})
    spec = "Docs/looper/LOOP_SPEC.md"
    project.commit({spec: project.read(spec).replace("purpose", "attach_to: {dag_node_ids: [W-1, W-2]}\npurpose")})
    assert " tick --json --scheduled cron '2-57/5 * * * *' #" in schedule_files(project, "cron")[0]
    assert "a routine runs without loop-tui" in error_output(project, capsys, "schedule", "routine")

    project.loop("web")
    assert crons(project) == {"web": "7 * * * *", "_tick": "2-57/5 * * * *"}
    assert " tick --lane api --timeout 140m " in schedule_files(project, "systemd")[2]
    project.cli("tick", "--lane", "api", "--scheduled", "cron", "2-57/5 * * * *")
    assert (project.calls("api"), project.calls("web")) == (1, 0)
    assert "run `loop-tui tick` yourself first" in error_output(
        project, capsys, "schedule", "cron", "--install", code=1
    )
    project.cli("tick", "--lane", "api")
    assert len(project.report("schedule", "cron", "--install")["changes"]) == 2
    assert project.lane("api")["schedule"]["cron"] == "2-57/5 * * * *"
    for flag in ("--install", "--remove"):
        assert "share starts api" in error_output(project, capsys, "schedule", "cron", flag, "--lane", "api", code=1)
    assert len(project.report("schedule", "cron", "--remove", "--lane", "web")["changes"]) == 1


@pytest.mark.long
def test_a_run_is_told_of_the_shorter_time_and_none_begins_late(project):
    project.loop().agent("commit a.txt")
    clock = FakeClock()
    late = project.supervise(clock, runs=1, once=True, limit=(clock.now() - 2000, clock.now() + 1600))
    assert (late.failed, project.calls()) == (True, 0)
    assert "half of the job's time" in project.lane()["reason"]
    began = time.time()
    project.cli("run", "--once", "--timeout", "1h")
    assert "Begin to wrap up after 26m" in project.prompt(1)
    assert "At 39m" in project.prompt(1)
    assert project.reader().record.history("main").options.limit[1] >= began + 3600


def test_routines_get_a_filled_prompt_for_each_lane_and_for_the_control_run(project):
    project.loop("api", "web").agent("true", lanes={"api": {"owns": ["src/api/**"]}}, never=["make deploy"])
    api, web, control = project.report("schedule", "routine")["files"]
    places = [each["place"] for each in (api, web, control)]
    assert places == [
        f"routine shop {each}" for each in ("api, at 7 * * * *", "web, at 19 * * * *", "control, at 31 */3 * * *")
    ]
    wanted = (".ai/lanes/api/task.md", "`.ai/lanes/api/BLOCKED.md`", "`.ai/PAUSED`", "`Lane: api`", "`make deploy`")
    for text in (*wanted, "Only `src/api/**`", "test ! -e broken", "add 1", "Push to `main`", "after 40m"):
        assert text in api["text"]
    assert "what other lanes own: `src/api/**`" in web["text"]
    assert "control run over the lanes `api`, `web`" in control["text"]
    assert not any("{{" in each["text"] or str(project.folder) in each["text"] for each in (api, web, control))
