"""What a command or the screen does about the remote. Without `remote:` all of this is nothing."""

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
    """Keeps a screen in touch, from a thread, so that no frame waits for the network."""

    def __init__(self, repo: Repo, now: Callable[[], float], *, sends: bool) -> None:
        self._repo, self._now, self._sends = repo, now, sends
        self._due = 0.0  # on the monotonic clock

    def keep_up(self, settings: Settings) -> None:
        if settings.remote and time.monotonic() >= self._due:
            self._due = math.inf
            Thread(target=self._trade, args=(settings.sync_every,), daemon=True).start()

    def _trade(self, every: float) -> None:
        try:
            with suppress(OSError), closing(Record(Repo(self._repo.root), self._now)) as record:
                survey = Survey(record.repo, record)
                if not hear(survey, unless_within=every / 2) and self._sends:
                    tell(survey)  # signals that had to wait
        finally:
            self._due = time.monotonic() + every


def hear(survey: Survey, *, briefly: bool = False, unless_within: float = 0) -> str:
    """Fetch, and leave the working tree alone. Returns what went wrong, if anything."""
    if exchange := _exchange(survey):
        if briefly and exchange.heard.at:  # the first fetch may have much to bring
            exchange = exchange.briefly()
        try:
            exchange.pull(unless_within=unless_within)
        except LoopError as error:
            return str(error)
    return ""


def tell(survey: Survey) -> str:
    """Send what the other machines lack. Returns what went wrong, if anything."""
    try:
        if exchange := _exchange(survey):
            exchange.push()
    except LoopError as error:
        return str(error)
    return ""


def catch_up(survey: Survey) -> str:
    """Before lanes start: trade facts, and fast-forward the base if nothing is in the way."""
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
            with suppress(Obstructed):  # the supervisor says so
                follow(base, exchange.remote, exchange.heard.base, base.require_clear)
        finally:
            lock.release()
    for spec in survey.site().specs.values():
        share_block(survey, spec)
    return tell(survey)


def sign_off(survey: Survey) -> str:
    """A throw-away runner ends with the command, so what is on its way must have gone by then."""
    if _exchange(survey) is None:
        return ""
    from runners.notifier import notifier_lock

    deadline, workers = time.monotonic() + NOTIFIER_PATIENCE, survey.record.histories()
    while notifier_lock(survey.repo).is_held() and time.monotonic() < deadline:
        if any(survey.lock(worker).is_held() for worker in workers if worker):
            break  # it stays for another lane, and so does this machine
        time.sleep(0.1)
    return tell(survey)


def _exchange(survey: Survey) -> "Exchange | None":
    if remote := survey.settings().remote:
        from runners.remote.exchange import Exchange

        return Exchange(survey, remote)
    return None
