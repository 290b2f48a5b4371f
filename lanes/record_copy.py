"""A second copy of the facts, in a plain file that is only added to. A damaged record is rebuilt from it.

Each line is one transaction: its rows as JSON, a tab, the number of the record's last fact, and a checksum.
It is written before the record's commit, so the copy never lacks a fact.
"""

import os
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from lanes.files import read_tail, write_bytes

Row = tuple[int, str, str, float, str, str]  # number, id, host, time, lane, body

ROWS_A_LINE = 1000

_decode_rows = msgspec.json.Decoder(list[Row]).decode


class RecordCopy:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "record.copy"

    def last(self) -> int | None:
        """The number of its last fact. None when its end cannot be read."""
        tail = read_tail(self.path, 40)
        number = tail.rpartition("\t")[2].partition(" ")[0]
        return 0 if not tail else int(number) if tail.endswith("\n") and number.isdecimal() else None

    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return 0

    def append(self, rows: Iterable[Row], *, at_once: bool = True) -> None:
        """Rows that are not `at_once` need not stand or fall together."""
        rest = iter(rows)
        with self.path.open("ab") as file:
            file.write(b"\n" * (self.last() is None))
            while batch := list(rest if at_once else islice(rest, ROWS_A_LINE)):
                file.write(_line(batch))

    def replace(self, rows: Sequence[Row]) -> None:
        write_bytes(self.path, _line(rows) if rows else b"")

    def cut_back(self, size: int) -> None:
        """After a transaction that failed."""
        with suppress(OSError):
            os.truncate(self.path, size)

    def read(self) -> dict[int, Row]:
        """By number. A damaged line leaves a gap, and a later line replaces an earlier."""
        rows: dict[int, Row] = {}
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                text, _, checksum = line.rstrip(b"\n").rpartition(b" ")
                if text and checksum == b"%08x" % zlib.crc32(text):
                    rows.update((row[0], row) for row in _decode_rows(text.rpartition(b"\t")[0]))
        return rows


def is_gapless(rows: dict[int, Row]) -> bool:
    return bool(rows) and len(rows) == max(rows)


def _line(rows: Sequence[Row]) -> bytes:
    text = b"%s\t%d" % (msgspec.json.encode(rows), rows[-1][0])
    return b"%s %08x\n" % (text, zlib.crc32(text))
