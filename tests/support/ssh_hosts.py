"""Simulated SSH hosts: a home folder with loop-tui installed, and an `ssh` program that reaches it."""

import shlex
from contextlib import contextmanager

import psutil

from runners.ssh.address import SshAddress
from runners.ssh.control import SshControl, connected
from tests.support.project import LOOP_TUI
from tests.support.waiting import wait_for

# An `ssh` that runs its last argument in a local shell. Like many logins, it first prints a greeting.
PIPED_SSH = """\
echo "$@" >> "$SCRATCH/ssh-calls"
for line; do :; done
printf 'Welcome!\\n\\033[1mYou have mail'; echo 'stty: not a tty' >&2
[ ! -e "$SCRATCH/rc" ] || . "$SCRATCH/rc"
unset SHELL
PATH=/usr/bin:/bin exec /bin/sh -c "$line"
"""


def write_script(path, text):
    """Write an executable shell script, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def install_loop_tui(home, **env):
    """Install a launcher as pipx does, in a folder that is only on the PATH of a login shell."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    write_script(home / ".local/bin/loop-tui", f'{exports}exec {shlex.quote(LOOP_TUI)} "$@"')


def use_ssh(project, text):
    """Return a PATH on which `ssh` is a shell script with this text."""
    return f"{write_script(project.scratch / 'bin/ssh', text).parent}:{project.env['PATH']}"


def use_piped_ssh(project, monkeypatch):
    """Make `ssh` reach this machine through a local pipe, whatever host it is given."""
    install_loop_tui(project.folder / "home", PATH=project.env["PATH"])
    monkeypatch.setenv("PATH", use_ssh(project, PIPED_SSH))


@contextmanager
def ssh_control(address, programs=None, **options):
    """Yield a connected SshControl for an address such as `host:path`."""
    control = SshControl(SshAddress.parse(address, programs or {}), **options)
    with connected([control]):
        yield control


def wait_for_snapshot(control, test=lambda snapshot: not snapshot.outage, since=None):
    """Return the first snapshot that passes `test`. By default, wait for the connection."""
    return wait_for(
        lambda: test(snapshot := control.snapshot(since=since)) and snapshot,
        lambda: f"a change; the snapshot is {control.snapshot(since=since)}",
    )


def ssh_servers(project):
    """Return the project's live `_serve` processes, which are the remote ends of its connections."""
    found = []
    for process in project.processes():
        try:
            found += [process] * (process.cmdline()[-1:] == ["_serve"])
        except psutil.Error:
            continue
    return found
