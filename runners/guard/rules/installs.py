"""Detects package installs, which a reviewer may not run."""

from runners.guard.command import ShellCommand
from runners.guard.subcommands import is_dry_run, match_subcommand

_SUBCOMMANDS = {
    **dict.fromkeys(
        ("npm", "pnpm", "yarn", "bun"), "install, i, ci, add, remove, rm, uninstall, update, upgrade, link"
    ),
    **dict.fromkeys(("pip", "pip3", "pipx", "gem", "brew"), "install, uninstall, upgrade"),
    **dict.fromkeys(("apt", "apt-get", "dnf", "yum", "apk"), "install, add, remove, purge, upgrade"),
    **dict.fromkeys(("conda", "mamba", "micromamba"), "install, create, remove, update"),
    **dict.fromkeys(("poetry", "pdm", "pipenv", "cargo", "bundle"), "install, uninstall, add, remove, update, sync"),
    "uv": "add, remove, sync, lock, pip install, pip uninstall, pip sync, tool install",
    "go": "get, install, mod tidy",
    "composer": "install, require, remove, update",
}


def install_command(command: ShellCommand) -> str | None:
    """Return the command's name, such as `npm install`, if it installs or removes packages."""
    if command.program == "yarn" and command.args in ([], ["--frozen-lockfile"], ["--immutable"]):
        return "yarn"
    return None if is_dry_run(command) else match_subcommand(command, _SUBCOMMANDS)
