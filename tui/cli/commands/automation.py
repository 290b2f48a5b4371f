"""Declares the commands that a scheduler, an agent or a hook calls."""

import argparse

from lanes.settings.agent_programs import OUTPUT_FORMATS
from tui.cli.arguments import Argument, CliCommand
from tui.cli.commands.shared import (
    JOB_OPTIONS,
    JSON,
    NO_SANDBOX,
    ONE_LANE,
    SOME_LANES,
    alternatives,
    flag,
    repeated_option,
    text_option,
)

COMMANDS = {
    "tick": CliCommand(
        "start.tick:tick",
        "start the runs that are due, once; for cron and the like",
        "--json",
        (
            flag("--detach", "return once the runs have started"),
            SOME_LANES,
            NO_SANDBOX,
            *JOB_OPTIONS,
            JSON,
        ),
        details="It exits 1 if a run fails, a lane cannot start without you, the file of signals\n"
        "has a bad row, the disk is short of space, or the forge cannot be used.",
    ),
    "note": CliCommand(
        "operate.note:note",
        "record an observation about the work or its tools",
        '--grain tool --effect blocked "The linter hangs"',
        (
            Argument("text", metavar="TEXT", help="what was seen"),
            ONE_LANE,
            Argument("--grain", default="task", metavar="G", help="micro, skill, composition, scaffold, tool or task"),
            text_option("--target", "REF", "the work that it is about (default: the run's item)"),
            text_option("--instrument", "REF", "the path or name of the tool that it is about"),
            text_option("--kind", "K", "the tool's kind, such as skill, validator or script"),
            text_option("--effect", "E", "the tool's effect, such as helped, blocked or wasted"),
            repeated_option("--evidence", "T", "a file, run or command that shows it; may be repeated"),
            repeated_option("--suggest", "T", "a change to consider later; may be repeated"),
            repeated_option("--improves", "T", "what that change would improve; may be repeated"),
            repeated_option("--worsens", "T", "what it would weaken; may be repeated"),
            repeated_option("--measured-by", "T", "how to measure that; may be repeated"),
            JSON,
        ),
    ),
    "nested": CliCommand(
        "operate.nested:nested",
        "inside a run, start another agent within its spending limit",
        "--max usd=1 --purpose Review -- ./review.sh",
        (
            text_option("--format", "F", f"its output format: {alternatives(OUTPUT_FORMATS)}"),
            text_option("--purpose", "TEXT", "why; kept in the ledger"),
            repeated_option("--max", "usd=1", "the most that it may spend (default: all that the run has left)"),
            Argument("argv", nargs=argparse.REMAINDER, metavar="-- COMMAND"),
        ),
        details="It passes input, output and exit status through. It exits 124 at its limit,\n"
        "127 if the command cannot start, and 1 or 2 if it is refused.",
    ),
    "hook": CliCommand("operate.hook:hook", "answer a Claude Code hook; `init --hooks` sets this up"),
}
