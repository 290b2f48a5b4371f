"""Content from the operator's unmerged branches and stash is held, and work that only resembles it is not."""

import subprocess

from lanes.model.types import LanePaths, LaneSpec
from lanes.repo.git import Git
from runners.landing.queues.copied_work import describe_copied_work

SET_UP = """
    seq -f 'line %g' 30 > app; echo old > gone; echo v1 > merged; save Base
    git switch -qc squashed; echo v2 > merged; save Squashed
    git switch -qc wip main; echo half > new; sed -i '2a DEBUG = True' app; echo dist/ > .gitignore; : > __init__.py
    seq -f 'a draft of the feature, part %g' 9 > draft; echo 'import os' > mod.py; echo '- [x] a' > task.md
    save 'WIP do not merge'
    git switch -qc removal main; git rm -q gone; save Remove
    git switch -qc tried main; echo lane > by-lane; save 'Work

Lane: main'
    git switch -q main; echo v2 > merged; save Squash; echo v3 > merged; echo later >> app; save Later
    sed -i '20a stashed' app; echo note > untracked; git stash -qu; echo newer >> gone; git stash -q
"""
COPIES = {
    "git cherry-pick wip": "wip",
    "git merge --squash wip": "wip",
    "git checkout wip -- new": "wip",
    "git checkout wip -- app": "wip",
    "git diff main...wip -- app | git apply": "wip",
    "git show wip:draft > other": "wip",
    "git show wip:draft | sed 1d > draft; echo mine >> draft": "wip",
    "git checkout wip -- new; save Take; git rm -q new": "wip",
    "git cherry-pick removal": "removal",
    "git stash show -p stash@{1} | git apply": "stash@{1}",
    "git checkout stash@{1}^3 -- untracked": "stash@{1}",
}
OWN_WORK = [
    "echo whole > new; sed -i '2a DEBUG = False' app; echo mine > draft",
    "echo dist/ > .gitignore; : > __init__.py; echo 'import os' > mod.py; echo '- [x] a' > task.md",
    "echo v2 > merged",
    "echo lane > by-lane",
]


def test_copies_are_told_from_own_work(tmp_path):
    git = Git(tmp_path)
    paths = LanePaths(task="task.md", blocked=(), inputs=(), notes=(), own_files=(), blueprints=())

    def shell(script):
        save = 'save() { git add -A; git commit -q --allow-empty -m "$1"; }'
        subprocess.run(["sh", "-ec", f"{save}\n{script}"], cwd=tmp_path, check=True, capture_output=True)

    def source_of(script):
        shell(f"git switch -q --detach main; {script}; save Work")
        spec = LaneSpec("main", "compounding", paths)
        reason = describe_copied_work(git, spec, git.resolve("main"), git.resolve("HEAD"))
        return reason and reason.partition("unmerged ")[2].split()[0]

    shell(f"git init -qb main; git config user.name Operator; git config user.email me@example.test; {SET_UP}")
    assert {script: source_of(script) for script in (*COPIES, *OWN_WORK)} == COPIES | dict.fromkeys(OWN_WORK)


def test_a_squashed_branch_of_the_operators_waits_for_them(project):
    project.loop().git("switch", "-qc", "wip")
    project.commit({"half-done": "x"}, "WIP do not merge")
    project.git("switch", "-q", "main")
    project.agent("git merge -q --squash wip; commit own").cli("run", "--once", code=None)
    [run] = project.runs()
    assert run["reason"] == 'it has changes from your unmerged wip ("WIP do not merge"), in half-done'
    assert (run["verdict"], project.landed("half-done")) == ("candidate", False)
    project.cli("accept")
    project.wait_stopped()
    assert project.landed("half-done")
