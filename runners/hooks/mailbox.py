"""Passes the operator's messages to a running agent."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lanes.util.files import make_folder

MAX_REPLY_CHARS = 6000  # per hook reply; Claude Code shows the model only the start of a much longer one
_WAITING, _DELIVERED = ".waiting", ".handed"


class DeliveredMessage(NamedTuple):
    """When a signal's message reached the agent, and whether the Stop hook delivered it."""

    signal: str
    at: float
    at_stop: bool


class Mailbox:
    """A folder with one file per message. A hook claims a message by renaming its file, so only one hook gets it."""

    def __init__(self, hooks_folder: Path) -> None:
        self.folder = hooks_folder / "mail"

    def post(self, signal: str, text: str) -> None:
        """Queue the message of the signal with this id."""
        make_folder(self.folder)
        draft = self.folder / f"{time.monotonic_ns():020}-{signal}"
        draft.write_text(text, encoding="utf-8", errors="replace")
        draft.rename(draft.with_suffix(_WAITING))

    def take(self, *, at_stop: bool) -> list[str]:
        """Claim and return the waiting messages, oldest first, as many as fit in one reply."""
        texts: list[str] = []
        for path in sorted(self.folder.glob(f"*{_WAITING}")):
            with suppress(FileNotFoundError):  # a concurrent hook claimed it first
                text = path.read_text(encoding="utf-8")
                if texts and sum(map(len, texts)) + len(text) > MAX_REPLY_CHARS:
                    break
                path.rename(path.with_name(f"{path.stem}-{time.time_ns()}-{int(at_stop)}{_DELIVERED}"))
                texts.append(text)
        return texts

    def deliveries(self) -> list[DeliveredMessage]:
        names = (path.stem.split("-") for path in sorted(self.folder.glob(f"*{_DELIVERED}")))
        return [DeliveredMessage(signal, int(at) / 1e9, at_stop == "1") for _, signal, at, at_stop in names]
