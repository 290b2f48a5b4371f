"""`host:path`, and the command lines of `ssh` that reach it.

The far login shell may be of any kind, so a command holds only what all of them read alike. The path is not in it.
"""

import os
import re
import shlex

from msgspec import Struct

from lanes.errors import UsageError
from lanes.pattern import Pattern
from lanes.text import one_line

SERVE, SHELL = "_serve", "_shell"
PROGRAM = "loop-tui"

_ADDRESS = Pattern(r"(?P<host>(?:[^/:]*@)?\[[^]/]*\]|[^/:]+):(?P<path>.*)", re.DOTALL)
_HOST = Pattern(r"(\w[\w.@+-]*@)?(\w[\w.+-]*|\[[0-9A-Fa-f:][\w:.%]*\])", re.ASCII)
_UNQUOTABLE = Pattern(r"['\\!\x00-\x1f]|^-|^$")
# A shell that is not a login's seldom has the folders in which pipx, uv and Homebrew install.
_START = 'cd; PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"; exec "$0" "$@"'
# The operator's config may ask for any of these. Ours is no master, whose end would end their other sessions.
_OVERRIDES = ("RemoteCommand=none", "ClearAllForwardings=yes", "ControlMaster=no")


class Address(Struct, frozen=True):
    host: str  # as `ssh` is to get it, but for the brackets round an IPv6 address
    path: str  # from the far home, unless it is absolute
    program: str = PROGRAM

    def __post_init__(self) -> None:
        if not _HOST.fullmatch(self.host):
            raise UsageError(f"`{one_line(self.host, 60)}` is not a host; give NAME or USER@NAME, as for ssh")
        if self.path.startswith("//"):
            raise UsageError(f"`{one_line(str(self), 60)}` is not HOST:PATH; a port belongs in ~/.ssh/config")
        if _UNQUOTABLE.search(self.program):
            raise UsageError("--far-program takes a path with no ', \\ or ! in it, and no - at its start")

    @classmethod
    def parse(cls, word: str, programs: dict[str, str]) -> "Address | None":
        """As for scp, the colon comes before any slash. `programs` are by host, and for all others under ""."""
        if not (found := _ADDRESS.fullmatch(word)):
            return None
        host, path = found["host"], os.path.normpath(found["path"])
        named = (programs[name] for name in (host, host.rpartition("@")[2], "") if name in programs)
        return cls(host, "" if path in (".", "~") else path.removeprefix("~/"), next(named, PROGRAM))

    def __str__(self) -> str:
        return f"{self.host}:{self.path or '~'}"

    @property
    def machine(self) -> str:
        return self.host.rpartition("@")[2].strip("[]")

    @property
    def short(self) -> str:
        """Such as `box:shop`, for me@box.example.com:work/shop."""
        name = self.machine if self.machine[0].isdigit() else self.machine.partition(".")[0]
        return f"{name}:{self.path.rpartition('/')[2] or '~'}"

    def serve_command(self) -> list[str]:
        return self._ssh(["-T", "-o", "BatchMode=yes"], SERVE)

    def shell_command(self, folder: str) -> list[str]:
        return self._ssh(["-t", "-o", "ConnectTimeout=15"], SHELL, os.fsencode(folder).hex())

    def _ssh(self, options: list[str], *words: str) -> list[str]:
        far = shlex.join(["exec", "/bin/sh", "-c", _START, re.sub("^~/", "./", self.program), *words])
        overrides = [word for option in _OVERRIDES for word in ("-o", option)]
        return ["ssh", *options, *overrides, "--", self.host.replace("[", "").replace("]", ""), far]
