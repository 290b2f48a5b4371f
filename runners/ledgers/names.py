"""Names the ledgers' files and folders, and the lanes that appear in them."""

from lanes.layouts import LAYOUTS
from lanes.site import Site
from lanes.survey import Survey

SIGNALS_FILE = "operator_signals.jsonl"
AUTHOR = {"written_by": "loop-tui"}  # added to each row that we write to a file


def loop_ids(survey: Survey, site: Site) -> dict[str, str]:
    """Return each lane's id in the ledgers, by lane name."""
    return {
        name: LAYOUTS[spec.layout].loop_id(survey.place(site, spec.layout), spec) for name, spec in site.specs.items()
    }


def ledger_folders(site: Site) -> dict[str, list[str]]:
    """Return each ledger folder with the lanes that it covers."""
    folders: dict[str, list[str]] = {}
    for name, spec in site.specs.items():
        if folder := LAYOUTS[spec.layout].ledgers:
            folders.setdefault(folder.rstrip("/"), []).append(name)
    return folders


def is_ours(row: object) -> bool:
    """Return whether loop-tui wrote the row."""
    return isinstance(row, dict) and AUTHOR.items() <= row.items()
