"""A real sshd on loopback, with throw-away keys and settings."""

import grp
import os
import pwd
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.programs import exec_line, kill_all, kill_session, require, require_unshare, unavailable
from tests.support.waiting import wait_for

# The login shell looks for its profiles in HOME, so that is set before it starts.
SERVER_CONFIG = """\
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/client_key.pub
AllowUsers {user}
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
PrintMotd no
PrintLastLog no
PidFile none
SetEnv HOME={folder}/home
"""
CLIENT_CONFIG = """\
User {user}
IdentityFile {folder}/client_key
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias test-host
UserKnownHostsFile {folder}/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
UpdateHostKeys no
BatchMode yes
EscapeChar none
LogLevel ERROR
"""
# As root, sshd needs /run/sshd and an account of its own, and records each login. Private mounts keep all that
# off the machine, and give the login a throw-away account.
ROOT_ACCOUNTS = "{user}:*:0:0::{folder}/home:/bin/sh\nsshd:*:65534:65534::/run/sshd:/bin/false\n"
ROOT_MOUNTS = """
for folder in /run /var/log /etc/ssh; do mount -n -t tmpfs -o mode=755 none $folder; done
mkdir -m 755 /run/sshd
touch /var/log/lastlog
mount -n --bind passwd /etc/passwd
exec "$@"
"""


class Sshd:
    """A running sshd, as a context manager. Leaving kills it and its logins, but not what they detached with setsid."""

    def __enter__(self):
        self._ssh, sshd, keygen = require("ssh"), require("sshd"), require("ssh-keygen")
        root = os.geteuid() == 0
        if not root and not _may_own_a_pty():
            unavailable("sshd needs root to give a pty to the group tty here: /dev/pts is mounted without gid=")
        prefix = [*require_unshare("-m"), "/bin/sh", "-ec", ROOT_MOUNTS, "sh"] if root else []
        user = "loop-tui-test" if root else pwd.getpwuid(os.geteuid()).pw_name
        with ExitStack() as cleanup:
            folder = self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sshd-", dir="/tmp")))
            self.home = folder / "home"
            self.home.mkdir()
            (folder / "logins").mkdir()
            for key in ("host_key", "client_key"):
                subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / key], check=True)
            (folder / "known_hosts").write_text("test-host " + (folder / "host_key.pub").read_text())
            for name, text in {"sshd_config": SERVER_CONFIG, "config": CLIENT_CONFIG, "passwd": ROOT_ACCOUNTS}.items():
                (folder / name).write_text(text.format(folder=folder, user=user))
            self._launch = [*prefix, sshd]
            # Another test may take the free port before sshd binds it.
            started = any(self._start(cleanup, _free_port()) for _ in range(3))
            assert started, f"sshd did not start:\n{self.log()}"
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exc):
        self._cleanup.close()

    def command(self, remote_argv, env, cwd=None):
        """Return an `ssh -tt` argv that runs a program on this server.

        The program gets `env`, on top of TERM, LANG, a throw-away HOME, SSH_CONNECTION and SSH_TTY.
        """
        line = exec_line(
            remote_argv, {"LANG": "C.UTF-8", **env}, cwd or self.home, ["TERM", "HOME", "SSH_CONNECTION", "SSH_TTY"]
        )
        # A script, so that the quoting holds whatever the login shell is.
        with tempfile.NamedTemporaryFile("w", dir=self._folder, prefix="command-", delete=False) as script:
            script.write(f": > {self._folder}/logins/$$\n{line}")
        config = str(self._folder / "config")
        return [self._ssh, "-tt", "-F", config, "-p", str(self.port), "127.0.0.1", f"exec /bin/sh {script.name}"]

    def host_entry(self, name):
        """Return an ssh_config entry that gives this server the name `name`."""
        return f"Host {name}\nHostName 127.0.0.1\nPort {self.port}\n{(self._folder / 'config').read_text()}"

    def kill(self):
        self._stop(self._server)

    def restart(self):
        assert self._start(self._cleanup, self.port), f"sshd did not start again:\n{self.log()}"

    def pids(self):
        """Return the pid of each login's program, oldest first, running or not."""
        return [pid for _, pid in self._logins()]

    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def _logins(self):
        return sorted((path.stat().st_mtime, int(path.name)) for path in (self._folder / "logins").iterdir())

    def _start(self, cleanup, port):
        self.port = port
        with (self._folder / "log").open("w") as log:
            server = self._server = subprocess.Popen(
                [
                    *self._launch,
                    "-De",
                    "-f",
                    self._folder / "sshd_config",
                    "-o",
                    f"ListenAddress=127.0.0.1:{self.port}",
                ],
                env={"PATH": "/usr/bin:/bin"},
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        cleanup.callback(self._stop, server)
        wait_for(lambda: "Server listening" in self.log() or server.poll() is not None, lambda: f"sshd:\n{self.log()}")
        return server.poll() is None

    def _stop(self, server):
        connections = []
        if server.poll() is None:
            # A connection's processes outlive the listener.
            for process in psutil.Process(server.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if process.name().startswith("sshd"):
                        connections.append(process)
        server.kill()
        server.wait()
        kill_all(lambda process: process in connections)
        for started, pid in self._logins():
            kill_session(pid, started)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _may_own_a_pty():
    master, slave = os.openpty()
    groups = {os.fstat(slave).st_gid, os.getegid(), *os.getgroups()}
    os.close(master)
    os.close(slave)
    try:
        return grp.getgrnam("tty").gr_gid in groups
    except KeyError:
        return True
