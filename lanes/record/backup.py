"""Keeps a backup of the facts in a plain append-only file, from which a damaged record is rebuilt.

Each line is one transaction: its rows as JSON, a tab, the sequence number of the last fact, and a checksum. A line is
written before the database commits, so the backup never lacks a fact.
"""

import os
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from lanes.util.files import read_tail, write_bytes

FactRow = tuple[int, str, str, float, str, str]  # sequence number, id, host, time, lane, body

ROWS_PER_LINE = 1000

_decode_rows = msgspec.json.Decoder(list[FactRow]).decode


class RecordBackup:
    """The backup file, `record.copy`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "record.copy"

    def last_sequence(self) -> int | None:
        """Return the sequence number of the last fact: 0 for an empty backup, or None if its end is unreadable."""
        tail = read_tail(self.path, 40)
        number = tail.rpartition("\t")[2].partition(" ")[0]
        return 0 if not tail else int(number) if tail.endswith("\n") and number.isdecimal() else None

    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return 0

    def append(self, rows: Iterable[FactRow], *, atomic: bool = True) -> None:
        """Append rows. If `atomic`, they share one line, so that all of them survive a crash or none does."""
        rest = iter(rows)
        with self.path.open("ab") as file:
            if self.last_sequence() is None:  # end a line that a crash cut short
                file.write(b"\n")
            while batch := list(rest if atomic else islice(rest, ROWS_PER_LINE)):
                file.write(_encode_line(batch))

    def replace(self, rows: Sequence[FactRow]) -> None:
        write_bytes(self.path, _encode_line(rows) if rows else b"")

    def truncate(self, size: int) -> None:
        """Truncate the file to its earlier size, after a transaction has failed."""
        with suppress(OSError):
            os.truncate(self.path, size)

    def read(self) -> dict[int, FactRow]:
        """Return the rows by sequence number. A damaged line leaves a gap, and a later row replaces an earlier one."""
        rows: dict[int, FactRow] = {}
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                text, _, checksum = line.rstrip(b"\n").rpartition(b" ")
                if text and checksum == b"%08x" % zlib.crc32(text):
                    rows.update((row[0], row) for row in _decode_rows(text.rpartition(b"\t")[0]))
        return rows


def is_gapless(rows: dict[int, FactRow]) -> bool:
    """Return whether there are rows, and they are numbered from 1 without a gap."""
    return bool(rows) and len(rows) == max(rows)


def _encode_line(rows: Sequence[FactRow]) -> bytes:
    text = b"%s\t%d" % (msgspec.json.encode(rows), rows[-1][0])
    return b"%s %08x\n" % (text, zlib.crc32(text))
