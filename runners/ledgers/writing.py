"""Writes the ledgers to files. A file that someone else wrote is appended to or left alone, never replaced."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import msgspec

from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.repo.paths import Repo
from lanes.util.errors import FileError, LoopError
from lanes.util.files import edit_text, make_folder, read_bytes, write_bytes
from lanes.util.locks import Lock
from lanes.util.masking import mask_fields
from lanes.util.text import format_count
from runners.ledgers.catalogue import APPEND_ONLY_LEDGERS, LEDGERS, STATE_LEDGERS, AppendOnlyLedger, StateLedger
from runners.ledgers.names import AUTHOR_MARK, SIGNALS_FILE, is_own_row, ledger_folders
from runners.ledgers.reports import REPORTS, LedgerReport
from runners.ledgers.sources import LedgerRow, LedgerSources

_PROGRESS_FILE = "ledgers.json"  # beside the record
_STATE_LEDGER_KINDS = (
    facts.SupervisorStarted,
    facts.SupervisorStopped,
    facts.RunStarted,
    facts.RunEnded,
    facts.CostCharged,
    facts.BudgetChanged,
)
_KINDS = (*{kind for ledger in APPEND_ONLY_LEDGERS for kind in ledger.kinds}, *_STATE_LEDGER_KINDS)


class LedgerProgress(msgspec.Struct):
    """How far the ledger files have been written, as stored on disk. Paths are relative to the checkout."""

    cursors: dict[str, str] = {}  # the last fact that each ledger has seen, by its documented path
    journals: dict[str, str] = {}  # the file to which each ledger's rows were appended
    digests: dict[str, str] = {}  # of each file that we wrote whole


def write_ledgers(reader: RepoReader, *, refresh: bool = False) -> list[str]:
    """Bring the ledger files up to date, and return a message for each write and each failure.

    This never waits for the lock. With `refresh` it also writes the reports, and rewrites the state ledgers even if no
    fact is new.
    """
    messages: list[str] = []
    lock = Lock(reader.repo.state_dir / "ledgers.lock")
    try:
        folders = ledger_folders(reader.read_repo())
        # The lock's holder checks again after releasing it, and so writes the facts of callers that found it held.
        while folders and (refresh or _is_behind(reader, folders)):
            reader.repo.make_state_dir()
            if not lock.try_acquire():
                break
            try:
                if not _write_folders(reader, folders, messages, reports=refresh):
                    break
            finally:
                lock.release()
            refresh = False
    except (LoopError, OSError) as error:
        messages.append(f"the ledgers cannot be written: {error}")
    return messages


def own_ledger_files(repo: Repo) -> list[str]:
    """Return the untracked ledger files that contain only what we wrote."""
    progress = _read_progress(repo)
    ours = [name for name in progress.digests if _is_unmodified(repo, progress, name)]
    ours += [name for name in progress.journals.values() if _has_only_our_rows(repo.root / name)]
    return sorted(set(ours) - _tracked_paths(repo, ours))


def _read_progress(repo: Repo) -> LedgerProgress:
    try:
        return msgspec.json.decode((repo.state_dir / _PROGRESS_FILE).read_bytes(), type=LedgerProgress)
    except (OSError, msgspec.DecodeError):
        return LedgerProgress()


def _is_behind(reader: RepoReader, folders: Iterable[str]) -> bool:
    cursors = _read_progress(reader.repo).cursors
    positions = {cursors.get(f"{folder}/{ledger.file}", "") for folder in folders for ledger in APPEND_ONLY_LEDGERS}
    return any(reader.record.facts_of_kind(*_KINDS, after=position) for position in positions)


def _write_folders(reader: RepoReader, folders: dict[str, list[str]], messages: list[str], *, reports: bool) -> bool:
    """Write every folder's ledgers. Return False if a file could not be written; the others are still written."""
    succeeded = True
    for folder, lanes in folders.items():
        writer = _FolderWriter(reader, folder, lanes)
        for step in writer.steps(reports=reports):
            try:
                messages += filter(None, [step()])
            except (FileError, OSError) as error:
                messages.append(f"a ledger cannot be written: {error}")
                succeeded = False
        writer.save_progress()
    return succeeded


