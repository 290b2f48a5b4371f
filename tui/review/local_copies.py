"""Keeps a draft for a repository on another host in a file here, until that host has it."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from platformdirs.unix import Unix

from lanes.model.review import Review
from lanes.util.files import list_names, write_bytes

_SUFFIX = ".json"


class LocalCopies:
    """The drafts of one `host:path`, by run."""

    def __init__(self, identity: str) -> None:
        name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
        self._folder = Unix("loop-tui").user_state_path / "unsent" / name

    def keep(self, run: str, draft: Review) -> bool:
        """Write the draft, and return whether that succeeded. Only the operator can read it, as it quotes code."""
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            write_bytes(self._file_of(run), json.dumps(msgspec.to_builtins(draft)).encode())
        except OSError:
            return False
        return True

    def remove(self, run: str) -> None:
        with suppress(OSError):
            self._file_of(run).unlink()

    def read_all(self) -> Iterator[tuple[str, Review]]:
        """Yield each run with its draft. A file that cannot be read is passed over."""
        for name in list_names(self._folder):
            if name.endswith(_SUFFIX):
                with suppress(OSError, ValueError, msgspec.ValidationError):
                    draft = msgspec.convert(json.loads((self._folder / name).read_bytes()), Review)
                    yield unquote(name.removesuffix(_SUFFIX)), draft

    def _file_of(self, run: str) -> Path:
        return self._folder / (quote(run, safe="") + _SUFFIX)
