"""From a pasted brief to a plan's worth of held work, by keys alone, with the real Claude Code CLI."""

from tests.support.plans import states
from tests.support.programs import require_landlock
from tests.support.project import LOOP_TUI, OWNER
from tests.support.real_agents.claude import ScriptedClaude
from tests.support.terminal import Terminal

BRIEF = "# Export orders\n\nCustomers want their orders as files.\n\n## Done when\nEach format has a module.\n"
NEEDS = {1: [], 2: [], 3: [], 4: [], 5: [1, 2]}  # each item costs seconds of the real CLI


def scripted_night(needs):
    """Return the model's turns: the plan, and for each item a commit that needs the files of its dependencies."""
    items = [
        {"id": f"W-{n}", "title": f"Build part {n}", "details": f"Mark{n}x", "depends": [f"W-{each}" for each in below]}
        for n, below in needs.items()
    ]
    turns = {"main": [{"tools": [{"name": "StructuredOutput", "input": {"items": items}}]}, {"text": "Planned."}]}
    for n, below in needs.items():
        command = (
            f"cat /dev/null {' '.join(f'part{each}.txt' for each in below)} && echo {n} > part{n}.txt"
            f" && git add -A && git commit -qm 'Add part {n}' && sed -i 's/\\[ \\] W-{n}:/[_] W-{n}:/' .ai/task.md"
        )
        turns[f"Mark{n}x"] = [{"tools": [{"name": "Bash", "input": {"command": command}}]}, {"text": "Built."}]
    return turns


def test_a_pasted_brief_becomes_a_night_of_held_work_and_git_stays_clean(project):
    require_landlock()  # without it, the screen asks one more question
    project.commit({"Makefile": "test:\n\ttrue\n"})
    start = project.git("rev-parse", "main")

    def once_clean(wanted):
        def matches(screen):
            assert project.git("--no-optional-locks", "status", "--porcelain") == ""
            return wanted(screen)

        return matches

    with ScriptedClaude(project.folder, scripted_night(NEEDS)) as claude:
        env = claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
        with Terminal(claude.inside([LOOP_TUI]), env, project.root) as terminal:
            terminal.wait_for("Begin a loop")
            terminal.paste(BRIEF)
            assert "4 at once" in terminal.wait_for("proposes a plan")
            terminal.press(*["Tab"] * 5, "Right", "Enter")
            terminal.wait_for(once_clean(lambda screen: "Build part 1" in screen))
            terminal.press("y")
            terminal.wait_for(once_clean(lambda _: {*states(project).values()} == {"review"}), timeout=200)
            project.wait_stopped()
            assert len(states(project)) == len(NEEDS)
            assert project.git("rev-parse", "main") == start
            assert {run.slot for run in project.reader().record.runs() if run.item} == {0, 1, 2, 3}
    branches = project.git("for-each-ref", "--format=%(refname)", "refs/heads/loop").split()
    changed = {path for branch in branches for path in project.git("diff", "--name-only", "main", branch).split()}
    assert (changed, project.git("status", "--porcelain")) == ({f"part{n}.txt" for n in NEEDS}, "")
