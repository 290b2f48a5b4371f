"""Declares every command with its arguments in `COMMANDS`, and builds the argument parser from that table."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from lanes.layouts import LAYOUTS
from lanes.record.signals.types import NAMED_SIGNALS, SIGNAL_TYPES, signals_where
from lanes.settings.agent_programs import OUTPUT_FORMATS
from runners.schedulers.registry import SCHEDULERS
from tui.cli.arguments import (
    Argument,
    CliCommand,
    Completers,
    OneOf,
    add_arguments,
    parse_dollars,
    parse_duration,
    parse_positive_int,
)

_USAGE = "loop-tui [-C PATH] [[HOST:]PATH ...] [--read-only]\n       loop-tui [-C PATH] COMMAND ..."
_OPTIONS_WITH_VALUE = ("-C", "--theme", "--far-program")
_DESCRIPTION = "The control room for coding agents that work unattended. With no command, it opens the screen."


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments, building only the subcommand parsers that they may need."""
    words = [word for previous, word in zip(["", *argv], argv, strict=False) if previous not in _OPTIONS_WITH_VALUE]
    first = next((word for word in words if not word.startswith("-")), None)
    if (first is None or first in COMMANDS) and ("-h" in words or "--help" in words):
        return build_full_parser().parse_args(argv)
    # Building every command's parser would take as long as running a short command.
    if first in COMMANDS:
        return _build_parser([name for name in COMMANDS if name in argv], {}).parse_args(argv)
    return _build_parser([], {}).parse_intermixed_args(argv)


def build_full_parser(completers: Completers | None = None) -> argparse.ArgumentParser:
    """Return the parser with every command, for help and completion."""
    return _build_parser(list(COMMANDS), completers or {})


def _build_parser(names: Sequence[str], completers: Completers) -> argparse.ArgumentParser:
    """Build a parser with these commands. With none, it takes the paths of repositories to open on the screen."""
    parser = argparse.ArgumentParser(
        prog="loop-tui",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog="examples:\n  loop-tui demo\n  loop-tui ~/shop --read-only\n  loop-tui . box:shop me@gpu:/srv/blog",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser, MAIN_ARGUMENTS, completers)
    if not names:
        parser.add_argument("paths", nargs="*", metavar="PATH")
        parser.set_defaults(handler="operate.screen:open_screen")
        return parser

    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", prog="loop-tui")
    for name in names:
        _add_command(subparsers.add_parser, name, COMMANDS[name], completers)
    return parser


def _add_command(
    add_parser: Callable[..., argparse.ArgumentParser], words: str, command: CliCommand, completers: Completers
) -> None:
    """Add a command and its subcommands. `words` are what is typed for it, such as `item add`."""
    example = f"example:\n  loop-tui {words} {command.example}".rstrip()
    parser = add_parser(
        words.rpartition(" ")[2],
        help=command.summary,
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog="\n\n".join(filter(None, (command.details, example))),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser, (*_EVERY_COMMAND, *command.arguments), completers)
    parser.set_defaults(handler=command.handler)
    if command.actions:
        actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)
        for name, action in command.actions.items():
            _add_command(actions.add_parser, f"{words} {name}", action, completers)


def _flag(name: str, help: str) -> Argument:
    return Argument(name, action="store_true", help=help)


def _text(name: str, metavar: str, help: str) -> Argument:
    """Declare an option whose value is "" if it is not given."""
    return Argument(name, default="", metavar=metavar, help=help)


def _repeated(name: str, metavar: str, help: str, dest: str | None = None) -> Argument:
    """Declare an option whose values are collected in a list, which is empty if it is not given."""
    return Argument(name, action="append", default=[], dest=dest, metavar=metavar, help=help)


def _folder(default: object) -> Argument:
    help = "work as if started there"
    return Argument("-C", dest="folder", type=Path, default=default, metavar="PATH", help=help, completes="folders")


def _ascii(default: object) -> Argument:
    return Argument("--ascii", action="store_true", default=default, help="show ASCII characters only")


def _screen_options(default: object) -> tuple[Argument, ...]:
    themes = "such as light, high-contrast or 16-colour"
    return (
        Argument("--theme", default=default, metavar="THEME", help=themes, completes="themes"),
        Argument("--mouse", action="store_true", default=default, help="click to select, and use the wheel"),
        Argument(
            "--no-mouse", action="store_false", dest="mouse", default=default, help="leave the mouse to the terminal"
        ),
    )


