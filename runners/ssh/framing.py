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

_FRAME_MARKER = b"\x00\xffLT"
_FRAME_HEADER = struct.Struct(">4sII")
MAX_NOISE_BYTES = 4096


class FrameWriter:
    """Writes messages from a thread of its own, so that the caller never blocks on the connection."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._queue: SimpleQueue[Struct | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, args=(stream,), daemon=True)
        self._thread.start()

    def send(self, message: Struct) -> None:
        self._queue.put(message)

    def close(self, timeout: float = 0) -> None:
        """Close the stream once the queued messages are written, waiting up to `timeout` seconds for that."""
        self._queue.put(None)
        self._thread.join(timeout)

    def _write(self, stream: IO[bytes]) -> None:
        compressor = zlib.compressobj()
        with suppress(OSError), stream:  # the reading side reports a broken connection
            while (message := self._queue.get()) is not None:
                text = json.dumps(to_builtins(message), separators=(",", ":"))
                body = compressor.compress(text.encode()) + compressor.flush(zlib.Z_SYNC_FLUSH)
                stream.write(_FRAME_HEADER.pack(_FRAME_MARKER, len(body), zlib.crc32(body)) + body)
                stream.flush()


class FrameReader:
    """Decodes messages of the given types from a byte stream, and keeps the latest noise between them."""

    def __init__(self, message_types: Any) -> None:
        self._message_types, self._buffer, self._decompressor = message_types, bytearray(), zlib.decompressobj()
        self._noise = b""

    @property
    def noise(self) -> bytes:
        """The latest bytes that were not part of a frame."""
        return self._noise + (b"" if self._buffer.startswith(_FRAME_MARKER) else self._buffer)

    def read(self, data: bytes) -> Iterator[Any]:
        """Yield the messages that `data` completes. Raises ValueError for one that is garbled or unknown."""
        buffer = self._buffer
        buffer += data
        while True:
            start = buffer.find(_FRAME_MARKER)
            skipped = start if start >= 0 else max(0, len(buffer) - len(_FRAME_MARKER))
            self._noise = (self._noise + buffer[:skipped])[-MAX_NOISE_BYTES:]
            del buffer[:skipped]
            if len(buffer) < _FRAME_HEADER.size:
                return
            _, length, checksum = _FRAME_HEADER.unpack_from(buffer)
            if len(buffer) < (end := _FRAME_HEADER.size + length):
                return
            body = buffer[_FRAME_HEADER.size : end]
            del buffer[:end]
            if zlib.crc32(body) != checksum:
                raise ValueError("a message was garbled")
            try:
                text = self._decompressor.decompress(body)
            except zlib.error as error:
                raise ValueError("a message was lost") from error
            try:
                message = convert(json.loads(text), self._message_types)
            except RecursionError as error:
                raise ValueError("a message is nested too deep") from error
            yield message
