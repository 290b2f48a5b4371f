"""What must hold for whatever a reader returns, and for whatever a write-back leaves."""

import re
import shutil
from pathlib import Path

import msgspec

from lanes.util.files import edit_text, write_bytes
from lanes.util.times import format_clock_time, format_iso
from tests.support.samples.recordings import NOW

_MOMENTS = ("at", "since", "until", "started", "ended", "resets_at")


def usable(value):
    """It can be stored and printed, and each moment in it can be spelled."""
    plain = msgspec.to_builtins(value, enc_hook=str)
    msgspec.json.encode(plain)
    _spell_moments(plain)
    return value


def _spell_moments(value, key=""):
    if isinstance(value, dict):
        for name, child in value.items():
            _spell_moments(child, name)
    elif isinstance(value, list | tuple):
        for child in value:
            _spell_moments(child)
    elif key in _MOMENTS and isinstance(value, int | float):
        format_iso(value), format_clock_time(value, NOW)


def keeps(before, after, but=None):
    """Each line is still there, in its order and with its bytes, unless it matches `but`."""
    left = iter(_lines(after))
    for line in _lines(before):
        if not (but and re.search(but, line)):
            forms = (line, f"{line}\n", f"{line}\r", f"{line}\r\n")  # the last may have gained its end
            assert any(each in forms for each in left), f"{line[:80]!r} is lost"


def _lines(data):
    lines = []
    edit_text(data, lambda text: lines.extend(re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)) or text)
    return lines


def laid_out(files):
    """The current folder, which is a scratch repository, with these files and no others."""
    root = Path.cwd()
    assert (root / ".git/scratch").exists()
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, data in files.items():
        write_bytes(root / name, data)
    return root
