"""Parses `host:path`, and builds the `ssh` command lines that reach it.

The remote host's login shell may be of any kind, so commands use only syntax that all shells read alike. The
repository's path is never part of a command.
"""

import os
import re
import shlex

from msgspec import Struct

from lanes.util.errors import UsageError
from lanes.util.text import one_line

SERVE, SHELL, ATTACH = "_serve", "_shell", "_attach"
PROGRAM = "loop-tui"

_ADDRESS_PATTERN = re.compile(r"(?P<host>(?:[^/:]*@)?\[[^]/]*\]|[^/:]+):(?P<path>.*)", re.DOTALL)
_HOST_PATTERN = re.compile(r"(\w[\w.@+-]*@)?(\w[\w.+-]*|\[[0-9A-Fa-f:][\w:.%]*\])", re.ASCII)
_UNQUOTABLE = re.compile(r"['\\!\x00-\x1f]|^-|^$")
# A non-login shell's PATH seldom has the folders in which pipx, uv and Homebrew install.
_START_SCRIPT = 'cd; PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"; exec "$0" "$@"'
# These override the operator's ssh config. If ours were a control master, closing it would end their other sessions.
_OVERRIDES = ("RemoteCommand=none", "ClearAllForwardings=yes", "ControlMaster=no")


class SshAddress(Struct, frozen=True):
    """The location of a repository on a remote host, and the loop-tui program to run there."""

    host: str  # as passed to `ssh`, except that an IPv6 address is in brackets
    path: str  # absolute, or relative to the home folder on that host
    program: str = PROGRAM

    def __post_init__(self) -> None:
        if not _HOST_PATTERN.fullmatch(self.host):
            raise UsageError(f"`{one_line(self.host, 60)}` is not a host; give NAME or USER@NAME, as for ssh")
        if self.path.startswith("//"):
            raise UsageError(f"`{one_line(str(self), 60)}` is not HOST:PATH; a port belongs in ~/.ssh/config")
        if _UNQUOTABLE.search(self.program):
            raise UsageError("--far-program takes a path with no ', \\ or ! in it, and no - at its start")

    @classmethod
    def parse(cls, word: str, programs: dict[str, str]) -> "SshAddress | None":
        """Parse `host:path`, or return None for a local path. As for scp, the colon must come before any slash.

        `programs` maps a host to its loop-tui program; the key "" is the default for other hosts.
        """
        if not (found := _ADDRESS_PATTERN.fullmatch(word)):
            return None
        host, path = found["host"], os.path.normpath(found["path"])
        named = (programs[name] for name in (host, host.rpartition("@")[2], "") if name in programs)
        return cls(host, "" if path in (".", "~") else path.removeprefix("~/"), next(named, PROGRAM))

    def __str__(self) -> str:
        return f"{self.host}:{self.path or '~'}"

    @property
    def hostname(self) -> str:
        """The host's name or IP address, with no user name or brackets."""
        return self.host.rpartition("@")[2].strip("[]")

    @property
    def short_name(self) -> str:
        """A short name for display, such as `box:shop` for me@box.example.com:work/shop."""
        name = self.hostname if self.hostname[0].isdigit() else self.hostname.partition(".")[0]
        return f"{name}:{self.path.rpartition('/')[2] or '~'}"

    def serve_command(self) -> list[str]:
        """Return the `ssh` command that starts the server on the host. It never prompts."""
        return self._ssh_command(["-T", "-o", "BatchMode=yes"], SERVE)

    def shell_command(self, folder: str) -> list[str]:
        """Return the `ssh` command that opens an interactive shell in `folder` on the host."""
        return self.terminal_command(SHELL, os.fsencode(folder).hex())

    def terminal_command(self, *words: str) -> list[str]:
        """Return the `ssh` command that runs loop-tui on the host with a terminal. The words must need no quoting."""
        return self._ssh_command(["-t", "-o", "ConnectTimeout=15"], *words)

    def _ssh_command(self, options: list[str], *words: str) -> list[str]:
        host_command = shlex.join(["exec", "/bin/sh", "-c", _START_SCRIPT, re.sub("^~/", "./", self.program), *words])
        overrides = [word for option in _OVERRIDES for word in ("-o", option)]
        return ["ssh", *options, *overrides, "--", self.host.replace("[", "").replace("]", ""), host_command]
