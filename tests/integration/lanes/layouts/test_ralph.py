import json
import re
import subprocess

import pytest

RUNNER = """\
#!/bin/sh
cd "$(dirname "$0")"
printf '## 2026-01-05 08:00 - US-1\\n- Sanded\\n---\\n' >> progress.txt
: > "$SCRATCH/at-asleep"
until [ -e "$SCRATCH/open-asleep" ]; do sleep 0.05; done
echo '{"stories": [{"id": "US-1", "passes": true}]}' > prd.json
"""


@pytest.mark.long
def test_from_init_to_done_past_a_false_claim(project):
    project.cli("init", "--layout", "ralph", "--goal", "Paint the wall")
    project.git("add", ".")
    project.git("commit", "-qm", "Set up the loop")
    prd = project.read("prd.json")
    project.agent(
        """
        cp prd.json "$SCRATCH/prd-$N"; sed s/false/true/ "$SCRATCH/prd-$N" > prd.json
        case $N in
          1) git add prd.json; commit broken;;
          2) printf '## 2026-01-05 - US-001\\n- Mended\\n---\\n' >> progress.txt
             git rm -q broken; git add prd.json progress.txt; commit painted;;
        esac""",
        fail_wait=0,
    )
    project.cli("run")

    assert (project.lane()["layout"], project.lane()["state"], project.calls()) == ("ralph", "done", 2)
    assert (project.scratch / "prd-2").read_text() == prd
    assert project.read("prd.json") == prd.replace("false", "true")
    assert len(re.findall(r"(?m)^## \d{4}-.* - US-001$", project.read("progress.txt"))) == 2
    assert "US-001: Paint the wall" in project.prompt(1)


@pytest.mark.long
def test_a_plan_is_done_when_all_is_ticked(project):
    project.commit({"PROMPT.md": "Use the good brush.\n", "@fix_plan.md": "- [ ] Sand\r\n- [ ] Paint\r\n"})
    project.agent("""sed "${N}s/ ]/x]/" @fix_plan.md > "$SCRATCH/plan"; cp "$SCRATCH/plan" @fix_plan.md; commit wall""")
    project.cli("run")
    assert (project.lane()["state"], project.calls()) == ("done", 2)
    assert (project.root / "@fix_plan.md").read_bytes() == b"- [x] Sand\r\n- [x] Paint\r\n"
    assert "Use the good brush." in project.prompt(1)


def test_its_own_script_is_watched_and_left_alone(project):
    stories = json.dumps({"stories": [{"id": "US-1", "passes": False}]})
    project.agent("true").commit({"scripts/ralph/prd.json": stories, "scripts/ralph/ralph.sh": RUNNER})
    runner = subprocess.Popen(["sh", "scripts/ralph/ralph.sh"], cwd=project.root, env=project.env)
    project.reach("asleep")
    assert project.lane()["state"] == "running"
    assert "ralph.sh" in project.cli("run", code=None).stdout
    assert "Sanded" in project.cli("runs").stdout
    project.open("asleep")
    runner.wait()
    assert (project.lane()["state"], project.calls()) == ("claimed", 0)
