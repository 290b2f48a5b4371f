"""Checks a shell line before an agent runs it.

The guard executes nothing, and allows whatever it cannot determine from the text. It is not a sandbox.
"""

from collections.abc import Callable, Iterator

from lanes.model.side_effects import Denial, deny_unless_allowed
from runners.guard.command import RuleMatch, ShellCommand
from runners.guard.line_reader import find_commands
from runners.guard.rules import deletes, git, installs, machine, network, never, publishing, sql, writes
from runners.guard.scope import GuardScope

__all__ = ["GuardScope", "check_shell_line"]

_RULES: tuple[Callable[[ShellCommand, GuardScope], Iterator[RuleMatch]], ...] = (
    git.check,
    publishing.check,
    sql.check,
    deletes.check,
    network.check,
    machine.check,
)


def check_shell_line(line: str, scope: GuardScope) -> Denial | None:
    """Return the first denial of any command that the line would run, or None if all are allowed."""
    denials = (each for command in find_commands(line, scope) for each in _check_command(command, scope))
    return next(filter(None, denials), None)


def _check_command(command: ShellCommand, scope: GuardScope) -> Iterator[Denial | None]:
    for rule in scope.never:
        if never.matches(rule, command):
            yield Denial("dangerous_command", f"This project never runs `{rule}`", f"taking `{rule}` out of `never`")
    if command.wants_help:
        return
    if scope.read_only and (name := git.mutating_command(command) or installs.install_command(command)):
        reason = f"`{name}` changes things, and a review only reads; report what should change instead"
        yield Denial("protected_path", reason, "running it in the lane's own run, not in the review")
    for check in _RULES:
        for name, reason in check(command, scope):
            yield deny_unless_allowed(name, reason, scope.allow)
    yield from map(scope.check_write, writes.paths_written(command))
