"""Runs that another harness made, here the improvement loop's and the compounding loop's."""

import json
import os
import subprocess
import time

import pytest

from lanes.layouts import LAYOUTS
from lanes.model.types import PastRun
from lanes.record import facts
from lanes.record.store import Record
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.util.process_id import ProcessId
from lanes.util.times import format_iso
from runners.logs.activity import ActivityReader
from runners.logs.external_runs import all_runs, read_external_runs
from runners.snapshot.build import take_snapshot
from tests.support.project import LOOP_TUI
from tests.support.samples.improvement import DAY, RESULT, assistant_line, improvement_loop, log_name, table_row
from tests.support.samples.looper import looper_repo
from tests.support.waiting import wait_for

HOUR = 3600
SUCCINCT = "improvement/SUCCINCT-CHANGELOG.md"


def runs_of(project):
    reader = project.reader()
    return all_runs(reader, reader.read_repo(), "main")


def commit_at(project, at, message):
    env = project.env | {"GIT_COMMITTER_DATE": f"{at} +0000"}
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", message], cwd=project.root, env=env, check=True)
    return project.git("rev-parse", "HEAD")


def write_log(project, at, text, took=300):
    project.write({log_name(at): text})
    os.utime(project.root / log_name(at), (at + took, at + took))


def append(project, name, text):
    with (project.root / name).open("a") as file:
        file.write(text)


def record(project, *timed_facts):
    for at, fact in timed_facts:
        Record(Repo(project.root), now=lambda at=at: at).add("main", fact)


def our_run(name, number, start, end, commits=()):
    return [
        (start, facts.SupervisorStarted(ProcessId(1, "gone"), facts.StartOptions(), "improvement")),
        (start, facts.RunStarted(name, number, 0, "/tree", "bot", "text")),
        (end, facts.RunEnded(name, "success", usd=1.0)),
        (end, facts.RunSettled(name, "accepted", "landed", commits)),
        (end + 1, facts.SupervisorStopped("once")),
    ]


class Reader:
    def __init__(self, project):
        self.survey, self.cursor = project.reader(), None

    def activity(self):
        return ActivityReader(
            self.survey.record, "main", read_external_runs(self.survey, self.survey.read_repo(), "main")
        )

    def news(self):
        found = []
        while True:
            page = self.activity().page_after(self.cursor)
            found, self.cursor = found + [event.text for event in page.events], page.end or self.cursor
            if not page.more_after:
                return found


def test_logs_rows_and_commits_are_listed_among_ours_and_nothing_is_written(project):
    improvement_loop(project)
    append(project, SUCCINCT, table_row(0, "Tester", DAY, "Cover the tax") + table_row(1, "Writer", DAY + HOUR, "Docs"))
    write_log(project, DAY + 5, assistant_line("Reading tax.py") + RESULT)
    write_log(project, DAY + 3 * HOUR, assistant_line("Cut off"))
    tested = commit_at(project, DAY + 200, "Cover the tax\n\nLane: main")
    commit_at(project, DAY + 4 * HOUR, "By the operator")
    loose = [commit_at(project, DAY + 5 * HOUR + late, f"Step {late}\n\nLane: main") for late in (0, 60, HOUR)]
    untouched = project.git("status", "--porcelain", "--ignored")
    before = project.runs()
    assert not (project.root / ".git/loop-tui").exists()

    record(project, *our_run("ours", 2, DAY + 2 * HOUR, DAY + 2 * HOUR + 100))
    first, row, ours, cut_off, sitting, alone = listed = project.runs()
    assert [run["id"] for run in listed if not run["verified"]] == [run["id"] for run in before]
    assert {tuple(run) for run in listed} == {tuple(ours)}
    assert (ours["id"], ours["verified"], ours["source"]) == ("ours", True, "record")
    assert (first["number"], first["persona"], first["commits"], first["verdict"]) == (0, "Tester", [tested], None)
    assert (first["outcome"], first["usd"], first["tokens"]["output"]) == ("success", 0.25, 40)
    for run in (row, cut_off, sitting):
        assert (run["outcome"], run["usd"], run["tokens"], run["verdict"]) == (None,) * 4
    assert (row["source"], row["reason"], cut_off["number"]) == (SUCCINCT, "Docs", None)
    assert (sitting["source"], sitting["commits"], alone["commits"]) == ("git", loose[:2], loose[2:])
    assert project.cli("runs").stdout.count("unverified") == 5

    shown = project.cli("logs", "--run", first["id"], "-f").stdout
    assert "── unverified run 0 · Tester" in shown
    assert "Reading tax.py" in shown
    assert "Docs" not in shown
    assert f"{loose[2][:7]} Step 3600" in project.cli("logs").stdout
    assert project.git("status", "--porcelain", "--ignored") == untouched

    reader = Reader(project)
    forward = reader.news()
    assert [text for text in forward if "run" not in text][:3] == ["Reading tax.py", "Docs", "Cut off"]
    assert [event.text for event in reader.activity().page_before(None, 100).events] == forward


