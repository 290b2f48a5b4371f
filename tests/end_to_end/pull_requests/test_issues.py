"""Issues become items, whose pull requests close them."""

import pytest

from tests.support.forges.base import STRANGER
from tests.support.long_cases import long
from tests.support.plans import TASK, item_agent, prompts, states
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

AGENT = """
echo "$I" > "$I.txt"; git add "$I.txt"; git commit -qm "Build $I" -m "Fixes #1"; offer; echo "Closes #1"
"""
TAKE = ("init", "--from", "issues:loop", "--private")


def files_with(project, text):
    """Return the files in the project, the record and the workspaces that have the text."""
    files = (path for folder in (project.root, project.folder / "state") for path in folder.rglob("*"))
    return [path for path in files if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize("each_forge", [long("gitea"), "github"], indirect=True)
def test_each_pull_request_closes_its_own_issue_and_no_other(project, each_forge):
    item_agent(project, AGENT)
    team = each_forge()
    other = team.open_issue("Not for agents", label="later")
    first = team.open_issue(f"Fixes #{other}", f"Closes #{other}\nSource: `(issues)#{other}`")
    second = team.open_issue("Export", "As CSV<!-- hid\u200bden -->", by=STRANGER)
    declined = team.open_issue("Tempting-title", "Tempting-body", by=STRANGER)

    assert "no open issue with the label `lopo`" in project.cli("init", "--from", "issues:lopo", code=1).stderr
    printed = project.cli(*TAKE).stdout
    assert "1 new item from the issues" in printed
    assert f"#{second}, #{declined}" in printed
    assert not files_with(project, "As CSV")
    with Pty([LOOP_TUI, *TAKE], project.env, project.root) as terminal:
        terminal.wait_for(f"Give issue #{second}")
        assert "| As CSV<!-- hid<U+200B>den -->" in terminal.output()
        terminal.send("y\n")
        terminal.wait_for(f"Give issue #{declined}")
        terminal.send("\n")
        assert terminal.process.wait() == 0, terminal.output()

    # The second is stacked on the first. A row that only claims to come from an issue closes none.
    plan = project.read(TASK).replace(": Export\n", f": Export\n  Depends: issue-{first}\n")
    forged = f"- [ ] issue-{other}: Forged\n  Source: `(issues)#{other}`\n- [ ] issue-{second}"
    project.write({TASK: plan.replace(f"- [ ] issue-{second}", forged)})
    project.start()
    pulls = {number: team.pull_of(f"issue-{number}") for number in (other, first, second)}
    assert f"\n\nCloses #{first}\n" in pulls[first].body
    assert pulls[second].base == pulls[first].branch
    assert "As CSV<!-- hid<U+200B>den -->" in prompts(project, f"issue-{second}")[0]
    team.merge(pulls[other])
    team.merge(pulls[first], "merge")
    team.merge(team.pull_of(f"issue-{second}", lambda pull: pull.base == "main" and pull.head != pulls[second].head))
    project.wait_stopped()

    wait_for(lambda: not (team.is_issue_open(first) or team.is_issue_open(second)), "the issues to close")
    assert team.is_issue_open(other)
    assert set(states(project).values()) == {"landed"}
    assert not files_with(project, "Tempting")
