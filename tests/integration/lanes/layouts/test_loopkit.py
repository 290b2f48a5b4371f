import re
import subprocess

import pytest

from lanes.layouts.loopkit.texts import MEMORY, PLAN, PROMPT
from lanes.model.types import RunCount
from lanes.record.facts import RunsCounted
from tests.support.clock import FakeClock

EDIT = 'edit() { sed "$1" "$LOOP_TASK_FILE" > "$SCRATCH/plan"; cat "$SCRATCH/plan" > "$LOOP_TASK_FILE"; }\n'

RUNNER = """\
#!/bin/sh
plan=.claude/IMPLEMENTATION_PLAN.md
echo "- 2026-01-05 08:00 UTC: FAIL - it drips" >> $plan
: > "$SCRATCH/at-asleep"
until [ -e "$SCRATCH/open-asleep" ]; do sleep 0.05; done
sed 's/^STATUS:.*/STATUS: blocked/' $plan > "$SCRATCH/plan"; cp "$SCRATCH/plan" $plan
"""


def begin(project):
    project.cli("init", "--layout", "loopkit", "--goal", "Paint the wall")
    project.git("add", ".")
    project.git("commit", "-qm", "Set up the loop")


def statuses(project):
    return re.findall("STATUS:.*", project.read(PLAN))


@pytest.mark.long
def test_from_init_to_a_verified_done(project):
    begin(project)
    assert statuses(project) == ["STATUS: not_started"]
    memory = project.read(MEMORY)
    project.agent(
        EDIT
        + f"""
        echo "$N $CLAUDE_VERIFY_MODE $(grep STATUS: {PLAN})" >> "$SCRATCH/seen"
        case $N in
          1) edit 's/^- . . Paint.*/- [x] Sand\\n- [ ] Paint/; s/not_started/done/'; commit sanded
             printf '## 2026-01-05\\nUse grit 80.\\n' > {MEMORY};;
          2) edit 's/not_started/done/'; echo mended > sanded; echo PASS;;
          3) edit 's/^- . . Paint/- [x] Paint/'; commit broken;;
          4) edit 's/in_progress/done/'; echo "- PASS - looks fine" >> {PLAN};;
          5) git rm -q broken; commit painted;;
          6) edit 's/in_progress/done/'; echo "- PASS - painted" >> {PLAN};;
        esac""",
        fail_wait=0,
    )
    project.cli("run")

    lane = project.lane()
    assert (lane["layout"], lane["state"], lane["run"]) == ("loopkit", "done", {"used": 3, "limit": 20})
    assert statuses(project) == ["STATUS: done"]
    assert (project.scratch / "seen").read_text().split("\n")[:-1] == [
        f"{call} {'' if call % 2 else 1} STATUS: {'not_started' if call < 3 else 'in_progress'}" for call in range(1, 7)
    ]
    assert re.findall("PASS|FAIL", project.read(PLAN)) == ["PASS", "PASS", "FAIL", "PASS"]
    assert project.read(MEMORY).startswith(memory + "\n## 2026-01-05\nUse grit 80.\n")
    assert project.read("sanded") == "1\n"
    assert "Use grit 80." in project.prompt(3)


@pytest.mark.long
def test_the_same_failure_three_times_blocks_and_no_prompt_disarms(project):
    begin(project)
    script = f'if [ "$CLAUDE_VERIFY_MODE" ]; then echo "- FAIL - it drips" >> {PLAN}; else commit wall; fi'
    project.agent(script, fail_wait=0).cli("run", code=1)
    assert (project.calls(), statuses(project), project.lane()["state"]) == (6, ["STATUS: not_started"], "blocked")
    assert (project.read(PLAN).count("it drips"), "it drips" in project.read(".ai/blocked/loopkit.md")) == (3, True)

    (project.root / PROMPT).unlink()
    project.cli("answer", "--lane", "main", "Thin it")
    project.wait_stopped()
    assert "disarmed" in project.cli("run", code=None).stdout
    assert (project.calls(), (project.root / ".ai/blocked/loopkit.md").exists()) == (6, False)


@pytest.mark.long
@pytest.mark.parametrize(("workspace", "status"), [("worktree", "in_progress"), ("in-place", "blocked")])
def test_an_implementing_run_that_says_blocked_stops_the_lane(project, workspace, status):
    begin(project)
    project.configure(workspace=workspace)
    project.agent(EDIT + "commit wall; edit 's/not_started/blocked/'; echo 'Which colour?'").supervise(FakeClock())
    lane = project.lane()
    assert (project.calls(), statuses(project), lane["state"]) == (1, [f"STATUS: {status}"], "blocked")
    assert lane["reason"].endswith("Which colour?")


@pytest.mark.long
def test_the_twentieth_run_is_the_last_and_the_variables_hold(project, monkeypatch):
    project.commit({PROMPT: "Paint\n", PLAN: "STATUS: in_progress\n- [ ] Paint\n"})
    project.reader().record.add("main", RunsCounted(RunCount(18, 20), RunCount(0, 20)))
    monkeypatch.setenv("LOOP_SLEEP_SECS", "77")
    monkeypatch.setenv("CLAUDE_VERIFY_CMD", "test -e README.md")
    project.agent('[ "$CLAUDE_VERIFY_MODE" ] && echo PASS || commit wall').supervise(FakeClock())

    lane = project.lane()
    assert (project.calls(), lane["state"], lane["run"]) == (4, "blocked", {"used": 20, "limit": 20})
    assert (statuses(project), bool(project.read(".ai/blocked/loopkit.md"))) == (["STATUS: in_progress"], True)
    first, second = (run.started for run in project.reader().record.runs() if not run.parent)
    assert (second - first, project.read(PLAN).count("checks passed: `test -e README.md`")) == (77, 2)


def test_its_own_runner_is_watched_and_left_alone(project):
    begin(project)
    project.agent("true").write({"run.sh": RUNNER})
    runner = subprocess.Popen(["sh", "./run.sh"], cwd=project.root, env=project.env)
    project.reach("asleep")
    assert project.lane()["state"] == "running"
    assert "run.sh" in project.cli("run", code=None).stdout
    assert project.signal("drain", code=1)["state"] == "refused"
    project.open("asleep")
    runner.wait()
    lane = project.lane()
    assert (lane["state"], lane["reason"], project.calls()) == ("blocked", "FAIL - it drips", 0)
