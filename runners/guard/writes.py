"""Finds the paths that a command would write, move or remove."""

import posixpath
from collections.abc import Iterator, Sequence

from runners.guard.command import Command, arguments, is_known, resolve
from runners.guard.git import read_git

# These change every operand. Each has its options that take a value.
_PLAIN = {"rm": "", "unlink": "", "tee": "", "shred": "-n -s", "touch": "-d -r -t --date", "truncate": "-s -r --size"}


def paths_written(command: Command) -> Iterator[str]:
    """Yield the absolute paths that the command would change, as far as its arguments and redirections show."""
    git = read_git(command)
    if git.verb:
        cwd, words = git.cwd, _by_git(git.verb, git.args, git.cwd)
    else:
        cwd, words = command.cwd, [*command.outputs, *_by_program(command)]
    for word in dict.fromkeys(words):
        path = resolve(word, cwd)
        if path and is_known(path) and not path.startswith("/dev/"):
            yield path


def _by_program(command: Command) -> list[str]:
    program, args = command.program, command.args
    if program in _PLAIN:
        return arguments(args, _PLAIN[program]).operands
    match program:
        case "cp" | "mv" | "ln" | "install":
            return _by_copy(args, command.cwd, moves=program == "mv")
        case "sed" | "perl":
            script = "-e -f --expression --file" if program == "sed" else "-e -E"
            # The suffix after `-i` is not a cluster of options, and BSD gives it as an empty word.
            given = arguments(["-i" if arg.startswith("-i") else arg for arg in args if arg], f"{script} -M -I")
            return given.operands[0 if given.has(script) else 1 :] if given.has("-i --in-place") else []
        case "dd":
            return [word[3:] for word in args if word.startswith("of=")]
        case "curl" | "wget" | "sort":
            option = "-O --output-document" if program == "wget" else "-o --output"
            return [file for file in arguments(args, f"{option} -H -d -X").values(option) if file != "-"]
    return []


def _by_git(verb: str, args: Sequence[str], cwd: str | None) -> list[str]:
    # `restore` and `checkout` are left out: the agent needs them to undo a change to another lane's file.
    if verb not in ("rm", "mv") or arguments(args).has("-n --dry-run"):
        return []
    return arguments(args).operands if verb == "rm" else _by_copy(args, cwd, moves=True)


def _by_copy(args: Sequence[str], cwd: str | None, *, moves: bool) -> list[str]:
    given = arguments(args, "-t --target-directory -S --suffix -m --mode -o -g")
    folders = given.values("-t --target-directory")
    if len(words := given.operands + folders[-1:]) < 2:
        return []
    *sources, target = words
    # Only the disk can tell whether `cp a b` writes b or b/a.
    is_folder = target.endswith("/") or len(sources) > 1 or posixpath.isdir(resolve(target, cwd) or "")
    if folders or (is_folder and not given.has("-T --no-target-directory")):
        written = [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
    else:
        written = [target]
    return sources + written if moves else written
