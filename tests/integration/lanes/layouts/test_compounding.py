"""The compounding layout through the real commands, with its own runner beside ours."""

import json
import re
import subprocess
import sys

from tests.support.waiting import wait_for

AGENT = """
case "$LOOP_LANE $N" in
"control 1") commit .ai/control-room.md "$(date -u +'%F %R') UTC · to api · web waits for your schema" ;;
"api 1") commit api/schema ;;
"api 2") commit api/docs; commit .ai/lanes/api/DONE.md "$(printf '# Done\\n## Next\\n1. Paint\\n2. Sand')" ;;
"web 1") barrier web ;;
esac
"""

# Stands in for the `loop` command. It logs a run, and ends once there is a PAUSED.
RUNNER = """\
import pathlib, sys, time
folder = pathlib.Path(".ai/lanes") / sys.argv[3]
(folder / "runs.jsonl").write_text('{"at":"2026-03-01T12:00:00Z","lane":"api","pushed":true,"units":["schema"]}\\n')
while not pathlib.Path(".ai/PAUSED").exists():
    time.sleep(0.05)
"""


def test_from_init_through_the_control_run_to_the_next_round(project):
    project.agent(AGENT).cli("init", "--lanes", "api,web", "--goal", "Fly", "--strict")
    steer = "## 2026-03-01 12:00 UTC · ana · next-run\nSchema first.\n"
    project.commit({".ai/lanes/api/steer.md": steer, ".ai/lanes/api/runs.jsonl": ""})
    project.start("--lane", "web", "--commit-task", "--once")
    project.reach("web")
    project.cli("run", "--lane", "control", "--once")
    assert "Ownership breaches" in project.prompt(1, "control")
    project.open("web")
    project.wait_stopped("web")

    project.cli("run", "--lane", "api", "--commit-task")
    for words in ("web waits for your schema", "Schema first."):
        assert [words in project.prompt(number, "api") for number in (1, 2)] == [True, False]
    assert project.read(".ai/lanes/api/steer.md").startswith(f"{steer}→ done in run 1 (")
    rows = [json.loads(line) for line in project.read(".ai/lanes/api/runs.jsonl").splitlines()]
    assert [(row["lane"], row["pushed"], len(row["units"])) for row in rows] == [("api", False, 1), ("api", False, 2)]
    assert all(re.fullmatch(r"[\d-]{10}T[\d:]{8}Z", row["at"]) for row in rows)
    assert len(project.runs("api")) == 2
    assert "Run:" not in project.read(".ai/control-room.md")
    project.cli("check-lanes")
    project.cli("doctor")
    assert "control" not in project.cli("run", "--once", code=None).stdout
    assert (project.calls("web"), project.calls("control")) == (2, 1)

    assert "--next to take up its 2 follow-ups" in project.cli("init").stdout
    project.cli("init", "--next")
    lane = project.reader().read_named_worker("api")
    assert [item.text for item in lane.files.task.items] == ["Paint", "Sand"]
    assert (lane.run_count.used, lane.files.claim, dict(lane.files.task.details)) == (0, None, {"Round": "2"})
    assert "1. Paint" in project.read(".ai/lanes/api/done-v1.md")


def test_its_own_runner_is_watched_and_stopped_through_its_file(project):
    project.loop("api", "web").agent("commit a")
    (project.scratch / "loop").write_text(RUNNER)
    argv = [sys.executable, project.scratch / "loop", "run", "--lane", "api"]
    with subprocess.Popen(argv, cwd=project.root, env=project.env) as runner:
        try:
            wait_for((project.root / ".ai/lanes/api/runs.jsonl").exists, "its first run")
            assert [lane["state"] for lane in project.status()["lanes"]] == ["running", "idle"]
            project.cli("run", "--lane", "api", "--once", code=None)
            assert project.calls("api") == 0
            assert "is running" in project.cli("init", "--force", code=1).stderr
            receipts = project.cli("signal", "pause", "--lane", "web", "--lane", "api").stdout
            assert "wrote .ai/PAUSED" in receipts
            assert runner.wait(30) == 0
        finally:
            runner.kill()
    assert re.fullmatch(r".+ · paused [\d-]{10}T[\d:.]+Z( · .+)?\n", project.read(".ai/PAUSED"))
    assert project.lane("api")["state"] == "paused"
