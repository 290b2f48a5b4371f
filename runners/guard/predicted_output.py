"""Predicts what a command would print, without running it."""

import re

from runners.guard.command import DOWNLOADED, PIPE, UNKNOWN, ShellCommand, parse_args
from runners.guard.expansion import unescape
from runners.guard.find_args import parse_find
from runners.guard.scope import is_within, temp_folders

_FILTERS = ("base64", "gunzip", "gzip", "zcat", "sed", "awk", "grep", "head", "tail", "tr", "cut", "jq", "envsubst")


def predict_output(command: ShellCommand, workspace: str) -> str:
    """Return the command's stdout, with placeholders for whatever cannot be predicted."""
    match [command.program, *command.args]:
        case ["curl" | "wget" | "http" | "https" | "xh", *_]:
            return DOWNLOADED
        case ["echo", "-e", *words]:
            return unescape(" ".join(words)) + "\n"
        case ["echo", "-n", *words] | ["echo", *words]:
            return " ".join(words) + "\n"
        case ["printf", template, *words]:
            values = iter(words)
            return re.sub("%[sbd]", lambda _: next(values, ""), unescape(template)) + "\n".join(values)
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return command.stdin
        case ["cat", file] if file.startswith(PIPE):
            return file[1:]
        case ["pwd", *_]:
            return command.cwd or UNKNOWN
        case ["git", "rev-parse", "--show-toplevel"] if is_within(command.cwd or "", workspace):
            return workspace
        case ["git", "ls-files" | "status", *_] | ["git", "diff", "--name-only"]:
            return f"./{UNKNOWN}"
        case ["which", program] | ["command", "-v", program]:
            return program
        case ["mktemp", *args]:
            parsed = parse_args(args, "-p")
            return UNKNOWN if parsed.has("-p") or "/" in parsed.operand(0) else f"{temp_folders()[0]}/tmp.{UNKNOWN}"
        case ["find", *args]:
            return "\n".join(parse_find(args).results)
        case ["cd" | "true" | ":" | "set", *_]:
            return ""
    return DOWNLOADED if command.program in _FILTERS and command.stdin.startswith(DOWNLOADED) else UNKNOWN
