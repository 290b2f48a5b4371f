"""Asks for a lane's level of autonomy at its first `run`."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import AutonomyChosen
from runners.admission.autonomy import HOW_TO_CHANGE, LEVELS, level_to_offer
from tui.cli.common import print_text
from tui.cli.questions import ask_text


def settle_autonomy(reader: RepoReader, repo_state: RepoState, lanes: Sequence[str], *, may_ask: bool) -> None:
    """Ask for the level of each lane that needs one. With nobody to ask, say which level applies."""
    for lane in lanes:
        if (default := level_to_offer(repo_state, lane)) is None:
            continue
        if may_ask and _is_attended():
            reader.record.add(lane, AutonomyChosen(_ask_level(lane, default)))
        else:
            print_text(f"{lane}: autonomy L{default}, the default. {HOW_TO_CHANGE}")


def _is_attended() -> bool:
    """Return whether a question would be seen. A background job that read the terminal would be suspended."""
    with suppress(OSError):
        return sys.stdout.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return False


def _ask_level(lane: str, default: int) -> int:
    print_text(f"How much may {lane} do on its own? {HOW_TO_CHANGE}")
    for level, text in enumerate(LEVELS):
        print_text(f"  L{level}  {text}")
    while answer := ask_text(f"Autonomy level [L{default}]: "):
        if found := re.fullmatch(rf"[Ll]?([0-{len(LEVELS) - 1}])", answer):
            return int(found[1])
        print_text(f"Type a level from L0 to L{len(LEVELS) - 1}, or press Enter for L{default}.")
    return default
