"""Charges the time that the operator spends on the inbox's rows to their lanes."""

import asyncio

from lanes.views.inbox import InboxRow
from lanes.views.snapshot import Reply
from runners.api.work.inbox import ChargeReviewTime
from tui.pages.base import Page
from tui.review_timer import ReviewTarget, ReviewTimer


class ReviewTime:
    """Times the row that the page has selected, and records the minutes when the operator moves on."""

    def __init__(self, page: Page) -> None:
        self._page, self._repos, self._timer = page, page.host.repos, ReviewTimer()

    def record_key_press(self) -> None:
        self._timer.record_key_press(self._page.now())

    def switch_to(self, row: object) -> None:
        """Time this row if it needs a decision, or else stop, and record any minutes that are due."""
        target = None
        if isinstance(row, InboxRow) and not self._repos.read_only:
            is_idle = row.is_repository_wide or row.item.pending_signal or row.worker.cut_off
            target = None if is_idle else (row.worker.name, row.item.run)
        if due := self._timer.switch_to(target, self._page.now()):
            # Unlike a Textual worker, this is waited for when the screen closes.
            asyncio.get_running_loop().run_in_executor(None, self._charge, due)

    def _charge(self, due: dict[ReviewTarget, float]) -> None:
        for (worker, run), minutes in due.items():
            replies = self._repos.execute(ChargeReviewTime(worker, minutes, run))
            if failure := next((reply for reply in replies if not reply.ok), None):
                message = Reply(f"Review time was not recorded: {failure.text}", ok=False)
                self._page.call_later(self._page.host.show_replies, [message])
