"""Reads and writes files that people edit, whatever their encoding and line endings, and caches parsed ones."""

import codecs
import errno
import math
import os
import re
import stat
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, cast

from lanes.util.errors import FileError

MAX_BYTES = 8 * 1024 * 1024

_BOM = "\ufeff"
_EDIT_ERRORS = {"utf-8": "surrogateescape", "cp1252": "xmlcharrefreplace"}

T = TypeVar("T")

_never_recreated: set[Path] = set()


def _encoding_of(data: bytes) -> str:
    """Return the codec for UTF-8, UTF-16 or Windows-1252 data. It decodes a byte order mark as a character."""
    # charset_normalizer mistakes some UTF-8 for Windows-1252: a line with `≥`, or any text with one invalid byte.
    # So it is asked only if the data has more invalid bytes than valid non-ASCII characters.
    valid = data.decode(errors="ignore")
    stray, beyond_ascii = len(data) - len(valid.encode()), len(valid) - len(valid.encode("ascii", "ignore"))
    if stray <= beyond_ascii and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8"
    from charset_normalizer import from_bytes

    whole = data + b" " * (len(data) % 2)  # a truncated UTF-16 file may end in half a character
    # No threshold: text with many symbols, such as a table, is still text.
    found = from_bytes(whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf).best()
    if found and found.encoding == "utf_16":  # an edit has to keep the byte order
        return "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return "cp1252" if found and found.encoding == "cp1252" else "utf-8"


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, replacing invalid bytes and converting line endings to LF."""
    return with_lf(data.decode(_encoding_of(data), "replace").removeprefix(_BOM))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Split the text into lines that keep their endings. Unlike `str.splitlines`, only LF, CRLF and CR end a line."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def edit_text(data: bytes, edit: Callable[[str], str]) -> bytes:
    """Apply a text edit to a file's bytes, keeping its encoding. The edit sees the original line endings.

    A character that Windows-1252 lacks is written as a reference, such as `&#8594;`, which Markdown shows as it was.
    """
    encoding = _encoding_of(data)
    errors = _EDIT_ERRORS.get(encoding, "surrogatepass")
    end = len(data) - len(data) % 2 if encoding.startswith("utf-16") else len(data)
    text = data[:end].decode(encoding, errors)
    bom = _BOM if text.startswith(_BOM) else ""
    return (bom + edit(text.removeprefix(bom))).encode(encoding, errors) + data[end:]


def line_end(text: str) -> str:
    """Return the line ending that a line added to this text should have."""
    return "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"


def read_text(root: Path, name: str) -> str | None:
    """Return a file's decoded text, or None if there is no such file. Raises FileError like `read_bytes`."""
    data = read_bytes(root, name)
    return None if data is None else decode(data)


def read_bytes(root: Path, name: str) -> bytes | None:
    """Return a file's bytes, or None if there is no such file.

    Raises FileError if it is unreadable, is not a regular file or is larger than MAX_BYTES.
    """
    path = os.path.join(root, name)
    try:
        # A pipe or a device under a loop file's name would block the reader for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise FileError(name, "is not a regular file")
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FileError(name, error.strerror or str(error)) from error
    if len(data) > MAX_BYTES:
        raise FileError(name, f"is larger than {MAX_BYTES // 2**20} MiB")
    return data


def read_tail(path: Path, size: int) -> str:
    """Return the last `size` bytes of a file as text, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read(size).decode("utf-8", "replace")
    except OSError:
        return ""


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def never_recreate(folder: Path) -> None:
    """Have `make_folder` refuse, in this process, to make this folder again once it has been moved or deleted."""
    _never_recreated.add(folder)


def make_folder(folder: Path) -> None:
    """Make a folder and its missing parents, unless it exists."""
    for root in _never_recreated:
        if folder.is_relative_to(root) and not root.exists():
            raise FileNotFoundError(errno.ENOENT, "it has been moved or deleted", str(root))
    folder.mkdir(parents=True, exist_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file atomically, so that no reader sees half of it. Keeps its mode, and creates missing folders."""
    make_folder(path.parent)
    temporary = path.with_name(f".{path.name}.{threading.get_native_id()}.tmp")  # unique across processes too
    try:
        temporary.write_bytes(data)
        if path.is_file():
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_unfinished_writes(path: Path) -> None:
    """Remove the temporary files that killed calls of `write_bytes` have left beside a file."""
    for name in list_names(path.parent):
        if writer := re.fullmatch(rf"\.{re.escape(path.name)}\.(\d{{1,7}})\.tmp", name):
            try:
                os.kill(int(writer[1]), 0)  # sends nothing
            except ProcessLookupError:
                path.with_name(name).unlink(missing_ok=True)
            except PermissionError:
                continue


def modified_time(path: Path) -> float | None:
    """Return a file's modification time, or None if it cannot be read."""
    try:
        return path.stat().st_mtime
    except OSError:
        return None


def file_signature(path: Path | str) -> Hashable:
    """Return a value that changes whenever the file does."""
    try:
        found = os.stat(path)
    except OSError as error:
        return error.errno
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def list_names(folder: Path) -> list[str]:
    """Return the sorted names in a folder, or none if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


class FileCache:
    """Parses a file again only when it has changed, so that a refresh costs one `stat` for each file."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, object]] = {}
        self._pass_values: dict[Hashable, object] | None = None

    @contextmanager
    def single_pass(self) -> Iterator[None]:
        """Open a scope in which `once_per_pass` computes each value only once, for values that all lanes share."""
        self._pass_values = {}
        try:
            yield
        finally:
            self._pass_values = None

    def once_per_pass(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, reusing the result for this key inside `single_pass`."""
        if self._pass_values is None:
            return compute()
        if key not in self._pass_values:
            self._pass_values[key] = compute()
        return cast(T, self._pass_values[key])

    def read(self, root: Path, name: str, parse: Callable[[str, str], T]) -> T | None:
        """Return the cached result of `parse(text, name)`, or None if there is no such file."""

        def load() -> T | None:
            text = read_text(root, name)
            return None if text is None else parse(text, name)

        return self.get_or_compute((str(root), name, parse), file_signature(os.path.join(root, name)), load)

    def get_or_compute(self, key: Hashable, version: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, caching its result, or the FileError that it raises, until `version` changes."""
        cached = self._entries.get(key)
        if cached is None or cached[0] != version:
            try:
                cached = version, compute()
            except FileError as error:
                cached = version, error
            self._entries[key] = cached
        value = cached[1]
        if isinstance(value, FileError):
            raise value.with_traceback(None)
        return cast(T, value)


def append_lines(data: bytes, text: str) -> bytes:
    """Return the file with `text`, which must end in a newline, appended on lines of its own."""

    def append(old: str) -> str:
        separator = "\n" if old and not old.endswith(("\r", "\n")) else ""
        return old + (separator + text).replace("\n", line_end(old))

    return edit_text(data, append)


def remove_tree(path: Path) -> None:
    """Remove a file, a link or a folder with all that it holds, even if a tool has made its folders read-only."""
    import shutil

    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for folder, names, _ in os.walk(path):
            for each in (Path(folder, name) for name in names):
                if not each.is_symlink():
                    each.chmod(0o700)
        shutil.rmtree(path)
