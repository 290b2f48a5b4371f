from contextlib import ExitStack

import pytest

from lanes.model.pull_request import FORGE_TOKENS
from lanes.repo.paths import Repo
from lanes.settings.schema import RepoSettings
from runners.forges.branches import ForgeRemote
from runners.forges.detection import open_forge
from tests.support.forges.gitea import GiteaServer, GiteaTeam
from tests.support.forges.github.team import GitHubTeam


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    with GiteaServer(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(project, gitea_server):
    """Return a function that puts the project, as it is then, on Gitea."""
    return lambda: GiteaTeam(project, gitea_server)


@pytest.fixture
def github(project):
    """Return a function that puts the project, as it is then, on a stand-in for GitHub."""
    with ExitStack() as stack:
        yield lambda: GitHubTeam(project, stack)


@pytest.fixture(params=["gitea", "github"])
def each_forge(request):
    """Like `gitea`, for each forge in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def adapter(project, monkeypatch):
    """Return a function that opens the project's Forge in this process, with the project's variables and `changes`."""

    def connect(**changes):
        for name in FORGE_TOKENS:
            monkeypatch.delenv(name, raising=False)
        for name, value in (project.env | changes).items():
            monkeypatch.setenv(name, value)
        return open_forge(ForgeRemote(Repo(project.root), "origin"), RepoSettings())

    return connect