def test_what_we_wrote_ourselves_is_not_listed_twice(project):
    improvement_loop(project)
    landed = commit_at(project, DAY + HOUR, "Accepted later\n\nLane: main")
    commit_at(project, DAY + 100, "In our run\n\nLane: main")
    record(project, *our_run("ours", 1, DAY + 30, DAY + 200, (landed,)))
    append(project, SUCCINCT, table_row(0, "Tester", DAY, "Theirs") + table_row(1, "Writer", DAY, "Ours"))
    assert [run.reason for run in runs_of(project)] == ["Theirs", "landed"]


def test_their_run_that_ended_within_the_second_in_which_ours_began_is_listed(project):
    improvement_loop(project)
    write_log(project, DAY + 30, RESULT, took=0.2)
    record(project, *our_run("ours", 1, DAY + 30.8, DAY + 200))
    assert len(runs_of(project)) == 2


def test_entries_that_give_only_their_day(project, monkeypatch):
    days = ((-1, "Yesterday"), (0, "Theirs"), (0, "Ours"))
    told = [PastRun(source="notes", started=DAY - 8 * HOUR + day * 24 * HOUR, summary=text) for day, text in days]
    monkeypatch.setattr(type(LAYOUTS["improvement"]), "read_past_runs", lambda *args: told)
    improvement_loop(project)
    sha = commit_at(project, DAY - 20 * HOUR, "Work\n\nLane: main")
    record(project, *our_run("ours", 1, DAY, DAY + 100))
    assert [(run.reason, run.commits) for run in runs_of(project)] == [
        ("Yesterday", (sha,)),
        ("Theirs", ()),
        ("landed", ()),
    ]


def test_a_crash_of_ours_hides_no_later_run(project):
    improvement_loop(project)
    record(project, *our_run("lost", 0, DAY, DAY)[:2])
    write_log(project, DAY + HOUR, RESULT)
    assert [run.outcome for run in runs_of(project)] == [None, "success"]
    record(
        project, (DAY + 2 * HOUR, facts.SupervisorStarted(ProcessId(1, "gone"), facts.StartOptions(), "improvement"))
    )
    record(
        project, (DAY + 2 * HOUR, facts.RunSettled("lost", None, "lost")), (DAY + 2 * HOUR, facts.SupervisorStopped(""))
    )
    assert len(runs_of(project)) == 2


def test_a_row_dated_in_the_future_does_not_hide_our_latest_run(project):
    improvement_loop(project)
    append(project, SUCCINCT, table_row(0, "Tester", time.time() + 9 * HOUR, "From Tokyo"))
    record(project, *our_run("ours", 1, DAY, DAY + 100))
    assert Reader(project).activity().adjacent_run(None, earlier=True) == "ours"


