"""Writes the ledgers to files. A file that someone else wrote is appended to or left alone, never replaced."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import msgspec

from lanes import facts
from lanes.errors import FileError, LoopError
from lanes.facts import Entry
from lanes.files import edited, read_bytes, write_bytes
from lanes.locks import Lock
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import counted
from runners.ledgers.catalogue import BALANCES, JOURNALS, LEDGERS, Balance, Journal
from runners.ledgers.names import AUTHOR, SIGNALS_FILE, is_ours, ledger_folders
from runners.ledgers.sources import Row, Sources

_BOOKMARKS = "ledgers.json"  # beside the record
_OF_BALANCES = (facts.Started, facts.Stopped, facts.RunStarted, facts.RunEnded, facts.Charged, facts.Enveloped)
_KINDS = (*{kind for journal in JOURNALS for kind in journal.kinds}, *_OF_BALANCES)


class Bookmarks(msgspec.Struct):
    """How far the ledger files have been written, as stored on disk. Paths are relative to the checkout."""

    cursors: dict[str, str] = {}  # the last fact that each ledger has seen, by its documented path
    journals: dict[str, str] = {}  # the file to which each ledger's rows were appended
    digests: dict[str, str] = {}  # of each file that we wrote whole


def write_ledgers(survey: Survey, *, refresh: bool = False) -> list[str]:
    """Bring the ledger files up to date, and return a message for each write and each failure.

    This never waits for the lock. With `refresh` it also writes the reports, and rewrites the state ledgers even if no
    fact is new.
    """
    done: list[str] = []
    lock = Lock(survey.repo.state_dir / "ledgers.lock")
    try:
        folders = ledger_folders(survey.site())
        # The lock's holder checks again after releasing it, and so writes the facts of callers that found it held.
        while folders and (refresh or _is_behind(survey, folders)):
            survey.repo.make_state_dir()
            if not lock.take():
                break
            try:
                if not _catch_up(survey, folders, done, reports=refresh):
                    break
            finally:
                lock.release()
            refresh = False
    except (LoopError, OSError) as error:
        done.append(f"the ledgers cannot be written: {error}")
    return done


def files_of_ours(repo: Repo) -> list[str]:
    """Return the untracked ledger files that contain only what we wrote."""
    marks = _bookmarks(repo)
    ours = [name for name in marks.digests if _is_as_we_left_it(repo, marks, name)]
    ours += [name for name in marks.journals.values() if _has_only_our_rows(repo.root / name)]
    return sorted(set(ours) - _tracked(repo, ours))


def _bookmarks(repo: Repo) -> Bookmarks:
    try:
        return msgspec.json.decode((repo.state_dir / _BOOKMARKS).read_bytes(), type=Bookmarks)
    except (OSError, msgspec.DecodeError):
        return Bookmarks()


def _is_behind(survey: Survey, folders: Iterable[str]) -> bool:
    cursors = _bookmarks(survey.repo).cursors
    places = {cursors.get(f"{folder}/{journal.file}", "") for folder in folders for journal in JOURNALS}
    return any(survey.record.entries_of(*_KINDS, after=place) for place in places)


def _catch_up(survey: Survey, folders: dict[str, list[str]], done: list[str], *, reports: bool) -> bool:
    """Write every folder's ledgers. Return False if a file could not be written; the others are still written."""
    went_well = True
    for folder, lanes in folders.items():
        scribe = _Scribe(survey, folder, lanes)
        for step in scribe.steps(reports=reports):
            try:
                done += filter(None, [step()])
            except (FileError, OSError) as error:
                done.append(f"a ledger cannot be written: {error}")
                went_well = False
        scribe.save()
    return went_well


