"""Every view of one history shows the same runs, landings, dollars and agents at work."""

import json

from lanes.repo.paths import Repo
from lanes.views.workers import group_by_lane
from runners.api.control import LocalControl
from runners.api.spend import GetSpendReport
from tests.support.programs import without_sandbox_notice
from tests.support.project import path_with_stand_ins
from tests.support.screen import drive, until
from widgets.spend.rows import spend_rows

AGENT = """
    if [ "$LOOP_ROLE" = review ]; then
        echo '{"type":"result","subtype":"success","result":"PASS","total_cost_usd":0.1}'
    elif [ "$LOOP_LANE" = busy ]; then
        barrier "$LOOP_ITEM"
    else
        loop-tui nested --format claude -- echo '{"type":"result","total_cost_usd":0.2}' > /dev/null
        commit "$LOOP_LANE/$N.txt"
        result 0.035
    fi
"""


def test_status_brief_the_screen_and_the_ledgers_agree(project):
    project.env["PATH"] = path_with_stand_ins(project.env["PATH"])
    project.loop("api", "busy", "gone").agent(AGENT, format="claude")
    task = ".ai/lanes/busy/task.md"
    project.commit({task: project.read(task) + "\n## Plan\n- [ ] W-1: One\n- [ ] W-2: Two\n"})
    project.configure(budget="none", reviewer=project.settings["agent"], lanes={"busy": {"workers": 2}})
    project.cli("run", "--lane", "gone", "--once")
    project.cli("run", "--lane", "api", "--runs", "4")
    project.git("reset", "-q", "--hard", "HEAD^")
    project.cli("undo", "--lane", "api", "--run", next(run["id"] for run in project.runs("api")))
    project.git("rm", "-rq", ".ai/lanes/gone")
    project.git("commit", "-qm", "Remove a lane")
    project.start("--lane", "busy")
    project.reach("W-1")
    project.reach("W-2")

    runs = project.runs()
    assert {run["role"] for run in runs} == {"implement", "review", "nested"}
    assert sum(run["verdict"] == "accepted" for run in runs) == 3
    usd, spent = round(sum(run["usd"] or 0 for run in runs), 9), "$1.68"
    assert usd == 1.675  # exactly half a cent, where the order of the additions would decide

    totals, brief = project.status()["totals"], project.report("brief")
    assert (totals["runs"], totals["landings"], totals["spent"]["usd"], totals["running"]) == (7, 3, usd, 2)
    assert (brief["runs"], len(brief["landed"]), brief["usd"], brief["running"]) == (7, 3, usd, 2)
    assert project.cli("status").stdout.splitlines()[-1] == f"7 runs · 3 landed · {spent}"
    assert without_sandbox_notice(project.cli("status", "--short").stdout) == f"2 running | {spent}\n"
    assert f"7 runs · 3 landed · {spent} spent · 2 running" in project.cli("brief").stdout

    def ledger(name):
        return [json.loads(line) for line in project.cli("ledger", name).stdout.splitlines()]

    assert sum(row.get("master_decision") == "accepted" for row in ledger("evidence") if row["attempt_id"]) == 3
    assert round(sum(row["spent"]["usd"] for row in ledger("roi")), 9) == usd
    assert sum(len(row["rewards"]["primary"]) for row in ledger("roi")) == 3

    control = LocalControl(Repo(project.root))
    snapshot, report = control.snapshot(), control.query(GetSpendReport("", 0))
    together = spend_rows(snapshot, group_by_lane(snapshot.workers), {"": report}, control.now())[0]
    assert (together.landings, together.cost.usd, together.in_flight) == (3, usd, 2)

    async def script(pilot):
        screen = await until(pilot, f"7 runs · 3 landed · {spent} spent")
        assert f"2 running · {spent}" in without_sandbox_notice(screen)
        await pilot.press("3")
        screen = await until(pilot, "7 runs and 5 reviews")
        assert (screen.count(" ✓ landed"), screen.count(" ↻ undone")) == (3, 2)

    drive(control, script, size=(140, 60))
