"""The keeper: runs one command, and leaves none of its descendants behind.

    keeper.py CONTROL_FD REPORT_FD RULESET_FDS GRACE PSUTIL_FOLDER PROGRAM [ARGUMENT...]

As a subreaper it becomes the parent of every orphan in the tree, so neither setsid nor a double fork escapes it.
It ends the tree when the command exits, or when CONTROL_FD closes, which the supervisor's death also causes.
It reports lines: `started PID` or `error TEXT`, then `exited STATUS`, then `swept` if it is sure that none is left.
RULESET_FDS lists the Landlock rulesets for the command, or is `-`. A byte on CONTROL_FD says that they are complete.
The keeper stays outside, where the command cannot signal it.
If stdin is a terminal, the command becomes its foreground job, as under a shell, and a hang-up ends the tree.

It runs in the command's folder and environment, so Python is told to ignore both, and PSUTIL_FOLDER says where its one
library is. One keeper runs beside every agent, so it imports little.
"""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS, LANDLOCK_RESTRICT_SELF = 36, 38, 446
CAPABILITY_VERSION, CAP_SYS_ADMIN, CAP_PERFMON = 0x20080522, 21, 38
LONGEST_INTERRUPT = 5.0


class ProcessTree:
    """The command's process and all its descendants."""

    def __init__(self, child: int, report: int, wakeup: int, *, has_terminal: bool) -> None:
        self.child, self.report, self.wakeup, self.has_terminal = child, report, wakeup, has_terminal
        self.child_alive = True

    def reap(self) -> bool:
        """Collect the processes that have ended, and return whether any is left."""
        try:
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self.child and self.child_alive:
                    self.child_alive = False
                    write_report(self.report, f"exited {os.waitstatus_to_exitcode(reaped[1])}")
        except ChildProcessError:
            return False
        return True

    def wait(self, seconds: float | None, *others: int) -> bool:
        """Wait for a process to end, and return whether we were told to stop meanwhile."""
        poll = select.poll()  # our descriptors are inherited, and may be too high for `select.select`
        for descriptor in (self.wakeup, *others):
            poll.register(descriptor, select.POLLIN)
        ready = dict(poll.poll(None if seconds is None else seconds * 1000))
        signals = os.read(self.wakeup, 4096) if self.wakeup in ready else b""
        return any(other in ready for other in others) or any(number != signal.SIGCHLD for number in signals)

    def end(self, grace: float) -> None:
        """End every process: with SIGINT for the command, then SIGTERM for all, and SIGKILL after `grace` seconds."""
        began = time.monotonic()
        if self.child_alive:
            # An agent reports its cost on SIGINT, and on nothing else.
            for number in (signal.SIGHUP, signal.SIGCONT) if self.has_terminal else (signal.SIGINT,):
                send_signal(-self.child, number)
            while self.reap() and self.child_alive:
                left = began + min(grace / 2, LONGEST_INTERRUPT) - time.monotonic()
                if left <= 0:
                    break
                self.wait(left)
        asked: set[int] = set()
        while self.reap():
            late = time.monotonic() - began - grace
            for pid in descendants():
                if late >= 0:
                    send_signal(pid, signal.SIGKILL)
                elif pid not in asked:
                    asked.add(pid)
                    send_signal(pid, signal.SIGTERM)
                    send_signal(pid, signal.SIGCONT)
            self.wait(0.05 if late < 5 else 1)


def descendants() -> list[int]:
    """Return the pids of the keeper's descendants."""
    import psutil  # most commands leave no process behind, so most keepers never need it

    # Unlike `Process.children`, this does not compare start times, which change when the clock is set.
    children: dict[int, list[int]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children.setdefault(psutil.Process(pid).ppid(), []).append(pid)
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def send_signal(pid: int, number: int) -> None:
    with suppress(OSError):  # the process has ended, or has become another user's
        os.kill(pid, number)


def write_report(report: int, line: str) -> None:
    with suppress(OSError):  # the supervisor is dead, and the tree must still be ended
        os.write(report, f"{line}\n".encode(errors="replace"))


def start(command: list[str], rulesets: list[int], *, has_terminal: bool) -> int:
    """Start the command in a group of its own, and return its pid. Raises OSError with the cause as `strerror`.

    Importing `subprocess` for this would take a third of the keeper's start.
    """
    reader, writer = os.pipe()  # a successful exec closes it
    if (pid := os.fork()) == 0:
        try:
            (move_to_foreground if has_terminal else os.setsid)()
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
                signal.signal(number, signal.SIG_DFL)
            if rulesets:
                confine(rulesets)
            os.execvp(command[0], command)
        except Exception as error:
            os.write(writer, str(getattr(error, "strerror", error)).encode(errors="replace"))
        finally:
            os._exit(127)
    os.close(writer)
    cause = os.read(reader, 4096)
    os.close(reader)
    if cause:
        os.waitpid(pid, 0)
        raise OSError(0, cause.decode(errors="replace"))
    return pid


def take_terminal() -> None:
    """Make stdin the terminal of the keeper's session. Only below a session's leader can Ctrl+Z stop a command."""
    import fcntl
    import termios

    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def move_to_foreground() -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpid())
    for number in (signal.SIGTTOU, signal.SIGTTIN, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def confine(rulesets: list[int]) -> None:
    """Confine this process, and all that it starts, for good."""
    libc = ctypes.CDLL(None)
    if libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or any(
        libc.syscall(LANDLOCK_RESTRICT_SELF, fd, 0) for fd in rulesets
    ):
        raise OSError(0, "the kernel refused to confine it; `sandbox: false` runs it unconfined")
    # With either capability, root reads the environment of any process in spite of Landlock.
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 3 * 2)()
    if libc.capget(header, sets) == 0:
        for word, bit in (divmod(CAP_SYS_ADMIN, 32), divmod(CAP_PERFMON, 32)):
            sets[word][:] = [each & ~(1 << bit) for each in sets[word]]
        libc.capset(header, sets)


def main() -> None:
    control, report = map(int, sys.argv[1:3])
    rulesets = [int(each) for each in sys.argv[3].split(",") if each != "-"]
    grace, command = float(sys.argv[4]), sys.argv[6:]
    sys.path.append(sys.argv[5])
    for descriptor in (control, report, *rulesets):
        os.set_inheritable(descriptor, False)
    reaper = sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0

    wakeup, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    # A signal that we handle is back at its default in the command. One that is ignored or blocked would stay so.
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())

    if rulesets and not os.read(control, 1):
        write_report(report, "swept")
        return
    try:
        if has_terminal := os.isatty(0):
            take_terminal()
        child = start(command, rulesets, has_terminal=has_terminal)
    except OSError as error:
        write_report(report, f"error {error.strerror}\nswept")
        return
    write_report(report, f"started {child}")

    tree = ProcessTree(child, report, wakeup, has_terminal=has_terminal)
    while tree.reap() and tree.child_alive and not tree.wait(None, control):
        pass
    tree.end(grace)
    if reaper:
        write_report(report, "swept")


if __name__ == "__main__":
    main()
