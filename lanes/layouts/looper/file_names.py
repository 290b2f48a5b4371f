"""The paths of Looper's files."""

from pathlib import Path

from lanes.layouts.shared import block_file

LAYOUT_NAME = "looper"
AUTHOR = "loop-tui"  # the `written_by` value of each ledger row that the engine writes
B3EHIVE_FOLDER = ".b3ehive"
RUNTIME_FOLDER = f"{B3EHIVE_FOLDER}/looper"
CRON = ".cron/looper"
DOCS = "Docs/looper"
SPEC, SURFACES, METRICS = "LOOP_SPEC.md", "BRIDGE_SURFACES.md", "BRIDGE_METRICS.md"
REPORTS = ("BRIDGE_REPORT.md", "ROI_REPORT.md")
LEASES = f"{RUNTIME_FOLDER}/leases.json"
EVIDENCE = f"{RUNTIME_FOLDER}/evidence_ledger.jsonl"
NEW_CHECKLIST = "Docs/Blueprint.md"
SCRIPT_FOLDERS = (".cron", ".cron/scripts", CRON, f"{CRON}/scripts", ".ops", RUNTIME_FOLDER)
IGNORED = (f"/{RUNTIME_FOLDER}/", "/.cron/", "/.ops/")


def docs_folder(root: Path) -> str:
    """Return Looper's docs folder: `Docs/looper`, or `docs/looper` if only that exists."""
    return DOCS.lower() if not (root / DOCS).is_dir() and (root / DOCS.lower()).is_dir() else DOCS


def block_file_path(lane: str) -> str:
    """Return the path of the lane's block file."""
    return block_file.path_for(f"{LAYOUT_NAME}-{lane}" if lane else LAYOUT_NAME)
