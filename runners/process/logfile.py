"""Reads a log by byte offset, in bounded memory, while it is still being written. Also truncates logs."""

import os
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

PREVIEW_BYTES = 2000
_CHUNK = 64 * 1024


class LogLine(NamedTuple):
    """One line of a log, without its newline, and the byte offset at which it starts."""

    data: bytes
    truncated: bool = False  # the line is too long, and `data` is only its beginning
    offset: int = 0


def file_size(path: Path) -> int:
    """Return the file's size in bytes, or 0 if it is missing or inaccessible."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def keep_tail(path: Path, size: int) -> None:
    """Truncate a log to the whole lines in its last `size` bytes. This works in place, so it needs no free space."""
    if file_size(path) <= size:
        return
    with os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b") as file:
        file.seek(-size - 1, os.SEEK_END)
        tail = file.read()
        file.seek(0)
        file.write(tail.partition(b"\n")[2] or tail[1:])
        file.truncate()


def read_lines(path: Path, start: int, stop: int, *, max_length: int, closed: bool) -> tuple[list[LogLine], int]:
    """Return the lines that begin in `start:stop`, and the offset to continue from.

    Any offsets are valid, because a line belongs to the range in which it begins. A last line without a newline is left
    for a later call, unless the log is `closed`. Lines over `max_length` bytes are truncated.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return [], start
    try:
        window = os.pread(descriptor, max(0, stop - start), start)
        stop = start + len(window)
        *complete, rest = window.split(b"\n")
        if start and os.pread(descriptor, 1, start - 1) != b"\n":
            if not complete:
                return [], stop
            start += len(complete.pop(0)) + 1
        lines = _with_offsets(complete, start, max_length)
        if not rest:
            return lines, stop

        parts, length = [rest], len(rest)
        line_start = stop - length
        while length <= max_length:
            chunk = os.pread(descriptor, _CHUNK, line_start + length)
            if not chunk and not closed:
                return lines, line_start
            part, line_end, _ = chunk.partition(b"\n")
            parts.append(part)
            length += len(part) + len(line_end)
            if line_end or not chunk:
                break
        return [*lines, _truncate_line(b"".join(parts), line_start, max_length)], line_start + length
    finally:
        os.close(descriptor)


def split_lines(data: bytes, start: int, stop: int, *, max_length: int) -> tuple[list[LogLine], int]:
    """Return the same as `read_lines`, for complete lines that are already in memory."""
    line_start, ends = (offset and (data.find(b"\n", offset - 1) + 1 or len(data)) for offset in (start, stop))
    return _with_offsets(data[line_start:ends].split(b"\n")[:-1], line_start, max_length), ends


def read_bytes(path: Path, start: int, length: int) -> bytes:
    """Return up to `length` bytes from offset `start`, or b"" on error. Does not block if the path is a pipe."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return os.pread(file.fileno(), length, start)
    except OSError:
        return b""


def may_contain(path: Path, start: int, stop: int, word: bytes) -> bool:
    """Return False only if no line that begins in `start:stop` contains the lower-case `word`, ignoring case.

    A range with colour codes always returns True, since they could split the word.
    """
    data = read_bytes(path, start, stop - start + _CHUNK)
    if (end := data.find(b"\n", stop - start)) < 0:
        return True
    data = data[:end].lower()
    return word in data or b"\x1b" in data or b"\\u001b" in data


def find_in_line(path: Path, offset: int, word: bytes) -> int | None:
    """Return the file offset of the lower-case `word` in the line at `offset`, ignoring case, or None.

    The line may be of any length.
    """
    while chunk := read_bytes(path, offset, 16 * _CHUNK + len(word)):
        part, line_end, _ = chunk.partition(b"\n")
        if (index := part.lower().find(word)) >= 0:
            return offset + index
        if line_end:
            break
        offset += 16 * _CHUNK
    return None


def _with_offsets(lines: list[bytes], offset: int, max_length: int) -> list[LogLine]:
    offsets = accumulate((len(data) + 1 for data in lines), initial=offset)
    return [_truncate_line(data, line_start, max_length) for data, line_start in zip(lines, offsets, strict=False)]


def _truncate_line(data: bytes, offset: int, max_length: int) -> LogLine:
    return LogLine(data, False, offset) if len(data) <= max_length else LogLine(data[:PREVIEW_BYTES], True, offset)
