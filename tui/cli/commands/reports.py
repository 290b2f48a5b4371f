"""Declares the commands that list what has happened."""

from tui.cli.arguments import Argument, CliCommand
from tui.cli.commands.shared import JSON, SOME_LANES, flag, item_option, text_option

COMMANDS = {
    "items": CliCommand("report.items:items", "list the plan's items and their states", "--json", (SOME_LANES, JSON)),
    "runs": CliCommand("report.runs:runs", "list the recorded runs", "--lane api --json", (SOME_LANES, JSON)),
    "logs": CliCommand(
        "report.logs:logs",
        "print what the agents did",
        "--lane api -f",
        (
            SOME_LANES,
            item_option("only this item"),
            Argument("--run", metavar="ID", help="this run (default: each lane's latest)"),
            Argument("-f", "--follow", action="store_true", help="keep printing as the agents work"),
            flag("--raw", "print the agent's output unparsed"),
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
                "--error",
                action="append",
                dest="errors",
                metavar="T",
                help="give the new lesson when this error appears",
            ),
            Argument("--file", action="append", dest="files", metavar="T", help="give it for this path or glob"),
            Argument("--command", action="append", dest="commands", metavar="T", help="give it for this command"),
            Argument("--topic", action="append", dest="topics", metavar="T", help="give it for this topic"),
            text_option("--evidence", "TEXT", "how you know that it is true"),
            flag("--confirmed", "mark it as confirmed; needs --evidence"),
            JSON,
        ),
        details="`lint` exits 1 if a lesson is unreadable, disagrees with the index, or names\n"
        "a file that does not exist.",
    ),
    "check-lanes": CliCommand(
        "report.check_lanes:check_lanes",
        "check that commits keep to their lane's paths",
        "--range main~20..main",
        (Argument("--range", metavar="A..B", help="the commits (default: the last 50, without merges)"), JSON),
        details="It goes by each commit's `Lane:` trailer, and exits 1 on a violation.",
    ),
    "ledger": CliCommand(
        "report.ledger:ledger",
        "print one of Looper's ledgers or reports",
        "evidence --lane api",
        (
            Argument("name", nargs="?", metavar="NAME", help="a ledger or a report; with none, list them"),
            SOME_LANES,
            JSON,
        ),
    ),
}
