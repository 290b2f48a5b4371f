"""Reserves a block of ports for a command, so that the servers of two commands never meet."""

import errno
import os
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runners.sandbox.policy import SandboxError

PORTS = 10  # in a block
_FIRST_PORTS = range(20_000, 32_000, 2 * PORTS)  # below those that the kernel hands out


@contextmanager
def reserve_ports(folder: Path) -> Iterator[int]:
    """Yield the first of ten free ports. A folder gets the same ones each time, unless they are in use.

    The reservation is a socket that is bound to the port after them. So it holds for all repositories and users of
    the machine, and ends with our process.
    """
    start = zlib.crc32(os.fsencode(folder)) % len(_FIRST_PORTS)
    for first in (*_FIRST_PORTS[start:], *_FIRST_PORTS[:start]):
        with socket.socket() as reservation:
            if _bind(reservation, first + PORTS) and all(map(_is_free, range(first, first + PORTS))):
                yield first
                return
    raise SandboxError(f"no {PORTS} ports in a row are free between {_FIRST_PORTS.start} and {_FIRST_PORTS.stop}")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return _bind(probe, port)


def _bind(unbound: socket.socket, port: int) -> bool:
    """Bind the socket, which never listens, and return False if the port is taken."""
    try:
        unbound.bind(("", port))
    except OSError as error:
        return error.errno != errno.EADDRINUSE
    return True
