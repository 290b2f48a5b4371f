"""What the ledgers' files and the lanes in them are called."""

from lanes.layouts import LAYOUTS
from lanes.site import Site
from lanes.survey import Survey

SIGNALS_FILE = "operator_signals.jsonl"
AUTHOR = {"written_by": "loop-tui"}  # in each row that we put into a file


def loop_ids(survey: Survey, site: Site) -> dict[str, str]:
    """By lane."""
    return {
        name: LAYOUTS[spec.layout].loop_id(survey.place(site, spec.layout), spec) for name, spec in site.specs.items()
    }


def ledger_folders(site: Site) -> dict[str, list[str]]:
    """Each with the lanes that it is about."""
    folders: dict[str, list[str]] = {}
    for name, spec in site.specs.items():
        if folder := LAYOUTS[spec.layout].ledgers:
            folders.setdefault(folder.rstrip("/"), []).append(name)
    return folders


def is_ours(row: object) -> bool:
    return isinstance(row, dict) and AUTHOR.items() <= row.items()
