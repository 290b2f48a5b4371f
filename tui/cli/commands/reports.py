"""Declares the commands that list what has happened."""

from tui.cli.arguments import Argument, CliCommand
from tui.cli.commands.shared import JSON, flag, item_option, lanes_option, text_option

COMMANDS = {
    "items": CliCommand(
        "report.items:items", "list the plan's items and their states", "--json", (lanes_option("only this lane"), JSON)
    ),
    "runs": CliCommand(
        "report.runs:runs", "list the recorded runs", "--lane api --json", (lanes_option("only this lane"), JSON)
    ),
    "logs": CliCommand(
        "report.logs:logs",
        "print what the agents did",
        "--lane api -f",
        (
            lanes_option("only this lane"),
            item_option("only this item"),
            Argument("--run", metavar="ID", help="this run (default: each lane's latest)"),
            Argument("-f", "--follow", action="store_true", help="keep printing, into later runs"),
            flag("--raw", "the agent's lines as it wrote them"),
            JSON,
        ),
    ),
    "knowledge": CliCommand(
        "report.knowledge:knowledge",
        "list, search, add or lint the lessons that agents are given",
        'search "database is locked"',
        (
            Argument("action", nargs="?", default="list", choices=["list", "search", "add", "lint"]),
            Argument("text", nargs="?", metavar="TEXT", help="what to search for, or the lesson to add"),
            Argument(
                "--error", action="append", dest="errors", metavar="T", help="add: give the lesson on this error text"
            ),
            Argument(
                "--file", action="append", dest="files", metavar="T", help="add: give the lesson on this path or glob"
            ),
            Argument(
                "--command", action="append", dest="commands", metavar="T", help="add: give the lesson on this command"
            ),
            Argument("--topic", action="append", dest="topics", metavar="T", help="add: give the lesson on this topic"),
            text_option("--evidence", "TEXT", "add: how you know"),
            flag("--confirmed", "add: mark it as confirmed; needs --evidence"),
            JSON,
        ),
    ),
    "check-lanes": CliCommand(
        "report.check_lanes:check_lanes",
        "check that commits keep to their lane's paths",
        "--range main~20..main",
        (Argument("--range", metavar="A..B", help="default: the last 50 commits, without merges"), JSON),
    ),
    "ledger": CliCommand(
        "report.ledger:ledger",
        "print one of Looper's ledgers or reports",
        "evidence --lane api",
        (
            Argument("name", nargs="?", metavar="NAME", help="a ledger or a report; with none, list them"),
            lanes_option("only this lane"),
            JSON,
        ),
    ),
}
