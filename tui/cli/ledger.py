"""The `ledger` command: prints a ledger or a report."""

import json
import re
import sys
from argparse import Namespace
from pathlib import PurePosixPath

from lanes.errors import UsageError
from lanes.setting_values import suggestion
from lanes.text import one_line, plain
from runners.filed_signals import unobeyed
from runners.ledgers.catalogue import LEDGERS, Balance, Journal
from runners.ledgers.names import SIGNALS_FILE
from runners.ledgers.reports import REPORTS, Report
from runners.ledgers.sources import Sources
from tui.cli.common import fresh_survey_of, say, say_json, say_table

_ALL: tuple[Journal | Balance | Report, ...] = (*LEDGERS, *REPORTS)


def ledger(args: Namespace) -> int:
    """Print the named ledger or report, or list them all if none is named."""
    if args.name is None:
        if args.json:
            say_json(ledgers=[{"name": each.name, "file": each.file, "about": each.about} for each in _ALL])
        else:
            say_table([("NAME", "OR", "HOLDS"), *((each.name, each.file, each.about) for each in _ALL)])
        return 0
    wanted, survey = _named(args.name), fresh_survey_of(args)
    site = survey.site()
    site.require_sound()
    # A lane whose files are gone still has its history.
    lanes = args.lanes and [name if site.histories.get(name) else site.select([name])[0] for name in args.lanes]
    sources = Sources(survey, site, lanes)
    if isinstance(wanted, Report):
        if args.json:
            say_json(report=wanted.name, markdown=wanted.text(sources))
        else:
            say(wanted.text(sources).rstrip("\n"))
        return 0
    if args.json:
        say_json(ledger=wanted.name, rows=list(wanted.rows(sources)))
    else:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in wanted.rows(sources))
    if wanted.file == SIGNALS_FILE:
        filed = unobeyed(survey)
        for text in (*filed.problems, *(f"{each} has yet to be taken" for each in filed.taken)):
            print(f"loop-tui: {plain(text)}", file=sys.stderr)
    return 0


def _named(name: str) -> Journal | Balance | Report:
    """Return the ledger or report with this name or file name. Raise UsageError if there is none."""
    for each in _ALL:
        if _gist(name) in (_gist(each.name), _gist(each.file)):
            return each
    raise UsageError(f"there is no ledger `{one_line(name, 60)}`; {suggestion(name, [each.name for each in _ALL])}")


def _gist(name: str) -> str:
    """Normalise a name, so that for example `bridge-deltas` matches `bridge_delta_ledger.jsonl`."""
    return re.sub(r"[^a-z]|ledger", "", PurePosixPath(name).stem.lower()).removesuffix("s")
