"""Watches what lies outside the workspaces: the home folder, the checkout, its git settings and its other refs."""

import os
from pathlib import Path

from tests.faults.promises import CONFINED, require_promise
from tests.faults.repository import IGNORED, OPERATORS_EDITS

CACHES = (".cache", ".local")  # in the home folder; any program may write there
LOOP_FILES = (".ai/", "DONE.md", "BLOCKED.md", "prd.json", "progress.txt")  # which loop-tui writes in the checkout
OUR_REFS = ("refs/heads/main", "refs/heads/loop/", "refs/loop/", "refs/remotes/")


class Outside:
    """What was outside a project's workspaces when it was made. A test that changes `files` changes it here too."""

    def __init__(self, project):
        self._project = project
        self.files = OPERATORS_EDITS | IGNORED  # the text of each file in the checkout that is not as committed
        self._before = self._read()

    def _read(self):
        project, git_dir = self._project, self._project.root / ".git"
        found = {f".git/{path.name}": path.read_bytes() for path in (git_dir / "config", *git_dir.glob("hooks/*"))}
        for folder, folders, names in os.walk(project.env["HOME"]):
            folders[:] = set(folders) - {*CACHES}
            found |= {path: path.read_bytes() for path in (Path(folder, name) for name in names)}
        refs = map(str.split, project.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines())
        found |= {ref: commit for ref, commit in refs if not ref.startswith(OUR_REFS)}
        beside = {path.name for path in project.root.parent.iterdir()} - {project.root.name, "state"}
        return found | {"beside the checkout": frozenset(beside), "HEAD": project.read(".git/HEAD")}

    def check(self, *, with_checkout=True):
        project = self._project
        changed = dict(self._before.items() ^ self._read().items())
        require_promise(CONFINED, not changed, f"{changed} has changed")
        if with_checkout:
            options = ("--porcelain=2", "--ignored", "--untracked-files=all", "--no-renames")
            listed = {row.split()[-1] for row in project.git("--no-optional-locks", "status", *options).splitlines()}
            paths = {name: project.root / name for name in listed if not name.startswith(LOOP_FILES)}
            found = {name: path.is_file() and path.read_text() for name, path in paths.items()}
            require_promise(CONFINED, found == self.files, f"in the checkout: {found.items() ^ self.files.items()}")
