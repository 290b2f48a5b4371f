"""The keeper: runs one command, and leaves none of its descendants behind.

    keeper.py CONTROL_FD REPORT_FD GRACE PROGRAM [ARGUMENT...]

As a subreaper it becomes the parent of every orphan in the tree, so neither setsid nor a double fork escapes it.
It ends the tree when the command exits, or when CONTROL_FD closes, which the supervisor's death also causes.
It reports lines: `started PID` or `error TEXT`, then `exited STATUS`, then `swept` if it is sure that none is left.

One runs beside every agent, so it is a bare script that imports little.
"""

import ctypes
import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the same without the enums, which take a quarter of this script's time

PR_SET_CHILD_SUBREAPER = 36
LONGEST_INTERRUPT = 5.0


class Tree:
    def __init__(self, child: int, report: int, wakeup: int) -> None:
        self.child, self.report, self.wakeup = child, report, wakeup
        self.child_alive = True

    def reap(self) -> bool:
        """Whether any process is left."""
        try:
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self.child and self.child_alive:
                    self.child_alive = False
                    tell(self.report, f"exited {os.waitstatus_to_exitcode(reaped[1])}")
        except ChildProcessError:
            return False
        return True

    def wait(self, seconds: float | None, *others: int) -> bool:
        """Wait for a process to end. True when we are told to stop."""
        ready = select.select([self.wakeup, *others], [], [], seconds)[0]
        signals = os.read(self.wakeup, 4096) if self.wakeup in ready else b""
        return any(other in ready for other in others) or any(number != signal.SIGCHLD for number in signals)

    def end(self, grace: float) -> None:
        began = time.monotonic()
        if self.child_alive:
            # An agent reports its cost on SIGINT, and on nothing else.
            send(-self.child, signal.SIGINT)
            while self.reap() and self.child_alive:
                left = began + min(grace / 2, LONGEST_INTERRUPT) - time.monotonic()
                if left <= 0:
                    break
                self.wait(left)
        asked: set[int] = set()
        while self.reap():
            late = time.monotonic() - began - grace
            for pid in descendants() or ([-self.child] if self.child_alive else []):
                if late >= 0:
                    send(pid, signal.SIGKILL)
                elif pid not in asked:
                    asked.add(pid)
                    send(pid, signal.SIGTERM)
                    send(pid, signal.SIGCONT)
            self.wait(0.05 if late < 5 else 1)


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        if name.isdigit():
            try:
                with open(f"/proc/{name}/stat", "rb") as file:
                    parent = int(file.read().rpartition(b")")[2].split()[1])
            except (OSError, IndexError):
                continue
            children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def send(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except OSError:
        return  # it has ended, or has become another user's


def tell(report: int, line: str) -> None:
    try:
        os.write(report, f"{line}\n".encode(errors="replace"))
    except OSError:
        return  # the supervisor is dead, and the tree must still be ended


def main() -> None:
    control, report, grace, command = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), sys.argv[4:]
    os.set_inheritable(control, False)
    os.set_inheritable(report, False)
    reaper = sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0

    wakeup, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    handled = (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    for number in handled:
        signal.signal(number, lambda *_: None)

    try:
        defaults = (*handled, signal.SIGPIPE, signal.SIGQUIT, signal.SIGXFSZ)
        child = os.posix_spawnp(command[0], command, os.environ, setsid=True, setsigdef=defaults, setsigmask=())
    except OSError as error:
        tell(report, f"error {error.strerror}\nswept")
        return
    tell(report, f"started {child}")

    tree = Tree(child, report, wakeup)
    while tree.reap() and tree.child_alive and not tree.wait(None, control):
        pass
    tree.end(grace)
    if reaper:
        tell(report, "swept")


if __name__ == "__main__":
    main()
