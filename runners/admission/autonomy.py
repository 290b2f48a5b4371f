"""The question of a lane's first start: how much may it do without asking?"""

from lanes.reader.repo_state import RepoState

LEVELS = (
    "Asks you before each task",
    "Takes bounded tasks, and leaves drafts and half-done work alone",
    "Also finishes half-done work",
    "Also turns a placeholder proposal into a draft",
    "Is also pushed, if the settings have `push: true`",
)
HOW_TO_CHANGE = "`autonomy:` in the settings changes it later."


def level_to_offer(repo_state: RepoState, lane: str) -> int | None:
    """Return the default level if the operator should be asked for one, and otherwise None.

    They are asked until the lane's first run, if its layout has levels and they have neither chosen nor set one.
    """
    history = repo_state.histories.get(lane)
    if history and (history.runs or history.supervisor or history.chosen_autonomy is not None):
        return None
    section = repo_state.settings.lanes.get(lane)
    if "autonomy" in {**repo_state.settings.lane_values, **(section.values if section else {})}:
        return None
    return repo_state.settings_of(lane).autonomy
