"""Writes the files of a new loop, backs up those it replaces, and keeps a list of what it did."""

import shutil
import tempfile
import time
from functools import cached_property
from os.path import lexists
from pathlib import Path

from lanes.repo.own_writes import OwnWrite, blob_id, log_write, version_of
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.files import write_bytes

BACKUP_FOLDER = "saved"  # in the state folder; has a folder for each `init` that replaced files


class InitWriter:
    """Creates and moves files for `init`, and collects the paths written and the remarks to show the operator.

    If it is `private`, git is told to ignore each file that it writes, and it writes none that git tracks.
    """

    def __init__(self, repo: Repo, *, private: bool = False) -> None:
        self.repo, self.root, self.private = repo, repo.root, private
        self.settings_file = SETTINGS_FILES[1] if private else SETTINGS_FILES[0]
        self.written: list[str] = []
        self.remarks: list[str] = []

    @cached_property
    def _backup_dir(self) -> Path:
        self.repo.make_state_dir()
        folder = self.repo.state_dir / BACKUP_FOLDER
        folder.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("init-%Y%m%d-%H%M%S-", time.gmtime()), dir=folder))

    def prepare_backup_path(self, name: str) -> Path:
        """Return the path for a backup of `name`, create its folder, and add a remark.

        The caller writes the backup.
        """
        backup_path = self._backup_dir / name
        backup_path.parent.mkdir(parents=True, exist_ok=True)
        self.remarks.append(f"saved {name} as {backup_path}")
        return backup_path

    def write(self, name: str, text: str, *, replace: bool = False) -> bool:
        """Create a file and return whether it was written.

        An existing file is kept, unless `replace` is set and its content differs. In that case it is backed up first.
        """
        path, data = self.root / name, text.encode(errors="replace")
        if self.private and self.tracked(name):
            return False
        old = version_of(self.repo, path)
        if replace and lexists(path) and not (path.is_file() and path.read_bytes() == data):
            shutil.move(path, self.prepare_backup_path(name))
        if self.private and not lexists(path):
            self.repo.exclude_paths([name])
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            return False
        self.written.append(name)
        self._log(OwnWrite(name, old, blob_id(self.repo, data), is_new_file=True))
        return True

    def replace(self, name: str, data: bytes) -> None:
        """Give a file new content that has all of the old, and so needs no backup."""
        old = version_of(self.repo, self.root / name)
        write_bytes((self.root / name).resolve(), data)  # it may be a link
        self.written.append(name)
        self._log(OwnWrite(name, old, blob_id(self.repo, data), is_new_file=not old))

    def tracked(self, *names: str) -> list[str]:
        """Return the files that git tracks among these, and in the folders among them."""
        return self.repo.git.list_paths("--literal-pathspecs", "ls-files", "-z", "--", *names) if names else []

    def move(self, name: str, archive: str) -> None:
        """Move the file `name` to the path `archive`, if it exists."""
        if (self.root / name).exists():
            if self.private:
                self.repo.exclude_paths([archive])
            (self.root / archive).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).rename(self.root / archive)
            self.remarks.append(f"moved {name} to {archive}")
            version = version_of(self.repo, self.root / archive)
            self._log(OwnWrite(archive, version, version, moved_from=name))

    def _log(self, write: OwnWrite) -> None:
        self.repo.make_state_dir()
        log_write(self.repo, write)
