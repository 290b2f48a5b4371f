"""Helpers that the commands share, for opening the repository and for printing."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from msgspec import to_builtins

from lanes.facts import Examined
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import one_line, plain
from runners.contact import hear

JSON_VERSION = 1


def survey_of(args: Namespace) -> Survey:
    """Return a reader for the repository that holds the `-C` folder."""
    repo = Repo.find(args.folder)
    return Survey(repo, Record(repo))


def fresh_survey_of(args: Namespace) -> Survey:
    """Return a reader after fetching other machines' facts, if there is a remote. A failed fetch only warns."""
    survey = survey_of(args)
    if trouble := hear(survey, briefly=True):
        print(plain(f"loop-tui: warning: {trouble}; this may be out of date"), file=sys.stderr)
    return survey


def sound_survey_of(args: Namespace) -> Survey:
    """Return a reader after repairing the record, if it is damaged. Commands that start lanes use this."""
    from runners.record_rescue import rescue_record

    survey = survey_of(args)
    if rescued := rescue_record(survey):
        print(plain(f"loop-tui: {rescued}"), file=sys.stderr)
    return survey


def say(text: str = "") -> None:
    """Print text with its escape sequences and control characters taken out, and flush."""
    print(plain(text), flush=True)


def say_json(**fields: object) -> None:
    """Print the fields as one JSON object, with the version of the output format."""
    print(json.dumps({"version": JSON_VERSION, **fields}, indent=2), flush=True)


def say_table(rows: Sequence[Sequence[str]], *, right: Sequence[int] = ()) -> None:
    """Print rows in aligned columns. `right` has the indexes of the right-aligned ones."""
    from rich.cells import cell_len

    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (gap + row[i] if i in right else row[i] + gap for i, gap in enumerate(gaps))
        say("  ".join(padded).rstrip())


def evidence_json(examined: Examined | None) -> dict[str, object]:
    """Return the JSON fields for the checks, gates and review. They are empty if there is no evidence."""
    evidence = examined or Examined("")
    return {"checks": to_builtins(evidence.checks), "gates": to_builtins(evidence.gates), "review": evidence.review}
