"""Defines the command line's arguments. Each command names its handler, which is imported only when it is chosen."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from lanes.settings.agent_programs import OUTPUT_FORMATS

SIGNALS = (
    "cancel",
    "drain",
    "pause_after_current",
    "pause",
    "resume",
    "run_now",
    "replan",
    "force_sync",
    "freeze_scope",
    "unfreeze_scope",
    "escalate_to_master",
    "retire_loop",
    "split_loop",
    "change_resource_envelope",
    "change_bridge_target",
)
SCHEDULERS = ("cron", "systemd", "launchd", "windows", "github", "routine")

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
        return _build_parser([name for name in COMMANDS if name in argv]).parse_args(argv)
    return _build_parser([]).parse_intermixed_args(argv)


def build_full_parser() -> argparse.ArgumentParser:
    """Return the parser with every command, for help and completion."""
    return _build_parser(list(COMMANDS))


def _build_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    """Build a parser with these commands. With none, it takes the paths of repositories to open on the screen."""
    parser = argparse.ArgumentParser(
        prog="loop-tui",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog="examples:\n  loop-tui demo\n  loop-tui ~/shop --read-only\n  loop-tui . box:shop me@gpu:/srv/blog",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_folder_option(parser, Path())
    parser.add_argument("--read-only", action="store_true", help="watch, and offer no action")
    parser.add_argument(
        "--far-program",
        action="append",
        default=[],
        metavar="[HOST=]PATH",
        help="where loop-tui is on that host, or on all; may be repeated",
    )
    _add_ascii_option(parser, False)
    _add_screen_options(parser, None)
    parser.add_argument("--version", action="store_true", help="print the version")
    if not names:
        parser.add_argument("paths", nargs="*", metavar="PATH")
        parser.set_defaults(handler="operate.screen:open_screen")
        return parser

    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", prog="loop-tui")
    for name in names:
        handler, summary, example, add_arguments = COMMANDS[name]
        command = commands.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            epilog=f"example:\n  loop-tui {name} {example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        _add_folder_option(command, argparse.SUPPRESS)
        _add_ascii_option(command, argparse.SUPPRESS)
        if name == "demo":
            _add_screen_options(command, argparse.SUPPRESS)
        add_arguments(command)
        command.set_defaults(handler=handler)
    return parser


def _add_folder_option(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument(
        "-C", dest="folder", type=Path, default=default, metavar="PATH", help="work as if started there"
    )


def _add_doctor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--notify", action="store_true", help="also send a test event to the `notify` command")
    _add_json_option(parser)


def _add_ascii_option(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument("--ascii", action="store_true", default=default, help="show ASCII characters only")


def _add_screen_options(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument("--theme", default=default, metavar="THEME", help="such as light, high-contrast or 16-colour")
    parser.add_argument("--mouse", action="store_true", default=default, help="click to select, and use the wheel")
    parser.add_argument(
        "--no-mouse", action="store_false", dest="mouse", default=default, help="leave the mouse to the terminal"
    )


def _add_completion_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])


def _add_json_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_lanes_option(parser: "argparse._ActionsContainer", help_text: str) -> None:
    parser.add_argument("--lane", action="append", dest="lanes", metavar="L", help=f"{help_text}; may be repeated")


def _add_one_lane_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lane", metavar="L", help="may be left out when there is only one")


def _parse_positive_int(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 10**9):
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)


def _parse_dollars(text: str) -> float:
    if not (re.fullmatch(r"\$?[0-9]{0,9}\.?[0-9]{1,4}", text) and float(text.removeprefix("$")) > 0):
        raise argparse.ArgumentTypeError("expected dollars above zero, such as 20 or 2.50")
    return float(text.removeprefix("$"))


def _parse_duration(text: str) -> float:
    from lanes.util.times import parse_duration

    if not (seconds := parse_duration(text)) or seconds > 366 * 86400:
        raise argparse.ArgumentTypeError("expected a duration, such as 90m or 2h")
    return seconds


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout", type=_parse_duration, metavar="TIME", help="shorten max_run so that all is over by then"
    )
    parser.add_argument(
        "--scheduled", nargs=2, metavar=("KIND", "CRON"), help="for the jobs of `schedule`: who starts this, and when"
    )


def _add_no_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--goal", metavar="TEXT", help="what should be true when the task is finished")
    parser.add_argument("--check", action="append", dest="checks", metavar="CMD", help="must pass for work to land")
    parser.add_argument("--lanes", metavar="a,b", help="give each of these lanes a task")
    parser.add_argument("--hooks", action="store_true", help="also install the hooks for interactive Claude Code")
    parser.add_argument("--layout", metavar="L", help="compounding, loopkit, ralph, improvement, cairn or looper")
    parser.add_argument("--next", action="store_true", help="begin a done lane's next round from its follow-ups")
    parser.add_argument("--force", action="store_true", help="overwrite the task and the method, after saving them")
    parser.add_argument("--strict", action="store_true", help="write nothing if a prerequisite is missing")


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    _add_lanes_option(parser, "only this lane (default: all)")
    amount = parser.add_mutually_exclusive_group()
    amount.add_argument("--once", action="store_true", help="one run; an answer or a resume will not start another")
    amount.add_argument("--runs", type=_parse_positive_int, metavar="N", help="at most N runs")
    parser.add_argument("--until", metavar="HH:MM", help="start no run after this local time")
    parser.add_argument(
        "--cap", type=_parse_dollars, metavar="USD", help="the most that each lane may spend from now on"
    )
    parser.add_argument("--detach", action="store_true", help="return once the lanes have started")
    parser.add_argument("--resume", action="store_true", help="lift a pause, drain or cancel first")
    parser.add_argument("--commit-task", action="store_true", help="commit your edits to the lanes' loop files first")
    parser.add_argument("--allow-red", action="store_true", help="go on though the base is red or has no checks")
    parser.add_argument("--skip-permissions", action="store_true", help="let the agents use any tool unasked")
    _add_job_options(parser)
    _add_json_option(parser)


def _add_signal_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=SIGNALS, metavar="NAME", help=", ".join(SIGNALS))
    target = parser.add_mutually_exclusive_group(required=True)
    _add_lanes_option(target, "the lane")
    target.add_argument("--all", action="store_true", help="every lane")
    parser.add_argument("--run", default="", metavar="ID", help="cancel this run, and spare a later one")
    parser.add_argument("--reason", default="", metavar="TEXT", help="kept with the signal")
    parser.add_argument(
        "--refund", action="append", default=[], metavar="usd=5", help="with resume: add to the lane's budget"
    )
    parser.add_argument(
        "--strategy", default="", metavar="TEXT", help="with resume: what the lane is to do differently"
    )
    parser.add_argument(
        "--set", action="append", default=[], dest="values", metavar="KEY=VALUE", help="a value that the signal needs"
    )
    parser.add_argument("--reset", action="store_true", help="with resume: count commits for checkpoints anew")
    parser.add_argument("--wait", action="store_true", help="return when it is in effect")
    _add_json_option(parser)


def _add_status_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs you")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--short", action="store_true", help="one short line, for a status bar")
    _add_json_option(form)


def _add_brief_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--since", metavar="WHEN", help="8h, 23:00 or a date (default: when you last looked)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="print Markdown")
    _add_json_option(form)


def _add_runs_arguments(parser: argparse.ArgumentParser) -> None:
    _add_lanes_option(parser, "only this lane")
    _add_json_option(parser)


def _add_logs_arguments(parser: argparse.ArgumentParser) -> None:
    _add_lanes_option(parser, "only this lane")
    parser.add_argument("--run", metavar="ID", help="this run (default: each lane's latest)")
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing, into later runs")
    parser.add_argument("--raw", action="store_true", help="the agent's lines as it wrote them")
    _add_json_option(parser)


def _add_message_arguments(parser: argparse.ArgumentParser) -> None:
    _add_one_lane_option(parser)
    parser.add_argument("text", metavar="TEXT")
    _add_json_option(parser)


def _add_decision_arguments(parser: argparse.ArgumentParser) -> None:
    _add_one_lane_option(parser)
    parser.add_argument("--run", default="", metavar="ID", help="pick among several candidates")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why; the next run reads it after a reject")
    parser.add_argument("--minutes", metavar="N", help="how long your review took; it is charged to the lane")
    parser.add_argument("--detach", action="store_true", help="do not wait for the result")
    _add_json_option(parser)


def _add_undo_arguments(parser: argparse.ArgumentParser) -> None:
    _add_one_lane_option(parser)
    parser.add_argument("--run", required=True, metavar="ID", help="a run that has landed; `runs` lists them")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why; the next run reads it")
    parser.add_argument("--detach", action="store_true", help="do not wait for the result")
    parser.set_defaults(minutes=None)
    _add_json_option(parser)


def _add_verify_arguments(parser: argparse.ArgumentParser) -> None:
    _add_one_lane_option(parser)
    _add_json_option(parser)


def _add_check_lanes_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--range", metavar="A..B", help="default: the last 50 commits that are no merges")
    _add_json_option(parser)


def _add_knowledge_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", choices=["list", "search", "add", "lint"])
    parser.add_argument("text", nargs="?", metavar="TEXT", help="what to search for, or the lesson to add")
    for kind, help_text in (
        ("error", "error text"),
        ("file", "path or glob"),
        ("command", "command"),
        ("topic", "topic"),
    ):
        parser.add_argument(
            f"--{kind}", action="append", dest=f"{kind}s", metavar="T", help=f"add: fire on this {help_text}"
        )
    parser.add_argument("--evidence", default="", metavar="TEXT", help="add: how you know")
    parser.add_argument("--confirmed", action="store_true", help="add: it is no guess; needs --evidence")
    _add_json_option(parser)


def _add_ledger_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a ledger or a report; with none, list them")
    _add_lanes_option(parser, "only this lane")
    _add_json_option(parser)


def _add_note_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="what was seen")
    parser.add_argument("--lane", metavar="L", help="outside a run: the lane of a note of your own")
    parser.add_argument(
        "--grain", default="task", metavar="G", help="micro, skill, composition, scaffold, tool or task"
    )
    parser.add_argument(
        "--target", default="", metavar="REF", help="the work that it is about (default: the run's item)"
    )
    parser.add_argument("--instrument", default="", metavar="REF", help="the path or name of the tool that it is about")
    parser.add_argument("--kind", default="", metavar="K", help="of the instrument, such as skill, validator or script")
    parser.add_argument(
        "--effect", default="", metavar="E", help="of the instrument, such as helped, blocked or wasted"
    )
    for name, help_text in (
        ("evidence", "a file, run or command that shows it"),
        ("suggest", "a change to consider later"),
        ("improves", "an objective that this change would better"),
        ("worsens", "one that it would weaken"),
        ("measured-by", "how to tell"),
    ):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="T", help=f"{help_text}; may be repeated")
    _add_json_option(parser)


def _add_nested_arguments(parser: argparse.ArgumentParser) -> None:
    formats = f"{', '.join(OUTPUT_FORMATS[:-1])} or {OUTPUT_FORMATS[-1]}"
    parser.add_argument("--format", default="", metavar="F", help=f"of its output: {formats}")
    parser.add_argument("--purpose", default="", metavar="TEXT", help="kept in the ledger")
    parser.add_argument("--max", action="append", default=[], metavar="usd=1", help="less than the rest of the lease")
    parser.add_argument("argv", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def _add_tick_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--detach", action="store_true", help="return once the runs have started")
    _add_lanes_option(parser, "start only this lane")
    _add_job_options(parser)
    _add_json_option(parser)


def _add_schedule_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=SCHEDULERS, metavar="KIND", help=", ".join(SCHEDULERS))
    _add_lanes_option(parser, "only this lane (default: all)")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--install", action="store_true", help="put it in place, if `doctor` passes")
    action.add_argument("--remove", action="store_true", help="take this repository's entries out again")
    parser.add_argument(
        "--timeout", type=_parse_duration, metavar="TIME", help="of a job (default: enough for max_run)"
    )
    parser.add_argument("--source", default="", metavar="URL", help="github: where pip is to get loop-tui")
    parser.add_argument(
        "--secret", action="append", default=[], dest="secrets", metavar="NAME", help="github: pass on this secret too"
    )
    _add_json_option(parser)


def _add_clean_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would be removed")
    _add_json_option(parser)


# By name: the handler as "module:function" under tui.cli, a summary, example arguments, and what adds the arguments.
COMMANDS = {
    "demo": ("operate.screen:open_demo", "watch a stand-in agent work on a scratch repository", "", _add_no_arguments),
    "init": (
        "setup.init:init",
        "set up a loop, or begin a done lane's next task",
        '--goal "Add CSV export"',
        _add_init_arguments,
    ),
    "doctor": ("setup.doctor:doctor", "check everything, start nothing", "--json", _add_doctor_arguments),
    "run": ("operate.run:run", "supervise lanes", "--lane api --until 07:00 --detach", _add_run_arguments),
    "signal": (
        "operate.signal:signal",
        "cancel, drain, pause, resume or redirect lanes",
        "drain --all --wait",
        _add_signal_arguments,
    ),
    "status": ("report.status:status", "say what each lane is doing", "--check", _add_status_arguments),
    "brief": (
        "report.brief:brief",
        "sum up what has happened, and what needs you",
        "--since 8h --markdown",
        _add_brief_arguments,
    ),
    "runs": ("report.runs:runs", "list the recorded runs", "--lane api --json", _add_runs_arguments),
    "logs": ("report.logs:logs", "print what the agents did", "--lane api -f", _add_logs_arguments),
    "answer": (
        "operate.signal:message",
        "answer a blocked lane's question",
        '--lane auth "Use SQLite"',
        _add_message_arguments,
    ),
    "steer": (
        "operate.signal:message",
        "send a message to a lane's agent",
        '--lane api "Tests first"',
        _add_message_arguments,
    ),
    "accept": (
        "operate.signal:decide",
        "land a lane's held work, if it passes the checks",
        "--lane api",
        _add_decision_arguments,
    ),
    "reject": (
        "operate.signal:decide",
        "save a lane's held work and reset it",
        '--lane api --reason "Too broad"',
        _add_decision_arguments,
    ),
    "undo": (
        "operate.signal:decide",
        "revert a landed run, if the checks pass without it",
        "--lane api --run ID",
        _add_undo_arguments,
    ),
    "verify": (
        "operate.verify:verify",
        "test a lane's done claim, or check its work without landing it",
        "--lane api",
        _add_verify_arguments,
    ),
    "reopen": (
        "operate.signal:reopen",
        "set a lane's done claim aside, so that it works on",
        "--lane api",
        _add_verify_arguments,
    ),
    "check-lanes": (
        "report.check_lanes:check_lanes",
        "check that commits keep to their lane's paths",
        "--range main~20..main",
        _add_check_lanes_arguments,
    ),
    "knowledge": (
        "report.knowledge:knowledge",
        "list, search, add or lint the lessons",
        'search "database is locked"',
        _add_knowledge_arguments,
    ),
    "ledger": (
        "report.ledger:ledger",
        "print a ledger, or the ROI or bridge report",
        "evidence --lane api",
        _add_ledger_arguments,
    ),
    "note": (
        "operate.note:note",
        "inside a run, record a looper log",
        '--grain tool --effect blocked "The linter hangs"',
        _add_note_arguments,
    ),
    "nested": (
        "operate.nested:nested",
        "inside a run, run a command on its lease",
        "-- claude -p --output-format stream-json --verbose Review",
        _add_nested_arguments,
    ),
    "tick": ("operate.tick:tick", "do one pass of the scheduler", "--json", _add_tick_arguments),
    "schedule": (
        "setup.schedule:schedule",
        "print, install or remove what a scheduler needs to start the lanes",
        "cron --lane api --install",
        _add_schedule_arguments,
    ),
    "clean": (
        "operate.clean:clean",
        "remove worktrees, logs and ledger files, once nothing is left to do",
        "--dry-run",
        _add_clean_arguments,
    ),
    "completion": (
        "setup.completion:completion",
        "print a completion script for a shell",
        "bash",
        _add_completion_arguments,
    ),
    "hook": (
        "operate.hook:hook",
        "answer a Claude Code hook; `init --hooks` installs the calls",
        "",
        _add_no_arguments,
    ),
}
