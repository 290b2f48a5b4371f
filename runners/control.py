"""The one interface through which the viewer sees and acts. All that goes in or out can be sent as JSON."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Lock

from lanes.errors import LoopError
from lanes.events import Cursor, Page
from lanes.layouts import LAYOUTS
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.views import Reply, Snapshot
from runners.activity import Activity
from runners.contact import Listener
from runners.past_runs import past_of
from runners.reading import Reading
from runners.requests import Answer, Query, Request
from runners.snapshots import take_snapshot


class Control:
    """Safe to call from several threads. What acts is imported late, to keep the first frame quick."""

    def __init__(self, repo: Repo, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.repo, self.read_only, self.now = repo, read_only, now
        self.name, self.identity = repo.root.name, str(repo.common_dir)
        self._survey = Survey(repo, Record(repo, now))
        self._reading = Lock()
        self._last: Reading | None = None
        self._listener = Listener(repo, now, sends=not read_only)

    def snapshot(self, *, commits: bool = True, since: float | None = None, glance: bool = False) -> Snapshot:
        """A `glance` is for when no file event has told of more than an agent's output."""
        survey = self._survey
        with self._reading:
            if commits:  # which the first frame does without
                self._listener.keep_up(survey.settings())
            last, self._last = self._last, None
            pulse = last and last.pulse()
            if glance and last and (renewed := last.renewed(pulse, self.now())):
                self._last = last
                return renewed
            site = survey.site()
            snapshot = take_snapshot(survey, self.now(), site=site, commits=commits, since=since, hasty=not commits)
            if commits:
                self._last = Reading(survey, site, snapshot, self.watched_folders(snapshot, outputs=False), pulse)
            return snapshot

    def read_before(self, lane: str, cursor: Cursor | None, wanted: int, *, raw: bool = False) -> Page:
        with self._reading:
            return self._activity(lane, raw).before(cursor, wanted)

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        with self._reading:
            return self._activity(lane, raw).after(cursor)

    def ask(self, query: Query[Answer]) -> Answer:
        # It may take a while, so it must not hold up the snapshots.
        with closing(Record(self.repo, self.now)) as record:
            return query.answer(Survey(self.repo, record), self.now())

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        """Where a change may alter the snapshot, and whether below the folder too."""
        repo = self.repo
        folders = {repo.root: False, repo.git_dir: False, repo.common_dir / "refs/heads": True, repo.state_dir: False}
        folders |= {repo.root / folder: True for layout in LAYOUTS.values() for folder in layout.watched}
        logs = {repo.root / lane.logs: False for lane in snapshot.lanes if lane.logs}
        runs = {repo.run_dir(run.id): False for lane in snapshot.lanes for run in lane.active if outputs}
        return logs | folders | runs

    def act(self, request: Request) -> list[Reply]:
        if self.read_only:
            return [Reply("this screen is read-only", ok=False)]
        # An action may wait for a process, so it must not hold up the reading.
        with closing(Record(self.repo)) as record:
            survey = Survey(self.repo, record)
            try:
                return request.carry_out(survey, self.now())
            except (LoopError, OSError) as error:
                return [Reply(str(error), ok=False)]

    def _activity(self, lane: str, raw: bool) -> Activity:
        survey, last = self._survey, self._last
        site = last.site if last and last.is_current(last.pulse()) else survey.site()
        return Activity(survey.record, lane, past_of(survey, site, lane), raw=raw)
