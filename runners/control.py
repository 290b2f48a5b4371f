"""The viewer's only interface to a local repository. All arguments and results are serialisable."""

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
    """Reads and acts on a repository on this machine. Safe to call from several threads.

    Modules that perform actions are imported late, so that the first frame appears quickly.
    """

    def __init__(self, repo: Repo, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.repo, self.read_only, self.now = repo, read_only, now
        self.name, self.identity = repo.root.name, str(repo.common_dir)
        self._survey = Survey(repo, Record(repo, now))
        self._reading = Lock()
        self._last: Reading | None = None
        self._listener = Listener(repo, now, sends=not read_only)

    def snapshot(self, *, commits: bool = True, since: float | None = None, glance: bool = False) -> Snapshot:
        """Return a snapshot of the repository, with a timeline of runs if `since` is given.

        Pass `output_only` when file events show no change but agents' output: the cached snapshot is then refreshed if
        it is still valid. Without `commits` the snapshot is a quicker, partial one for the first frame.
        """
        survey = self._survey
        with self._reading:
            if commits:  # the first frame does not wait for a sync to start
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
        """Return a page of about `count` events of the lane's activity, ending at the cursor or the end."""
        with self._reading:
            return self._activity(lane, raw).before(cursor, wanted)

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        """Return the page of the lane's activity that follows the cursor."""
        with self._reading:
            return self._activity(lane, raw).after(cursor)

    def ask(self, query: Query[Answer]) -> Answer:
        """Answer a read-only query."""
        # A query may be slow, so it gets its own connection to the record and does not block snapshots.
        with closing(Record(self.repo, self.now)) as record:
            return query.answer(Survey(self.repo, record), self.now())

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        """Map each folder whose changes may alter the snapshot to whether to watch it recursively.

        `outputs` adds the folders in which our active runs write their output.
        """
        repo = self.repo
        folders = {repo.root: False, repo.git_dir: False, repo.common_dir / "refs/heads": True, repo.state_dir: False}
        folders |= {repo.root / folder: True for layout in LAYOUTS.values() for folder in layout.watched}
        logs = {repo.root / lane.logs: False for lane in snapshot.lanes if lane.logs}
        runs = {repo.run_dir(run.id): False for lane in snapshot.lanes for run in lane.active if outputs}
        return logs | folders | runs

    def act(self, request: Request) -> list[Reply]:
        """Execute a request. A refusal or an expected error comes back as a reply that is not `ok`."""
        if self.read_only:
            return [Reply("this screen is read-only", ok=False)]
        # A request may wait for a process, so it gets its own connection to the record and does not block reads.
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
