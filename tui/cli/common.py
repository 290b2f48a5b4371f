"""Helpers that the commands share, for opening the repository and for printing."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from msgspec import to_builtins

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import EvidenceRecorded
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.masking import mask, mask_fields
from lanes.util.text import one_line, to_printable
from lanes.views.work.proof import proof_text
from runners.remote.sync import fetch_remote

JSON_VERSION = 1


def open_reader(args: Namespace) -> RepoReader:
    """Return a reader for the repository that holds the `-C` folder."""
    repo = Repo.find(args.folder)
    return RepoReader(repo, Record(repo))


def open_synced_reader(args: Namespace, *, warns: bool = True) -> RepoReader:
    """Return a reader after fetching other machines' facts, if there is a remote. A failed fetch only warns."""
    reader = open_reader(args)
    # A run's supervisor keeps the record up to date, and its agent cannot write there.
    if "LOOP_RUN_ID" not in os.environ and (error := fetch_remote(reader, short_timeout=True)) and warns:
        print(to_printable(f"loop-tui: warning: {error}; this may be out of date"), file=sys.stderr)
    return reader


def open_repaired_reader(args: Namespace) -> RepoReader:
    """Return a reader after repairing the record, if it is damaged. Commands that start lanes use this."""
    from runners.maintenance.repair_record import repair_record

    reader = open_reader(args)
    if repair_report := repair_record(reader):
        print(to_printable(f"loop-tui: {repair_report}"), file=sys.stderr)
    return reader


def print_text(text: str = "") -> None:
    """Print text with its escape sequences, control characters and known secrets taken out, and flush."""
    print(mask(to_printable(text)), flush=True)


def print_json(**fields: object) -> None:
    """Print the fields as one JSON object, with the version of the output format."""
    print(json.dumps({"version": JSON_VERSION, **mask_fields(fields)}, indent=2), flush=True)


def print_table(rows: Sequence[Sequence[str]], *, right_aligned: Sequence[int] = ()) -> None:
    """Print rows in aligned columns. `right_aligned` has the indexes of the right-aligned ones."""
    from rich.cells import cell_len

    cells = [[one_line(mask(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (gap + row[i] if i in right_aligned else row[i] + gap for i, gap in enumerate(gaps))
        print_text("  ".join(padded).rstrip())


def evidence_json(recorded: EvidenceRecorded | None) -> dict[str, object]:
    """Return the JSON fields for the checks, gates, review and proof. They are empty if there is no evidence."""
    evidence = recorded or EvidenceRecorded("")
    proof = evidence.proof
    return {
        "checks": to_builtins(evidence.checks),
        "gates": to_builtins(evidence.gates),
        "review": evidence.review,
        "proof": proof and {**to_builtins(proof), "holds": proof.holds, "text": proof_text(proof)},
    }
