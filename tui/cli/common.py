"""What the commands share: finding the repository, and printing."""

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
    repo = Repo.find(args.folder)
    return Survey(repo, Record(repo))


def fresh_survey_of(args: Namespace) -> Survey:
    """With what other machines have done, if a remote tells of that."""
    survey = survey_of(args)
    if trouble := hear(survey, briefly=True):
        print(plain(f"loop-tui: warning: {trouble}; this may be out of date"), file=sys.stderr)
    return survey


def sound_survey_of(args: Namespace) -> Survey:
    """For a command that starts lanes."""
    from runners.record_rescue import rescue_record

    survey = survey_of(args)
    if rescued := rescue_record(survey):
        print(plain(f"loop-tui: {rescued}"), file=sys.stderr)
    return survey


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def say_json(**fields: object) -> None:
    print(json.dumps({"version": JSON_VERSION, **fields}, indent=2), flush=True)


def say_table(rows: Sequence[Sequence[str]], *, right: Sequence[int] = ()) -> None:
    from rich.cells import cell_len

    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (gap + row[i] if i in right else row[i] + gap for i, gap in enumerate(gaps))
        say("  ".join(padded).rstrip())


def evidence_json(examined: Examined | None) -> dict[str, object]:
    evidence = examined or Examined("")
    return {"checks": to_builtins(evidence.checks), "gates": to_builtins(evidence.gates), "review": evidence.review}
