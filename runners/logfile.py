"""Reads the lines of a log by byte offset, in bounded memory, while it is still being written; and cuts one."""

import os
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

PREVIEW = 2000
_CHUNK = 64 * 1024


class Line(NamedTuple):
    data: bytes
    cut: bool = False  # too long to hold; `data` is its beginning
    offset: int = 0


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def keep_tail(path: Path, size: int) -> None:
    """Cut a log down to the whole lines in its last `size` bytes. In place, which needs no room on the disk."""
    if size_of(path) <= size:
        return
    with os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b") as file:
        file.seek(-size - 1, os.SEEK_END)
        tail = file.read()
        file.seek(0)
        file.write(tail.partition(b"\n")[2] or tail[1:])
        file.truncate()


def read_lines(path: Path, start: int, stop: int, *, longest: int, closed: bool) -> tuple[list[Line], int]:
    """The lines that begin in `start:stop`, and the offset to go on from.

    Any offset will do, because a line belongs to the range in which it begins. A last line without its
    line end is left for later, unless the log is `closed`.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return [], start
    try:
        window = os.pread(descriptor, max(0, stop - start), start)
        stop = start + len(window)
        *whole, rest = window.split(b"\n")
        if start and os.pread(descriptor, 1, start - 1) != b"\n":
            if not whole:
                return [], stop
            start += len(whole.pop(0)) + 1
        lines = _placed(whole, start, longest)
        if not rest:
            return lines, stop

        parts, length = [rest], len(rest)
        begins = stop - length
        while length <= longest:
            chunk = os.pread(descriptor, _CHUNK, begins + length)
            if not chunk and not closed:
                return lines, begins
            part, line_end, _ = chunk.partition(b"\n")
            parts.append(part)
            length += len(part) + len(line_end)
            if line_end or not chunk:
                break
        return [*lines, _bounded(b"".join(parts), begins, longest)], begins + length
    finally:
        os.close(descriptor)


def lines_in(data: bytes, start: int, stop: int, *, longest: int) -> tuple[list[Line], int]:
    """As `read_lines`, for whole lines that are in memory."""
    begins, ends = (offset and (data.find(b"\n", offset - 1) + 1 or len(data)) for offset in (start, stop))
    return _placed(data[begins:ends].split(b"\n")[:-1], begins, longest), ends


def read_bytes(path: Path, start: int, length: int) -> bytes:
    """Nothing, if there is no such file. A pipe under its name is not waited for."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return os.pread(file.fileno(), length, start)
    except OSError:
        return b""


def may_mention(path: Path, start: int, stop: int, word: bytes) -> bool:
    """False only if no line that begins in `start:stop` has the word, in any case. Colour codes could hide it."""
    data = read_bytes(path, start, stop - start + _CHUNK)
    if (end := data.find(b"\n", stop - start)) < 0:
        return True
    data = data[:end].lower()
    return word in data or b"\x1b" in data or b"\\u001b" in data


def find_in_line(path: Path, offset: int, word: bytes) -> int | None:
    """Where the word is, in any case, in a line of any length."""
    while chunk := read_bytes(path, offset, 16 * _CHUNK + len(word)):
        part, line_end, _ = chunk.partition(b"\n")
        if (index := part.lower().find(word)) >= 0:
            return offset + index
        if line_end:
            break
        offset += 16 * _CHUNK
    return None


def _placed(lines: list[bytes], offset: int, longest: int) -> list[Line]:
    offsets = accumulate((len(data) + 1 for data in lines), initial=offset)
    return [_bounded(data, begins, longest) for data, begins in zip(lines, offsets, strict=False)]


def _bounded(data: bytes, offset: int, longest: int) -> Line:
    return Line(data, False, offset) if len(data) <= longest else Line(data[:PREVIEW], True, offset)
