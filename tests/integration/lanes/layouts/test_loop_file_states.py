"""Each layout from `init` to its end in a clone, whether or not git has its files, and once in place.

Every loop has two steps. The first run fails its checks, the second mends that, and the third does the last step.
Each test holds in all four states of the files; to save time, it runs in those that take a path of their own.
"""

import json
import re
from datetime import date

import pytest

from tests.support.long_cases import long
from tests.support.samples.improvement_scripts import SCRIPTS

OPERATORS_WORDS = "with a brush"

# `step FILE PATTERN REPLACEMENT` marks the first open step. Then it commits as a careless agent does: everything.
WORK = """
step() { sed -i "0,/$2/s//$3/" "$1"; }
work() { case $N in 1) echo x > broken;; 2) rm broken; echo x > sanded;; 3) echo x > painted;; esac; }
save() { git add -A; git commit -qm "Run $N"; }
"""


def set_up(project, layout, state, script, edits=None):
    """Run `init`, add the second step by the (path, old, new) `edits`, and put the loop's files into this state."""
    project.agent(WORK + script, fail_wait=0, **({"workspace": state} if state == "in-place" else {}))
    output = project.cli("init", "--layout", layout, "--goal", "Sand the wall").stdout
    assert output.endswith("Next: loop-tui run\n")
    for path, old, new in edits or ():
        assert old in project.read(path)
        project.write({path: project.read(path).replace(old, new)})
    files = project.git("ls-files", "--others", "--exclude-standard", "--", ".", ":!.ai/loop.local.yaml").split("\n")
    if state == "ignored":
        project.commit({".gitignore": "".join(sorted({f"/{path.split('/')[0]}\n" for path in files}))})
    elif state != "untracked":
        project.git("add", "--", *files)
        project.git("commit", "-qm", "Set up the loop")
    if state == "edited":
        for path in (path for path in files if "Sand the wall" in project.read(path)):
            project.write({path: project.read(path).replace("Sand the wall", f"Sand the wall {OPERATORS_WORDS}")})


def assert_finished(project, state, lane_state):
    runs = [run for run in project.reader().record.runs() if not run.parent]
    assert [run.verdict for run in runs] == ["failed_checks", "accepted", "accepted"]
    lane = project.lane()
    assert (lane["state"], project.landed("painted"), project.landed("broken")) == (lane_state, True, False)
    assert not project.reader().record.history("main").has_unlanded_work
    assert not list(project.folder.glob("state/**/_kept/main-*"))
    history = project.git("log", "--all", "--format=", "--name-only").split()
    if state in ("untracked", "ignored"):
        assert set(history) <= {"README.md", ".gitignore", "broken", "sanded", "painted"}
    elif state == "edited":
        assert OPERATORS_WORDS not in project.git(
            "log", "--all", "--patch", "--format=", "--", ":!docs/sessions", ":!.ai/log.md"
        )
    elif state == "committed":
        assert project.git("status", "--porcelain") == ""


@pytest.mark.long
@pytest.mark.parametrize("state", ["ignored", "edited", "in-place"])
def test_compounding(project, state):
    script = """
        work; echo "Handoff of run $N" >> .ai/task.md
        [ $N = 3 ] && printf '# Done\\n\\n## Next\\n- Varnish\\n' > DONE.md
        [ $N = 4 ] && step .ai/task.md '- \\[ ] Varnish' '- [x] Varnish'
        [ $N = 4 ] && echo x > varnished && printf '# Done\\n\\n## Next\\n- Varnish\\n' > DONE.md
        save
    """
    set_up(project, "compounding", state, script)
    project.cli("run")
    assert_finished(project, state, "done")
    assert re.findall(r"Run: \d+|Handoff of run \d", project.read(".ai/task.md")) == [
        "Run: 3",
        *(f"Handoff of run {number}" for number in (1, 2, 3)),
    ]
    assert state == "in-place" or project.read(".ai/log.md").count("· done · 3 runs") == 1

    project.cli("init", "--next")
    project.cli("run")
    assert (project.lane()["state"], project.calls(), project.landed("varnished")) == ("done", 4, True)
    assert "Round 2" in project.prompt(4)
    assert "Handoff of run 3" in project.read(".ai/task-v1.md")
    assert project.landed(".ai/task-v1.md") == (state == "in-place")


@pytest.mark.parametrize("state", ["untracked", long("in-place")])
def test_ralph(project, state):
    second = json.dumps({"id": "US-002", "title": "Paint it", "priority": 2, "passes": False})
    script = """
        work; [ $N = 2 ] || step prd.json '"passes": false' '"passes": true'
        [ $N = 2 ] || printf '## 2026-01-05 - US-00%s\\n- Learned %s\\n---\\n' $N $N >> progress.txt
        save
    """
    set_up(project, "ralph", state, script, [("prd.json", "    }\n  ]", f"    }},\n{second}\n  ]")])
    project.cli("run")
    assert_finished(project, state, "done")
    assert [story["passes"] for story in json.loads(project.read("prd.json"))["userStories"]] == [True, True]
    assert len(re.findall(r"(?m)^## \d{4}-", project.read("progress.txt"))) == 3
    stories = [re.search(r"This run's story is (US-\d+)", project.prompt(number))[1] for number in (1, 2, 3)]
    assert (stories, "Learned 1" in project.prompt(2)) == (["US-001", "US-002", "US-002"], True)


