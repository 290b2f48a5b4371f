"""The settings in which a night is played. Each function sets up a new night's loop, and returns its workers' names."""

import json

from tests.support.forges.github.team import GitHubTeam
from tests.support.machines import Machines
from tests.support.plans import write_plan

LOCK_EXPIRY = 10 * 3600  # far longer than the time that a night skips


def _plan(night, needs, *, private=False, **settings):
    write_plan(night, needs, private=private)
    night.settings |= {"workers": 3, "max_parallel": 4} | settings
    return [f"W-{number}" for number in needs]


def workers(night):
    """Three workers on a committed plan, in which one item depends on another."""
    return _plan(night, {1: [], 2: [], 3: [], 4: [1]})


def lanes(night):
    """Three lanes without items, in one process."""
    names = ["lane1", "lane2", "lane3"]
    night.loop(*names)
    owners = {name: {"owns": [f"work/{name}/**", f"parts/{name}", f"tests/test_{name}.sh"]} for name in names}
    night.settings |= {"max_parallel": 3, "lanes": owners}
    return names


def batch(night):
    """Agents that end three at a time, so that their changes are checked together."""
    night.env["TOGETHER"] = "3"
    return _plan(night, {number: [] for number in range(2, 8)})


def ralph(night):
    """A second layout, whose stories and notes are not committed."""
    names = ["S1", "S2", "S3", "S4"]
    stories = (json.dumps({"id": name, "title": f"Build {name}", "passes": False}) for name in names)
    night.write({"prd.json": '{"userStories": [\n' + ",\n".join(stories) + "\n]}\n", "progress.txt": ""})
    night.settings |= {"workers": 3, "max_parallel": 4}
    return names


def private(night):
    """A plan that git ignores, so it is carried into each private clone and back."""
    return _plan(night, {1: [], 2: [], 3: [], 4: [1]}, private=True)


def stacked(night):
    """A chain of items that build on each other's held work, which the operator then accepts."""
    return _plan(night, {1: [], 2: [1], 3: [2]}, land="review")


def remote(night):
    """A plan that is shared through a git remote."""
    return _plan(night, {1: [], 2: [], 3: [1]}, remote="origin", land="auto", sync_every=30, lock_expiry=LOCK_EXPIRY)


def pulls(night):
    """Pull requests on the stand-in for GitHub, one of them stacked, which a maintainer merges."""
    return _plan(night, {1: [], 2: [], 3: [1]}, land="pr")


def connect(night):
    """Give the night the remote or the forge that its settings need, once its repository is complete."""
    if "remote" in night.settings:
        night.machines = Machines(night)
        night.shared_git_dir = night.machines.remote
    elif night.settings.get("land") == "pr":
        night.team = GitHubTeam(night, night.resources)
        night.shared_git_dir = night.team.server.repository.folder
    else:
        return
    night.git("config", "core.logAllRefUpdates", "true", cwd=night.shared_git_dir)
    if night.machines:
        night.git("push", "--quiet", "--set-upstream", "origin", "main")


SETTINGS = {each.__name__: each for each in (workers, lanes, batch, ralph, private, stacked, remote, pulls)}
