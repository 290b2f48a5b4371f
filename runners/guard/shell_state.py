"""Tracks a shell's state from one command to the next."""

import posixpath
from collections.abc import Sequence
from typing import Self

from tree_sitter import Node

from runners.guard.command import UNKNOWN, Command, arguments, resolve
from runners.guard.scope import temp_folders
from runners.guard.syntax import Script


class ShellState:
    """A simulated shell's variables, functions, working directory and directory stack."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.functions: dict[str, tuple[Script, Node]] = {}
        self.pushed: tuple[str | None, ...] = ()

    @classmethod
    def at(cls, cwd: str) -> Self:
        """Return the state of a new shell that starts in `cwd`."""
        return cls({"PWD": cwd, "HOME": posixpath.expanduser("~"), "TMPDIR": temp_folders()[0]})

    def copy(self) -> Self:
        twin = type(self)(dict(self.variables))
        twin.functions, twin.pushed = dict(self.functions), self.pushed
        return twin

    @property
    def cwd(self) -> str | None:
        return resolve(self.variables["PWD"], None)

    def move(self, folder: str | None) -> None:
        """Change the working directory. None means that the new one is unknown."""
        self.variables.update(OLDPWD=self.variables["PWD"], PWD=folder or UNKNOWN)

    def set_arguments(self, args: Sequence[str]) -> None:
        self.variables.update({str(number): arg for number, arg in enumerate([*args, *[UNKNOWN] * 9][:9], 1)})
        self.variables["@"] = self.variables["*"] = " ".join(args)

    def apply(self, command: Command) -> None:
        """Apply the effect of `cd`, `pushd`, `popd` or `read`. Other commands change nothing."""
        match command.program:
            case "cd" | "pushd":
                if command.program == "pushd":
                    self.pushed += (self.cwd,)
                folder = arguments(command.args).operand(0) or self.variables["HOME"]
                self.move(resolve(self.variables.get("OLDPWD", "") if folder == "-" else folder, self.cwd))
            case "popd":
                self.move(self.pushed[-1] if self.pushed else None)
                self.pushed = self.pushed[:-1]
            case "read":
                self.variables.update(dict.fromkeys(arguments(command.args).operands, UNKNOWN))