class _Scribe:
    """Writes the ledger files of one folder. The caller must hold the ledgers' lock."""

    def __init__(self, survey: Survey, folder: str, lanes: list[str]) -> None:
        self.repo, self.folder, self.marks = survey.repo, folder, _bookmarks(survey.repo)
        root = self.repo.root
        if not (root / folder).resolve().is_relative_to(root.resolve()):
            raise FileError(folder, "is a link that leads out of the repository")
        for name, path in list(self.marks.journals.items()):
            if not os.path.lexists(root / path):  # the file is gone, so write it again from the start
                del self.marks.journals[name]
                self.marks.cursors.pop(name, None)
        # Read the new facts first, so that the later lookups find everything that they refer to.
        places = {self.marks.cursors.get(f"{folder}/{journal.file}", "") for journal in JOURNALS}
        self.news: dict[str, list[Entry]] = {place: survey.record.entries_of(*_KINDS, after=place) for place in places}
        self.sources = Sources(survey, survey.site(), lanes)
        self.tracked = _tracked(self.repo, [folder])
        self.repo.exclude([f"/{folder}/*.local.*", *(f"/{folder}/{ledger.file}" for ledger in LEDGERS)])

    def steps(self, *, reports: bool) -> Iterator[partial[str]]:
        """Yield one function for each file. Each writes its file and returns a message, or "" if nothing changed."""
        yield from (partial(self._extend, journal) for journal in JOURNALS)
        yield from (partial(self._restate, balance) for balance in BALANCES)
        if reports:
            from runners.ledgers.reports import REPORTS

            for report in REPORTS:
                yield partial(self._replace, _beside(f"{self.folder}/{report.file}"), report.text(self.sources))

    def _extend(self, journal: Journal) -> str:
        name = f"{self.folder}/{journal.file}"
        if not (entries := self.news[self.marks.cursors.get(name, "")]):
            return ""
        # Editing a tracked file would block landings. But a signal's outcome must go in the same file as the signal.
        path = _beside(name) if name in self.tracked and journal.file != SIGNALS_FILE else name
        if rows := journal.additions(self.sources, entries):
            _append(self.repo.root / path, rows)
            self.marks.journals[name] = path
        self.marks.cursors[name] = entries[-1].id
        if rows:
            self.save()
        return f"{path}: {counted(len(rows), 'row')} added" if rows else ""

    def _restate(self, balance: Balance) -> str:
        name = f"{self.folder}/{balance.instead or balance.file}"
        text = json.dumps([row | AUTHOR for row in balance.current(self.sources)], indent=2) + "\n"
        return self._replace(name if balance.instead or self._may_replace(name) else _beside(name), text)

    def _may_replace(self, name: str) -> bool:
        is_free = not os.path.lexists(self.repo.root / name) or _is_as_we_left_it(self.repo, self.marks, name)
        return is_free and name not in self.tracked

    def _replace(self, name: str, text: str) -> str:
        data = text.encode(errors="replace")
        if not self._may_replace(name):
            return f"{name} is left as it is, since someone else has written it"
        if read_bytes(self.repo.root, name) == data:
            return ""
        write_bytes(self.repo.root / name, data)
        self.marks.digests[name] = hashlib.sha256(data).hexdigest()
        self.save()
        return f"{name}: written"

    def save(self) -> None:
        write_bytes(self.repo.state_dir / _BOOKMARKS, msgspec.json.encode(self.marks))


def _beside(name: str) -> str:
    path = PurePosixPath(name)
    return str(path.with_suffix(f".local{path.suffix}"))


def _tracked(repo: Repo, paths: list[str]) -> set[str]:
    return set(repo.git.names("ls-files", "-z", "--", *paths)) if paths else set()


def _append(path: Path, rows: list[Row]) -> None:
    """Append the rows in one write and in the file's own encoding, so that they cannot mix with another writer's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise FileError(path, "is not a regular file")
    with path.open("a+b", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        # Enough to tell the encoding, and how the last line ends.
        sample = os.pread(file.fileno(), 4, 0) + os.pread(file.fileno(), 4, max(4, size - 4))

        def extended(text: str) -> str:
            lines = [json.dumps(row | AUTHOR) for row in rows]
            if text and not text.endswith("\n"):
                lines.insert(0, "")
            return text + "".join(line + ("\r\n" if text.endswith("\r\n") else "\n") for line in lines)

        data = edited(sample, extended)[len(sample) :]
        if file.write(data) != len(data):
            raise FileError(path, "the disk is full")


def _is_as_we_left_it(repo: Repo, marks: Bookmarks, name: str) -> bool:
    with suppress(FileError):
        data = None if (repo.root / name).is_symlink() else read_bytes(repo.root, name)
        return data is not None and hashlib.sha256(data).hexdigest() == marks.digests.get(name)
    return False


def _has_only_our_rows(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return all(is_ours(msgspec.json.decode(line)) for line in file if line.strip())
    except (OSError, ValueError, RecursionError):
        return False
