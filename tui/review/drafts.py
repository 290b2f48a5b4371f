"""Holds the operator's unsent comments, and saves each change to them in the repository at once."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence

from lanes.model.review import Review
from lanes.views.snapshot import Reply
from lanes.views.work.changes import Changes
from runners.api.work.review import SaveDraft
from runners.client.multi_repo import MultiRepo, repo_prefix
from tui.review.local_copies import LocalCopies

RETRY_SECONDS = 2

_Key = tuple[str, str]  # a repository's prefix, and a run


class Drafts:
    """The drafts of all repositories. A draft that cannot be saved, as during an outage, is tried again.

    Until another host has a draft, a copy is kept on this machine, from which the next screen takes it up.
    """

    def __init__(self, repos: MultiRepo, show_replies: Callable[[Sequence[Reply]], None]) -> None:
        self._repos, self._show_replies = repos, show_replies
        self._copies = {
            prefix: LocalCopies(control.identity)
            for prefix, control in repos.controls.items()
            if control in repos.ssh_controls and not repos.read_only
        }
        self._unsaved = {
            (prefix, run): SaveDraft(prefix, run, draft, is_late=True)
            for prefix, copies in self._copies.items()
            for run, draft in copies.read_all()
        }
        self._latest = {key: request.draft for key, request in self._unsaved.items()}
        self._taken_up = set(self._unsaved)  # from an earlier screen, and not edited on this one
        self._saved_at: dict[_Key, float] = {}  # an answer to a query that was made before is out of date
        self._unsaved_lock, self._saving_lock = threading.Lock(), threading.Lock()
        self._next_saving: asyncio.Future[Reply | None] | None = None  # has yet to take what is unsaved
        self._has_copy = False  # of the latest edit
        self._has_warned = bool(self._unsaved)  # the banner says enough about what an earlier screen left

    def get(self, worker: str, run: str) -> Review:
        return self._latest.get((repo_prefix(worker), run), Review())

    def adopt(self, changes: Changes, draft: Review, asked_at: float) -> None:
        """Take the draft that the repository had for this work at a monotonic time, unless ours is newer."""
        key = repo_prefix(changes.worker), changes.run
        with self._unsaved_lock:
            if key not in self._unsaved and asked_at > self._saved_at.get(key, 0):
                self._latest[key] = draft
            elif key in self._taken_up:  # merge the two, as the repository will when ours is saved
                self._latest[key] = self._latest[key].with_earlier(draft)

    def put(self, changes: Changes, draft: Review) -> None:
        """Replace the draft for this work, and begin to save it."""
        key = prefix, run = repo_prefix(changes.worker), changes.run
        with self._unsaved_lock:
            self._latest[key], self._unsaved[key] = draft, SaveDraft(prefix, run, draft)
            self._taken_up.discard(key)
            # Not in the saving thread, which may be waiting for a connection that is dead.
            self._has_copy = prefix in self._copies and self._copies[prefix].keep(run, draft)
        self.save()

    def forget(self, changes: Changes) -> None:
        """Drop a draft that has been sent. The repository has removed its own."""
        key = repo_prefix(changes.worker), changes.run
        with self._unsaved_lock:
            self._latest[key] = Review()
            self._taken_up.discard(key)
            self._mark_saved(key)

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
                        self._mark_saved(key)
                failure = failure or failed
            return failure

    def _mark_saved(self, key: _Key) -> None:
        prefix, run = key
        self._unsaved.pop(key, None)
        self._saved_at[key] = time.monotonic()
        if prefix in self._copies:
            self._copies[prefix].remove(run)

    def _after_saving(self, saving: "asyncio.Future[Reply | None]") -> None:
        if saving.cancelled():
            return
        if (failure := saving.result()) is None:
            self._has_warned = False
        elif not self._has_warned:
            self._has_warned = True
            text = f"Your comment is not saved yet: {failure.text}. Keep this screen open; it tries again."
            if self._has_copy:
                text = "Your comment is kept on this machine until its host can be reached, even if you quit."
            self._show_replies([Reply(text, ok=self._has_copy)])
            self.keep_saving()

    def keep_saving(self) -> None:
        """Try to save what is unsaved, again and again, until nothing is left."""
        if self._unsaved:
            self.save().add_done_callback(
                lambda _: asyncio.get_running_loop().call_later(RETRY_SECONDS, self.keep_saving)
            )
