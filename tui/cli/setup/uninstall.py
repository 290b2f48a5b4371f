"""The `uninstall` command: shows what loop-tui has put in a repository, asks, and removes it."""

import sys
import time
from argparse import Namespace
from functools import partial

from msgspec import structs

from lanes.util.errors import LoopError, UsageError
from lanes.util.text import one_line
from runners.remote.sync import fetch_remote
from runners.uninstall import removal
from runners.uninstall.removal import UninstallResult
from tui.cli.common import open_reader, print_json, print_text
from tui.cli.questions import confirm
from tui.last_seen import session_path


def uninstall(args: Namespace) -> int:
    """Remove loop-tui from the repository. Return 1 if it was refused or declined, or if something stayed."""
    if args.json and not (args.yes or args.dry_run):
        raise UsageError("--json cannot ask; add --yes or --dry-run")
    reader = open_reader(args)
    if (args.remote or reader.repo.state_dir.is_dir()) and (error := fetch_remote(reader, short_timeout=True)):
        if args.remote:
            raise LoopError(f"nothing was removed, as {error}")
        print(f"loop-tui: warning: {one_line(error, 300)}; other machines may be at work", file=sys.stderr)
    own_files = [session_path(reader.repo.common_dir)]
    remove = partial(removal.uninstall, reader, force=args.force, on_remote=args.remote, other_files=own_files)
    dry_run = args.dry_run or not args.yes
    result = remove(time.time(), dry_run=dry_run)
    if args.json:
        print_json(dry_run=args.dry_run, **structs.asdict(result))
    else:
        _print_result(result, dry_run=dry_run)
    if dry_run and not (args.dry_run or result.causes) and result.removed:
        if not confirm("Remove all this? [y/N] "):
            print_text(
                "Nothing was removed." + ("" if sys.stdin.isatty() else " To go on without a question, add --yes.")
            )
            return 1
        print_text("Removing…")
        sys.stdout.flush()
        shown = result
        if (result := remove(time.time(), dry_run=True)) != shown:
            raise LoopError("the repository has changed since that list was made, so nothing was removed; try again")
        result = remove(time.time(), dry_run=False)
        if result.causes or result.failed:
            _print_result(result, dry_run=False)
        else:
            print_text("loop-tui is removed from this repository.")
    return int(bool(result.causes) or result.failed)


def _print_result(result: UninstallResult, *, dry_run: bool) -> None:
    if result.causes:
        print_text("Nothing was removed, because:")
        for cause in result.causes:
            print_text(f"  {one_line(cause, 500)}")
        stop = "`loop-tui signal cancel --all --wait` stops the lanes."
        print_text(
            "Accept or copy the work that you want to keep, or delete it with --force." if result.unlanded else stop
        )
        return
    sections = {
        "would remove" if dry_run else "removed": result.removed,
        "would give up" if dry_run else "gave up": result.unlanded,
        "would keep" if dry_run else "kept": result.kept,
        "note:": result.notes,
    }
    for label, texts in sections.items():
        for text in texts:
            print_text(f"{label} {one_line(text, 500)}")
    if result.failed:
        print_text("Not everything could be removed. Fix that, and run `loop-tui uninstall` again.")
    elif not result.removed:
        print_text("There is nothing to remove.")
