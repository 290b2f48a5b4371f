"""The `ledger` command: prints a ledger or a report."""

import json
import re
import sys
from argparse import Namespace
from pathlib import PurePosixPath

from lanes.settings.values import suggestion
from lanes.util.errors import UsageError
from lanes.util.masking import mask_fields
from lanes.util.text import one_line, to_printable
from runners.ledgers.catalogue import LEDGERS, AppendOnlyLedger, StateLedger
from runners.ledgers.names import SIGNALS_FILE
from runners.ledgers.reports import REPORTS, LedgerReport
from runners.ledgers.sources import LedgerSources
from runners.signals.from_file import pending_filed_signals
from tui.cli.common import open_synced_reader, print_json, print_table, print_text

_LEDGERS_AND_REPORTS: tuple[AppendOnlyLedger | StateLedger | LedgerReport, ...] = (*LEDGERS, *REPORTS)


def ledger(args: Namespace) -> int:
    """Print the named ledger or report, or list them all if none is named."""
    if args.name is None:
        if args.json:
            print_json(
                ledgers=[
                    {"name": each.name, "file": each.file, "about": each.description} for each in _LEDGERS_AND_REPORTS
                ]
            )
        else:
            print_table(
                [("NAME", "OR", "HOLDS"), *((each.name, each.file, each.description) for each in _LEDGERS_AND_REPORTS)]
            )
        return 0
    wanted, reader = _find_ledger(args.name), open_synced_reader(args)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    # A lane whose files are gone still has its history.
    lanes = args.lanes and [
        name if repo_state.histories.get(name) else repo_state.select_lanes([name])[0] for name in args.lanes
    ]
    sources = LedgerSources(reader, repo_state, lanes)
    if isinstance(wanted, LedgerReport):
        if args.json:
            print_json(report=wanted.name, markdown=wanted.render(sources))
        else:
            print_text(wanted.render(sources).rstrip("\n"))
        return 0
    if args.json:
        print_json(ledger=wanted.name, rows=list(wanted.rows(sources)))
    else:
        sys.stdout.writelines(json.dumps(mask_fields(row)) + "\n" for row in wanted.rows(sources))
    if wanted.file == SIGNALS_FILE:
        file_signals = pending_filed_signals(reader)
        for text in (
            *file_signals.problems,
            *(f"{each} has not been carried out yet" for each in file_signals.descriptions),
        ):
            print(f"loop-tui: {to_printable(text)}", file=sys.stderr)
    return 0


def _find_ledger(name: str) -> AppendOnlyLedger | StateLedger | LedgerReport:
    """Return the ledger or report with this name or file name. Raise UsageError if there is none."""
    for each in _LEDGERS_AND_REPORTS:
        if _normalize_name(name) in (_normalize_name(each.name), _normalize_name(each.file)):
            return each
    raise UsageError(
        f"there is no ledger `{one_line(name, 60)}`; {suggestion(name, [each.name for each in _LEDGERS_AND_REPORTS])}"
    )


def _normalize_name(name: str) -> str:
    """Normalise a name, so that for example `bridge-deltas` matches `bridge_delta_ledger.jsonl`."""
    return re.sub(r"[^a-z]|ledger", "", PurePosixPath(name).stem.lower()).removesuffix("s")
