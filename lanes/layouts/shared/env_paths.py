"""Resolves paths that come from environment variables, and so may lie outside the repository."""

import os
from pathlib import Path


def resolve_path(root: Path, path: str) -> str:
    """Return the path relative to the root if it is inside the repository, and absolute otherwise."""
    absolute = Path(os.path.normpath(root / os.path.expanduser(path)))  # noqa: PTH111
    return str(absolute.relative_to(root) if absolute.is_relative_to(root) else absolute)


def paths_in_repository(*paths: str) -> tuple[str, ...]:
    """Return only the relative paths, which are inside the repository and can be passed to git."""
    return tuple(path for path in paths if not path.startswith("/"))
