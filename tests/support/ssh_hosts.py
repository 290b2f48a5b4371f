"""Other machines: a home with loop-tui in it, and an `ssh` that reaches it."""

import shlex
from contextlib import contextmanager

import psutil

from runners.ssh.address import SshAddress
from runners.ssh.control import SshControl, connected
from tests.support.project import LOOP_TUI
from tests.support.waiting import wait_for

# As sshd does, it gives the last word to a shell. The start-up file talks, as many do.
PIPE = """\
echo "$@" >> "$SCRATCH/ssh-calls"
for line; do :; done
printf 'Welcome!\\n\\033[1mYou have mail'; echo 'stty: not a tty' >&2
[ ! -e "$SCRATCH/rc" ] || . "$SCRATCH/rc"
unset SHELL
PATH=/usr/bin:/bin exec /bin/sh -c "$line"
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def install(home, **env):
    """As pipx does, in a folder that only a login has on its PATH."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    script(home / ".local/bin/loop-tui", f'{exports}exec {shlex.quote(LOOP_TUI)} "$@"')


def use_ssh(project, text):
    """Returns a PATH on which `ssh` is that script."""
    return f"{script(project.scratch / 'bin/ssh', text).parent}:{project.env['PATH']}"


def through_a_pipe(project, monkeypatch):
    install(project.folder / "home", PATH=project.env["PATH"])
    monkeypatch.setenv("PATH", use_ssh(project, PIPE))


@contextmanager
def far(word, programs=None, **options):
    control = SshControl(SshAddress.parse(word, programs or {}), **options)
    with connected([control]):
        yield control


def seen(control, test=lambda snapshot: not snapshot.outage, since=None):
    return wait_for(
        lambda: test(snapshot := control.snapshot(since=since)) and snapshot,
        lambda: f"a change; the snapshot is {control.snapshot(since=since)}",
    )


def servers(project):
    """The far ends that are alive."""
    found = []
    for process in project.processes():
        try:
            found += [process] * (process.cmdline()[-1:] == ["_serve"])
        except psutil.Error:
            continue
    return found
