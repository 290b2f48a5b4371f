"""Simulates several machines as clones of one bare remote, each with its own home and state folder."""

import json
import shutil

from tests.support.project import GIT_CONFIG, Project

TOKEN = "ghp_" + "k3Jq9ZrT7wLm2XcV5bNy8HdF4gPs6AeU1oRi"  # made up


def run_once(project, *args, code=0):
    """Run `run --once`, and return the JSON result of the first lane."""
    return json.loads(project.cli("run", "--once", "--json", *args, code=code).stdout)["lanes"][0]


class Machines:
    """A bare remote and its clones. `first` is the operator's; all share its scratch folder, agent and barriers."""

    def __init__(self, first):
        self.first, self.clones = first, []
        self.remote = first.folder / "remote.git"
        first.git("init", "--quiet", "--bare", "--initial-branch=main", str(self.remote))
        with (self.remote / "config").open("a") as config:
            config.write(f"{GIT_CONFIG}[receive]\n\tautogc = false\n")
        self._connect(first)

    def set_up(self, script, *lanes, format="text", **settings):
        """Commit and push a loop and its settings."""
        settings = {"sync_every": 0.3, "land": "auto", **settings}
        first = self.first.loop(*lanes).agent(script, format, remote="origin", **settings)
        (first.root / ".ai/loop.local.yaml").unlink()
        first.commit({".ai/loop.yaml": json.dumps(first.settings)}, "Add the settings")
        first.git("push", "--quiet", "--set-upstream", "origin", "main")
        return first

    def clone(self):
        """Return a new machine's Project."""
        clone = Project(self.first.folder / f"machine-{len(self.clones)}")
        shutil.rmtree(clone.root)
        clone.git("clone", "--quiet", "--no-local", str(self.remote), str(clone.root), cwd=clone.folder)
        clone.write({".git/config": clone.read(".git/config") + GIT_CONFIG})
        clone.git("remote", "remove", "origin")
        clone.scratch, clone.env["SCRATCH"] = self.first.scratch, self.first.env["SCRATCH"]
        clone.env["TMPDIR"] = clone.env["SCRATCH"]  # so that its agents may write there
        self._connect(clone)
        self.clones.append(clone)
        return clone

    def _connect(self, project):
        self.reconnect(project)
        project.git("remote", "add", "origin", str(project.folder / "remote-link"))

    def reconnect(self, project):
        (project.folder / "remote-link").symlink_to(self.remote)

    def disconnect(self, project):
        """Make the remote unreachable from this machine."""
        (project.folder / "remote-link").unlink()

    def git(self, *args):
        """Run git in the bare remote."""
        return self.first.git(*args, cwd=self.remote)

    def refs(self, prefix="refs/loop"):
        return self.git("for-each-ref", "--format=%(refname)", prefix).split()

    def files(self):
        return self.git("ls-tree", "-r", "--name-only", "main").split()

    def all_object_contents(self):
        """Return the content of every object on the remote, reachable or not, except the binary trees."""
        listed = (row.split() for row in self.git("cat-file", "--batch-all-objects", "--batch-check").split("\n"))
        return "\n".join(self.git("cat-file", kind, name) for name, kind, _ in listed if kind != "tree")

    def close(self):
        for clone in self.clones:
            clone.close()
