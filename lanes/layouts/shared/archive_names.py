"""Numbers the archives of finished tasks."""

import re
from pathlib import Path

from lanes.util.files import list_names


def next_archive_name(root: Path, stem: str, suffix: str = "") -> str:
    """Return `<stem>-v<N><suffix>`, where N is one more than the highest version that exists."""
    pattern = rf"{re.escape(Path(stem).name)}-v(\d+){re.escape(suffix)}"
    versions = (re.fullmatch(pattern, name) for name in list_names((root / stem).parent))
    return f"{stem}-v{max((int(found[1]) for found in versions if found), default=0) + 1}{suffix}"
