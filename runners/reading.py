"""Caches a full snapshot, and refreshes it with a few calls to `stat` while only agents' output changes."""

from collections.abc import Hashable, Iterable
from pathlib import Path

from msgspec import structs

from lanes.files import signature
from lanes.process import Process
from lanes.site import Site
from lanes.survey import Survey
from lanes.views import LaneView, Snapshot
from runners.snapshots import with_latest_output


class Reading:
    """The last full snapshot, with the files and processes whose changes make it invalid."""

    def __init__(
        self, survey: Survey, site: Site, snapshot: Snapshot, folders: Iterable[Path], pulse: Hashable
    ) -> None:
        """`token` is the previous cache's change token, taken just before `snapshot` so that no change is missed."""
        self._survey, self.site, self._snapshot, self._pulse = survey, site, snapshot, pulse
        lanes, root = snapshot.lanes, survey.repo.root
        files = (root / name for lane in lanes for name in (lane.task_path, lane.log) if name)
        self._paths = list(map(str, (*folders, *files, survey.record.changed_path)))
        ours = (pid for lane in lanes for pid in (lane.supervisor_pid, lane.orphan) if pid)
        self._pids = [*ours, *(harness.pid for harness in site.harnesses.values())]

    def pulse(self) -> Hashable:
        """Return a value that changes with the record, with most loop files, and when a process in the snapshot
        ends.
        """
        return *map(signature, self._paths), *map(Process.of, self._pids)

    def is_current(self, pulse: Hashable) -> bool:
        return pulse == self._pulse

    def renewed(self, pulse: Hashable, now: float) -> Snapshot | None:
        """Return the cached snapshot with the agents' latest output, or None if a full read is needed."""
        if not self.is_current(pulse):
            return None
        lanes = tuple(with_latest_output(self._survey, self.site, lane) for lane in self._snapshot.lanes)
        return (
            None if any(self._may_stall(lane, now) for lane in lanes) else structs.replace(self._snapshot, lanes=lanes)
        )

    def _may_stall(self, lane: LaneView, now: float) -> bool:
        """Return whether the lane is stalled or has just become so. Its state then depends on time and output."""
        is_silent = lane.output_at is not None and now - lane.output_at > self.site.policy_of(lane.name).stall
        return lane.state == "stalled" or (lane.state == "running" and is_silent)
