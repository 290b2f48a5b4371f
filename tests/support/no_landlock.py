"""Makes Landlock unavailable to a process and all its descendants, as it is on a kernel without it.

    python -m tests.support.no_landlock PROGRAM [ARGUMENT...]

A test puts `WITHOUT_LANDLOCK` before a command line, or passes `without_landlock=True` to `Project.cli`.
`python -m tests.support.no_landlock make test` runs the whole suite so.
"""

import ctypes
import errno
import os
import struct
import sys

WITHOUT_LANDLOCK = (sys.executable, "-I", "-S", __file__)

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_LOAD, _JUMP_IF_AT_LEAST, _JUMP_IF_ABOVE, _RETURN = 0x20, 0x35, 0x25, 0x06
_FAIL, _ALLOW = 0x0005_0000, 0x7FFF_0000
_FIRST_CALL, _LAST_CALL = 444, 446


def remove_landlock():
    """Install a seccomp filter under which Landlock's three system calls fail with ENOSYS."""
    if sys.platform != "linux":
        return
    steps = [
        (_LOAD, 0, 0, 0),  # the number of the system call
        (_JUMP_IF_AT_LEAST, 0, 2, _FIRST_CALL),
        (_JUMP_IF_ABOVE, 1, 0, _LAST_CALL),
        (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.prctl(_PR_SET_SECCOMP, _MODE_FILTER, program, 0, 0):
        raise OSError(ctypes.get_errno(), "the seccomp filter was refused")


if __name__ == "__main__":
    remove_landlock()
    os.execvp(sys.argv[1], sys.argv[1:])
