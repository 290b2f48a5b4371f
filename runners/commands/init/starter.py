"""Writes the files with which a layout equips the operator's own agent, beside those that the repository has."""

import os
from collections.abc import Mapping
from pathlib import Path

from runners.commands.init.writer import InitWriter


def add_starter_files(files: InitWriter, texts: Mapping[str, str]) -> None:
    """Write those that are missing, and remark on the others. The loop needs none of them, so none is an error."""
    for name, text in texts.items():
        path = files.root / name
        if not Path(os.path.realpath(path.parent)).is_relative_to(files.root.resolve()):
            files.remarks.append(f"left out {name}: its folder is a link out of the repository")
            continue
        try:
            if not files.write(name, text) and not (path.is_file() and path.read_bytes() == text.encode()):
                files.remarks.append(f"kept your own {name}")
        except OSError as error:
            files.remarks.append(f"left out {name}: {error.strerror}")
