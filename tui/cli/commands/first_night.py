"""Declares the six commands of a first night, in the order in which they are used."""

import argparse

from lanes.layouts import LAYOUTS
from tui.cli.arguments import Argument, CliCommand, OneOf, parse_dollars, parse_positive_int
from tui.cli.commands.shared import (
    JOB_OPTIONS,
    JSON,
    NO_SANDBOX,
    ONE_LANE,
    SOME_LANES,
    alternatives,
    flag,
    screen_options,
    text_option,
)

COMMANDS = {
    "demo": CliCommand(
        "operate.screen:open_demo",
        "try it out: scripted agents work on a scratch repository",
        arguments=screen_options(argparse.SUPPRESS),
        details="Without a terminal, it prints the morning's brief and ends.",
    ),
    "init": CliCommand(
        "setup.init:init",
        "set up a loop from a goal, a brief or a backlog",
        '--goal "Add CSV export"',
        (
            Argument("--goal", metavar="TEXT", help="what should be true when the task is finished"),
            Argument("--from", dest="source", metavar="PATH", help="a brief, a backlog or issues:LABEL; - for stdin"),
            Argument(
                "--workers",
                type=parse_positive_int,
                metavar="N",
                help="divide the work into items, for N agents at once",
            ),
            Argument(
                "--land", choices=["auto", "review", "pr"], metavar="HOW", help="auto, review, or pr for pull requests"
            ),
            flag("--private", "keep the loop's files out of git, and change no tracked file"),
            Argument(
                "--check",
                action="append",
                dest="checks",
                metavar="CMD",
                help="a command that must pass for work to land",
            ),
            Argument("--lanes", metavar="a,b", help="give each of these lanes a task"),
            flag("--hooks", "also install the hooks for interactive Claude Code"),
            Argument("--layout", metavar="L", help=alternatives(LAYOUTS)),
            flag("--no-mcp", "with --layout loopkit, write no .mcp.json"),
            Argument("--persona", action="append", dest="personas", metavar="ID", help="add a suggested persona"),
            flag("--next", "begin a new task from the next steps in DONE.md"),
            OneOf(
                flag("--beside", "begin a new lane beside the unfinished ones"),
                flag("--after", "add the work to an unfinished lane's plan"),
                flag("--force", "overwrite the task and the method, after saving them"),
            ),
            flag("--strict", "write nothing if a prerequisite is missing"),
        ),
        details="It writes only what is missing, so it is safe to run twice.",
    ),
    "plan": CliCommand(
        "operate.plan:plan",
        "have an agent propose a plan of items, for you to approve",
        "--yes",
        (
            ONE_LANE,
            flag("--yes", "approve what is proposed, with its checks, without asking"),
            OneOf(
                Argument("--change", metavar="TEXT", help="ask for changes to the proposal, or to the plan"),
                flag("--edit", "edit the proposal in $EDITOR"),
                flag("--drop", "drop the proposal, or stop the planner"),
            ),
            text_option("--proposal", "ID", "pick among several proposals"),
            Argument("--cap", type=parse_dollars, metavar="USD", help="the most that the lane may spend from now on"),
            NO_SANDBOX,
            JSON,
        ),
    ),
    "run": CliCommand(
        "start.run:run",
        "start the agents; they keep working after you log out",
        "--lane api --until 07:00 --detach",
        (
            SOME_LANES,
            OneOf(
                flag("--once", "make one run for each agent, then stop"),
                Argument("--runs", type=parse_positive_int, metavar="N", help="at most N runs for each agent"),
            ),
            Argument("--until", metavar="HH:MM", help="start no run after this local time"),
            Argument(
                "--cap",
                type=parse_dollars,
                metavar="USD",
                help="the most that these lanes may spend together, until you start them again",
            ),
            flag("--detach", "return once the lanes have started"),
            flag("--resume", "also start lanes that were paused, drained or cancelled; keep their cap"),
            flag("--commit-task", "commit your edits to the lanes' loop files first"),
            flag("--allow-red", "start even if the base branch fails its checks, or has none"),
            flag("--skip-permissions", "let the agents use any tool without asking"),
            NO_SANDBOX,
            *JOB_OPTIONS,
            JSON,
        ),
        details="Without `--detach`, it prints the activity and reads keys: `q`, `s` or `h`\n"
        "drains the lanes, `c` or `n` skips a wait, and ctrl+c cancels. SIGTERM ends\n"
        "the run and keeps its work, without pausing the lane. A hang-up does nothing.",
    ),
    "status": CliCommand(
        "report.status:status",
        "say what each lane is doing",
        "--check",
        (
            flag("--check", "exit 1 if anything needs you"),
            OneOf(flag("--short", "one short line, for a status bar"), JSON),
        ),
    ),
    "brief": CliCommand(
        "report.brief:brief",
        "sum up what has happened, and what needs you",
        "--since 8h --markdown",
        (
            Argument("--since", metavar="WHEN", help="8h, 23:00 or a date (default: when you last looked)"),
            OneOf(flag("--markdown", "print a report to send to a colleague"), JSON),
        ),
    ),
}
