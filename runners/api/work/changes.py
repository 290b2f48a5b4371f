"""The queries behind the diff viewer."""

from pathlib import Path
from typing import TYPE_CHECKING

from lanes.reader.repo_reader import RepoReader
from lanes.util.errors import LoopError
from lanes.util.files import decode, read_text
from lanes.util.text import one_line
from lanes.views.work.changes import Changes, FileChange, FileToEdit
from runners.api.base import Query

if TYPE_CHECKING:
    from runners.snapshot.changes import ChangesReader


class ChangesQuery(Query[tuple[Changes, ...]], frozen=True, kw_only=True):
    """Base class of the queries for one piece of work or for several, which the viewer shows one below another."""

    whole: bool = False  # all of a revised change, and not only what has changed since the review
    by_commit: bool = False

    def answer(self, reader: RepoReader, now: float) -> tuple[Changes, ...]:
        from runners.snapshot.changes import ChangesReader

        return self.read(reader, ChangesReader(reader, whole=self.whole, by_commit=self.by_commit))

    def read(self, reader: RepoReader, changes: "ChangesReader") -> tuple[Changes, ...]:
        raise NotImplementedError


class GetRunChanges(ChangesQuery, frozen=True):
    """Asks for the work of one run, whether it is held, has landed or has failed."""

    run: str

    def read(self, reader: RepoReader, changes: "ChangesReader") -> tuple[Changes, ...]:
        from runners.api.work.runs import find_run

        return (changes.of_run(find_run(reader, self.lane, self.run)),)


class GetLandedChanges(ChangesQuery, frozen=True):
    """Asks for the work of several runs, in this order. `lane` only selects the repository."""

    runs: tuple[str, ...]

    def read(self, reader: RepoReader, changes: "ChangesReader") -> tuple[Changes, ...]:
        found = {run.id: run for run in reader.record.runs_by_id(self.runs)}
        return changes.of_landings([found[run] for run in self.runs if run in found])


class GetWorkerChanges(ChangesQuery, frozen=True):
    """Asks for a worker's commits that have not landed, up to the held work of `run`, or else for its last landing."""

    run: str = ""

    def read(self, reader: RepoReader, changes: "ChangesReader") -> tuple[Changes, ...]:
        return (changes.of_worker(self.lane, self.run),)


class GetSavedChanges(ChangesQuery, frozen=True):
    """Asks for a piece of saved work."""

    commit: str

    def read(self, reader: RepoReader, changes: "ChangesReader") -> tuple[Changes, ...]:
        from runners.api.work.saved_work import commits_not_on_base

        return (changes.of_saved_work(commits_not_on_base(reader, self.commit) or (self.commit,)),)


class GetFilePatch(Query[str], frozen=True):
    """Asks for one file's patch, with this many lines of context."""

    file: FileChange
    context: int = 3

    def answer(self, reader: RepoReader, now: float) -> str:
        from runners.git.file_changes import file_patch

        return file_patch(reader.repo.git, self.file, self.context)


class GetFileToEdit(Query[FileToEdit], frozen=True):
    """Asks for a file as it is at a commit, and for where one of its lines is in the operator's checkout."""

    commit: str
    path: str
    line: int

    def answer(self, reader: RepoReader, now: float) -> FileToEdit:
        git, root = reader.repo.git, reader.repo.root
        if (data := git.read_file(self.commit, self.path)) is None:
            raise LoopError(f"{one_line(self.path, 80)} is no file at commit {self.commit[:7]}")
        text, own = decode(data), root / self.path
        # A link that an agent made must not lead the editor to another of the operator's files.
        is_own_file = own.is_file() and own.resolve() == root.resolve() / self.path
        if not (is_own_file and git.contains("HEAD", self.commit)):
            return FileToEdit(text)
        return FileToEdit(text, str(own), _line_in(own, text, self.line))


def _line_in(file: Path, earlier_text: str, line: int) -> int:
    """Return the number that a line of the earlier text has in the file now, or the same number if it is gone."""
    wanted = earlier_text.split("\n")[line - 1 : line]
    lines = (read_text(file.parent, file.name) or "").split("\n")
    same = (number for number, text in enumerate(lines, 1) if [text] == wanted)
    return min(same, key=lambda number: abs(number - line), default=line)
