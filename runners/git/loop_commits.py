"""Says which of a lane's own files a change by the operator commits, so that its dialog can list them."""

from typing import Literal

from lanes.layouts import DEFAULT_LAYOUT
from lanes.model.lane_split import LaneShare
from lanes.repo.git import Git
from lanes.state.worker import Worker

LoopChange = Literal["edit", "reopen", "split"]


def files_committed_by(git: Git, lane: Worker, change: LoopChange) -> tuple[str, ...]:
    """Return the files. There are none for a loop file that is not in git, or that has uncommitted changes."""
    claim, task = lane.files.claim, lane.files.task
    path = claim.path if change == "reopen" and claim else lane.spec.paths.task
    if git.read_file("HEAD", path) is None or git.uncommitted_or_ignored(path):
        return ()
    if change == "split" and task:
        share = LaneShare(name="NAME", owns=(), items=(), runs=None)
        return tuple(DEFAULT_LAYOUT.child_lane_files(lane.spec, task, [share], lambda _: None))
    has_own_commit = lane.settings.workspace_kind.engine_commits or (
        change == "edit" and lane.history.has_unlanded_work
    )
    return (path,) if has_own_commit else ()
