"""The one interface through which the viewer sees and acts. All that goes in or out can be sent as JSON."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Lock

from lanes.errors import LoopError
from lanes.events import Cursor, Page
from lanes.facts import Orders
from lanes.history import History
from lanes.layouts import LAYOUTS
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.views import Begin, Plan, Reply, Request, Send, Snapshot, Start
from lanes.wording import receipt_text
from runners.activity import Activity
from runners.diffs import diff_of
from runners.past_runs import past_of
from runners.snapshots import signal_view, take_snapshot


class Control:
    """Safe to call from several threads. What acts is imported late, to keep the first frame quick."""

    def __init__(self, repo: Repo, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.repo, self.read_only, self.now = repo, read_only, now
        self._survey = Survey(repo, Record(repo, now))
        self._reading = Lock()

    def snapshot(self, *, commits: bool = True) -> Snapshot:
        with self._reading:
            return take_snapshot(self._survey, self.now(), commits=commits)

    def read_before(self, lane: str, cursor: Cursor | None, wanted: int, *, raw: bool = False) -> Page:
        with self._reading:
            return self._activity(lane, raw).before(cursor, wanted)

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        with self._reading:
            return self._activity(lane, raw).after(cursor)

    def plan(self, lane: str) -> Plan:
        from runners.plans import plan_for

        with self._reading:
            return plan_for(self._survey, lane, self.now())

    def diff(self, lane: str, *, run: str = "", patch: bool = True) -> str:
        with self._reading:
            site = self._survey.site()
        return diff_of(self.repo, site.base, lane, site.histories.get(lane) or History(), run=run, patch=patch)

    def watched_folders(self, snapshot: Snapshot) -> dict[Path, bool]:
        """Where a change may alter the snapshot, and whether below the folder too."""
        repo = self.repo
        folders = {repo.root: False, repo.git_dir: False, repo.common_dir / "refs/heads": True, repo.state_dir: False}
        folders |= {repo.root / folder: True for layout in LAYOUTS.values() for folder in layout.watched}
        logs = {repo.root / lane.logs: False for lane in snapshot.lanes if lane.logs}
        return logs | folders | {repo.run_dir(run.id): False for lane in snapshot.lanes for run in lane.active}

    def act(self, request: Request) -> list[Reply]:
        if self.read_only:
            return [Reply("this screen is read-only", ok=False)]
        # An action may wait for a process, so it must not hold up the reading.
        with closing(Record(self.repo)) as record:
            survey = Survey(self.repo, record)
            try:
                match request:
                    case Send():
                        return [self._send(survey, request)]
                    case Start():
                        return self._start(survey, request)
                    case Begin():
                        return self._begin(survey, request)
            except (LoopError, OSError) as error:
                return [Reply(str(error), ok=False)]

    def _activity(self, lane: str, raw: bool) -> Activity:
        survey = self._survey
        return Activity(survey.record, lane, past_of(survey, survey.site(), lane), raw=raw)

    def _send(self, survey: Survey, request: Send) -> Reply:
        from runners.crew_results import telling_ticket
        from runners.dispatch import send_to_lane

        ticket = telling_ticket(list(send_to_lane(survey, request.lane, request.signal, self.now()).values()))
        return Reply(receipt_text(request.lane, signal_view(ticket)), ticket.state != "refused", ticket.id)

    def _start(self, survey: Survey, request: Start) -> list[Reply]:
        from runners.crew_results import launches_by_lane
        from runners.launch import launch

        launches = launches_by_lane(launch(survey, request.lanes, request.orders, resume=True, commit_task=True))
        return [Reply(f"{each.lane}: {each.reason or 'started'}", ok=each.shift is not None) for each in launches]

    def _begin(self, survey: Survey, request: Begin) -> list[Reply]:
        from lanes.scaffold import Scaffold, layout_for

        lanes = [request.lane] if request.lane else []
        layout = layout_for(survey.site(), lanes)
        Scaffold(survey, layout).build(request.goal, [request.check] if request.check else [], lanes)
        return self._start(survey, Start(tuple(survey.site().select(lanes)), Orders(cap=request.cap)))
