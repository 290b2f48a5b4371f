"""Declares every command with its arguments, in one module for each group that `--help` shows."""

from tui.cli.commands import automation, first_night, reports, review, steering, upkeep

# By heading, in the order of `--help`.
COMMAND_GROUPS = {
    "a first night": first_night.COMMANDS,
    "review the work": review.COMMANDS,
    "steer the agents": steering.COMMANDS,
    "look closer": reports.COMMANDS,
    "set up and clean up": upkeep.COMMANDS,
    "for schedulers and agents": automation.COMMANDS,
}
COMMANDS = {name: command for group in COMMAND_GROUPS.values() for name, command in group.items()}
