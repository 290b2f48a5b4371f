"""The next start, and one that was missed."""

import time

import pytest

from lanes.reader.repo_reader import RepoReader
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.times import parse_iso
from lanes.views.wording import activity_text, schedule_text
from runners.admission.missing_sandbox import MISSING_SANDBOX
from runners.schedulers.next_starts import record_next_start
from runners.snapshot.build import take_snapshot
from tests.support.clock import FakeClock
from tests.support.schedules import allow_stand_ins, take_stand_in_calls

HOURLY = "7 * * * *"


def at(project, clock):
    repo, now = Repo(project.root), parse_iso(f"2030-01-07T{clock}Z")
    return RepoReader(repo, Record(repo, lambda: now))


def seen(project, clock):
    reader = at(project, clock)
    snapshot = take_snapshot(reader, reader.record.now(), commits=False)
    return [activity_text(lane, reader.record.now())[1] for lane in snapshot.workers], snapshot.problems


@pytest.mark.long
def test_a_start_is_missed_once_it_is_well_past_with_no_word(project):
    project.loop("api", "web").agent("commit a.txt")
    record_next_start(at(project, "01:00").record, "cron", HOURLY, ["api"])
    assert seen(project, "01:01") == (["starts 01:07", ""], ())
    assert seen(project, "01:11") == (["starts 02:07", ""], ())
    assert seen(project, "03:00") == (["missed 01:07", ""], ("cron did not start api at 01:07; see `loop-tui doctor`",))
    reader = at(project, "03:00")
    lane = take_snapshot(reader, reader.record.now()).workers[0]
    assert schedule_text(lane, reader.record.now()) == f"cron, {HOURLY} · next start 03:07 · missed 01:07"

    record_next_start(at(project, "03:07:02").record, "cron", HOURLY, ["api"])
    assert seen(project, "04:00") == (["starts 04:07", ""], ())
    project.supervise(FakeClock("2030-01-07T04:30Z"), "api", runs=1, once=True)  # a job that lasted past 04:07
    assert seen(project, "05:00") == (["starts 05:07", ""], ())


def test_no_start_is_missed_while_the_last_job_lasts(project):
    project.loop().agent("barrier work")
    project.start("--once")
    project.reach("work")
    record_next_start(at(project, "01:00").record, "systemd", HOURLY, ["main"])
    assert seen(project, "03:00")[1] == ()


def test_a_start_that_stands_down_or_is_refused_is_not_missed_and_watching_asks_no_scheduler(project):
    project.loop().agent("true").write({".ai/PAUSED": "me"})
    allow_stand_ins(project, systemctl="true", launchctl="true")
    repo = Repo(project.root)
    for settings, code in (("", 0), ("broken: [", 2)):
        project.write({".ai/loop.yaml": ""})
        record_next_start(Record(repo, lambda: time.time() - 7200), "systemd", HOURLY, ["main"])
        (status,) = project.report("status", "--check", code=1)["repos"]
        assert "systemd did not start main" in status["problems"][0]
        assert status["lanes"][0]["schedule"]["missed"].endswith(":07:00.000Z")
        assert "systemd did not start main" in project.report("doctor")["findings"][-1]["text"]
        project.write({".ai/loop.yaml": settings})
        project.cli("run", "--once", "--lane", "main", "--scheduled", "systemd", HOURLY, code=code)
        assert project.lane()["schedule"]["missed"] is None
    assert "not started: paused by .ai/PAUSED" in project.read(".git/loop-tui/schedule.log")
    assert (project.calls(), take_stand_in_calls(project)) == (0, [])


def test_a_refused_start_is_a_problem_until_the_lane_runs(project):
    project.loop().agent("commit a.txt", sandbox=True)
    project.cli("run", "--once", "--scheduled", "cron", HOURLY, code=1, without_landlock=True)
    (status,) = project.report("status", "--check", code=1)["repos"]
    assert status["problems"][0].startswith(f"cron's last start of main was refused: {MISSING_SANDBOX[:40]}")
    project.cli("run", "--once", "--no-sandbox")
    assert project.status()["problems"] == []


def test_an_installation_goes_by_the_machines_clock_and_not_the_shells(project):
    project.loop().agent("true").env["TZ"] = "ODD-9:17"
    project.cli("schedule", "cron", "--install")
    project.env["TZ"] = "UTC"
    assert parse_iso(project.lane()["schedule"]["next"]) // 60 % 15 == 7  # zones differ by quarters of an hour
