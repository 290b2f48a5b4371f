"""Reads from a git remote's URL where its repository is on the web."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

_SCP_STYLE = re.compile(r"(?:[^@/]+@)?([^:/]{2,}):(?!//)(.+)")


class RepoAddress(NamedTuple):
    """A repository on a code host."""

    site: str  # such as https://github.com, with no login and no slash at its end
    owner: str
    name: str

    @property
    def host(self) -> str:
        return urlsplit(self.site).netloc

    @property
    def api_path(self) -> str:
        return f"repos/{quote(self.owner, safe='')}/{quote(self.name, safe='')}"

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


def parse_address(url: str) -> RepoAddress | None:
    """Return the address of a remote that is reached over SSH or HTTP, or None for any other, such as a folder."""
    if found := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{found[1]}/{found[2]}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    *folders, name = parts.path.strip("/").removesuffix(".git").split("/")
    if not (
        folders
        and folders[-1]
        and name
        and parts.hostname
        and parts.scheme in ("http", "https", "ssh", "git+ssh", "ssh+git")
    ):
        return None
    host = parts.netloc.rpartition("@")[2].lower()
    if parts.scheme.startswith("http"):  # a forge may be served below a path
        host = host.removesuffix(":443" if parts.scheme == "https" else ":80")
        site = "/".join([f"{parts.scheme}://{host}", *folders[:-1]])
    else:
        site = "https://" + re.sub(r":\d*$", "", host)
    return RepoAddress(re.sub(r"//(ssh|www)\.github\.com$", "//github.com", site), folders[-1], name)
