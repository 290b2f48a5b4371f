"""Declares the commands that a scheduler, an agent or a hook calls."""

import argparse

from lanes.settings.agent_programs import OUTPUT_FORMATS
from tui.cli.arguments import Argument, CliCommand
from tui.cli.commands.shared import (
    JOB_OPTIONS,
    JSON,
    NO_SANDBOX,
    alternatives,
    flag,
    lanes_option,
    repeated_option,
    text_option,
)

COMMANDS = {
    "tick": CliCommand(
        "operate.tick:tick",
        "start the runs that are due, once; for cron and the like",
        "--json",
        (
            flag("--detach", "return once the runs have started"),
            lanes_option("start only this lane"),
            NO_SANDBOX,
            *JOB_OPTIONS,
            JSON,
        ),
    ),
    "note": CliCommand(
        "operate.note:note",
        "inside a run, record a looper log",
        '--grain tool --effect blocked "The linter hangs"',
        (
            Argument("text", metavar="TEXT", help="what was seen"),
            Argument("--lane", metavar="L", help="outside a run: the lane, if there are several", completes="lanes"),
            Argument("--grain", default="task", metavar="G", help="micro, skill, composition, scaffold, tool or task"),
            text_option("--target", "REF", "the work that it is about (default: the run's item)"),
            text_option("--instrument", "REF", "the path or name of the tool that it is about"),
            text_option("--kind", "K", "of the instrument, such as skill, validator or script"),
            text_option("--effect", "E", "of the instrument, such as helped, blocked or wasted"),
            repeated_option("--evidence", "T", "a file, run or command that shows it; may be repeated"),
            repeated_option("--suggest", "T", "a change to consider later; may be repeated"),
            repeated_option("--improves", "T", "an objective that this change would improve; may be repeated"),
            repeated_option("--worsens", "T", "one that it would weaken; may be repeated"),
            repeated_option("--measured-by", "T", "how to tell; may be repeated"),
            JSON,
        ),
    ),
    "nested": CliCommand(
        "operate.nested:nested",
        "inside a run, start another agent within its spending limit",
        "--max usd=1 --purpose Review -- ./review.sh",
        (
            text_option("--format", "F", f"of its output: {alternatives(OUTPUT_FORMATS)}"),
            text_option("--purpose", "TEXT", "kept in the ledger"),
            repeated_option("--max", "usd=1", "the most that it may spend (default: all that the run has left)"),
            Argument("argv", nargs=argparse.REMAINDER, metavar="-- COMMAND"),
        ),
    ),
    "hook": CliCommand("operate.hook:hook", "answer a Claude Code hook; `init --hooks` sets this up"),
}
