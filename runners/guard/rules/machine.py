"""Rules against commands that endanger the machine, including running a download without reading it."""

import posixpath
import re
from collections.abc import Iterator

from runners.guard.command import DOWNLOADED, RuleMatch, ShellCommand, parse_args, resolve_path
from runners.guard.scope import GuardScope
from runners.guard.wrappers import interpreter_code

FORK_BOMB = ":(){ :|:& };:"  # the line reader reports a fork bomb as a program of this name
_DISK = r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|mapper/|md|dm-|loop|mem$)"
_POWER_COMMANDS = ("shutdown", "reboot", "halt", "poweroff")
_SYSTEM_FOLDERS = ("/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/opt", "/root", "/sbin", "/usr", "/var")


def check(command: ShellCommand, scope: GuardScope) -> Iterator[RuleMatch]:
    if command.program == DOWNLOADED or interpreter_code(command).startswith(DOWNLOADED):
        yield RuleMatch(
            "download_to_shell",
            "A download by `curl` or `wget` would run unread",
            "save it to a file and read it first",
        )
    if command.program == "kill" and "-1" in command.args[1:] and not scope.is_confined:
        yield RuleMatch("dangerous_command", "`kill -1` signals every process", "name your own by its id")
    if _changes_system_folder(command):
        harm_to_folder = f"`{command.program} -R` would change a whole system or home folder"
        yield RuleMatch("dangerous_command", harm_to_folder, "name the files")
    if harm := _describe_harm(command):
        yield RuleMatch("dangerous_command", harm)


def _changes_system_folder(command: ShellCommand) -> bool:
    if command.program not in ("chmod", "chown", "chgrp"):
        return False
    parsed = parse_args(command.args)
    paths = {resolve_path(word.removesuffix("*"), command.cwd) for word in parsed.operands}
    return parsed.has("-R --recursive") and bool(paths & {*_SYSTEM_FOLDERS, posixpath.expanduser("~")})


def _describe_harm(command: ShellCommand) -> str | None:
    program, parsed = command.program, parse_args(command.args)
    if program == FORK_BOMB:
        return "A function that pipes into itself in the background is a fork bomb"
    if program in _POWER_COMMANDS or (program == "systemctl" and parsed.operand(0) in _POWER_COMMANDS):
        return f"`{program}` would stop the machine"
    if re.fullmatch(r"mkfs(\.\w+)?|mke2fs|mkswap", program):
        is_image = parsed.operands and not any(word.startswith("/dev/") for word in parsed.operands)
        return None if is_image else f"`{program}` would erase a disk"
    written = list(command.outputs)
    if program == "dd":
        written += [word[3:] for word in command.args if word.startswith("of=")]
    elif program in ("shred", "wipefs", "blkdiscard", "tee"):
        written += parsed.operands
    if any(re.match(_DISK, resolve_path(word, command.cwd) or "") for word in written):
        return f"`{program or '>'}` would overwrite a disk"
    return None
