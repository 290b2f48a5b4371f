"""Declares the commands that check, configure and clean up a repository."""

from runners.schedulers.registry import SCHEDULERS
from tui.cli.arguments import Argument, CliCommand, OneOf, parse_duration
from tui.cli.commands.shared import JSON, SOME_LANES, flag, repeated_option, text_option

COMMANDS = {
    "doctor": CliCommand(
        "setup.doctor:doctor",
        "check the machine, the settings and the lanes; start no agent",
        "--json",
        (
            flag("--quick", "do not try the set-up and the checks"),
            flag("--notify", "also send a test event to the `notify` command"),
            JSON,
        ),
    ),
    "schedule": CliCommand(
        "setup.schedule:schedule",
        "have cron, systemd or another scheduler start the lanes",
        "cron --lane api --install",
        (
            Argument("kind", choices=tuple(SCHEDULERS), metavar="KIND", help=", ".join(SCHEDULERS)),
            SOME_LANES,
            OneOf(
                flag("--install", "install the schedule, if `doctor` passes"),
                flag("--remove", "remove this repository's schedule"),
            ),
            Argument(
                "--timeout",
                type=parse_duration,
                metavar="TIME",
                help="a job's time limit (default: enough for max_run)",
            ),
            text_option("--source", "URL", "for github: where pip gets loop-tui"),
            repeated_option("--secret", "NAME", "for github: pass on this secret too", dest="secrets"),
            JSON,
        ),
    ),
    "base": CliCommand(
        "operate.base:base",
        "show or change the branch on which work lands",
        "main",
        (Argument("branch", help="the new base", nargs="?", metavar="BRANCH"),),
    ),
    "clean": CliCommand(
        "operate.clean:clean",
        "remove workspaces and logs, once nothing is left to do",
        "--dry-run",
        (flag("--dry-run", "only say what would be removed"), JSON),
        details="While any run, question, signal or work is pending, it removes nothing and\n"
        "exits 1. The record and saved work always stay.",
    ),
    "uninstall": CliCommand(
        "setup.uninstall:uninstall",
        "remove all that loop-tui has added to the repository",
        "--dry-run",
        (
            flag("--dry-run", "only say what would be removed"),
            flag("--yes", "do not ask"),
            flag("--force", "also delete work that has not landed"),
            flag("--remote", "also delete loop-tui's refs on the shared remote"),
            JSON,
        ),
    ),
    "completion": CliCommand(
        "setup.completion:completion",
        "print a completion script for a shell",
        "bash",
        (Argument("shell", choices=["bash", "zsh", "fish"]),),
        details='For bash or zsh, add `eval "$(loop-tui completion SHELL)"` to its start-up\n'
        "file. For fish, add `loop-tui completion fish | source`.",
    ),
}
