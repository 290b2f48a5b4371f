"""The reports of a lane whose items have workers of their own."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.plans import item_agent, write_plan
from tests.support.project import LOOP_TUI
from tests.support.waiting import wait_for


@pytest.mark.long
def test_the_foreground_and_the_logs_follow_items_that_start_later_and_all_reports_have_those_that_finished(project):
    write_plan(project, {1: [], 2: [], 3: [1, 2]})
    item_agent(project, 'echo "at work on $I"; [ $I != W-3 ] || barrier W-3; finish', workers=2)
    output = project.scratch / "followed"
    with output.open("w") as file:
        follower = subprocess.Popen([LOOP_TUI, "logs", "-f"], cwd=project.root, env=project.env, stdout=file)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(project.cli, "run")
        try:
            wait_for(lambda: "at work on W-3" in output.read_text(), output.read_text)
        finally:
            project.open("W-3")
        printed = run.result().stdout
    follower.kill()
    follower.wait()

    def said(text):
        return {
            (line.partition("  ")[0], line.rpartition(" ")[2]) for line in text.splitlines() if "at work on W" in line
        }

    assert said(printed) == {(f"main W-{number}", f"W-{number}") for number in (1, 2, 3)}
    assert ("main W-3", "W-3") in said(output.read_text())
    assert said(project.cli("logs").stdout) == {("main W-3", "W-3")}
    [slot] = [run["slot"] for run in project.runs() if run["item"] == "W-2"]
    events = map(json.loads, project.cli("logs", "--item", "W-2", "--json").stdout.splitlines())
    assert {(event["lane"], event["item"], event["slot"]) for event in events} == {("main", "W-2", slot)}

    landed = {(run["lane"], run["item"]) for run in project.report("brief")["landed"]}
    assert landed == {("main", item) for item in ("W-1", "W-2", "W-3", "")}
    assert (project.lane()["landings"], project.status()["totals"]["runs"]) == (4, 4)
    assert "@W" not in printed + project.cli("brief").stdout + project.cli("runs").stdout


def test_items_that_wait_for_their_next_run_have_rows_with_the_time_and_are_counted(project):
    write_plan(project, {1: [], 2: [], 3: [1]})
    item_agent(project, "[ $I = W-1 ] || exit 1; commit broken", workers=2, wait=600)
    project.start()

    def have_run(lane):
        return sum(bool(each.last_run and not each.supervisor) for each in lane.worker_histories) == 2

    project.wait_until(have_run)
    rows = project.cli("status").stdout.splitlines()[2:-1]
    assert [("waiting" in row, "next in" in row) for row in rows] == [(True, True)] * 2
    assert project.status()["totals"]["waiting"] == len(rows)
    assert project.cli("items").stdout.count("next in") == 2
