"""The `clean` command: removes workspaces, branches, logs and ledger files."""

import time
from argparse import Namespace

from msgspec import structs

from lanes.util.text import one_line
from runners.commands.clean import clean_up
from tui.cli.common import open_reader, print_json, print_text


def clean(args: Namespace) -> int:
    """Clean up and print what was removed. Return 1 if something prevented it."""
    result = clean_up(open_reader(args), time.time(), dry_run=args.dry_run)
    if args.json:
        print_json(dry_run=args.dry_run, **structs.asdict(result))
    elif result.causes:
        print_text("Nothing was removed, because:")
        for cause in result.causes:
            print_text(f"  {one_line(cause, 500)}")
    else:
        for what in result.removed:
            print_text(f"{'would remove' if args.dry_run else 'removed'} {what}")
        for what in result.kept:
            print_text(f"kept {what}")
        print_text("The record and the saved refs stay." if result.removed else "There is nothing to remove.")
    return int(bool(result.causes))
