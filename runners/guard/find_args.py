"""Parses the arguments of `find`."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from runners.guard.command import UNKNOWN

_EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_NON_FILTERS = ("-delete", "-depth", "-mindepth", "-maxdepth", "-print", "-print0", "-xdev", "-type")


class FindArgs(NamedTuple):
    """What a `find` command searches, whether it deletes, and the commands that it runs."""

    roots: list[str]
    is_filtered: bool  # it filters by name, age or the like
    deletes: bool
    commands: list[list[str]]
    names: list[str]  # globs of which the name of each result matches one; empty if that is not known

    @property
    def results(self) -> list[str]:
        """Return the paths that it would find: each root, or an unknown path below it if the search is filtered."""
        if not self.is_filtered:
            return self.roots
        return [f"{root}/{UNKNOWN}{name}" for root in self.roots for name in self.names[:20] or [""]]


def parse_find(args: Sequence[str]) -> FindArgs:
    args = list(dropwhile(lambda word: word in ("-H", "-L", "-P"), args))
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), args))
    commands, tests, names = [], [], []
    words = iter(args[len(roots) :])
    previous = ""
    for word in words:
        if word in _EXEC_ACTIONS:
            commands.append(list(takewhile(lambda each: each not in (";", "+"), words)))
        elif word.startswith("-"):
            tests.append(word)
            if word == "-name" and previous not in ("!", "-not"):
                names.append(next(words, ""))
        previous = word
    is_filtered = any(test not in _NON_FILTERS for test in tests)
    deletes = "-delete" in tests or any(command[:1] == ["rm"] for command in commands)
    return FindArgs(roots or ["."], is_filtered, deletes, commands, names)
