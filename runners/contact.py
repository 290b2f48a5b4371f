"""Syncs with the git remote for commands and the screen. Without the `remote:` setting it does nothing."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Thread
from typing import TYPE_CHECKING

from lanes.errors import LoopError
from lanes.record import Record
from lanes.repo import Repo
from lanes.settings import Settings
from lanes.survey import Survey

if TYPE_CHECKING:
    from runners.remote.exchange import Exchange

NOTIFIER_PATIENCE = 60.0


class Listener:
    """Syncs with the remote in a thread, so that the screen never waits for the network."""

    def __init__(self, repo: Repo, now: Callable[[], float], *, sends: bool) -> None:
        self._repo, self._now, self._sends = repo, now, sends
        self._due = 0.0  # on the monotonic clock

    def keep_up(self, settings: Settings) -> None:
        """Start a sync if one is due and none is running."""
        if settings.remote and time.monotonic() >= self._due:
            self._due = math.inf
            Thread(target=self._trade, args=(settings.sync_every,), daemon=True).start()

    def _trade(self, every: float) -> None:
        try:
            with suppress(OSError), closing(Record(Repo(self._repo.root), self._now)) as record:
                survey = Survey(record.repo, record)
                if not hear(survey, unless_within=every / 2) and self._sends:
                    tell(survey)  # send signals that could not be pushed earlier
        finally:
            self._due = time.monotonic() + every


def hear(survey: Survey, *, briefly: bool = False, unless_within: float = 0) -> str:
    """Fetch other machines' facts without touching the working tree. Return the error, or "" on success."""
    if exchange := _exchange(survey):
        if briefly and exchange.heard.at:  # the first fetch may be large
            exchange = exchange.briefly()
        try:
            exchange.pull(unless_within=unless_within)
        except LoopError as error:
            return str(error)
    return ""


def tell(survey: Survey) -> str:
    """Push the facts that the other machines lack. Return the error, or "" on success."""
    try:
        if exchange := _exchange(survey):
            exchange.push()
    except LoopError as error:
        return str(error)
    return ""


def catch_up(survey: Survey) -> str:
    """Exchange facts before lanes start, and fast-forward the base if possible. Return the error, or ""."""
    if (exchange := _exchange(survey)) is None:
        return ""
    from runners.base_branch import BaseBranch, Obstructed
    from runners.remote.base import follow
    from runners.remote.questions import share_block

    if error := hear(survey):
        return error
    base = BaseBranch(survey.repo, survey.site().base)
    lock = base.landing_lock()
    if lock.take():
        try:
            with suppress(Obstructed):  # the supervisor reports it
                follow(base, exchange.remote, exchange.heard.base, base.require_clear)
        finally:
            lock.release()
    for spec in survey.site().specs.values():
        share_block(survey, spec)
    return tell(survey)


def sign_off(survey: Survey) -> str:
    """Wait for the notifier to finish, then push. Return the error, or "" on success.

    A temporary machine, such as a CI runner, ends with the command, so everything must be sent before then.
    """
    if _exchange(survey) is None:
        return ""
    from runners.notifier import notifier_lock

    deadline, workers = time.monotonic() + NOTIFIER_PATIENCE, survey.record.histories()
    while notifier_lock(survey.repo).is_held() and time.monotonic() < deadline:
        if any(survey.lock(worker).is_held() for worker in workers if worker):
            break  # another lane keeps the notifier and this machine running
        time.sleep(0.1)
    return tell(survey)


def _exchange(survey: Survey) -> "Exchange | None":
    if remote := survey.settings().remote:
        from runners.remote.exchange import Exchange

        return Exchange(survey, remote)
    return None
