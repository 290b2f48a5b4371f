"""Frames messages on a byte stream to which a shell's start-up files may also write.

A frame is a marker, a length, a checksum, and the next piece of one zlib stream of JSON. Bytes between frames are
noise. The standard library's JSON is used because it can carry file names that are not UTF-8.
"""

import json
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from msgspec import Struct, convert, to_builtins

_MARK = b"\x00\xffLT"
_HEAD = struct.Struct(">4sII")
KEPT_CHATTER = 4096


class Sender:
    """Writes messages from a thread of its own, so that the caller never blocks on the connection."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._queue: SimpleQueue[Struct | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, args=(stream,), daemon=True)
        self._thread.start()

    def send(self, message: Struct) -> None:
        self._queue.put(message)

    def close(self, patience: float = 0) -> None:
        """Close the stream once the queued messages are written, waiting up to `timeout` seconds for that."""
        self._queue.put(None)
        self._thread.join(patience)

    def _write(self, stream: IO[bytes]) -> None:
        packer = zlib.compressobj()
        with suppress(OSError), stream:  # the reading side reports a broken connection
            while (message := self._queue.get()) is not None:
                text = json.dumps(to_builtins(message), separators=(",", ":"))
                body = packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH)
                stream.write(_HEAD.pack(_MARK, len(body), zlib.crc32(body)) + body)
                stream.flush()


class Receiver:
    """Decodes messages of the given types from a byte stream, and keeps the latest noise between them."""

    def __init__(self, kinds: Any) -> None:
        self._kinds, self._buffer, self._unpacker = kinds, bytearray(), zlib.decompressobj()
        self._chatter = b""

    @property
    def chatter(self) -> bytes:
        """The latest bytes that were not part of a frame."""
        return self._chatter + (b"" if self._buffer.startswith(_MARK) else self._buffer)

    def read(self, data: bytes) -> Iterator[Any]:
        """Yield the messages that `data` completes. Raises ValueError for one that is garbled or unknown."""
        buffer = self._buffer
        buffer += data
        while True:
            start = buffer.find(_MARK)
            skipped = start if start >= 0 else max(0, len(buffer) - len(_MARK))
            self._chatter = (self._chatter + buffer[:skipped])[-KEPT_CHATTER:]
            del buffer[:skipped]
            if len(buffer) < _HEAD.size:
                return
            _, length, checksum = _HEAD.unpack_from(buffer)
            if len(buffer) < (end := _HEAD.size + length):
                return
            body = buffer[_HEAD.size : end]
            del buffer[:end]
            if zlib.crc32(body) != checksum:
                raise ValueError("a message was garbled")
            try:
                text = self._unpacker.decompress(body)
            except zlib.error as error:
                raise ValueError("a message was lost") from error
            try:
                message = convert(json.loads(text), self._kinds)
            except RecursionError as error:
                raise ValueError("a message is nested too deep") from error
            yield message
