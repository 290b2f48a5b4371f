"""Refuses a start with `remote:` if another machine could land work that the operator meant to review.

Other machines see only the committed settings, so `land` must stand there.
"""

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES, RepoSettings
from lanes.util.errors import FileError, LoopError
from lanes.util.files import decode, read_text

_SHARED_FILE, _LOCAL_FILE = SETTINGS_FILES


def require_shared_delivery(reader: RepoReader, repo_state: RepoState) -> None:
    """Raise LoopError if `land` is stricter here than in the shared settings, or if no machine has settled it."""
    if repo_state.errors or (shared := _shared_settings(reader, repo_state)) is None:  # the start reports those
        return
    if not shared.remote:  # no other machine uses the remote for its lanes
        return
    settings = repo_state.settings
    for lane in repo_state.specs:
        land = settings.settings_of(lane).land
        if land != "auto" and shared.settings_of(lane).land == "auto":
            raise LoopError(
                f"`land: {land}` is set only on this machine, so others would land the work of lane {lane} unreviewed; "
                f"put it in {_SHARED_FILE}, and commit and push that"
            )
    if is_first_start_without_land(repo_state):
        raise LoopError(
            f"{_SHARED_FILE} sets `remote` but not `land`, which another machine may have in its {_LOCAL_FILE}; "
            "add `land: auto`, `land: review` or `land: pr`, and commit and push that"
        )


def is_first_start_without_land(repo_state: RepoState) -> bool:
    """Return whether some lane has no `land`, and no machine has shared a run yet.

    Until then, a machine with a stricter local `land` has not been told to commit it.
    """
    settings = repo_state.settings
    is_unsaid = any("land" not in (*settings.lane_values, *_section(settings, lane)) for lane in repo_state.specs)
    return is_unsaid and not any(each.runs for each in repo_state.histories.values())


def _shared_settings(reader: RepoReader, repo_state: RepoState) -> RepoSettings | None:
    """Return the settings without the local file or uncommitted edits, or None if they cannot be read."""
    committed = reader.repo.git.read_file(f"refs/heads/{repo_state.base}", _SHARED_FILE)
    try:
        text = read_text(reader.repo.root, _SHARED_FILE) if committed is None else decode(committed)
        return parse_settings({_SHARED_FILE: text}.get)
    except FileError:
        return None


def _section(settings: RepoSettings, lane: str) -> list[str]:
    return list(settings.lanes[lane].values) if lane in settings.lanes else []
