"""Holds the operator's unsent comments, and saves each change to them in the repository at once."""

import asyncio
import threading
from collections.abc import Callable, Sequence

from lanes.model.review import Review
from lanes.views.changes import Changes
from lanes.views.snapshot import Reply
from runners.api.review import SaveDraft
from runners.client.multi_repo import MultiRepo, repo_prefix

RETRY_SECONDS = 2


class Drafts:
    """The drafts of all repositories. A draft that cannot be saved, as during an outage, is tried again."""

    def __init__(self, repos: MultiRepo, show_replies: Callable[[Sequence[Reply]], None]) -> None:
        self._repos, self._show_replies = repos, show_replies
        self._latest: dict[tuple[str, str], Review] = {}  # by repository and run
        self._edited: set[tuple[str, str]] = set()  # an answer to a query may be older than these
        self._unsaved: dict[tuple[str, str], SaveDraft] = {}
        self._unsaved_lock, self._saving_lock = threading.Lock(), threading.Lock()
        self._next_saving: asyncio.Future[Reply | None] | None = None  # has yet to take what is unsaved
        self._has_warned = False

    def get(self, worker: str, run: str) -> Review:
        return self._latest.get((repo_prefix(worker), run), Review())

    def adopt(self, changes: Changes, draft: Review) -> None:
        """Take the draft that the repository has for this work, unless it has been edited on this screen."""
        if (key := (repo_prefix(changes.worker), changes.run)) not in self._edited:
            self._latest[key] = draft

    def put(self, changes: Changes, draft: Review) -> None:
        """Replace the draft for this work, and begin to save it."""
        key = repo_prefix(changes.worker), changes.run
        self._latest[key] = draft
        self._edited.add(key)
        with self._unsaved_lock:
            self._unsaved[key] = SaveDraft(changes.worker, changes.run, draft)
        self.save()

    def forget(self, changes: Changes) -> None:
        """Drop a draft that has been sent. The repository has removed its own."""
        key = repo_prefix(changes.worker), changes.run
        self._latest[key] = Review()
        self._edited.add(key)

    def save(self) -> "asyncio.Future[Reply | None]":
        """Save all that is unsaved. The result is the failure, if there is one."""
        with self._unsaved_lock:
            if self._next_saving is None:
                # Unlike a Textual worker, this is waited for when the screen closes.
                self._next_saving = asyncio.get_running_loop().run_in_executor(None, self._save_all)
                self._next_saving.add_done_callback(self._after_saving)
            return asyncio.shield(self._next_saving)

    def _save_all(self) -> Reply | None:
        """Save the latest version of each draft. Keys that are typed meanwhile go together in the next request."""
        with self._saving_lock:
            with self._unsaved_lock:
                requests, self._next_saving = dict(self._unsaved), None
            failure = None
            for key, request in requests.items():
                failed = next((reply for reply in self._repos.execute(request) if not reply.ok), None)
                with self._unsaved_lock:
                    if not failed and self._unsaved.get(key) is request:
                        del self._unsaved[key]
                failure = failure or failed
            return failure

    def _after_saving(self, saving: "asyncio.Future[Reply | None]") -> None:
        if saving.cancelled():
            return
        if (failure := saving.result()) is None:
            self._has_warned = False
        elif not self._has_warned:
            self._has_warned = True
            text = f"Your comment is not saved yet: {failure.text}. Keep this screen open; it tries again."
            self._show_replies([Reply(text, ok=False)])
            self._retry()

    def _retry(self) -> None:
        if self._unsaved:
            self.save().add_done_callback(lambda _: asyncio.get_running_loop().call_later(RETRY_SECONDS, self._retry))
