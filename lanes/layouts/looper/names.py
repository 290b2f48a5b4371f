"""The paths of Looper's files."""

from pathlib import Path

from lanes.layouts import block_file

NAME = "looper"
AUTHOR = "loop-tui"  # the `written_by` value of each ledger row that the engine writes
HIVE = ".b3ehive"
RUNTIME = f"{HIVE}/looper"
CRON = ".cron/looper"
DOCS = "Docs/looper"
SPEC, SURFACES = "LOOP_SPEC.md", "BRIDGE_SURFACES.md"
REPORTS = ("BRIDGE_REPORT.md", "ROI_REPORT.md")
LEASES = f"{RUNTIME}/leases.json"
EVIDENCE = f"{RUNTIME}/evidence_ledger.jsonl"
NEW_CHECKLIST = "Docs/Blueprint.md"
SCRIPT_FOLDERS = (".cron", ".cron/scripts", CRON, f"{CRON}/scripts", ".ops", RUNTIME)
IGNORED = (f"/{RUNTIME}/", "/.cron/", "/.ops/")


def docs_in(root: Path) -> str:
    """Return Looper's docs folder: `Docs/looper`, or `docs/looper` if only that exists."""
    return DOCS.lower() if not (root / DOCS).is_dir() and (root / DOCS.lower()).is_dir() else DOCS


def question_file(lane: str) -> str:
    """Return the path of the lane's block file."""
    return block_file.path_for(f"{NAME}-{lane}" if lane else NAME)
