"""Checks a shell line before an agent runs it.

The guard executes nothing, and allows whatever it cannot determine from the text. It is not a sandbox.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lanes.model.side_effects import Denial, deny_unless_allowed
from runners.guard.command import RuleMatch, ShellCommand, for_display
from runners.guard.line_reader import find_commands
from runners.guard.rules import (
    checkout,
    deletes,
    force,
    git,
    installs,
    machine,
    network,
    never,
    publishing,
    sql,
    writes,
)
from runners.guard.scope import GuardScope

__all__ = ["GuardScope", "Violation", "check_shell_line", "find_violation"]

_RULES: tuple[Callable[[ShellCommand, GuardScope], Iterator[RuleMatch]], ...] = (
    git.check,
    checkout.check,
    publishing.check,
    sql.check,
    deletes.check,
    network.check,
    machine.check,
)


class Violation(NamedTuple):
    """A denied command, and what the agent should do instead."""

    denial: Denial
    advice: str | None = None


def find_violation(line: str, scope: GuardScope) -> Violation | None:
    """Return the first violation by any command that the line would run, or None if all are allowed."""
    return next((each for command in find_commands(line, scope) for each in _check_command(command, scope)), None)


def check_shell_line(line: str, scope: GuardScope) -> Denial | None:
    """Return the line's first violation as a denial for the agent, with the advice added to its reason."""
    if (violation := find_violation(line, scope)) is None:
        return None
    denial, advice = violation
    return denial._replace(reason=f"{denial.reason}; {advice}") if advice else denial


def _check_command(command: ShellCommand, scope: GuardScope) -> Iterator[Violation]:
    for rule in scope.never:
        if never.matches(rule, command):
            reason = f"This project never runs `{rule}`"
            yield Violation(Denial("dangerous_command", reason, f"taking `{rule}` out of `never`"))
    if command.wants_help:
        return
    if scope.read_only and (name := git.mutating_command(command) or installs.install_command(command)):
        reason = f"`{name}` changes things, and a review only reads"
        review_denial = Denial("protected_path", reason, "running it in the lane's own run, not in the review")
        yield Violation(review_denial, "report what should change instead")
    for found in (each for check in _RULES for each in check(command, scope)):
        if denial := deny_unless_allowed(found.rule, found.harm, scope.allow):
            yield Violation(denial, found.advice)
    if scope.deny_force and force.is_forced(command):
        reason = f"`--force` overrides what `{for_display(command.program)}` refuses to do"
        denial = Denial("dangerous_command", reason, "`deny_force: false`", "with")
        yield Violation(denial, "mend what it objects to")
    yield from map(Violation, filter(None, map(scope.check_write, writes.paths_written(command))))
