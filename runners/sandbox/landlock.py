"""Calls Landlock, with which a Linux process gives up access to files for itself and its descendants.

See https://docs.kernel.org/userspace-api/landlock.html for the constants, and for what each ABI version adds.
"""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable
from functools import cache
from itertools import chain, repeat

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION, _RULE_PATH_BENEATH, _PR_SET_NO_NEW_PRIVS = 1, 1, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _REFER, _TRUNCATE = 1 << 0, 1 << 1, 1 << 2, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = 0b1_1111_1111 << 4
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RULE = struct.Struct("=Qi")
_SCOPE_SIGNALS = 1 << 1

OLDEST_ABI = 2  # version 1 refuses every rename into another folder, which git needs
TRUNCATE_ABI, SIGNALS_ABI = 3, 6

_libc = ctypes.CDLL(None, use_errno=True)


@cache
def abi_version() -> int:
    """Return the version of Landlock that the kernel offers, or 0 if it offers none."""
    return (
        max(0, _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION)) if sys.platform == "linux" else 0
    )


def is_available() -> bool:
    return abi_version() >= OLDEST_ABI


class Ruleset:
    """The files that a confined process may read and write, as a descriptor. Listing folders is always allowed."""

    def __init__(self, *, read: Iterable[str], write: Iterable[str]) -> None:
        """Allow all below each of the paths. Links are not followed, and paths that do not exist are skipped.

        What may be written may also be read.
        """
        reading = _EXECUTE | _READ_FILE
        writing = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if abi_version() >= TRUNCATE_ABI else 0)
        attributes = struct.pack("QQQ", reading | writing, 0, _SCOPE_SIGNALS if abi_version() >= SIGNALS_ABI else 0)
        self._descriptor = _check(_libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0))
        self._file = os.fdopen(self._descriptor, "rb", buffering=0)
        self._pending = chain(zip(read, repeat(reading)), zip(write, repeat(reading | writing)))

    def complete(self) -> None:
        """Give the kernel the rules, which takes a while in crowded folders. Until then, the ruleset allows nothing."""
        for path, rights in self._pending:
            self._allow(path, rights)

    def fileno(self) -> int:
        return self._descriptor

    def __del__(self) -> None:
        self._file.close()

    def _allow(self, path: str, rights: int) -> None:
        try:
            target = os.open(path, os.O_PATH | os.O_NOFOLLOW | os.O_CLOEXEC)
        except OSError:
            return
        try:
            if rights & ~_FILE_RIGHTS and not stat.S_ISDIR(os.fstat(target).st_mode):
                rights &= _FILE_RIGHTS
            _check(_libc.syscall(_ADD_RULE, self._descriptor, _RULE_PATH_BENEATH, _RULE.pack(rights, target), 0))
        finally:
            os.close(target)

    def confine_this_thread(self) -> None:
        """Confine the calling thread, for good, and every process that it starts. Other threads stay free."""
        self.complete()
        _check(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        _check(_libc.syscall(_RESTRICT_SELF, self.fileno(), 0))


def _check(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
