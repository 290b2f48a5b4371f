"""Assertions that the properties share, about what a parser returns and what an edit leaves."""

import re
import shutil
from pathlib import Path

import msgspec

from lanes.util.files import edit_text, write_bytes
from lanes.util.times import format_clock_time, format_iso
from tests.support.samples.recordings import NOW

_TIMESTAMP_FIELDS = ("at", "since", "until", "started", "ended", "resets_at")


def assert_usable(value):
    """Assert that the value can be stored and that its timestamps can be formatted, and return it."""
    plain = msgspec.to_builtins(value, enc_hook=str)
    msgspec.json.encode(plain)
    _format_timestamps(plain)
    return value


def _format_timestamps(value, key=""):
    if isinstance(value, dict):
        for name, child in value.items():
            _format_timestamps(child, name)
    elif isinstance(value, list | tuple):
        for child in value:
            _format_timestamps(child)
    elif key in _TIMESTAMP_FIELDS and isinstance(value, int | float):
        format_iso(value), format_clock_time(value, NOW)


def assert_keeps_lines(before, after, but=None):
    """Assert that each line of `before` is in `after`, unchanged and in order, unless it matches `but`."""
    left = iter(_lines(after))
    for line in _lines(before):
        if not (but and re.search(but, line)):
            forms = (line, f"{line}\n", f"{line}\r", f"{line}\r\n")  # the last may have gained its end
            assert any(each in forms for each in left), f"{line[:80]!r} is lost"


def _lines(data):
    lines = []
    edit_text(data, lambda text: lines.extend(re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)) or text)
    return lines


def write_scratch_files(files):
    """Replace all files in the current folder, which must be a scratch repository, and return its path."""
    root = Path.cwd()
    assert (root / ".git/scratch").exists()
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, data in files.items():
        write_bytes(root / name, data)
    return root
