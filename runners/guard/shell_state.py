"""Tracks a shell's state from one command to the next."""

import posixpath
from collections.abc import Sequence
from typing import Self

from tree_sitter import Node

from runners.guard.command import UNKNOWN, ShellCommand, parse_args, resolve_path
from runners.guard.scope import temp_folders
from runners.guard.syntax import ParsedScript


class ShellState:
    """A simulated shell's variables, functions, working directory and directory stack."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.functions: dict[str, tuple[ParsedScript, Node]] = {}
        self.directory_stack: tuple[str | None, ...] = ()

    @classmethod
    def starting_in(cls, cwd: str) -> Self:
        """Return the state of a new shell that starts in `cwd`."""
        return cls({"PWD": cwd, "HOME": posixpath.expanduser("~"), "TMPDIR": temp_folders()[0]})

    def copy(self) -> Self:
        clone = type(self)(dict(self.variables))
        clone.functions, clone.directory_stack = dict(self.functions), self.directory_stack
        return clone

    @property
    def cwd(self) -> str | None:
        return resolve_path(self.variables["PWD"], None)

    def change_directory(self, folder: str | None) -> None:
        """Change the working directory. None means that the new one is unknown."""
        self.variables.update(OLDPWD=self.variables["PWD"], PWD=folder or UNKNOWN)

    def set_arguments(self, args: Sequence[str]) -> None:
        self.variables.update({str(number): arg for number, arg in enumerate([*args, *[UNKNOWN] * 9][:9], 1)})
        self.variables["@"] = self.variables["*"] = " ".join(args)

    def apply_builtin(self, command: ShellCommand) -> None:
        """Apply the effect of `cd`, `pushd`, `popd` or `read`. Other commands change nothing."""
        match command.program:
            case "cd" | "pushd":
                if command.program == "pushd":
                    self.directory_stack += (self.cwd,)
                folder = parse_args(command.args).operand(0) or self.variables["HOME"]
                self.change_directory(
                    resolve_path(self.variables.get("OLDPWD", "") if folder == "-" else folder, self.cwd)
                )
            case "popd":
                self.change_directory(self.directory_stack[-1] if self.directory_stack else None)
                self.directory_stack = self.directory_stack[:-1]
            case "read":
                self.variables.update(dict.fromkeys(parse_args(command.args).operands, UNKNOWN))
