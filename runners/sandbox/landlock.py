"""Calls Landlock, with which a Linux process gives up access to files for itself and its descendants.

See https://docs.kernel.org/userspace-api/landlock.html for the constants, and for what each ABI version adds.
"""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, repeat
from typing import NamedTuple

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


class Entries(NamedTuple):
    """Some of the entries of one folder. A name may also be an absolute path."""

    folder: str
    names: Sequence[str]


class Layer:
    """One of the kernel's rulesets, as a descriptor. It allows its rights below the entries, and nowhere else.

    Links are not followed, and entries that do not exist are skipped.
    """

    def __init__(self, rights: int, scopes: int, rules: Iterable[tuple[Entries, int]]) -> None:
        attributes = struct.pack("QQQ", rights, 0, scopes)
        self.descriptor = _check(_libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0))
        self._file = os.fdopen(self.descriptor, "rb", buffering=0)
        self._pending = iter(rules)
        self.is_complete = False

    @classmethod
    def reading(cls, allowed: Iterable[Entries]) -> "Layer":
        """Return a layer that limits reading and executing. Listing folders is always allowed."""
        rights = _EXECUTE | _READ_FILE
        # Every layer refuses renames into another folder unless it allows them. That is the other layer's to decide.
        return cls(rights | _REFER, 0, chain([(Entries("/", ["/"]), _REFER)], zip(allowed, repeat(rights))))

    @classmethod
    def writing(cls, allowed: Iterable[Entries]) -> "Layer":
        """Return a layer that limits writing, and allows no signal to a process outside."""
        rights = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if abi_version() >= TRUNCATE_ABI else 0)
        return cls(rights, _SCOPE_SIGNALS if abi_version() >= SIGNALS_ABI else 0, zip(allowed, repeat(rights)))

    def complete(self) -> None:
        """Give the kernel the rules, which takes a while in crowded folders. Until then, the layer allows nothing."""
        for entries, rights in self._pending:
            self._allow(entries, rights)
        self.is_complete = True

    def __del__(self) -> None:
        self._file.close()

    def _allow(self, entries: Entries, rights: int) -> None:
        """Add a rule for each entry. There may be thousands, so the folder is looked up once and the loop is bare."""
        try:
            folder = os.open(entries.folder, os.O_PATH)
        except OSError:
            return
        flags, call, pack, ruleset = os.O_PATH | os.O_NOFOLLOW, _libc.syscall, _RULE.pack, self.descriptor
        is_for_folders = rights & ~_FILE_RIGHTS
        try:
            for name in entries.names:
                try:
                    target = os.open(name, flags, dir_fd=folder)
                except OSError:
                    continue
                try:
                    is_file = is_for_folders and not stat.S_ISDIR(os.fstat(target).st_mode)
                    rule = pack(rights & _FILE_RIGHTS if is_file else rights, target)
                    _check(call(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0))
                finally:
                    os.close(target)
        finally:
            os.close(folder)


class Ruleset:
    """What a confined process may write and read. They are two layers, so that commands can share the larger one."""

    def __init__(self, writing: Layer, reading: Layer) -> None:
        self._layers = (writing, reading)  # the kernel copies the earlier layers for each new one

    @property
    def descriptors(self) -> list[int]:
        return [layer.descriptor for layer in self._layers]

    def complete(self) -> None:
        for layer in self._layers:
            layer.complete()

    def confine_this_thread(self) -> None:
        """Confine the calling thread, for good, and every process that it starts. Other threads stay free."""
        self.complete()
        _check(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        for descriptor in self.descriptors:
            _check(_libc.syscall(_RESTRICT_SELF, descriptor, 0))


def _check(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
