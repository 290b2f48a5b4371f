"""Checks that checked work can reach the remote: as pull requests, or by a push of the base."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lanes.model.doctor_finding import DoctorFinding
from lanes.reader.repo_state import RepoState
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES, RepoSettings
from lanes.state.worker import Worker
from lanes.util.text import format_count
from runners.forges.base import ForgeError, ForgeRefused
from runners.forges.branches import ForgeRemote
from runners.forges.detection import address_of, open_forge, open_forge_unasked
from runners.forges.push_access import require_push_access

_SUBJECT = "forge"


def check_forge(repo: Repo, repo_state: RepoState, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
    """Check what the lanes need of the forge, and fetch its base. If they need nothing, it is asked nothing."""
    base, settings, lanes = repo_state.base, repo_state.settings, [worker.settings for worker in workers]
    opens_pull_requests = any(each.opens_pull_requests for each in lanes)
    pushes = (settings.push or settings.remote) and any(
        not each.opens_pull_requests and each.may_push for each in lanes
    )
    if not (base and (opens_pull_requests or pushes)):
        return
    remote = ForgeRemote.of(repo, base, settings.remote)
    if opens_pull_requests:
        try:
            address = address_of(remote, settings)
        except ForgeError as error:
            yield DoctorFinding("fail", _SUBJECT, str(error))
            return
        yield _check_login(remote, settings, f"{address.host}/{address}")
        yield from _check_git(remote, base)
    if pushes and _is_protected(remote, settings, base):
        setting = "`remote:`" if settings.remote else "`push: true`"
        text = (
            f"{base} is protected on {remote.name}, so the push that {setting} makes will be refused unless the rule "
            f"exempts you; set `land: pr` in {SETTINGS_FILES[0]} to deliver pull requests"
        )
        yield DoctorFinding("warn", _SUBJECT, text)


def _check_login(remote: ForgeRemote, settings: RepoSettings, name: str) -> DoctorFinding:
    try:
        login = open_forge(remote, settings).require_access()
    except ForgeError as error:
        return DoctorFinding("fail", _SUBJECT, str(error))
    return DoctorFinding("ok", _SUBJECT, f"pull requests go to {name}, as {login}")


def _check_git(remote: ForgeRemote, base: str) -> Iterator[DoctorFinding]:
    git = remote.repo.git
    try:
        tip = remote.fetch_base(base)
        if (local := git.resolve(f"refs/heads/{base}")) and (ahead := git.commits_between(tip, local)):
            text = f"your {base} has {format_count(len(ahead), 'commit')} that {remote.name} lacks"
            yield DoctorFinding("warn", _SUBJECT, f"{text}; agents start from the forge's {base}, and do not see that")
        require_push_access(remote, tip)
    except ForgeError as error:
        yield DoctorFinding("fail", _SUBJECT, str(error))
    else:
        yield DoctorFinding("ok", _SUBJECT, f"git fetched {base} at {tip[:7]}, and a dry run of a push passed")


def _is_protected(remote: ForgeRemote, settings: RepoSettings, base: str) -> bool:
    """Return whether a forge says so. A push needs neither a forge nor its login, so the lack of one is no finding."""
    with suppress(ForgeError):
        try:
            return open_forge(remote, settings).is_protected(base)
        except ForgeRefused:
            return open_forge_unasked(remote).is_protected(base)
    return False
