"""The `clean` command: removes worktrees, branches, logs and ledger files."""

import time
from argparse import Namespace

from msgspec import structs

from lanes.text import one_line
from runners.clean import clean_up
from tui.cli.common import say, say_json, survey_of


def clean(args: Namespace) -> int:
    """Clean up and print what was removed. Return 1 if something prevented it."""
    cleaning = clean_up(survey_of(args), time.time(), dry_run=args.dry_run)
    if args.json:
        say_json(dry_run=args.dry_run, **structs.asdict(cleaning))
    elif cleaning.causes:
        say("Nothing is removed while:")
        for cause in cleaning.causes:
            say(f"  {one_line(cause, 500)}")
    else:
        for what in cleaning.removed:
            say(f"{'would remove' if args.dry_run else 'removed'} {what}")
        for what in cleaning.kept:
            say(f"kept {what}")
        say("The record and the saved refs stay." if cleaning.removed else "There is nothing to remove.")
    return int(bool(cleaning.causes))
