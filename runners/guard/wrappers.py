"""Unwraps commands that run other commands, such as `sudo`, `xargs` and `bash -c`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from runners.guard.command import PIPE, UNKNOWN, ShellCommand, parse_args
from runners.guard.find_args import parse_find

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_STDIN = ("", "-", "/dev/stdin")
_UV_VALUE_OPTIONS = "--with --python -p --project --directory --package --extra --group --from --env-file"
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
    "uvx": _UV_VALUE_OPTIONS,
    "uv run": _UV_VALUE_OPTIONS,
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "bunx", "coproc"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn dlx", "yarn exec"), ""),
}
_INTERPRETER = re.compile(r"(python|node|ruby|perl|php)[\d.]*")


class WrappedCommand(NamedTuple):
    """A command or a script that a wrapper would run, and the state in which it starts."""

    words: Sequence[str]  # a command, or the arguments of the script
    stdin: str
    script: str | None = None
    folder: str = ""
    variables: Sequence[tuple[str, str]] = ()
    same_shell: bool = False


def unwrap(command: ShellCommand) -> Iterator[WrappedCommand]:
    """Yield whatever the command would run in turn. Yield nothing if it is not a wrapper."""
    program, args, stdin = command.program, command.args, command.stdin
    if program in _PREFIXES:
        yield from _unwrap_prefix(program, args, stdin)
    elif args and f"{program} {args[0]}" in _PREFIXES:
        yield from _unwrap_prefix(f"{program} {args[0]}", args[1:], stdin)
    elif program in _SHELLS:
        yield from _unwrap_shell(args, stdin)
    elif program == "eval":
        yield WrappedCommand((), stdin, " ".join(args), same_shell=True)
    elif program in ("source", ".") and args:
        yield WrappedCommand((), "", _visible_content(args[0], stdin), same_shell=True)
    elif program == "trap" and args:
        yield WrappedCommand((), "", args[0])
    elif program == "su":
        yield WrappedCommand((), "", "\n".join(parse_args(args, "-c --command").values("-c --command")) or stdin)
    elif program == "git" and args[:2] == ["submodule", "foreach"]:
        yield WrappedCommand((), "", " ".join(parse_args(args[2:], options_first=True).operands))
    elif program == "loop-tui":
        yield from _unwrap_nested(args, stdin)
    elif program == "xargs":
        yield from _unwrap_xargs(args, stdin)
    elif program == "find":
        find = parse_find(args)
        for words in find.commands:
            yield from (WrappedCommand([word.replace("{}", result) for word in words], "") for result in find.results)
    elif program.startswith("python") and args[:1] == ["-m"]:
        yield WrappedCommand(args[1:], stdin)


def interpreter_code(command: ShellCommand) -> str:
    """Return the code that an interpreter such as Python or Node would run, or "" if the line does not show it."""
    if not (language := _INTERPRETER.fullmatch(command.program)):
        return ""
    inline = {"python": "-c -m", "php": "-r"}.get(language[1], "-e -E -p --eval --print")
    parsed = parse_args(command.args, f"{inline} -W -X", options_first=True)
    return parsed.values(inline)[0] if parsed.has(inline) else _visible_content(parsed.operand(0), command.stdin)


def _visible_content(file: str, stdin: str) -> str:
    if file in _STDIN:
        return stdin
    return file[1:] if file.startswith(PIPE) else ""


def _unwrap_prefix(prefix: str, args: Sequence[str], stdin: str) -> Iterator[WrappedCommand]:
    parsed = parse_args(args, _PREFIXES[prefix], options_first=True)
    if prefix == "command" and parsed.has("-v -V"):
        return
    words = parsed.operands[1:] if prefix in ("timeout", "flock") else parsed.operands
    if prefix == "watch" or (prefix == "env" and parsed.has("-S --split-string")):
        yield WrappedCommand((), stdin, " ".join([*parsed.values("-S --split-string"), *words]))
    elif prefix == "sudo" and not words and parsed.has("-s -i"):
        yield WrappedCommand((), "", stdin)
    else:
        words = words[1:] if words[:1] == ["{"] else words  # the grammar does not know `time { ...; }`
        assignments = list(takewhile(lambda word: re.match(r"\w+=", word), words))
        variables = [(name, value) for name, _, value in (word.partition("=") for word in assignments)]
        folder = "".join(parsed.values("--chdir --directory " + {"env": "-C", "sudo": "-D"}.get(prefix, ""))[-1:])
        same_shell = prefix in ("command", "builtin", "time")
        yield WrappedCommand(words[len(assignments) :], stdin, None, folder, variables, same_shell)


def _unwrap_shell(args: Sequence[str], stdin: str) -> Iterator[WrappedCommand]:
    parsed = parse_args(args, "-o -O --rcfile --init-file", options_first=True)
    if parsed.has("-n"):  # only checks the syntax
        return
    if parsed.has("-c"):
        yield WrappedCommand(parsed.operands[2:], stdin, parsed.operand(0))
    elif parsed.has("-s"):
        yield WrappedCommand(parsed.operands, "", stdin)
    elif script := _visible_content(parsed.operand(0), stdin):
        yield WrappedCommand(parsed.operands[1:], "", script)
    elif parsed.operands:  # a file, which `never` may name
        yield WrappedCommand([f"./{parsed.operand(0)}", *parsed.operands[1:]], stdin)


def _unwrap_nested(args: Sequence[str], stdin: str) -> Iterator[WrappedCommand]:
    """Yield the command that `loop-tui nested` runs. All its options take a value, and may be abbreviated."""
    value_options = " ".join(
        ["-C", *(name[:end] for name in ("--format", "--purpose", "--max") for end in range(3, 10))]
    )
    words = parse_args(args, value_options, options_first=True).operands
    if words[:1] == ["nested"]:
        yield WrappedCommand(parse_args(words[1:], value_options, options_first=True).operands, stdin)


def _unwrap_xargs(args: Sequence[str], stdin: str) -> Iterator[WrappedCommand]:
    parsed = parse_args(
        args, "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file", options_first=True
    )
    items = stdin.split()[:20] or [UNKNOWN]
    if placeholder := "".join(parsed.values("-I")[-1:]):
        yield from (
            WrappedCommand([word.replace(placeholder, item[:4096]) for word in parsed.operands], "") for item in items
        )
    elif parsed.operands:
        yield WrappedCommand([*parsed.operands, *items], "")
