"""The cairn layout through the real commands, and beside an agent that follows the skill by itself."""

import re
import subprocess
from datetime import date

import pytest

# It ticks the row that the prompt names.
AGENT = r"""
row=$(sed -n 's/^P[01]: //p' "$SCRATCH/prompt-main-$N" | head -1)
sed "s/\[ \] $row\$/[x] $row/" docs/todo.md > "$SCRATCH/todo" && cat "$SCRATCH/todo" > docs/todo.md
echo "$row" > "work-$N"
git add "work-$N" docs && git commit -qm "$row"
"""


@pytest.mark.long
def test_from_init_through_the_checkpoints_to_an_empty_list(project):
    project.agent(AGENT).cli("init", "--layout", "cairn", "--goal", "Task 2")
    more = "".join(f"- [ ] Task {number}\n" for number in range(3, 7))
    todo = project.read("docs/todo.md").replace("Task 2\n", f"Task 2\n{more}")
    project.write({"docs/todo.md": todo.replace("\n## P1", "- [ ] Task 1\n## P1").replace("## P3", "- [ ] No\n## P3")})
    project.git("add", "docs")
    project.git("commit", "-qm", "Set up the loop")

    def journal():
        return project.read(f"docs/sessions/{date.today()}-loop-tui.md")

    def resume(*args):
        project.signal("resume", *args, "--wait")
        project.wait_stopped()

    assert "main: autonomy L2, the default" in project.cli("run", code=1).stdout
    assert (project.calls(), project.lane()["state"]) == (3, "paused")
    assert re.search(r"(?m)^## Checkpoint — [\d-]{10} \d\d:\d\d UTC — 3 commits this session$", journal())
    assert all(words in project.prompt(1) for words in ("docs/workflow/autonomous-protocol.md", "security pass", "L2"))

    resume()
    assert (project.calls(), project.lane()["state"]) == (5, "paused")
    shipped = project.git("log", "--grep=^Task", "--reverse", "--abbrev=7", "--format=- `%h` — %s")
    assert f"**Shipped this loop:**\n{shipped}\n" in journal()
    assert "**Stopped because:** 5-commit hard stop\n\n**Total autonomous cycles this session:** 5\n" in journal()
    project.signal("resume", code=None)
    project.wait_stopped()
    assert project.calls() == 5

    resume("--reset")
    tasks = [f"P{int(number > 1)}: Task {number}" for number in range(1, 7)]
    assert re.findall(r"\*\*Task picked:\*\* (.*)\n\nAutonomy level: L2\n", journal()) == tasks
    kinds = [re.sub(r"\d\d:\d\d", "task", word) for word in re.findall(r"(?m)^## (\S+)", journal())]
    assert kinds == [*["task"] * 3, "Checkpoint", "task", "task", "Handoff", "task", "Handoff", "Things"]
    assert "**Stopped because:** no bounded task" in journal()
    assert (project.lane()["state"], len(project.runs())) == ("idle", 6)


@pytest.mark.long
def test_an_agent_with_a_task_in_hand_is_watched_and_a_red_run_hands_off(project):
    theirs = f"docs/sessions/{date.today()}-fence.md"
    entry = "# fence\n\n## 00:00 — the post\n\n**Task picked:** Mend it.\n\nAutonomy level: L2\n"
    project.commit({"docs/todo.md": "## P1\n- [ ] Paint\n", theirs: entry})
    project.agent("commit broken")
    (project.scratch / "claude").write_text("read line\n")
    argv = ["sh", project.scratch / "claude"]
    with subprocess.Popen(argv, cwd=project.root, env=project.env, stdin=subprocess.PIPE):
        assert (project.lane()["state"], len(project.runs())) == ("running", 1)
        project.cli("run", "--once", code=None)
        assert project.calls() == 0
        assert "no stop file" in str(project.signal("pause", code=1))

        project.commit({theirs: f"{entry}\n## Handoff — 00:00\n\n**Stopped because:** one round.\n"})
        project.cli("run", code=1)
    assert project.calls() == 1
    assert "one round" in project.prompt(1)
    ours = project.read(f"docs/sessions/{date.today()}-loop-tui.md")
    assert "**Verdict:** NOT LANDED: failed its checks" in ours
    assert "**Shipped this loop:** Nothing.\n" in ours
    assert "**Stopped because:** gate failure" in ours
