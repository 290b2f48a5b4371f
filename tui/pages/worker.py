"""The base class of the pages that show the selected lane's or item's log and diff."""

import asyncio

from lanes.util.errors import LoopError
from runners.api.lanes import GetWorkerDiff
from tui.pages.activity import ActivityPage
from tui.pages.base import PageHost
from widgets.diffs.diff_view import DiffView


class WorkerPage(ActivityPage):
    """A page with an Activity tab, and a Diff tab whose subject is the name of a worker."""

    def __init__(self, host: PageHost, *, id: str) -> None:
        super().__init__(host, id=id)
        self.diff_view = DiffView(classes="detail")

    def on_diff_view_diff_requested(self, request: DiffView.DiffRequested) -> None:
        self.run_worker(self._read_diff(request))

    async def _read_diff(self, request: DiffView.DiffRequested) -> None:
        try:
            diff = await asyncio.to_thread(self.host.repos.query, GetWorkerDiff(request.subject))
        except (LoopError, OSError) as error:
            diff = str(error)
        self.diff_view.receive(request, diff)
