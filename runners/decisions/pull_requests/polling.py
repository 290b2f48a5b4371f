"""Asks the forge how the open pull requests stand, and records what is new."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec import structs

from lanes.model.pull_request import FORGE_BRANCHES, PullRequest, PullRequestStatus
from lanes.record.facts import REPOSITORY, ForgeContacted, PullRequestPolled
from lanes.record.store import masked_fact
from lanes.util.text import clip
from runners.context.worker_context import WorkerContext
from runners.decisions.pull_requests.description import start_mark
from runners.forges.base import Forge, ForgeError, ForgeRefused
from runners.forges.branches import ForgeRemote
from runners.forges.detection import open_forge

MAX_STORED_CHARS = 2000  # of one comment


class ForgeConnection:
    """One worker's access to the forge and to its git remote."""

    def __init__(self, context: WorkerContext) -> None:
        self.context = context

    @cached_property
    def remote(self) -> ForgeRemote:
        repo_state = self.context.repo_state
        return ForgeRemote.of(self.context.repo, repo_state.base, repo_state.settings.remote)

    @cached_property
    def forge(self) -> Forge:
        return open_forge(self.remote, self.context.repo_state.settings)

    @contextmanager
    def noting_failures(self) -> Iterator[None]:
        """Record a ForgeError for the screen, and raise it again. Raise one at once while a rate limit lasts."""
        record = self.context.record
        known = record.repo_history().forge_failure
        if known and known.retry_at > self.context.clock.now():
            raise ForgeError(known.error, retry_at=known.retry_at)
        try:
            yield
        except ForgeError as error:
            if (failure := masked_fact(ForgeContacted(str(error), error.retry_at))) != known:
                record.add(REPOSITORY, failure)
            raise

    def note_success(self) -> None:
        if self.context.record.repo_history().forge_failure:
            self.context.record.add(REPOSITORY, ForgeContacted())

    def fetch_base(self) -> str:
        """Fetch the base, and return its commit."""
        return self.remote.fetch_base(self.context.base.name)

    def poll(self, worker: str, *, whole: bool = False) -> PullRequestStatus | None:
        """Return the status of the worker's pull request, or None if it has none. Record it if it is new.

        The record shortens long comments, so only with `whole` are they sure to be complete.
        """
        record = self.context.record
        history = record.history(worker).forge
        if not (history.pull_request and history.pull_request.number):
            return None
        status = self._read(history.pull_request, None if whole else history.status)
        status = structs.replace(status, has_conflict=status.state == "open" and self._has_conflict(status))
        comments = tuple(structs.replace(each, text=_shortened(each.text)) for each in status.comments)
        fact = masked_fact(PullRequestPolled(structs.replace(status, body="", comments=comments)))
        with record.transaction():
            latest = record.history(worker).forge
            if latest.pull_request == history.pull_request and latest.status != fact.status:  # else it may be stale
                record.add(worker, fact)
        return status

    def _read(self, ours: PullRequest, known: PullRequestStatus | None) -> PullRequestStatus:
        """Return the forge's status. A deleted pull request counts as closed, or it would stop the whole lane."""
        try:
            return self.forge.read_pull_request(ours.number, known)
        except ForgeRefused as refusal:
            if refusal.status != 404 or self.forge.find_pull_request(ours.branch, start_mark(ours.key)) == ours.number:
                raise
        head = ours.pushed.head if ours.pushed else ""
        return PullRequestStatus(number=ours.number, url="", state="closed", head=head, base=ours.base)

    def _has_conflict(self, status: PullRequestStatus) -> bool:
        context, git = self.context, self.context.repo.git
        base = git.resolve(f"{FORGE_BRANCHES}/{status.base}") if status.base == context.base.name else None
        if not (base and git.has_commit(status.head)):
            return False
        merge = ("merge-tree", "--write-tree", "--no-messages", base, status.head)
        return context.reader.cache.get_or_compute(
            ("conflict", status.number), merge, lambda: git.try_run(*merge).status == 1
        )


def _shortened(text: str) -> str:
    """Return the start of a long comment with its last line, which tells our own comments from others."""
    return (
        text
        if len(text) <= MAX_STORED_CHARS + 250
        else clip(text, MAX_STORED_CHARS) + "\n" + text.rstrip().rpartition("\n")[2][:200]
    )