def test_a_log_is_followed_as_it_grows_and_on_into_the_next(project):
    improvement_loop(project)
    now, reader, line = int(time.time()) - 100, Reader(project), assistant_line("Second")
    project.write({log_name(now): assistant_line("First") + line[:20]})
    assert reader.news()[1:] == ["First"]
    append(project, log_name(now), line[20:])
    append(project, SUCCINCT, table_row(0, "Tester", now, "Now a row tells of it too"))
    assert reader.news() == ["Second"]
    project.write({log_name(now + 70): assistant_line("Third")})
    assert reader.news()[1:] == ["Third"]

    for at in (now, now + 70):
        (project.root / log_name(at)).unlink()
    project.write({log_name(now + 90): assistant_line("After the logs were cleared")})
    assert reader.news()[-1] == "After the logs were cleared"


def test_a_long_undated_cron_log_is_followed_line_by_line(project):
    project.loop().write({".ai/loop-cron.log": "".join(f"line {number} of the night\n" for number in range(9000))})
    reader = Reader(project)
    assert reader.news()[-1] == "line 8999 of the night"
    for text in ("One more", "And another"):
        append(project, ".ai/loop-cron.log", f"{text}\n")
        assert reader.news() == [text]


def test_logs_follows_another_harness_from_before_its_first_run(project):
    improvement_loop(project)
    output, now = project.scratch / "out", int(time.time())
    with output.open("w") as file:
        follower = subprocess.Popen([LOOP_TUI, "logs", "-f"], cwd=project.root, env=project.env, stdout=file)
    try:
        for at, text in ((now - 9, "One"), (now - 9, "Two"), (now, "Three")):
            (project.root / log_name(at)).parent.mkdir(exist_ok=True)
            append(project, log_name(at), assistant_line(text))
            wait_for(lambda text=text: text in output.read_text(), text)
    finally:
        follower.kill()
        follower.wait()
    assert output.read_text().count("── unverified run") == 2


def test_others_runs_are_counted_and_their_cost_is_unknown(project):
    rows = [{"at": format_iso(DAY + hour * HOUR), "lane": "api", "pushed": True} for hour in range(3)]
    project.loop("api", "web").write({".ai/lanes/api/runs.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    api, web = take_snapshot(project.reader(), time.time()).workers
    assert (api.unverified_runs, api.spent.usd, api.spent.tokens, web.spent.usd) == (3, None, None, 0)
    assert "3 unverified runs · cost unknown" in project.cli("status").stdout


def test_status_counts_the_items_that_only_their_worker_calls_done(project):
    looper_repo(project).commit({"Docs/Blueprint.md": "- [x] W-1: Sand\n- [_] W-2: Paint\n- [ ] W-3: Dry\n"})
    assert project.lane("api")["items"] == {"done": 1, "candidate": 1, "total": 3}


def test_a_snapshot_does_not_go_through_the_history_again_nor_start_git(project, monkeypatch):
    improvement_loop(project)
    append(project, SUCCINCT, "".join(table_row(number, "Tester", DAY + number * 600, "x") for number in range(300)))
    for number in range(300):
        write_log(project, DAY + number * 600, RESULT)
    monkeypatch.setattr(Git, "try_run", lambda *args, **options: pytest.fail("git was started"))
    monkeypatch.setattr("runners.logs.external_runs.RECHECK_INTERVAL", 10**9)
    reader = project.reader()
    for _ in range(2):
        [lane] = take_snapshot(reader, time.time(), commits=False).workers
    assert (lane.used, lane.unverified_runs) == (300, 300)

    monkeypatch.setattr(type(LAYOUTS["improvement"]), "read_past_runs", lambda *args: pytest.fail("it was read again"))
    append(project, log_name(DAY + 299 * 600), assistant_line("More"))
    assert take_snapshot(reader, time.time(), commits=False).workers[0].activity_token != lane.activity_token
