"""Carries requests from the processes of a run to its supervisor, because in the sandbox the record is read-only.

A request and its reply are files in the run's hooks folder, which the agent may write.
"""

import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.files import list_names, make_folder, write_bytes
from runners.process.run_files import HOOKS_DIR
from runners.process.wakeup import wake

REPLY_TIMEOUT = 120.0
MAX_REQUEST_BYTES = 2**20
_FOLDER, _REQUEST, _REPLY = "channel", ".request", ".reply"


class _Reply(msgspec.Struct):
    """The answer to a request, or the error with which it was refused."""

    answer: msgspec.Raw = msgspec.Raw(b"null")
    error: str | None = None
    exit_code: int = 0


class Channel:
    """The channel of one run. It is open while the run's agent runs."""

    def __init__(self, repo: Repo, worker: str, run: str) -> None:
        self._repo, self._worker, self._run = repo, worker, run
        self.folder = repo.run_dir(run) / HOOKS_DIR / _FOLDER

    @property
    def is_open(self) -> bool:
        return self.folder.is_dir()

    def send(self, request: msgspec.Struct) -> Path:
        """Send a request without waiting, and return its file. Requests are answered in the order of sending."""
        if not self.is_open:
            raise self._closed_error()
        path = self.folder / f"{time.monotonic_ns():020}-{os.getpid()}{_REQUEST}"
        write_bytes(path, _encode(request))
        wake(self._repo, self._worker)
        return path

    def ask(self, request: msgspec.Struct) -> bytes:
        """Send a request, and return the JSON of its answer. Raise LoopError if it is refused or not answered."""
        sent, deadline = self.send(request), time.monotonic() + REPLY_TIMEOUT
        while self.is_open:
            with suppress(FileNotFoundError):
                reply = msgspec.json.decode(sent.with_suffix(_REPLY).read_bytes(), type=_Reply)
                if reply.error is None:
                    return bytes(reply.answer)
                refusal = LoopError(reply.error)
                refusal.exit_code = reply.exit_code
                raise refusal
            if time.monotonic() > deadline:
                sent.unlink(missing_ok=True)
                raise LoopError(f"the loop-tui process of run {self._run} does not answer")
            time.sleep(0.005)
        raise self._closed_error()

    def _closed_error(self) -> LoopError:
        return LoopError(f"the agent of run {self._run} has ended")

    def open(self) -> None:
        make_folder(self.folder)

    def share(self, file: Path, name: str) -> None:
        """Let the agent write a file under this name in the channel's folder. The sandbox goes by the path used."""
        os.link(file, self.folder / name)

    def answer_requests(self, answer: Callable[[bytes], object]) -> None:
        """Reply to each waiting request with what `answer` returns for its JSON, or with the error that it raises."""
        for path in (self.folder / name for name in list_names(self.folder) if name.endswith(_REQUEST)):
            with suppress(OSError):  # the agent may do anything to this folder
                if path.is_file():
                    with path.open("rb") as file:
                        request = file.read(MAX_REQUEST_BYTES)
                    path.unlink()
                    write_bytes(path.with_suffix(_REPLY), _encode(_reply_to(request, answer)))

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _reply_to(request: bytes, answer: Callable[[bytes], object]) -> _Reply:
    try:
        return _Reply(msgspec.Raw(_encode(answer(request))))
    except LoopError as error:
        return _Reply(error=str(error), exit_code=error.exit_code)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        return _Reply(error=f"the request failed: {error}", exit_code=LoopError.exit_code)


def _encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # an argument that was not UTF-8
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
