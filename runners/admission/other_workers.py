"""Reads what the other workers are doing, as far as one worker's admission depends on it."""

from msgspec import Struct

from lanes.model.types import LaneSpec
from lanes.reader.ownership_overlaps import find_overlaps
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.state.worker import Worker
from runners.admission.plan import Plan


class OtherWorkers(Struct, frozen=True):
    """The facts about other workers that admission needs."""

    have_work: bool = True
    any_working: bool = True
    may_unblock_items: bool = False  # another lane may yet make an item of the same checklist ready
    overlapping_lane: str = ""  # a lane that has a run on the same paths


def read_other_workers(reader: RepoReader, repo_state: RepoState, worker: Worker, now: float) -> OtherWorkers:
    """Return what admission needs to know of the other workers. For most lanes that is nothing, and none is read."""
    specs = [spec for spec in (repo_state.specs | repo_state.workers).values() if spec.lane != worker.spec.lane]
    if worker.spec.is_control_lane:
        workers = [reader.read_worker(repo_state, spec) for spec in specs]
        return OtherWorkers(
            any(not each.files.claim for each in workers),
            any(each.is_working or each.external_runner(now) for each in workers),
        )
    needs_item = worker.spec.shares_checklist and not worker.spec.is_item
    sharing = (
        reader.read_worker(repo_state, spec)
        for spec in specs
        if needs_item and spec.paths.task == worker.spec.paths.task
    )
    may_overlap = specs if "no_active_conflict" in worker.settings.requires else []
    return OtherWorkers(
        may_unblock_items=any(_may_unblock_items(each, now) for each in sharing if not each.spec.is_item),
        overlapping_lane=next(
            (spec.lane for spec in may_overlap if _runs_on_same_paths(repo_state, spec, worker.spec)), ""
        ),
    )


def _may_unblock_items(lane: Worker, now: float) -> bool:
    if not lane.is_supervised:
        return False
    rows = Plan(lane, now).rows
    return any(row.status.state in ("ready", "running", "verifying") or row.status.until for row in rows)


def _runs_on_same_paths(repo_state: RepoState, other: LaneSpec, spec: LaneSpec) -> bool:
    is_running = other.name in repo_state.histories and repo_state.histories[other.name].active_runs
    return bool(is_running and other.lane != spec.lane and list(find_overlaps([other, spec])))
