"""Unwraps commands that run other commands, such as `sudo`, `xargs` and `bash -c`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lanes.pattern import Pattern
from runners.guard.command import PIPE, UNKNOWN, Command, arguments
from runners.guard.find import read_find

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_STDIN = ("", "-", "/dev/stdin")
_UV = "--with --python -p --project --directory --package --extra --group --from --env-file"
# Programs that run the rest of their arguments as a command, each with its options that take a value.
_PREFIXES = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "env": "-u -C -S --unset --chdir --split-string",
    "timeout": "-s -k --signal --kill-after",
    "flock": "-w -E --timeout",
    "time": "-f -o --format --output",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "watch": "-n --interval",
    "doas": "-u",
    "exec": "-a",
    "npx": "-p --package",
    "uvx": _UV,
    "uv run": _UV,
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "bunx", "coproc"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn dlx", "yarn exec"), ""),
}
_INTERPRETER = Pattern(r"(python|node|ruby|perl|php)[\d.]*")


class Wrapped(NamedTuple):
    """A command or a script that a wrapper would run, and the state in which it starts."""

    words: Sequence[str]  # a command, or the arguments of the script
    stdin: str
    script: str | None = None
    folder: str = ""
    variables: Sequence[tuple[str, str]] = ()
    same_shell: bool = False


def wrapped_by(command: Command) -> Iterator[Wrapped]:
    """Yield whatever the command would run in turn. Yield nothing if it is not a wrapper."""
    program, args, stdin = command.program, command.args, command.stdin
    if program in _PREFIXES:
        yield from _after_prefix(program, args, stdin)
    elif args and f"{program} {args[0]}" in _PREFIXES:
        yield from _after_prefix(f"{program} {args[0]}", args[1:], stdin)
    elif program in _SHELLS:
        yield from _in_shell(args, stdin)
    elif program == "eval":
        yield Wrapped((), stdin, " ".join(args), same_shell=True)
    elif program in ("source", ".") and args:
        yield Wrapped((), "", _content(args[0], stdin), same_shell=True)
    elif program == "trap" and args:
        yield Wrapped((), "", args[0])
    elif program == "su":
        yield Wrapped((), "", "\n".join(arguments(args, "-c --command").values("-c --command")) or stdin)
    elif program == "git" and args[:2] == ["submodule", "foreach"]:
        yield Wrapped((), "", " ".join(arguments(args[2:], options_first=True).operands))
    elif program == "loop-tui":
        yield from _nested(args, stdin)
    elif program == "xargs":
        yield from _by_xargs(args, stdin)
    elif program == "find":
        find = read_find(args)
        for words in find.commands:
            yield from (Wrapped([word.replace("{}", result) for word in words], "") for result in find.results)
    elif program.startswith("python") and args[:1] == ["-m"]:
        yield Wrapped(args[1:], stdin)


def interpreted_by(command: Command) -> str:
    """Return the code that an interpreter such as Python or Node would run, or "" if the line does not show it."""
    if not (language := _INTERPRETER.fullmatch(command.program)):
        return ""
    inline = {"python": "-c -m", "php": "-r"}.get(language[1], "-e -E -p --eval --print")
    given = arguments(command.args, f"{inline} -W -X", options_first=True)
    return given.values(inline)[0] if given.has(inline) else _content(given.operand(0), command.stdin)


def _content(file: str, stdin: str) -> str:
    if file in _STDIN:
        return stdin
    return file[1:] if file.startswith(PIPE) else ""


def _after_prefix(prefix: str, args: Sequence[str], stdin: str) -> Iterator[Wrapped]:
    given = arguments(args, _PREFIXES[prefix], options_first=True)
    if prefix == "command" and given.has("-v -V"):
        return
    words = given.operands[1:] if prefix in ("timeout", "flock") else given.operands
    if prefix == "watch" or (prefix == "env" and given.has("-S --split-string")):
        yield Wrapped((), stdin, " ".join([*given.values("-S --split-string"), *words]))
    elif prefix == "sudo" and not words and given.has("-s -i"):
        yield Wrapped((), "", stdin)
    else:
        words = words[1:] if words[:1] == ["{"] else words  # the grammar does not know `time { ...; }`
        assignments = list(takewhile(lambda word: re.match(r"\w+=", word), words))
        variables = [(name, value) for name, _, value in (word.partition("=") for word in assignments)]
        folder = "".join(given.values("--chdir --directory " + {"env": "-C", "sudo": "-D"}.get(prefix, ""))[-1:])
        same_shell = prefix in ("command", "builtin", "time")
        yield Wrapped(words[len(assignments) :], stdin, None, folder, variables, same_shell)


def _in_shell(args: Sequence[str], stdin: str) -> Iterator[Wrapped]:
    given = arguments(args, "-o -O --rcfile --init-file", options_first=True)
    if given.has("-n"):  # only checks the syntax
        return
    if given.has("-c"):
        yield Wrapped(given.operands[2:], stdin, given.operand(0))
    elif given.has("-s"):
        yield Wrapped(given.operands, "", stdin)
    elif script := _content(given.operand(0), stdin):
        yield Wrapped(given.operands[1:], "", script)
    elif given.operands:  # a file, which `never` may name
        yield Wrapped([f"./{given.operand(0)}", *given.operands[1:]], stdin)


def _nested(args: Sequence[str], stdin: str) -> Iterator[Wrapped]:
    """Yield the command that `loop-tui nested` runs. All its options take a value, and may be abbreviated."""
    valued = " ".join(["-C", *(name[:end] for name in ("--format", "--purpose", "--max") for end in range(3, 10))])
    words = arguments(args, valued, options_first=True).operands
    if words[:1] == ["nested"]:
        yield Wrapped(arguments(words[1:], valued, options_first=True).operands, stdin)


def _by_xargs(args: Sequence[str], stdin: str) -> Iterator[Wrapped]:
    given = arguments(args, "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file", options_first=True)
    items = stdin.split()[:20] or [UNKNOWN]
    if mark := "".join(given.values("-I")[-1:]):
        yield from (Wrapped([word.replace(mark, item[:4096]) for word in given.operands], "") for item in items)
    elif given.operands:
        yield Wrapped([*given.operands, *items], "")
