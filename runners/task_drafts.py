"""Stores the operator's edits of a task file, and merges them into its current text."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from lanes.files import read_bytes, write_bytes
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.model import Count
from lanes.repo import Repo
from lanes.site import Site
from runners.line_merge import Merged, merge

_EDITS, _BEFORE, _AFTER = "edits", "before", "after"


class Edit(NamedTuple):
    """An edit of a task file, as the text before and the text after."""

    before: bytes
    after: bytes

    def save(self, repo: Repo) -> str:
        """Store the edit in the state folder, and return the name by which to load it."""
        repo.make_state_dir()
        (repo.state_dir / _EDITS).mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="", dir=repo.state_dir / _EDITS))
        write_bytes(folder / _BEFORE, self.before)
        write_bytes(folder / _AFTER, self.after)
        return folder.name

    @classmethod
    def load(cls, repo: Repo, name: str) -> "Edit":
        return cls(copy_of(repo, name).with_name(_BEFORE).read_bytes(), copy_of(repo, name).read_bytes())

    def onto(self, target: bytes, lane: Lane, *, adds_anywhere: bool = False) -> Merged:
        """Merge the edit into `target`.

        The run count belongs to the engine, so it never conflicts, and changes only if the operator edited it.
        """
        layout = LAYOUTS[lane.spec.layout]
        was, wanted, now = map(layout.count_in, (self.before, self.after, target))
        if not (was and wanted and now):
            return merge(self.before, self.after, target, adds_anywhere=adds_anywhere)
        before, after = (layout.with_count(text, now) for text in self)
        merged = merge(before, after, target, adds_anywhere=adds_anywhere)
        if was == wanted:
            return merged
        used = wanted.used if wanted.used != was.used else (lane.count or now).used
        return merged._replace(data=layout.with_count(merged.data, Count(used, wanted.limit)))


def copy_of(repo: Repo, edit: str) -> Path:
    """Return the path of the edit's text as the operator saved it."""
    return repo.state_dir / _EDITS / edit / _AFTER


def newest_task(repo: Repo, site: Site, lane: Lane) -> bytes | None:
    """Return the task file as the next run would find it, with the pending edits applied."""
    history, path, work = lane.history, lane.spec.paths.task, lane.history.workspace
    text = None
    if work and not work.in_place and (history.open_runs or history.has_unlanded_work):
        text = repo.git.file(work.shared or "HEAD", path) if work.is_elsewhere else read_bytes(Path(work.workdir), path)
    if text is None:
        in_checkout = site.on_base or lane.policy.in_place
        text = read_bytes(repo.root, path) if in_checkout else repo.git.file(f"refs/heads/{site.base}", path)
    for ticket in history.pending("edit_task"):
        text = Edit.load(repo, ticket.signal.edit).onto(text or b"", lane, adds_anywhere=True).data
    return text
