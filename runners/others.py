"""Reads what the other workers are doing, as far as one worker's admission depends on it."""

from msgspec import Struct

from lanes.lane import Lane
from lanes.model import LaneSpec
from lanes.overlaps import overlaps
from lanes.site import Site
from lanes.survey import Survey


class Others(Struct, frozen=True):
    """The facts about other workers that admission needs."""

    have_work: bool = True
    at_work: bool = True
    move_items: bool = True  # one of them may yet make an item of the same checklist ready
    on_same_paths: str = ""  # a lane that has a run on the same paths


def others_of(survey: Survey, site: Site, lane: Lane, now: float) -> Others:
    """Return what admission needs to know of the other workers. For most lanes that is nothing, and none is read."""
    specs = [spec for spec in (site.specs | site.workers).values() if spec.name != lane.name]
    if lane.spec.oversees:
        lanes = [survey.lane(site, spec) for spec in specs]
        return Others(
            any(not each.files.claim for each in lanes), any(each.is_working or each.rival(now) for each in lanes)
        )
    waits = lane.spec.shares_checklist and lane.next_item is None
    sharing = (survey.lane(site, spec) for spec in specs if waits and spec.paths.task == lane.spec.paths.task)
    rivals = specs if "no_active_conflict" in lane.policy.requires else []
    return Others(
        move_items=any(map(_moves_items, sharing)),
        on_same_paths=next((spec.lane for spec in rivals if _is_in_the_way(site, spec, lane.spec)), ""),
    )


def _moves_items(worker: Lane) -> bool:
    history = worker.history
    has_work = history.open_runs or history.landing or history.pending("accept") or worker.next_item
    return worker.supervised and bool(has_work)


def _is_in_the_way(site: Site, other: LaneSpec, spec: LaneSpec) -> bool:
    is_running = other.name in site.histories and site.histories[other.name].leases
    return bool(is_running and other.lane != spec.lane and list(overlaps([other, spec])))
