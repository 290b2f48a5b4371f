"""Keeps the comments that the operator has written and not sent, in a file for each run.

They are not facts in the record, because a draft changes with every key press.
"""

import json
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from lanes.model.review import Review
from lanes.repo.paths import Repo
from lanes.util.errors import FileError
from lanes.util.files import list_names, read_bytes, write_bytes
from lanes.util.masking import mask_fields

_FOLDER, _SUFFIX = "reviews", ".json"


def read_draft(repo: Repo, run: str) -> Review:
    """Return the draft for the run's work. It is empty if there is none, or if its file is damaged."""
    try:
        return msgspec.convert(json.loads(read_bytes(repo.state_dir, str(_file_of(repo, run))) or b"{}"), Review)
    except (FileError, ValueError, msgspec.ValidationError):
        return Review()


def save_draft(repo: Repo, run: str, draft: Review) -> None:
    """Replace the draft for the run's work. An empty one removes the file."""
    if draft:
        write_bytes(_file_of(repo, run), json.dumps(msgspec.to_builtins(mask_fields(draft))).encode())
    else:
        _file_of(repo, run).unlink(missing_ok=True)


def add_to_draft(repo: Repo, run: str, earlier: Review) -> None:
    """Add comments to the draft for the run's work, which keeps its own."""
    save_draft(repo, run, read_draft(repo, run).with_earlier(earlier))


def runs_with_drafts(repo: Repo) -> set[str]:
    names = list_names(repo.state_dir / _FOLDER)
    return {unquote(name.removesuffix(_SUFFIX)) for name in names if name.endswith(_SUFFIX)}


def _file_of(repo: Repo, run: str) -> Path:
    return repo.state_dir / _FOLDER / (quote(run, safe="") + _SUFFIX)
