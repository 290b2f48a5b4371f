"""Overwrites the known secrets in a command's logs, so that no later reader needs to know them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lanes.util.masking import longest_secret, masks_in_place

_CHUNK = 2**20
_CHUNKS_PER_POLL = 32  # so that a flood of output does not delay a cancel


class LogMasker:
    """Masks logs in place while they grow. A mask is as long as its secret, so every reader's offset stays valid."""

    def __init__(self, logs: Iterable[Path | None]) -> None:
        self._offsets = dict.fromkeys(filter(None, logs), 0)

    def __enter__(self) -> "LogMasker":
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def poll(self) -> bool:
        """Mask some of what has been written since the last call, and return whether more is left."""
        is_behind = False
        for path in self._offsets if longest_secret() else ():
            with suppress(OSError):  # the command may have written no such log
                is_behind |= self._mask_new_output(path)
        return is_behind

    def finish(self) -> None:
        """Mask all that is left."""
        while self.poll():
            pass

    def _mask_new_output(self, path: Path) -> bool:
        overlap = longest_secret() - 1  # a secret may have been half written
        with os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK), "r+b", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            done = self._offsets[path] if self._offsets[path] <= size else 0  # the command may have truncated it
            for offset in range(done, size, _CHUNK)[:_CHUNKS_PER_POLL]:
                start, done = max(0, offset - overlap), min(size, offset + _CHUNK)
                for position, mask in masks_in_place(os.pread(file.fileno(), done - start, start)):
                    os.pwrite(file.fileno(), mask, start + position)
        self._offsets[path] = done
        return done < size
