"""Names the ledgers' files and folders, and the lanes that appear in them."""

from lanes.layouts import LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState

SIGNALS_FILE = "operator_signals.jsonl"
AUTHOR_MARK = {"written_by": "loop-tui"}  # added to each row that we write to a file


def loop_ids(reader: RepoReader, repo_state: RepoState) -> dict[str, str]:
    """Return each lane's id in the ledgers, by lane name."""
    return {
        name: LAYOUTS[spec.layout].loop_id(reader.layout_context(repo_state, spec.layout), spec)
        for name, spec in repo_state.specs.items()
    }


def ledger_folders(repo_state: RepoState) -> dict[str, list[str]]:
    """Return each ledger folder with the lanes that it covers."""
    folders: dict[str, list[str]] = {}
    for name, spec in repo_state.specs.items():
        if folder := LAYOUTS[spec.layout].ledger_folder:
            folders.setdefault(folder.rstrip("/"), []).append(name)
    return folders


def is_own_row(row: object) -> bool:
    """Return whether loop-tui wrote the row."""
    return isinstance(row, dict) and AUTHOR_MARK.items() <= row.items()
