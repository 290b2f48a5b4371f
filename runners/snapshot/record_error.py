"""Tells an unreadable record from a repository's other errors."""

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.errors import FileError


def record_error(reader: RepoReader, repo_state: RepoState) -> FileError | None:
    """Return the error that kept the record from being read, or None if it was read."""
    file_errors = (error for error in repo_state.errors if isinstance(error, FileError))
    return next((error for error in file_errors if error.path == reader.record.path), None)