class _FolderWriter:
    """Writes the ledger files of one folder. The caller must hold the ledgers' lock."""

    def __init__(self, reader: RepoReader, folder: str, lanes: list[str]) -> None:
        self.repo, self.folder, self.progress = reader.repo, folder, _read_progress(reader.repo)
        root = self.repo.root
        if not (root / folder).resolve().is_relative_to(root.resolve()):
            raise FileError(folder, "is a link that leads out of the repository")
        for name, path in list(self.progress.journals.items()):
            if not os.path.lexists(root / path):  # the file is gone, so write it again from the start
                del self.progress.journals[name]
                self.progress.cursors.pop(name, None)
        # Read the new facts first, so that the later lookups find everything that they refer to.
        positions = {self.progress.cursors.get(f"{folder}/{ledger.file}", "") for ledger in APPEND_ONLY_LEDGERS}
        self.new_facts: dict[str, list[StoredFact]] = {
            position: reader.record.facts_of_kind(*_KINDS, after=position) for position in positions
        }
        self.sources = LedgerSources(reader, reader.read_repo(), lanes)
        self.tracked = _tracked_paths(self.repo, [folder])
        self.repo.exclude([f"/{folder}/*.local.*", *(f"/{folder}/{ledger.file}" for ledger in LEDGERS)])

    def steps(self, *, reports: bool) -> Iterator[Callable[[], str | None]]:
        """Yield one function for each file. Each writes its file and returns a message, or None if nothing changed."""
        yield from (partial(self._append_new_rows, ledger) for ledger in APPEND_ONLY_LEDGERS)
        yield from (partial(self._rewrite_state, ledger) for ledger in STATE_LEDGERS)
        if reports:
            yield from (partial(self._write_report, report) for report in REPORTS)

    def _append_new_rows(self, ledger: AppendOnlyLedger) -> str | None:
        name = f"{self.folder}/{ledger.file}"
        if not (stored_facts := self.new_facts[self.progress.cursors.get(name, "")]):
            return None
        # Editing a tracked file would block landings. But a signal's outcome must go in the same file as the signal.
        path = _local_variant(name) if name in self.tracked and ledger.file != SIGNALS_FILE else name
        if rows := ledger.new_file_rows(self.sources, stored_facts):
            _append(self.repo.root / path, rows)
            self.progress.journals[name] = path
        self.progress.cursors[name] = stored_facts[-1].id
        if rows:
            self.save_progress()
        return f"{path}: {format_count(len(rows), 'row')} added" if rows else None

    def _rewrite_state(self, ledger: StateLedger) -> str | None:
        name = f"{self.folder}/{ledger.output_file or ledger.file}"
        text = json.dumps([mask_fields(row) | AUTHOR_MARK for row in ledger.file_rows(self.sources)], indent=2) + "\n"
        return self._replace(name if ledger.output_file or self._may_replace(name) else _local_variant(name), text)

    def _write_report(self, report: LedgerReport) -> str | None:
        return self._replace(_local_variant(f"{self.folder}/{report.file}"), report.render(self.sources))

    def _may_replace(self, name: str) -> bool:
        is_free = not os.path.lexists(self.repo.root / name) or _is_unmodified(self.repo, self.progress, name)
        return is_free and name not in self.tracked

    def _replace(self, name: str, text: str) -> str | None:
        data = text.encode(errors="replace")
        if not self._may_replace(name):
            return f"{name} is left as it is, since someone else has written it"
        if read_bytes(self.repo.root, name) == data:
            return None
        write_bytes(self.repo.root / name, data)
        self.progress.digests[name] = hashlib.sha256(data).hexdigest()
        self.save_progress()
        return f"{name}: written"

    def save_progress(self) -> None:
        write_bytes(self.repo.state_dir / _PROGRESS_FILE, msgspec.json.encode(self.progress))


def _local_variant(name: str) -> str:
    path = PurePosixPath(name)
    return str(path.with_suffix(f".local{path.suffix}"))


def _tracked_paths(repo: Repo, paths: list[str]) -> set[str]:
    return set(repo.git.list_paths("ls-files", "-z", "--", *paths)) if paths else set()


def _append(path: Path, rows: list[LedgerRow]) -> None:
    """Append the rows in one write and in the file's own encoding, so that they cannot mix with another writer's."""
    make_folder(path.parent)
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise FileError(path, "is not a regular file")
    with path.open("a+b", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        # Enough to tell the encoding, and how the last line ends.
        sample = os.pread(file.fileno(), 4, 0) + os.pread(file.fileno(), 4, max(4, size - 4))

        def extended(text: str) -> str:
            lines = [json.dumps(mask_fields(row) | AUTHOR_MARK) for row in rows]
            if text and not text.endswith("\n"):
                lines.insert(0, "")
            return text + "".join(line + ("\r\n" if text.endswith("\r\n") else "\n") for line in lines)

        data = edit_text(sample, extended)[len(sample) :]
        if file.write(data) != len(data):
            raise FileError(path, "the disk is full")


def _is_unmodified(repo: Repo, progress: LedgerProgress, name: str) -> bool:
    with suppress(FileError):
        data = None if (repo.root / name).is_symlink() else read_bytes(repo.root, name)
        return data is not None and hashlib.sha256(data).hexdigest() == progress.digests.get(name)
    return False


def _has_only_our_rows(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return all(is_own_row(msgspec.json.decode(line)) for line in file if line.strip())
    except (OSError, ValueError, RecursionError):
        return False
