"""Checks a shell line before an agent runs it.

The guard executes nothing, and allows whatever it cannot determine from the text. It is not a sandbox.
"""

from collections.abc import Iterator

from lanes.side_effects import Objection, objection
from runners.guard import deletes, git, installs, machine, network, never, publishing, sql, writes
from runners.guard.command import Command
from runners.guard.reader import commands_in
from runners.guard.scope import Scope

__all__ = ["Scope", "judge"]

_RULES = (git, publishing, sql, deletes, network, machine)


def judge(line: str, scope: Scope) -> Objection | None:
    """Return the first denial of any command that the line would run, or None if all are allowed."""
    found = (each for command in commands_in(line, scope) for each in _objections(command, scope))
    return next(filter(None, found), None)


def _objections(command: Command, scope: Scope) -> Iterator[Objection | None]:
    for rule in scope.never:
        if never.matches(rule, command):
            yield Objection("dangerous_command", f"This project never runs `{rule}`", f"taking `{rule}` out of `never`")
    if command.wants_help:
        return
    if scope.read_only and (name := git.change_by(command) or installs.install_by(command)):
        reason = f"`{name}` changes things, and a review only reads; report what should change instead"
        yield Objection("protected_path", reason, "running it in the lane's own run, not in the review")
    for rules in _RULES:
        for name, reason in rules.findings(command, scope):
            yield objection(name, reason, scope.allow)
    yield from map(scope.may_write, writes.paths_written(command))
