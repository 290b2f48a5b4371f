"""What the people of a team do on a forge. Tests that use only this run on every forge."""

import tempfile
from abc import ABC, abstractmethod
from typing import NamedTuple

from tests.support.waiting import wait_for

# The logins. loop-tui uses the first, which has write access like the second. The third may only read.
BOT, MAINTAINER, STRANGER = "bot", "maintainer", "stranger"


class Pull(NamedTuple):
    number: int
    title: str
    body: str
    branch: str
    base: str
    head: str
    state: str  # open, merged or closed


class Team(ABC):
    """The project's repository on a forge, with a protected main. The project's `origin` is that repository."""

    def __init__(self, project):
        self.project = project

    @property
    @abstractmethod
    def git_url(self):
        """Where the maintainer fetches and pushes."""

    @abstractmethod
    def pulls(self):
        """Return every Pull, oldest first."""

    @abstractmethod
    def report_ci(self, pull, *, passed, output="", job="tests"):
        """Report a job's result on the pull request's head. `output` is its log, where the forge has logs."""

    @abstractmethod
    def comment(self, pull, text, *, by=MAINTAINER, path="", line=0):
        """Comment on a line, or on the whole."""

    @abstractmethod
    def comments(self, pull, *, by=BOT):
        """Return the texts of all of one person's comments."""

    @abstractmethod
    def approve(self, pull): ...

    @abstractmethod
    def require_approval(self):
        """From now on, merge into main only what has an approval."""

    @abstractmethod
    def merge(self, pull, style="squash", *, delete_branch=False):
        """Merge it as the maintainer. `style` is squash, merge or rebase."""

    @abstractmethod
    def close(self, pull): ...

    @abstractmethod
    def open_issue(self, title, body="", *, by=MAINTAINER, label="loop"):
        """Open an issue, have the maintainer label it, and return its number."""

    @abstractmethod
    def is_issue_open(self, number): ...

    @abstractmethod
    def push_to_main(self, files):
        """Change main as the maintainer, past its protection."""

    def open_pull(self, forge, branch="work", base="main"):
        """Push a commit that adds BRANCH.txt, open a pull request for it through the Forge, and return its Pull."""
        self.project.git("switch", "--quiet", "--create", branch, base)
        self.project.commit({f"{branch}.txt": "one\ntwo\n"})
        self.project.git("push", "--quiet", "origin", branch)
        number = forge.open_pull_request(branch, base, f"Add {branch}", f"<!-- {branch} -->")
        return next(each for each in self.pulls() if each.number == number)

    def pull_of(self, item, condition=lambda pull: True):
        """Wait until the item has a pull request for which `condition` holds, and return its latest."""

        def find():
            own = [each for each in self.pulls() if each.branch.startswith(f"loop/main/{item}")]
            return own and condition(own[-1]) and own[-1]

        return wait_for(find, lambda: f"{item}; the forge has {self.pulls()}, and the lane is {self.project.lane()}")

    def clone(self, branch="main"):
        """Return a new clone of the maintainer's, with the branch checked out."""
        folder = tempfile.mkdtemp(dir=self.project.folder)
        identity = ("-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com")
        self.project.git("clone", "--quiet", *identity, "--branch", branch, self.git_url, folder)
        return folder

    def push(self, branch, files):
        """Push a commit to the branch as the maintainer, and return it."""
        folder = self.clone(branch)
        for name, text in files.items():
            path = self.project.folder / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        for args in (("add", "."), ("commit", "-qm", "Change by the maintainer"), ("push", "--quiet")):
            self.project.git(*args, cwd=folder)
        return self.project.git("rev-parse", "HEAD", cwd=folder)

    def changed_files(self, pull):
        """Return the files that the forge shows as the pull request's change."""
        folder = self.clone(pull.branch)
        return self.project.git("diff", "--name-only", f"origin/{pull.base}...HEAD", cwd=folder).split()

    def files(self, branch="main"):
        """Return the text of each file on a branch."""
        folder = self.project.folder / self.clone(branch)
        return {name: (folder / name).read_text() for name in self.project.git("ls-files", cwd=folder).split()}
