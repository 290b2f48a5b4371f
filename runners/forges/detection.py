"""Works out which forge a repository is on."""

from collections.abc import Callable, Mapping
from functools import cache

from lanes.settings.schema import SETTINGS_FILES, RepoSettings
from runners.forges.address import RepoAddress
from runners.forges.base import Forge, ForgeError, ForgeRefused
from runners.forges.branches import ForgeRemote
from runners.forges.gitea import Gitea
from runners.forges.github import GitHub
from runners.forges.http_client import HttpClient

FORGES: dict[str, Callable[[RepoAddress, Mapping[str, str]], Forge]] = {"github": GitHub, "gitea": Gitea}
_KNOWN_HOSTS = {"github.com": "github", "codeberg.org": "gitea", "gitea.com": "gitea"}


def open_forge(remote: ForgeRemote, settings: RepoSettings) -> Forge:
    """Return the forge of the remote. Raises ForgeRefused, naming the setting to add, if that is unknown."""
    address = address_of(remote, settings)
    return FORGES[settings.forge or _detect(address)](address, settings.forge_login)


def open_forge_unasked(remote: ForgeRemote) -> Forge:
    """Return the forge for a look-up that the operator did not request, perhaps in a stranger's repository.

    It ignores the settings, which may be the stranger's, and leaves out GITEA_TOKEN, which may be another host's.
    """
    address = address_of(remote, RepoSettings())
    return GitHub(address) if _detect(address) == "github" else Gitea(address, is_anonymous=True)


def address_of(remote: ForgeRemote, settings: RepoSettings) -> RepoAddress:
    """Return where the remote's repository is on the web. Raises ForgeRefused if its URL does not tell."""
    if (address := remote.address()) is None:
        needs = "pull requests and issues need"
        if remote.repo.git.try_run("config", f"remote.{remote.name}.url").text:
            problem = f"`{remote.name}` is a local path, or its URL names no owner and repository"
            raise ForgeRefused(f"{needs} a remote on GitHub, Gitea or Forgejo, but {problem}; see `git remote -v`")
        raise ForgeRefused(f"{needs} a git remote, and there is no `{remote.name}`; add it with `git remote add`")
    return address._replace(site=settings.forge_url or address.site)


@cache
def _detect(address: RepoAddress) -> str:
    """Return the name of the forge. An unknown host is asked for Gitea's version, without any token."""
    if name := _KNOWN_HOSTS.get(address.host) or ("github" if address.host.endswith(".ghe.com") else None):
        return name
    try:
        reply = HttpClient(address).send("GET", "version", None)
    except ForgeError as error:
        raise ForgeError(f"{error}; if its site has another address, set `forge_url:`") from None
    if reply.status >= 500 or reply.status == 429:
        raise ForgeError(f"{address.host} does not answer just now (HTTP {reply.status})")
    if reply.status == 200 and reply.body.startswith(b'{"version":'):
        return "gitea"
    raise ForgeRefused(
        f"cannot tell which forge {address.host} is; put `forge: github` or `forge: gitea` in {SETTINGS_FILES[0]}"
    )