def _lanes(help: str) -> Argument:
    help = f"{help}; may be repeated"
    return Argument("--lane", action="append", dest="lanes", metavar="L", help=help, completes="lanes")


def _item(help: str) -> Argument:
    return Argument("--item", default="", metavar="ID", help=help, completes="items")


def _alternatives(names: Iterable[str]) -> str:
    """Join the names as in "a, b or c"."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _signal_list() -> str:
    """Return the part of the help that says what each signal of the `signal` command does."""
    rows = {
        ", ".join(filter(None, (name, declared.alias))): declared.help
        for name, declared in SIGNAL_TYPES.items()
        if name in NAMED_SIGNALS
    }
    width = max(map(len, rows))
    return "\n".join(["signals to a lane:", *(f"  {names:{width}}  {help}" for names, help in rows.items())])


MAIN_ARGUMENTS = (
    _folder(Path()),
    _flag("--read-only", "watch, and offer no action"),
    _repeated("--far-program", "[HOST=]PATH", "where loop-tui is on that host, or on all; may be repeated"),
    _ascii(False),
    *_screen_options(None),
    _flag("--version", "print the version"),
)
# These have no default after a command, where it would replace a value that was given before the command.
_EVERY_COMMAND = (_folder(argparse.SUPPRESS), _ascii(argparse.SUPPRESS))

_JSON = _flag("--json", "print JSON")
_ONE_LANE = Argument("--lane", metavar="L", help="may be left out when there is only one", completes="lanes")
_ITEM = _item("the item, in a lane with `workers`")
_NO_WAIT = _flag("--detach", "do not wait for the result")
_NO_SANDBOX = _flag("--no-sandbox", "run agents and checks unconfined, with all your rights")
_JOB_OPTIONS = (
    Argument("--timeout", type=parse_duration, metavar="TIME", help="shorten max_run so that all is over by then"),
    Argument(
        "--scheduled", nargs=2, metavar=("KIND", "CRON"), help="for the jobs of `schedule`: who starts this, and when"
    ),
)
_MESSAGE_ARGUMENTS = (_ONE_LANE, _ITEM, Argument("text", metavar="TEXT"), _JSON)
_DECISION_ARGUMENTS = (
    _ONE_LANE,
    _ITEM,
    _text("--run", "ID", "pick among several candidates"),
    _text("--reason", "TEXT", "why; the next run reads it after a reject"),
    Argument("--minutes", metavar="N", help="how long your review took; it is charged to the lane"),
    _NO_SANDBOX,
    _NO_WAIT,
    _JSON,
)
_TAKING_REFUND = _alternatives(signals_where(lambda each: each.takes_refund))
_ONE_ITEM = (
    Argument("id", metavar="ID", help="the item; `loop-tui items` lists them", completes="items"),
    _ONE_LANE,
    _JSON,
)
_ITEM_ACTIONS = {
    "add": CliCommand(
        "operate.item:add",
        "add an item to the end of the plan",
        '"Export as CSV" --depends W-2 --check "pytest tests/test_csv.py"',
        (
            Argument("title", metavar="TITLE", help="what is to be built, in a line"),
            OneOf(
                Argument("details", nargs="?", metavar="DETAILS", help="all that its agent should know; - reads stdin"),
                Argument("--details", dest="details_option", metavar="TEXT", help="the same as DETAILS"),
            ),
            Argument(
                "--depends",
                action="append",
                default=[],
                metavar="ID,ID",
                help="the items that must come first",
                completes="items",
            ),
            _repeated("--paths", "PATH,PATH", "what it will change; items whose paths overlap do not run together"),
            _text("--check", "CMD", "must pass for the item to be finished"),
            _text("--id", "ID", "default: the next free one"),
            _ONE_LANE,
            _NO_WAIT,
            _JSON,
        ),
    ),
    "edit": CliCommand("operate.item:edit", "open one item in $VISUAL or $EDITOR", "W-3", (*_ONE_ITEM, _NO_WAIT)),
    "skip": CliCommand("operate.item:send", "leave an item out; those that depend on it go on", "W-3", _ONE_ITEM),
    "retry": CliCommand(
        "operate.item:send", "bring back an item that is blocked, cancelled or skipped", "W-3", _ONE_ITEM
    ),
    "first": CliCommand("operate.item:send", "start an item before the others", "W-3", _ONE_ITEM),
    "model": CliCommand(
        "operate.item:send",
        "give an item's later runs another model",
        "W-3 opus",
        (*_ONE_ITEM, Argument("model", nargs="?", default="", metavar="MODEL", help="default: the lane's again")),
    ),
}

COMMANDS = {
    "demo": CliCommand(
        "operate.screen:open_demo",
        "watch a stand-in agent work on a scratch repository",
        arguments=_screen_options(argparse.SUPPRESS),
    ),
    "init": CliCommand(
        "setup.init:init",
        "set up a loop from a goal, a brief or a backlog",
        '--goal "Add CSV export"',
        (
            Argument("--goal", metavar="TEXT", help="what should be true when the task is finished"),
            Argument("--from", dest="source", metavar="PATH", help="a brief, a checklist or a backlog; - for stdin"),
            Argument("--workers", type=parse_positive_int, metavar="N", help="plan it as items, for N agents at once"),
            _flag("--private", "keep the loop's files out of git, and change no tracked file"),
            Argument("--check", action="append", dest="checks", metavar="CMD", help="must pass for work to land"),
            Argument("--lanes", metavar="a,b", help="give each of these lanes a task"),
            _flag("--hooks", "also install the hooks for interactive Claude Code"),
            Argument("--layout", metavar="L", help=_alternatives(LAYOUTS)),
            _flag("--no-mcp", "with --layout loopkit, write no .mcp.json"),
            Argument("--persona", action="append", dest="personas", metavar="ID", help="add a suggested persona"),
            _flag("--next", "begin a done lane's next round from its follow-ups"),
            OneOf(
                _flag("--beside", "begin a new lane beside the unfinished ones"),
                _flag("--after", "add it to an unfinished lane's plan"),
                _flag("--force", "overwrite the task and the method, after saving them"),
            ),
            _flag("--strict", "write nothing if a prerequisite is missing"),
        ),
    ),
    "doctor": CliCommand(
        "setup.doctor:doctor",
        "check everything, start no agent",
        "--json",
        (
            _flag("--quick", "do not try the set-up and the checks"),
            _flag("--notify", "also send a test event to the `notify` command"),
            _JSON,
        ),
    ),
    "run": CliCommand(
        "operate.run:run",
        "supervise lanes",
        "--lane api --until 07:00 --detach",
        (
            _lanes("only this lane (default: all)"),
            OneOf(
                _flag("--once", "one run; an answer or a resume will not start another"),
                Argument("--runs", type=parse_positive_int, metavar="N", help="at most N runs"),
            ),
            Argument("--until", metavar="HH:MM", help="start no run after this local time"),
            Argument(
                "--cap",
                type=parse_dollars,
                metavar="USD",
                help="the most that these lanes may spend together, until you start them again",
            ),
            _flag("--detach", "return once the lanes have started"),
            _flag("--resume", "lift a pause, drain or cancel first"),
            _flag("--commit-task", "commit your edits to the lanes' loop files first"),
            _flag("--allow-red", "go on though the base is red or has no checks"),
            _flag("--skip-permissions", "let the agents use any tool unasked"),
            _NO_SANDBOX,
            *_JOB_OPTIONS,
            _JSON,
        ),
    ),
    "signal": CliCommand(
        "operate.signal:signal",
        "cancel, drain, pause, resume or redirect lanes",
        "drain --all --wait",
        (
            Argument("name", choices=NAMED_SIGNALS, metavar="NAME", help="one of the signals below"),
            OneOf(_lanes("the lane, if there are several"), _flag("--all", "every lane")),
            _item("with cancel, resume or run_now: only this item"),
            _text("--run", "ID", "cancel this run, and spare a later one"),
            _text("--reason", "TEXT", "kept with the signal"),
            _repeated("--refund", "usd=5", f"with {_TAKING_REFUND}: add to the lane's budget"),
            _text("--strategy", "TEXT", f"with {_TAKING_REFUND}: what the lane is to do differently"),
            _repeated("--set", "KEY=VALUE", "a value that the signal needs", dest="values"),
            _flag("--reset", "with resume: count commits for checkpoints anew"),
            _flag("--wait", "return when it is in effect"),
            _NO_SANDBOX,
            _JSON,
        ),
        details=_signal_list(),
    ),
    "status": CliCommand(
        "report.status:status",
        "say what each lane is doing",
        "--check",
        (
            _flag("--check", "exit 1 if anything needs you"),
            OneOf(_flag("--short", "one short line, for a status bar"), _JSON),
        ),
    ),
    "brief": CliCommand(
        "report.brief:brief",
        "sum up what has happened, and what needs you",
        "--since 8h --markdown",
        (
            Argument("--since", metavar="WHEN", help="8h, 23:00 or a date (default: when you last looked)"),
            OneOf(_flag("--markdown", "print Markdown"), _JSON),
        ),
    ),
    "plan": CliCommand(
        "operate.plan:plan",
        "have the planner propose items, and approve them",
        "--yes",
        (
            _ONE_LANE,
            _flag("--yes", "approve what is proposed, with its checks, without asking"),
            OneOf(
                Argument("--change", metavar="TEXT", help="have the planner change the proposal, or else the plan"),
                _flag("--edit", "edit the proposal in $EDITOR"),
                _flag("--drop", "drop the proposal, or stop the planner"),
            ),
            _text("--proposal", "ID", "pick among several proposals"),
            Argument("--cap", type=parse_dollars, metavar="USD", help="the most that the lane may spend from now on"),
            _NO_SANDBOX,
            _JSON,
        ),
    ),
    "items": CliCommand(
        "report.items:items", "list the plan's items, and how each stands", "--json", (_lanes("only this lane"), _JSON)
    ),
    "item": CliCommand("", "change the plan, also during the night", "skip W-3", actions=_ITEM_ACTIONS),
    "runs": CliCommand(
        "report.runs:runs", "list the recorded runs", "--lane api --json", (_lanes("only this lane"), _JSON)
    ),
    "logs": CliCommand(
        "report.logs:logs",
        "print what the agents did",
        "--lane api -f",
        (
            _lanes("only this lane"),
            _item("only this item"),
            Argument("--run", metavar="ID", help="this run (default: each lane's latest)"),
            Argument("-f", "--follow", action="store_true", help="keep printing, into later runs"),
            _flag("--raw", "the agent's lines as it wrote them"),
            _JSON,
        ),
    ),
    "answer": CliCommand(
        "operate.signal:message", "answer a blocked lane's question", '--lane auth "Use SQLite"', _MESSAGE_ARGUMENTS
    ),
    "steer": CliCommand(
        "operate.signal:message", "send a message to a lane's agent", '--lane api "Tests first"', _MESSAGE_ARGUMENTS
    ),
    "accept": CliCommand(
        "operate.signal:decide", "land a lane's held work, if it passes the checks", "--lane api", _DECISION_ARGUMENTS
    ),
    "reject": CliCommand(
        "operate.signal:decide",
        "save a lane's held work and reset it",
        '--lane api --reason "Too broad"',
        _DECISION_ARGUMENTS,
    ),
    "revise": CliCommand(
        "operate.revise:revise",
        "request changes to held work; on landed work, add an item for them",
        '--item W-3 --comment "shop/cart.py:12:Round down here" "Add a test for it"',
        (
            _ONE_LANE,
            _ITEM,
            _text("--run", "ID", "the work of this run; `runs` lists them"),
            _repeated(
                "--comment", "PATH:LINE:TEXT", "on a line, or a range such as 10-14; may be repeated", "comments"
            ),
            Argument("text", nargs="?", default="", metavar="TEXT", help="a general note"),
            _NO_SANDBOX,
            _NO_WAIT,
            _JSON,
        ),
    ),
    "undo": CliCommand(
        "operate.signal:decide",
        "revert a landed run, if the checks pass without it",
        "--lane api --run ID",
        (
            _ONE_LANE,
            _text("--run", "ID", "a run that has landed; `runs` lists them"),
            _item("all that this item has landed"),
            _text("--reason", "TEXT", "why; the next run reads it"),
            _NO_SANDBOX,
            _NO_WAIT,
            _JSON,
        ),
    ),
    "verify": CliCommand(
        "operate.verify:verify",
        "test a lane's done claim, or check its work without landing it",
        "--lane api",
        (_ONE_LANE, _NO_SANDBOX, _JSON),
    ),
    "reopen": CliCommand(
        "operate.signal:reopen",
        "set a lane's done claim aside, so that it works on",
        "--lane api",
        (_ONE_LANE, _NO_SANDBOX, _JSON),
    ),
    "check-lanes": CliCommand(
        "report.check_lanes:check_lanes",
        "check that commits keep to their lane's paths",
        "--range main~20..main",
        (Argument("--range", metavar="A..B", help="default: the last 50 commits that are no merges"), _JSON),
    ),
    "knowledge": CliCommand(
        "report.knowledge:knowledge",
        "list, search, add or lint the lessons",
        'search "database is locked"',
        (
            Argument("action", nargs="?", default="list", choices=["list", "search", "add", "lint"]),
            Argument("text", nargs="?", metavar="TEXT", help="what to search for, or the lesson to add"),
            Argument("--error", action="append", dest="errors", metavar="T", help="add: fire on this error text"),
            Argument("--file", action="append", dest="files", metavar="T", help="add: fire on this path or glob"),
            Argument("--command", action="append", dest="commands", metavar="T", help="add: fire on this command"),
            Argument("--topic", action="append", dest="topics", metavar="T", help="add: fire on this topic"),
            _text("--evidence", "TEXT", "add: how you know"),
            _flag("--confirmed", "add: it is no guess; needs --evidence"),
            _JSON,
        ),
    ),
    "ledger": CliCommand(
        "report.ledger:ledger",
        "print a ledger, or the ROI or bridge report",
        "evidence --lane api",
        (
            Argument("name", nargs="?", metavar="NAME", help="a ledger or a report; with none, list them"),
            _lanes("only this lane"),
            _JSON,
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
            _text("--target", "REF", "the work that it is about (default: the run's item)"),
            _text("--instrument", "REF", "the path or name of the tool that it is about"),
            _text("--kind", "K", "of the instrument, such as skill, validator or script"),
            _text("--effect", "E", "of the instrument, such as helped, blocked or wasted"),
            _repeated("--evidence", "T", "a file, run or command that shows it; may be repeated"),
            _repeated("--suggest", "T", "a change to consider later; may be repeated"),
            _repeated("--improves", "T", "an objective that this change would better; may be repeated"),
            _repeated("--worsens", "T", "one that it would weaken; may be repeated"),
            _repeated("--measured-by", "T", "how to tell; may be repeated"),
            _JSON,
        ),
    ),
    "nested": CliCommand(
        "operate.nested:nested",
        "inside a run, run a command on its lease",
        "--max usd=1 --purpose Review -- ./review.sh",
        (
            _text("--format", "F", f"of its output: {_alternatives(OUTPUT_FORMATS)}"),
            _text("--purpose", "TEXT", "kept in the ledger"),
            _repeated("--max", "usd=1", "less than the rest of the lease"),
            Argument("argv", nargs=argparse.REMAINDER, metavar="-- COMMAND"),
        ),
    ),
    "tick": CliCommand(
        "operate.tick:tick",
        "do one pass of the scheduler",
        "--json",
        (
            _flag("--detach", "return once the runs have started"),
            _lanes("start only this lane"),
            _NO_SANDBOX,
            *_JOB_OPTIONS,
            _JSON,
        ),
    ),
    "schedule": CliCommand(
        "setup.schedule:schedule",
        "print, install or remove what a scheduler needs to start the lanes",
        "cron --lane api --install",
        (
            Argument("kind", choices=tuple(SCHEDULERS), metavar="KIND", help=", ".join(SCHEDULERS)),
            _lanes("only this lane (default: all)"),
            OneOf(
                _flag("--install", "put it in place, if `doctor` passes"),
                _flag("--remove", "take this repository's entries out again"),
            ),
            Argument("--timeout", type=parse_duration, metavar="TIME", help="of a job (default: enough for max_run)"),
            _text("--source", "URL", "github: where pip is to get loop-tui"),
            _repeated("--secret", "NAME", "github: pass on this secret too", dest="secrets"),
            _JSON,
        ),
    ),
    "base": CliCommand(
        "operate.base:base",
        "say on which branch work lands, or choose another",
        "main",
        (Argument("branch", help="the new base", nargs="?", metavar="BRANCH"),),
    ),
    "clean": CliCommand(
        "operate.clean:clean",
        "remove workspaces, logs and ledger files, once nothing is left to do",
        "--dry-run",
        (_flag("--dry-run", "say what would be removed"), _JSON),
    ),
    "uninstall": CliCommand(
        "setup.uninstall:uninstall",
        "remove loop-tui's files, refs, workspaces and schedules from the repository",
        "--dry-run",
        (
            _flag("--dry-run", "only say what would be removed"),
            _flag("--yes", "do not ask"),
            _flag("--force", "give up work that has not landed"),
            _flag("--remote", "also delete our refs on the remote that `remote:` names"),
            _JSON,
        ),
    ),
    "completion": CliCommand(
        "setup.completion:completion",
        "print a completion script for a shell",
        "bash",
        (Argument("shell", choices=["bash", "zsh", "fish"]),),
    ),
    "hook": CliCommand("operate.hook:hook", "answer a Claude Code hook; `init --hooks` installs the calls"),
}
