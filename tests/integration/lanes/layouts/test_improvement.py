"""The improvement layout through the real commands, with its own harness beside ours."""

import json
import re
import subprocess

import pytest

from runners.process.clock import Clock
from tests.support.clock import FakeClock
from tests.support.waiting import wait_for

AGENT = """
cat improvement/counter.txt improvement/.iteration-start improvement/.state.json > "$SCRATCH/seen-$N"
case $N in
1) commit paint; git commit -q --amend -m "feat(tester): Paint | twice" ;;
2) commit broken ;;
3) git mv broken mended; git add improvement; git commit -qm "fix(steward): Mend"; touch stop.txt ;;
esac
echo "Finished run $N."
"""

# Stand-ins for the loop's own scripts, which keep the same files.
START = """\
n=$(cat improvement/counter.txt 2>/dev/null || echo 0)
echo $((n + 1)) > improvement/counter.txt
printf '{"iteration": %s, "persona_id": "ann", "persona_name": "Ann", "started_at": "%s", "status": "Starting"}' \\
    "$n" "$(date -u +'%F %R UTC')" > improvement/.state.json
"""
FINISH = """\
started=$(sed 's/.*"started_at": "\\([^"]*\\).*/\\1/' improvement/.state.json)
n=$(($(cat improvement/counter.txt) - 1))
printf '| %-3s | %-20s | %s | %-8s | %s |\\n' "$n" Ann "$started" 1m "$1" >> improvement/SUCCINCT-CHANGELOG.md
rm improvement/.state.json
"""
HARNESS = """\
: "${LOOP_WAIT:=300}"
claude() { echo '{"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0.25}'; }
mkdir -p "$LOOP_LOG_DIR"
date +%s > improvement/.iteration-start
claude -p --model big --dangerously-skip-permissions > "$LOOP_LOG_DIR/loop-$(date +%Y%m%d-%H%M%S).log"
sh improvement/start.sh
sh improvement/finish.sh "Their work"
rm improvement/.iteration-start
: > "$SCRATCH/asleep"
until [ -e "$LOOP_STOP_FILE" ]; do sleep 0.05; done
"""


def rows(project):
    lines = project.read("improvement/SUCCINCT-CHANGELOG.md").splitlines()
    grammar = r"\| (\d+) +\| (.{20}) \| \d{4}-\d\d-\d\d \d\d:\d\d UTC \| 1m {6} \| (.*) \|"
    found = (re.fullmatch(grammar, line).groups() for line in lines if re.match(r"\| \d", line))
    return [(int(number), persona.strip(), summary) for number, persona, summary in found]


@pytest.mark.long
def test_from_init_until_the_stop_file(project):
    project.agent(AGENT).cli("init", "--layout", "improvement", "--goal", "Polish the shop")
    project.git("add", "improvement")
    project.git("commit", "-qm", "Set up the loop")
    assert "stop.txt" in project.cli("run").stdout

    assert rows(project) == [
        (0, "Tester", r"feat(tester): Paint \| twice"),
        (1, "Simplifier", "NOT LANDED: failed its checks — Write broken"),
        (2, "Steward", "fix(steward): Mend"),
    ]
    verbose = project.read("improvement/VERBOSE-CHANGELOG.md")
    assert re.findall("(?m)^## Iteration (.*)", verbose) == ["2 — steward", "1 — simplifier", "0 — tester"]
    assert "- **Files touched:** paint\n" in verbose
    counter, marker, state = (project.scratch / "seen-2").read_text().split("\n", 2)
    assert (counter, marker.isdigit(), json.loads(state)["persona_id"]) == ("2", True, "simplifier")
    assert all(words in project.prompt(3) for words in ("Polish the shop", "Steward", "Last 2 Iterations"))

    logs = sorted((project.root / "improvement/logs").iterdir())
    assert [f"Finished run {number}." in log.read_text() for number, log in enumerate(logs, 1)] == [True] * 3
    assert [path.name for path in (project.root / "improvement").glob(".*")] == [".gitignore"]
    assert [run["verdict"] for run in project.runs()] == ["accepted", "failed_checks", "accepted"]
    assert project.lane()["state"] == "paused"

    (project.root / "improvement/personas/PERSONA-explorer.md").unlink()
    assert "PERSONA-explorer.md" in project.cli("doctor", code=1).stdout


def test_its_own_harness_is_watched_stopped_and_taken_over(project):
    crew = '[{"id": "ann", "name": "Ann", "instructions": ["Only start.sh says this."]}]'
    files = {"loop.sh": HARNESS, "start.sh": START, "finish.sh": FINISH, "personas.json": crew, "LOOP.md": "Go on.\n"}
    project.commit({f"improvement/{name}": text for name, text in files.items()})
    project.agent('sh improvement/start.sh; sh improvement/finish.sh "Our work"; commit paint')
    stop = project.scratch / "halt"
    theirs = {"LOOP_STOP_FILE": str(stop), "LOOP_LOG_DIR": str(project.scratch / "logs")}
    with subprocess.Popen(["sh", "improvement/loop.sh"], cwd=project.root, env=project.env | theirs) as harness:
        try:
            wait_for((project.scratch / "asleep").exists, "its first iteration")
            assert project.lane()["state"] == "running"
            assert [run["usd"] for run in project.runs()] == [0.25]
            project.cli("run", "--once", code=None)
            assert project.calls() == 0
            project.signal("drain")
            assert harness.wait(30) == 0
        finally:
            harness.kill()

    project.env |= theirs
    done = project.cli("run", "--once", "--resume")
    assert "big" in done.stdout + done.stderr
    assert rows(project) == [(0, "Ann", "Their work"), (1, "Ann", "Our work")]
    assert "Read `improvement/LOOP.md`" in project.prompt(1)
    assert "Only start.sh" not in project.prompt(1)
    assert (project.read("improvement/counter.txt"), stop.exists(), len(project.runs())) == ("2\n", False, 2)
    assert not (project.root / "improvement/VERBOSE-CHANGELOG.md").exists()


def begin(project, monkeypatch, **variables):
    project.commit({"improvement/personas.json": '[{"id": "ann", "instructions": "Paint."}]'})
    for name, value in variables.items():
        monkeypatch.setenv(f"LOOP_{name}", str(value))


@pytest.mark.long
def test_variables_pace_the_lane_and_move_its_files(project, monkeypatch):
    files = {"LOG_DIR": project.scratch / "logs", "STOP_FILE": project.scratch / "halt"}
    begin(project, monkeypatch, WAIT=20, FAIL_WAIT=70, MIN_RUN=600, WRAPUP_THRESHOLD=420, **files)
    project.agent("case $N in 1) commit paint; touch stop.txt;; 3) mark halt;; esac")
    clock = FakeClock()
    assert "halt" in project.supervise(clock).reason

    runs = project.reader().record.runs()
    assert [run.started - clock.start for run in runs] == [0, 20, 90]
    assert ("min_run" in runs[1].reason, len(list(files["LOG_DIR"].iterdir()))) == (True, 3)
    assert "wrap up after 7m" in project.prompt(1)


@pytest.mark.long
def test_variables_end_an_agent_that_lingers_or_hangs(project, monkeypatch):
    begin(project, monkeypatch, RESULT_GRACE=0.1)
    project.agent("[ $N = 1 ] && result 0.5; sleep 900", format="claude", result_grace="1h")
    for longest in ("30", "0.3"):
        monkeypatch.setenv("LOOP_MAX_RUN", longest)
        project.supervise(Clock(), runs=1)
    first, second = project.runs()
    assert (first["outcome"], second["outcome"]) == ("success", "timeout")
