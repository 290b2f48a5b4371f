"""Finds the paths that a command would write, move or remove."""

import posixpath
from collections.abc import Iterator, Sequence

from runners.guard.command import ShellCommand, is_known, parse_args, resolve_path
from runners.guard.rules.git import parse_git

# These change every operand. Each has its options that take a value.
_WRITES_ALL_OPERANDS = {
    "rm": "",
    "unlink": "",
    "tee": "",
    "shred": "-n -s",
    "touch": "-d -r -t --date",
    "truncate": "-s -r --size",
}


def paths_written(command: ShellCommand) -> Iterator[str]:
    """Yield the absolute paths that the command would change, as far as its arguments and redirections show."""
    git = parse_git(command)
    if git:
        cwd, words = git.cwd, _written_by_git(git.subcommand, git.args, git.cwd)
    else:
        cwd, words = command.cwd, [*command.outputs, *_written_by_program(command)]
    for word in dict.fromkeys(words):
        path = resolve_path(word, cwd)
        if path and is_known(path) and not _is_device(path):
            yield path


def _written_by_program(command: ShellCommand) -> list[str]:
    program, args = command.program, command.args
    if program in _WRITES_ALL_OPERANDS:
        return parse_args(args, _WRITES_ALL_OPERANDS[program]).operands
    match program:
        case "cp" | "mv" | "ln" | "install":
            return written_by_copy(args, command.cwd, moves=program == "mv")
        case "sed" | "perl":
            script = "-e -f --expression --file" if program == "sed" else "-e -E"
            # The suffix after `-i` is not a cluster of options, and BSD gives it as an empty word.
            parsed = parse_args(["-i" if arg.startswith("-i") else arg for arg in args if arg], f"{script} -M -I")
            return parsed.operands[0 if parsed.has(script) else 1 :] if parsed.has("-i --in-place") else []
        case "dd":
            return [word[3:] for word in args if word.startswith("of=")]
        case "curl" | "wget" | "sort":
            option = "-O --output-document" if program == "wget" else "-o --output"
            return [file for file in parse_args(args, f"{option} -H -d -X").values(option) if file != "-"]
    return []


def _written_by_git(subcommand: str, args: Sequence[str], cwd: str | None) -> list[str]:
    # `restore` and `checkout` are left out: the agent needs them to undo a change to another lane's file.
    if subcommand not in ("rm", "mv") or parse_args(args).has("-n --dry-run"):
        return []
    return parse_args(args).operands if subcommand == "rm" else written_by_copy(args, cwd, moves=True)


def written_by_copy(args: Sequence[str], cwd: str | None, *, moves: bool) -> list[str]:
    """Return the words for the paths that `cp` or its like would change, given its arguments."""
    parsed = parse_args(args, "-t --target-directory -S --suffix -m --mode -o -g")
    folders = parsed.values("-t --target-directory")
    if len(words := parsed.operands + folders[-1:]) < 2:
        return []
    *sources, target = words
    # Only the disk can tell whether `cp a b` writes b or b/a.
    is_folder = target.endswith("/") or len(sources) > 1 or posixpath.isdir(resolve_path(target, cwd) or "")
    if folders or (is_folder and not parsed.has("-T --no-target-directory")):
        written = [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
    else:
        written = [target]
    return sources + written if moves else written


def _is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")