@pytest.mark.parametrize("state", ["committed", long("ignored"), long("in-place")])
def test_loopkit(project, state):
    plan = ".claude/IMPLEMENTATION_PLAN.md"
    script = f"""
        if [ "$CLAUDE_VERIFY_MODE" ]; then
            if [ -e broken ]; then echo "- FAIL - it is broken" >> {plan}; step {plan} '\\[x\\]' '[ ]'
            else echo "- PASS - call $N" >> {plan}; fi
            if grep -q '\\[ \\]' {plan}; then status=in_progress; else status=done; fi
            step {plan} 'STATUS: .*' "STATUS: $status"; echo PASS; exit
        fi
        N=$(((N + 1) / 2)); work; step {plan} '\\[ \\]' '[x]'
        printf '\\n## 2026-01-05\\nNote %s\\n' $N >> .claude/MEMORY.md; save
    """
    set_up(project, "loopkit", state, script, [(plan, "Sand the wall\n", "Sand the wall\n- [ ] Paint it\n")])
    project.cli("run", "--once", code=None)
    assert ("FAIL - it is broken" in project.read(plan), "[x]" in project.read(plan)) == (True, False)

    project.cli("run")
    assert_finished(project, state, "done")
    assert re.findall(r"STATUS: \w+|\[.\]|PASS|FAIL", project.read(plan)) == [
        *("STATUS: done", "[x]", "[x]"),
        *("FAIL", "PASS", "PASS"),
    ]
    assert re.findall(r"Note \d", project.read(".claude/MEMORY.md")) == ["Note 1", "Note 2", "Note 3"]
    assert "Note 1" in project.prompt(3)
    assert "Paint it" in project.prompt(5).partition("The next step")[2][:40]


@pytest.mark.parametrize("state", ["committed", long("untracked"), long("in-place")])
def test_cairn(project, state):
    journal = f"docs/sessions/{date.today()}-loop-tui.md"
    script = f"""
        work; [ $N = 2 ] || step docs/todo.md '\\[ \\]' '[x]'
        sed -i "s/^## Things.*/**What shipped:** Words of run $N.\\n\\n&/" {journal}; save
    """
    set_up(project, "cairn", state, script, [("docs/todo.md", "Sand the wall\n", "Sand the wall\n- [ ] Paint it\n")])
    project.configure(checkpoint={"pause": 10, "stop": 20}).cli("run", code=1)
    assert all(words in project.read(journal) for words in ("NOT LANDED: failed", "**Stopped because:** gate failure"))

    project.cli("run", "--resume")
    assert_finished(project, state, "idle")
    assert project.read("docs/todo.md").count("[x]") == 2
    assert re.findall(r"picked:\*\* P1: (\w+)|Words of run (\d)|(Handoff)", project.read(journal)) == [
        *[("Sand", "", ""), ("", "1", ""), ("", "", "Handoff")],
        *[("Sand", "", ""), ("", "2", ""), ("Paint", "", ""), ("", "3", ""), ("", "", "Handoff")],
    ]
    assert project.reader().record.runs()[-1].reason == "landed on main"


@pytest.mark.parametrize("state", ["committed", long("untracked"), long("in-place")])
def test_improvement_with_its_own_scripts(project, state):
    project.write({f"improvement/{name}": text for name, text in SCRIPTS.items()})
    for name in SCRIPTS:
        (project.root / "improvement" / name).chmod(0o755)
    script = """
        set -e; test -s improvement/.iteration-start; improvement/start.sh
        work; [ $N = 1 ] && echo "Sand first." >> improvement/AXIOMS.md
        [ $N = 2 ] || improvement/finish.sh "Run $N"
        [ $N = 3 ] && touch stop.txt
        save
    """
    set_up(project, "improvement", state, script)
    project.cli("run", "--once", code=None)
    assert ("Run 1" in project.read("improvement/SUCCINCT-CHANGELOG.md"), project.read("improvement/counter.txt")) == (
        True,
        "1\n",
    )
    assert "stop.txt" in project.cli("run").stdout
    assert_finished(project, state, "paused")
    rows = re.findall(r"(?m)^\| (\d) .*\| (Run \d) \|$", project.read("improvement/SUCCINCT-CHANGELOG.md"))
    assert rows == [("0", "Run 1"), ("1", "Run 3")]  # the third run closed the iteration that the second left open
    assert (project.read("improvement/counter.txt"), project.read("improvement/AXIOMS.md")) == ("2\n", "Sand first.\n")
    assert [path.name for path in (project.root / "improvement").glob(".*")] == [".gitignore"]
    assert "Sand first." in project.prompt(2)


@pytest.mark.long
@pytest.mark.parametrize("state", ["ignored"])
def test_improvement_without_scripts(project, state):
    set_up(project, "improvement", state, "work; [ $N = 3 ] && touch stop.txt; save")
    project.cli("run")
    assert_finished(project, state, "paused")
    assert re.findall(r"(?m)^\| (\d) +\| (\w+) .*\| (.*) \|$", project.read("improvement/SUCCINCT-CHANGELOG.md")) == [
        ("0", "Tester", "NOT LANDED: failed its checks — Run 1"),
        ("1", "Simplifier", "Run 2"),
        ("2", "Steward", "Run 3"),
    ]
    assert project.read("improvement/counter.txt") == "3\n"


@pytest.mark.parametrize("state", ["ignored", long("edited")])  # its workers need clones
def test_looper(project, state):
    script = 'work; sed -i "s/\\[ \\] $LOOP_ITEM/[_] $LOOP_ITEM/" Docs/Blueprint.md; [ ! -e .b3ehive ] && save'
    second = ("Docs/Blueprint.md", "001: Sand the wall\n", "001: Sand the wall\n- [ ] ITEM-002: Paint it\n")
    set_up(project, "looper", state, script, [second])
    project.cli("run")
    assert_finished(project, state, "done")
    assert project.read("Docs/Blueprint.md").count("[x]") == 2
