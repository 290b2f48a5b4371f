"""Predicts what a command would print, without running it."""

import re

from runners.guard.command import DOWNLOADED, PIPE, UNKNOWN, Command, arguments
from runners.guard.find import read_find
from runners.guard.scope import temp_folders
from runners.guard.words import unescaped

_FILTERS = ("base64", "gunzip", "gzip", "zcat", "sed", "awk", "grep", "head", "tail", "tr", "cut", "jq", "envsubst")


def output_of(command: Command, workspace: str) -> str:
    """Return the command's stdout, with placeholders for whatever cannot be predicted."""
    match [command.program, *command.args]:
        case ["curl" | "wget" | "http" | "https" | "xh", *_]:
            return DOWNLOADED
        case ["echo", "-e", *words]:
            return unescaped(" ".join(words)) + "\n"
        case ["echo", "-n", *words] | ["echo", *words]:
            return " ".join(words) + "\n"
        case ["printf", template, *words]:
            values = iter(words)
            return re.sub("%[sbd]", lambda _: next(values, ""), unescaped(template)) + "\n".join(values)
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return command.stdin
        case ["cat", file] if file.startswith(PIPE):
            return file[1:]
        case ["pwd", *_]:
            return command.cwd or UNKNOWN
        case ["git", "rev-parse", "--show-toplevel"] if (command.cwd or "").startswith(workspace):
            return workspace
        case ["which", program] | ["command", "-v", program]:
            return program
        case ["mktemp", *args]:
            given = arguments(args, "-p")
            return UNKNOWN if given.has("-p") or "/" in given.operand(0) else f"{temp_folders()[0]}/tmp.{UNKNOWN}"
        case ["find", *args]:
            return "\n".join(read_find(args).results)
        case ["cd" | "true" | ":" | "set", *_]:
            return ""
    return DOWNLOADED if command.program in _FILTERS and command.stdin.startswith(DOWNLOADED) else UNKNOWN
