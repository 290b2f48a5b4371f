"""Paths that come from a variable, and so may lie anywhere."""

import os
from pathlib import Path


def located(root: Path, path: str) -> str:
    """Relative to the root if it lies in the repository, and otherwise absolute."""
    whole = Path(os.path.normpath(root / os.path.expanduser(path)))  # noqa: PTH111
    return str(whole.relative_to(root) if whole.is_relative_to(root) else whole)


def in_repository(*paths: str) -> tuple[str, ...]:
    """Those that git can be asked about."""
    return tuple(path for path in paths if not path.startswith("/"))
