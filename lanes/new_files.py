"""Writes the files of a new loop. What it replaces or moves is kept, and all that it does is noted."""

import shutil
import tempfile
import time
from functools import cached_property
from os.path import lexists
from pathlib import Path

from lanes.repo import Repo


class NewFiles:
    def __init__(self, repo: Repo) -> None:
        self.repo, self.root = repo, repo.root
        self.written: list[str] = []
        self.remarks: list[str] = []

    @cached_property
    def _saved(self) -> Path:
        self.repo.make_state_dir()
        folder = self.repo.state_dir / "saved"
        folder.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("init-%Y%m%d-%H%M%S-", time.gmtime()), dir=folder))

    def place_to_save(self, name: str) -> Path:
        place = self._saved / name
        place.parent.mkdir(parents=True, exist_ok=True)
        self.remarks.append(f"saved {name} as {place}")
        return place

    def write(self, name: str, text: str, *, replace: bool = False) -> bool:
        path, data = self.root / name, text.encode(errors="replace")
        if replace and lexists(path) and not (path.is_file() and path.read_bytes() == data):
            shutil.move(path, self.place_to_save(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            return False
        self.written.append(name)
        return True

    def move(self, name: str, archive: str) -> None:
        if (self.root / name).exists():
            (self.root / archive).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).rename(self.root / archive)
            self.remarks.append(f"moved {name} to {archive}")
